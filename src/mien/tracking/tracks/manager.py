"""Which faces are tracked: starts tracks, drops doubles, and knows a lost face again."""

import math
from collections.abc import Iterator
from itertools import combinations

from mien.arrays import Doubles, Floats, Pixels
from mien.mesh.camera import Camera, rotation_matrix
from mien.mesh.fitting import Fit, fit_landmarks
from mien.networks.detector import SURE_SCORE, Detection
from mien.networks.landmarks import SURE_PRESENCE, Landmarks
from mien.networks.network import Square
from mien.settings import Optics
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.cuts import CutDetector
from mien.tracking.tracks.search import EAGER_PAUSE_S, EMPTY_PAUSE_S, ROOM_PAUSE_S, FaceSearch
from mien.tracking.tracks.track import Toolkit, Track
from mien.tracking.tracks.verification import LEAST_PRESENCE

_REMEMBER_S = 3.0  # a lost face that is found again within this time keeps its number
# It must then match its model nearly as well as it used to: other people reach up to 0.8.
_SAME_PERSON_SHARE, _SAME_PERSON_MATCH = 0.85, 0.7
_SAME_PART_MATCH = 0.94  # or, if it is still half hidden, match in one part as no other face does
_USABLE_MATCH = 0.55  # a model that surely is this face's goes on if it matches this well
_OVERLAP_MM = 120.0  # heads whose middles look this near each other overlap
_EAGER_S = 1.0  # the search for a lost face is at full pace for this long
_MIDDLE_MM, _FACE_RADIUS_MM = 30.0, 55.0  # the middle of a face lies this far below the eyes


