"""Which faces are tracked: starts tracks, resumes lost ones, and ends them."""

import math
from collections.abc import Iterator
from itertools import combinations, product

from mien.arrays import Pixels
from mien.mesh.camera import Camera
from mien.networks.detector import SURE_SCORE, Detection
from mien.networks.landmarks import CLEAR_PRESENCE, LEAST_PRESENCE, SURE_PRESENCE
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.association import FoundFace, apart_mm, association_cost
from mien.tracking.tracks.changes import CutDetector
from mien.tracking.tracks.precedence import IsEnrolled, Precedence, spot_of
from mien.tracking.tracks.search import USUAL_PAUSE_S, FaceSearch, Spot
from mien.tracking.tracks.supervision import GOOD_MATCH
from mien.tracking.tracks.track import State, Toolkit, Track

_OVERLAP_MM = 150.0  # heads whose middles look this near each other overlap
_ONE_PLACE_MM = 55.0  # and here the nearer would hide the middle of the other
_SAME_WAY_UP = 0.7  # a cosine: a face that lies like a lost one need not be tried in other ways
_SPAN_SHARE = 0.42  # of a detector's square: the span of the outer eye corners


class TrackManager:
    """Keeps up to `most_faces` tracks."""

    def __init__(self, most_faces: int, kit: Toolkit, is_enrolled: IsEnrolled | None) -> None:
        self._most_faces, self._kit = most_faces, kit
        self._cuts, self.precedence = CutDetector(), Precedence(is_enrolled)
        self.tracks: list[Track] = []
        """Those that are followed, in the order of their numbers."""
        self.most_left_out = 0
        """The most faces that one search found no place for."""
        self.successors: dict[int, tuple[float, int]] = {}
        """For a track whose face became someone else's: since when, and that person's track."""
        self._lost: list[Track] = []
        self._next_number, self._cut_s, self._review_s = 0, -math.inf, -math.inf

    def restart(self, width: int, height: int) -> None:
        """Begin on pictures of a new size. Numbers are not used again."""
        self._camera = Camera.for_picture(width, height, self._kit.optics)
        self._search = FaceSearch(width, height, self._kit.optics.pixel_aspect)
        for track in self.tracks + self._lost:
            track.state = State.ENDED
        self.tracks, self._lost = [], []

    def follow(self, image: Pixels, time_s: float, elapsed_s: float) -> None:
        """Bring every head onto a new frame, and search for faces if there is cause."""
        self._cuts.see(image)
        before, search = self.tracks, self._search
        for track in before:
            track.follow(image, self._cuts, time_s, elapsed_s)
        if len(before) > 1:
            self._lose_hidden()
        if self._lost or len(before) != 1 or before[0].state is not State.FOLLOWED:
            self._sort(before + self._lost, time_s)

        if len(self.tracks) < len(before) or (not before and self._cuts.has_cut()):
            self._cut_s = time_s if self._cuts.has_cut() else self._cut_s
            self._take_up(search.sweep(image, time_s), image, time_s, max(len(before), 1))
            for old, new in product(before, (t for t in self.tracks if t.first_s == time_s)):
                if old.other_since_s is not None and _are_in_one_place(old, new):
                    self.successors[old.number] = old.other_since_s, new.number
        elif len(self.tracks) < self._most_faces:
            lost_s = max((track.seen_s for track in self._lost), default=None)
            found = search.for_free_place(image, time_s, lost_s)
            self._take_up(found, image, time_s, self._most_faces)
        elif time_s >= self._review_s:
            keen = self.precedence.is_keen(self.tracks)
            if search.is_due_when_full(time_s, keen):
                found = search.for_rivals(image, time_s, list(map(spot_of, self.tracks)), keen)
                self._take_up(found, image, time_s, self._most_faces)
        if self.tracks and time_s >= self._review_s:
            self._review_s = time_s + USUAL_PAUSE_S
            self.precedence.review(self.tracks)

    def _sort(self, tracks: list[Track], time_s: float) -> None:
        """File the tracks by their states."""
        self.tracks, self._lost = [], []
        for track in tracks:
            if track.state is State.FOLLOWED:
                self.tracks.append(track)
            elif track.state is State.LOST and not track.is_forgotten(time_s):
                self._lost.append(track)
            else:
                track.state = State.ENDED
        if len(self.tracks) > 1:
            self.tracks.sort(key=lambda track: track.number)

    def _lose_hidden(self) -> None:
        """A face that goes behind another is lost before its model can learn the one in front."""
        for pair in combinations(self.tracks, 2):
            if all(track.state is State.FOLLOWED for track in pair):
                worse = min(pair, key=lambda track: track.head.match)
                limit_mm = _ONE_PLACE_MM if worse.head.match > GOOD_MATCH else _OVERLAP_MM
                if apart_mm(pair[0].head.state, pair[1].head.state) < limit_mm:
                    worse.state = State.LOST

    def _take_up(
        self, searches: Iterator[list[Detection]], image: Pixels, time_s: float, wanted: int
    ) -> None:
        """Give tracks to the faces of one search after another, until there are `wanted`."""
        for detections in searches:
            for detection in detections:
                if not self._is_followed(detection):
                    self._admit(detection, image, time_s)
            if len(self.tracks) >= self._most_faces:
                others = [
                    d for d in detections if d.score > SURE_SCORE and not self._is_followed(d)
                ]
                self.most_left_out = max(self.most_left_out, len(others))
            if len(self.tracks) >= wanted:
                return

    def _is_followed(self, detection: Detection) -> bool:
        return any(track.head.is_at(*detection.square[:2]) for track in self.tracks)

    def _admit(self, detection: Detection, image: Pixels, time_s: float) -> None:
        """Resume or start a track on a face, if it is one and there is a place for it."""
        kit, precedence, (square, score) = self._kit, self.precedence, detection
        spot = Spot(square.x, square.y, _SPAN_SHARE * square.side)
        is_full = len(self.tracks) >= self._most_faces
        if is_full and not precedence.could_win(spot.size_px, self.tracks):
            return
        if any(math.cos(lost.head.state[2] - square.angle) > _SAME_WAY_UP for lost in self._lost):
            landmarks = kit.face_landmarker.start(image, square)
        else:
            landmarks = kit.face_landmarker.start_upright(image, square, score)
        if (presence := landmarks.presence) < LEAST_PRESENCE:
            return
        face = FoundFace(image, landmarks, kit.mesh, self._camera)
        apart = min((apart_mm(face.fit.state, t.head.state) for t in self.tracks), default=math.inf)
        if apart < _ONE_PLACE_MM:
            return
        is_crowded = apart < _OVERLAP_MM
        costs = {t: association_cost(t, face, time_s, self._cut_s, is_crowded) for t in self._lost}
        track = min((t for t in costs if costs[t] < 0), key=costs.__getitem__, default=None)
        # Blurred or half hidden, a lost face cannot be known again, and must not become a new one.
        is_poor = is_crowded or presence < CLEAR_PRESENCE
        may_be_lost = is_poor and any(lost.seen_s >= self._cut_s for lost in self._lost)
        if track is None and (may_be_lost or (presence < SURE_PRESENCE and score < SURE_SCORE)):
            return
        is_user = precedence.is_user(face, track)
        if is_full:
            moved = self._search.has_moved(spot)
            if not (loser := precedence.loser(face, spot.size_px, moved, is_user, self.tracks)):
                return
            loser.state, is_user = State.LOST, is_user or loser is precedence.user
        tracks = self.tracks + self._lost
        if track is None:
            head = HeadModel(kit.mesh, kit.method, self._camera, image, face.fit)
            tracks.append(track := Track(self._next_number, kit, head, time_s))
            self._next_number += 1
            if presence < CLEAR_PRESENCE:
                track.supervisor.suspect(time_s)
        else:
            track.resume(image, face.landmarks, face.fit, time_s)
        if is_user:
            precedence.user = track
        self._sort(tracks, time_s)


def _are_in_one_place(one: Track, other: Track) -> bool:
    return apart_mm(one.head.state, other.head.state) < _ONE_PLACE_MM
