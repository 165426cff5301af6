"""Frames in, faces out."""

import math
import numbers
import os
from collections.abc import Iterable, Sequence

import numpy as np

from mien.arrays import Pixels, require_image
from mien.errors import InputError
from mien.face import Face, Frame, with_fields
from mien.mesh.candide import read_candide
from mien.mesh.wireframe import shipped_wireframe
from mien.naming.subjects import Subjects
from mien.networks.landmarks import FaceLandmarker
from mien.networks.reader import own_readers
from mien.recognition.models.vectors import prepare
from mien.settings import MAX_FACES, Method, Optics, require_count
from mien.tracking.baseline import Baseline, features_of
from mien.tracking.head.model import head_regions
from mien.tracking.tracks.manager import TrackManager
from mien.tracking.tracks.track import Toolkit
from mien.tracking.view import TrackView

_SMALLEST_SIDE_PX = 16  # no face fits in less
_SHORTEST_STEP_S = 1e-3  # for frames that share a timestamp
_LONGEST_STEP_S = 3.0  # and for the first frame
_REAL = float, numbers.Real  # the first is found much sooner


class Tracker:
    """Follows up to `faces` faces through the frames of one video.

    It takes the largest faces and keeps them, unless a much larger face comes, a living one in
    place of a picture, or an enrolled one in place of a stranger. With a `gallery`, a
    `mien.Gallery` or its file, faces get names as of when the tracker was made.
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
        optics = optics or Optics()
        method = method or Method()
        mesh = shipped_wireframe() if method.mesh is None else read_candide(method.mesh)
        head_regions(mesh, method)  # computed now, so that the first face does not wait for it
        own_readers()
        prepare()
        kit = Toolkit(mesh, method, FaceLandmarker(optics.pixel_aspect), optics)
        self._subjects = Subjects()
        self._faces: list[Face] = []
        self._time_s = -math.inf
        self._size: tuple[int, ...] = ()
        self._form: object = None
        self._is_too_small = False
        self._baselines: dict[int, Baseline] = {}
        self._rests: dict[int, list[Face]] = {}
        """By track, the faces that were said to be at rest. The latest come last."""
        self._rest_taken: dict[int, list[Face]] = {}
        self._namer = None
        if gallery is not None:
            from mien.naming.namer import Namer  # galleries are loaded only when needed

            self._namer = Namer(gallery, kit)
        self._manager = TrackManager(faces, kit, self._namer.is_enrolled if self._namer else None)

    @property
    def primary(self) -> Face | None:
        """Of the latest faces, the one that should drive an avatar: the user's, if in view."""
        track = self._manager.precedence.primary(self._manager.tracks)
        return next((face for face in self._faces if track and face.track == track.number), None)

    @property
    def faces_left_out(self) -> int:
        """The most faces so far that were found in view at once while every place was taken."""
        return self._manager.most_left_out

    def update(self, image: Pixels, time_s: float) -> list[Face]:
        """Measure the faces on the next frame, in the order of their track numbers.

        `image` is a uint8 array, grey (height, width) or RGB (height, width, 3). `time_s` is the
        frame's time in seconds from any origin, and must not run backward.
        """
        elapsed_s = self._admit(image, time_s)
        time_s = self._time_s
        if self._is_too_small:
            return []
        self._manager.follow(image, time_s, elapsed_s)
        tracks = self._manager.tracks
        faces = []
        for track in tracks:
            self._baselines[track.number] = track.measurer.baseline
            if self._rests:
                self._share_rest(track.number)
            face = track.measure(self._subjects.of_track.get(track.number), elapsed_s)
            faces.append(self._namer.name(track, face, image, time_s) if self._namer else face)
        self._subjects.update(tracks, time_s)
        self._faces = [self._with_subject(face) for face in faces]
        return self._faces.copy()

    def revise(self, frame: Frame) -> Frame:
        """A frame from earlier in the video, corrected by all that has been seen since.

        This is the second pass over a file. It needs the faces alone, and no picture.
        """
        for face in self._faces_of(frame):
            self._share_rest(face.track)
        faces = [self._baselines[face.track].revise(face) for face in frame.faces]
        faces = [
            with_fields(face, track=self._track_at(face.track, frame.time_s)) for face in faces
        ]
        faces.sort(key=lambda face: face.track)
        if self._namer:
            faces = [self._namer.revise(face, frame.time_s) for face in faces]
        return frame._replace(faces=tuple(map(self._with_subject, faces)))

    def take_rest(self, frames: Iterable[Frame]) -> None:
        """These earlier frames show their people at rest. `update` and `revise` count from it."""
        faces: dict[int, list[Face]] = {}
        for face in (face for frame in frames for face in self._faces_of(frame)):
            faces.setdefault(face.track, []).append(face)
        for track, own in faces.items():
            self._rests.pop(track, None)
            self._rests[track] = own

    def views(self) -> list[TrackView]:
        """The mesh, the lids and each model's textures and error, for the latest faces."""
        return [
            self._namer.view(track) if self._namer else track.view()
            for track in self._manager.tracks
        ]

    def _faces_of(self, frame: Frame) -> Sequence[Face]:
        """Check a frame from outside."""
        if not isinstance(frame, Frame):
            raise InputError(f"a mien.Frame is needed, not {type(frame).__name__}")
        for face in frame.faces:
            if face.track not in self._baselines:
                raise InputError(f"track {face.track} is not one of this tracker's")
            features_of(face)
        return frame.faces

    def _share_rest(self, track: int) -> None:
        """Give a track the latest rest that was named for any track of its subject."""
        subjects = self._subjects.of_track
        for other, faces in reversed(self._rests.items()):
            if subjects[other] == subjects.get(track):
                if self._rest_taken.get(track) is not faces:
                    self._rest_taken[track] = faces
                    self._baselines[track].take(faces)
                return

    def _track_at(self, track: int, time_s: float) -> int:
        """A dissolve is noticed late, so a track's last frames may belong to the next."""
        since_s, successor = self._manager.successors.get(track, (math.inf, track))
        return successor if time_s >= since_s else track

    def _with_subject(self, face: Face) -> Face:
        subject = self._subjects.of_track[face.track]
        return face if face.subject == subject else with_fields(face, subject=subject)

    def _admit(self, image: Pixels, time_s: float) -> float:
        """Check a frame, and return the time since the one before."""
        if not isinstance(time_s, _REAL) or not math.isfinite(time_s):
            raise InputError(f"the time must be a finite number of seconds, not {time_s!r}")
        if (elapsed_s := float(time_s) - self._time_s) < 0:
            raise InputError(f"time runs backward, from {self._time_s} s to {time_s} s")
        if type(image) is not np.ndarray or (image.shape, image.dtype) != self._form:
            self._admit_form(image)
        self._time_s = float(time_s)
        if _SHORTEST_STEP_S < elapsed_s < _LONGEST_STEP_S:
            return elapsed_s
        return min(max(elapsed_s, _SHORTEST_STEP_S), _LONGEST_STEP_S)

    def _admit_form(self, image: Pixels) -> None:
        """For an image of another shape or type than the one before."""
        require_image(image)
        self._form, self._is_too_small = (
            (image.shape, image.dtype),
            min(image.shape[:2]) < _SMALLEST_SIDE_PX,
        )
        if image.shape[:2] != self._size:
            self._size = height, width = image.shape[:2]
            self._manager.restart(width, height)