class TrackManager:
    """Keeps up to `most_faces` tracks."""

    def __init__(self, most_faces: int, kit: Toolkit, optics: Optics) -> None:
        self._most_faces, self._kit, self._optics = most_faces, kit, optics
        self._search, self._cuts = FaceSearch(optics.pixel_aspect), CutDetector()
        self.tracks: list[Track] = []
        """Those in view, in the order of their numbers."""
        self._lost: list[Track] = []
        self._next_number, self._time_s = 0, 0.0

    def restart(self, width: int, height: int) -> None:
        """Begin on pictures of a new size. Numbers are not used again."""
        self._camera = Camera.for_picture(width, height, self._optics)
        self.tracks, self._lost = [], []
        self._search.restart(width, height)

    def follow(self, image: Pixels, time_s: float, elapsed_s: float) -> None:
        """Bring every head onto a new frame, and look for faces if there is cause."""
        self._time_s = time_s
        if self._lost:
            self._lost = [track for track in self._lost if time_s - track.seen_s <= _REMEMBER_S]
        self._cuts.see(image)
        before = self.tracks
        self.tracks = [
            track for track in before if track.follow(image, self._cuts, time_s, elapsed_s)
        ]
        if len(self.tracks) > 1:
            self._drop_doubles()

        if len(self.tracks) < len(before):
            self._lost += [track for track in before if track not in self.tracks]
            if self._cuts.has_cut():
                for track in self._lost:
                    track.note_cut()
            looks = self._search.sweep(image, time_s, thorough=False)
            self._take_up(looks, image, elapsed_s, len(before))
        elif len(self.tracks) < self._most_faces or (self._lost and self._has_stand_in()):
            just_lost = any(time_s - track.seen_s < _EAGER_S for track in self._lost)
            pause_s = ROOM_PAUSE_S if self.tracks else EMPTY_PAUSE_S
            looks = self._search.glance(image, time_s, EAGER_PAUSE_S if just_lost else pause_s)
            self._take_up(looks, image, elapsed_s, self._most_faces)

    def _drop_doubles(self) -> None:
        """When one face passes behind another, its model must not stay on the one in front."""
        for pair in combinations(tuple(self.tracks), 2):
            worse = min(pair, key=Track.standing)
            if _are_in_one_place(pair[0].head.state, pair[1].head.state) and worse in self.tracks:
                self.tracks.remove(worse)

    def _take_up(
        self, looks: Iterator[list[Detection]], image: Pixels, elapsed_s: float, wanted: int
    ) -> None:
        """Start or resume tracks on the faces from one look after another, up to `wanted`."""
        kit = self._kit
        for detections in looks:
            for square, score in detections:
                if any(track.head.is_at(square.x, square.y) for track in self.tracks):
                    continue
                landmarks = self._settle(image, square)
                if landmarks.presence < LEAST_PRESENCE:
                    continue
                fit = fit_landmarks(kit.mesh, self._camera, landmarks.points)
                if any(_are_in_one_place(fit.state, track.head.state) for track in self.tracks):
                    continue
                found = self._find_again(image, landmarks.points, fit.state, elapsed_s)
                is_full = len(self.tracks) >= self._most_faces
                is_sure = landmarks.presence > SURE_PRESENCE or score > SURE_SCORE
                if found is None and (is_full or not is_sure or self._may_be_emerging(fit.state)):
                    continue
                if is_full:
                    self.tracks.remove(max(self.tracks, key=lambda track: track.first_s))
                self.tracks.append(found or self._start(image, fit))
                self.tracks.sort(key=lambda track: track.number)
                if len(self.tracks) >= wanted:
                    return

    def _has_stand_in(self) -> bool:
        """Whether a lost face's slot has gone to a face elsewhere, which it may take back."""
        return any(
            track.first_s > lost.seen_s and not _are_in_one_place(track.head.state, lost.head.state)
            for track in self.tracks
            for lost in self._lost
        )

    def _may_be_emerging(self, state: Doubles) -> bool:
        """Whether a face may be a lost one, still too far behind another to be known again."""
        return bool(self._lost) and any(
            _apart_mm(state, track.head.state) < _OVERLAP_MM for track in self.tracks
        )

    def _settle(self, image: Pixels, square: Square) -> Landmarks:
        """The detector takes a face that is upside down for upright, and then it fits poorly."""
        settle = self._kit.face_landmarker.start
        upright = settle(image, square)
        if not LEAST_PRESENCE <= upright.presence < SURE_PRESENCE:
            return upright
        turned = settle(image, square._replace(angle=square.angle + math.pi))
        return turned if turned.presence > upright.presence + SURE_PRESENCE else upright

    def _find_again(
        self, image: Pixels, landmarks: Floats, state: Doubles, elapsed_s: float
    ) -> Track | None:
        """The lost track, if any, that goes on with the face at `landmarks`."""
        continued = [track for track in self._lost if track.is_continued_by(state, self._time_s)]
        candidates = continued or [
            track for track in self._lost if track.can_reach(state, self._time_s)
        ]
        if not candidates:
            return None
        trials = {track: track.head.try_at(image, state) for track in candidates}
        best = max(candidates, key=lambda track: track.head.match)
        same_person = max(_SAME_PERSON_SHARE * best.head.usual_match, _SAME_PERSON_MATCH)
        surely_seen = continued or max(best.head.part_matches) > _SAME_PART_MATCH
        if best.head.match >= (_USABLE_MATCH if surely_seen else same_person):
            best.resume(trials[best], self._time_s, elapsed_s)
        elif continued:
            best.restart(image, landmarks, self._time_s)
        else:
            return None
        self._lost.remove(best)
        return best

    def _start(self, image: Pixels, fit: Fit) -> Track:
        head = HeadModel(self._kit.mesh, self._kit.method, self._camera, image, fit)
        self._next_number += 1
        return Track(self._next_number - 1, self._kit, head, self._time_s)


def _are_in_one_place(one: Doubles, other: Doubles) -> bool:
    """Whether the nearer of two faces would hide the middle of the other."""
    return _apart_mm(one, other) < _FACE_RADIUS_MM


def _apart_mm(one: Doubles, other: Doubles) -> float:
    """How far apart the middles of two faces look, at the depth of the nearer."""
    first, second = (
        (q[3:6] + _MIDDLE_MM * rotation_matrix(q)[:, 1]).tolist() for q in (one, other)
    )
    angle = math.hypot(*(first[axis] / first[2] - second[axis] / second[2] for axis in (0, 1)))
    return float(angle * min(first[2], second[2]))
