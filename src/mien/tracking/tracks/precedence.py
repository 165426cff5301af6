"""Who gets a place when there are more faces than places, and whose face is the primary one."""

from collections.abc import Callable, Sequence

from mien.recognition.features.texture import Texture
from mien.recognition.models.background import same_face_bar
from mien.tracking.tracks.association import FoundFace
from mien.tracking.tracks.search import Spot
from mien.tracking.tracks.track import State, Track

# A face's claim is its size, times those of these factors that apply.
_LIFELESS = 0.5  # a person of about the same size then wins against a picture
_RETURNING = 3.0  # the user wins against a bystander of up to twice their size
_ENROLLED = 100.0  # wins against any stranger
_TAKEOVER = 1.6  # times the holder's claim: two people side by side never take turns

IsEnrolled = Callable[[Texture], bool]


def spot_of(track: Track) -> Spot:
    return Spot(*track.head.between_eyes())


class Precedence:
    """Knows the user: the first face, until another wins against it or outstays it."""

    def __init__(self, is_enrolled: IsEnrolled | None) -> None:
        self._is_enrolled = is_enrolled
        self.user: Track | None = None

    def primary(self, tracks: Sequence[Track]) -> Track | None:
        """The user, or in their absence the oldest track that is no picture."""
        if self.user in tracks:
            return self.user
        return min(tracks, key=lambda track: track.is_lifeless, default=None)

    def is_keen(self, tracks: Sequence[Track]) -> bool:
        """Whether a rival is to be expected."""
        return self.user not in tracks or any(track.is_lifeless for track in tracks)

    def review(self, tracks: Sequence[Track]) -> None:
        """Let a followed face become the user, if it has earned that."""
        if tracks == [self.user]:
            return
        user, best = self.user, max(tracks, key=_claim)
        if user is None or user in tracks:
            if user is None or _claim(best) > _TAKEOVER * _claim(user):
                self.user = best
        elif user.is_lifeless or best.seen_s - best.first_s > user.seen_s - user.first_s:
            self.user = best

    def is_user(self, face: FoundFace, resumes: Track | None) -> bool:
        user = self.user
        if user is not None and user.state is State.ENDED and not user.is_lifeless:
            bar = same_face_bar(1, user.history.steadiness())
            return any(likeness > bar for likeness in user.history.likenesses(face.descriptor))
        return resumes is user and user is not None and not user.is_lifeless

    def could_win(self, size_px: float, tracks: Sequence[Track]) -> bool:
        """Whether a face of about this size is worth the landmark network's time."""
        most = size_px * (_ENROLLED if self._is_enrolled else 1)
        most *= 1 if self.user in tracks else _RETURNING
        return most > min(map(_claim, tracks))

    def loser(
        self, face: FoundFace, size_px: float, moved: bool, is_user: bool, tracks: Sequence[Track]
    ) -> Track | None:
        """The track, if any, that must give its place to a face."""
        weakest = min(tracks, key=_claim)
        claim = size_px * (_RETURNING if is_user else 1 if moved else _LIFELESS)
        held = _claim(weakest)
        if self._is_enrolled and self._is_enrolled(face.texture()):
            claim *= _ENROLLED
        # A new track has had no time to get its name.
        unnamed = self._is_enrolled if claim > held and not weakest.person else None
        if unnamed and unnamed(weakest.sample().texture()):
            held *= _ENROLLED
        return weakest if claim > _TAKEOVER * held else None


def _claim(track: Track) -> float:
    factor = (_LIFELESS if track.is_lifeless else 1) * (_ENROLLED if track.person else 1)
    return spot_of(track).size_px * factor
