"""Frames in, faces out."""

import math
import numbers
import os
from collections.abc import Iterator
from itertools import combinations

from mien.arrays import Doubles, Floats, Pixels, require_image
from mien.errors import InputError
from mien.face import Face
from mien.mesh.camera import Camera, rotation_matrix
from mien.mesh.candide import read_candide
from mien.mesh.fitting import Fit, fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.networks.detector import Detection
from mien.networks.landmarks import EyeLandmarker, FaceLandmarker, Landmarks
from mien.networks.network import Square
from mien.settings import MAX_FACES, Method, Optics, require_count
from mien.tracking.checking import LEAST_PRESENCE
from mien.tracking.head import HeadModel, head_layout
from mien.tracking.scene import Scene
from mien.tracking.search import EAGER_PAUSE_S, EMPTY_PAUSE_S, ROOM_PAUSE_S, FaceSearch
from mien.tracking.track import Kit, Track
from mien.tracking.view import TrackView

_SMALLEST_SIDE_PX = 16  # no face fits in less
_SHORTEST_STEP_S = 1e-3  # for frames that share a timestamp
_REMEMBER_S = 3.0  # a lost face that is found again within this time keeps its number
# It must then match its model nearly as well as it used to: other people reach up to 0.8.
_SAME_PERSON_SHARE, _SAME_PERSON_MATCH = 0.85, 0.7
_SAME_PART_MATCH = 0.94  # or, if it is still half hidden, match in one part as no other face does
_USABLE_MATCH = 0.55
# To start a track, the landmark network or the detector must be sure. Lettering reaches 5 and 0.6.
_SURE_PRESENCE, _SURE_SCORE = 6.0, 0.75
_OVERLAP_MM = 120.0
_EAGER_S = 1.0  # the search for a lost face is at full pace for this long
_MIDDLE_MM, _FACE_RADIUS_MM = 30.0, 55.0  # the middle of a face lies this far below the eyes


class Tracker:
    """Follows up to `faces` faces through the frames of one video.

    With `faces=1` it takes the largest face and keeps it for as long as it is in view. With a
    `gallery`, a `mien.Gallery` or its file, faces get names as of when the tracker was made.
    """

    def __init__(
        self,
        faces: int = 1,
        gallery: str | os.PathLike[str] | None = None,
        *,
        optics: Optics | None = None,
        method: Method | None = None,
    ) -> None:
        require_count("the number of faces", faces, 1, MAX_FACES)
        self._most_faces = faces
        self._optics = optics = optics or Optics()
        method = method or Method()
        mesh = shipped_wireframe() if method.mesh is None else read_candide(method.mesh)
        head_layout(mesh, method)  # computed now, so that the first face does not wait for it
        landmarkers = FaceLandmarker(optics.pixel_aspect), EyeLandmarker(optics.pixel_aspect)
        self._kit = Kit(mesh, method, *landmarkers, optics.eye_distance_mm)
        self._search = FaceSearch(optics.pixel_aspect)
        self._scene = Scene()
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._next_number = 0
        self._time_s = -math.inf
        self._shape: tuple[int, ...] = ()
        self._namer = None
        if gallery is not None:
            from mien.tracking.naming import Namer  # recognition is loaded only when needed

            self._namer = Namer(gallery, self._kit)

    def update(self, image: Pixels, time_s: float) -> list[Face]:
        """Measure the faces on the next frame, in the order of their track numbers.

        `image` is a uint8 array, grey (height, width) or RGB (height, width, 3). `time_s` is the
        frame's time in seconds from any origin, and must not run backward.
        """
        elapsed_s = self._admit(image, time_s)
        time_s = self._time_s
        if min(self._shape[:2]) < _SMALLEST_SIDE_PX:
            return []
        self._scene.see(image)
        before = self._tracks
        self._tracks = [
            track for track in before if track.follow(image, self._scene, time_s, elapsed_s)
        ]
        if len(self._tracks) > 1:
            self._drop_doubles()

        if len(self._tracks) < len(before):
            self._lost += [track for track in before if track not in self._tracks]
            if self._scene.has_cut():
                for track in self._lost:
                    track.note_cut()
            looks = self._search.sweep(image, time_s, thorough=False)
            self._take_up(looks, image, elapsed_s, len(before))
        elif len(self._tracks) < self._most_faces or (self._lost and self._has_stand_in()):
            just_lost = any(time_s - track.seen_s < _EAGER_S for track in self._lost)
            pause_s = ROOM_PAUSE_S if self._tracks else EMPTY_PAUSE_S
            looks = self._search.glance(image, time_s, EAGER_PAUSE_S if just_lost else pause_s)
            self._take_up(looks, image, elapsed_s, self._most_faces)
        faces = [track.measure(image, elapsed_s) for track in self._tracks]
        return self._namer.name(self._tracks, faces, image, self._time_s) if self._namer else faces

    def views(self) -> list[TrackView]:
        """The mesh, the lids and each model's textures and error, for the latest faces."""
        return [self._namer.view(track) if self._namer else track.view() for track in self._tracks]

    def _admit(self, image: Pixels, time_s: float) -> float:
        """Check a frame, and return the time since the one before."""
        require_image(image)
        if not isinstance(time_s, numbers.Real) or not math.isfinite(time_s):
            raise InputError(f"the time must be a finite number of seconds, not {time_s!r}")
        if float(time_s) < self._time_s:
            raise InputError(f"time runs backward, from {self._time_s} s to {time_s} s")
        if image.shape != self._shape:
            self._change_shape(image.shape)
        elapsed_s, self._time_s = float(time_s) - self._time_s, float(time_s)
        return min(max(elapsed_s, _SHORTEST_STEP_S), _REMEMBER_S)

    def _change_shape(self, shape: tuple[int, ...]) -> None:
        height, width = shape[:2]
        if shape[:2] != self._shape[:2]:
            self._camera = Camera.for_picture(width, height, self._optics)
            self._tracks, self._lost = [], []
            self._search.restart(width, height)
        self._shape = shape

    def _drop_doubles(self) -> None:
        """When one face passes behind another, its model must not stay on the one in front."""
        for pair in combinations(tuple(self._tracks), 2):
            worse = min(pair, key=Track.standing)
            if _are_in_one_place(pair[0].head.state, pair[1].head.state) and worse in self._tracks:
                self._tracks.remove(worse)

    def _take_up(
        self, looks: Iterator[list[Detection]], image: Pixels, elapsed_s: float, wanted: int
    ) -> None:
        """Start or resume tracks on the faces from one look after another, up to `wanted`."""
        kit = self._kit
        self._lost = [track for track in self._lost if self._time_s - track.seen_s <= _REMEMBER_S]
        for detections in looks:
            for square, score in detections:
                if any(track.head.is_at(square.x, square.y) for track in self._tracks):
                    continue
                landmarks = self._settle(image, square)
                if landmarks.presence < LEAST_PRESENCE:
                    continue
                fit = fit_landmarks(kit.mesh, self._camera, landmarks.points)
                if any(_are_in_one_place(fit.state, track.head.state) for track in self._tracks):
                    continue
                found = self._find_again(image, landmarks.points, fit.state, elapsed_s)
                is_full = len(self._tracks) >= self._most_faces
                is_sure = landmarks.presence > _SURE_PRESENCE or score > _SURE_SCORE
                if found is None and (is_full or not is_sure or self._may_be_emerging(fit.state)):
                    continue
                if is_full:
                    self._tracks.remove(max(self._tracks, key=lambda track: track.first_s))
                self._tracks.append(found or self._start(image, fit))
                self._tracks.sort(key=lambda track: track.number)
                if len(self._tracks) >= wanted:
                    return

    def _has_stand_in(self) -> bool:
        """Whether a lost face's slot has gone to a face elsewhere, which it may take back."""
        return any(
            track.first_s > lost.seen_s and not _are_in_one_place(track.head.state, lost.head.state)
            for track in self._tracks
            for lost in self._lost
        )

    def _may_be_emerging(self, state: Doubles) -> bool:
        """Whether a face may be a lost one, still too far behind another to be known again."""
        return bool(self._lost) and any(
            _apart_mm(state, track.head.state) < _OVERLAP_MM for track in self._tracks
        )

    def _settle(self, image: Pixels, square: Square) -> Landmarks:
        """The detector takes a face that is upside down for upright, and then it fits poorly."""
        settle = self._kit.face_landmarker.start
        upright = settle(image, square)
        if not LEAST_PRESENCE <= upright.presence < _SURE_PRESENCE:
            return upright
        turned = settle(image, square._replace(angle=square.angle + math.pi))
        return turned if turned.presence > upright.presence + _SURE_PRESENCE else upright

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
        for track in candidates:
            track.head.try_at(image, state)
        best = max(candidates, key=lambda track: track.head.match)
        same_person = max(_SAME_PERSON_SHARE * best.head.usual_match, _SAME_PERSON_MATCH)
        surely_seen = continued or max(best.head.part_matches) > _SAME_PART_MATCH
        if best.head.match >= (_USABLE_MATCH if surely_seen else same_person):
            best.resume(self._time_s, elapsed_s)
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
