"""Frames in, faces out."""

import math
import numbers
import os

from mien.arrays import Pixels, require_image
from mien.errors import InputError
from mien.face import Face, Frame
from mien.mesh.candide import read_candide
from mien.mesh.wireframe import shipped_wireframe
from mien.networks.landmarks import FaceLandmarker
from mien.settings import MAX_FACES, Method, Optics, require_count
from mien.tracking.baseline import Baseline
from mien.tracking.head.model import head_layout
from mien.tracking.tracks.manager import TrackManager
from mien.tracking.tracks.track import Toolkit
from mien.tracking.view import TrackView

_SMALLEST_SIDE_PX = 16  # no face fits in less
_SHORTEST_STEP_S = 1e-3  # for frames that share a timestamp
_LONGEST_STEP_S = 3.0  # and for the first frame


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
        optics = optics or Optics()
        method = method or Method()
        mesh = shipped_wireframe() if method.mesh is None else read_candide(method.mesh)
        head_layout(mesh, method)  # computed now, so that the first face does not wait for it
        kit = Toolkit(mesh, method, FaceLandmarker(optics.pixel_aspect), optics)
        self._manager = TrackManager(faces, kit, optics)
        self._time_s = -math.inf
        self._size: tuple[int, ...] = ()
        self._baselines: dict[int, Baseline] = {}
        self._namer = None
        if gallery is not None:
            from mien.naming.namer import Namer  # recognition is loaded only when needed

            self._namer = Namer(gallery, kit)

    def update(self, image: Pixels, time_s: float) -> list[Face]:
        """Measure the faces on the next frame, in the order of their track numbers.

        `image` is a uint8 array, grey (height, width) or RGB (height, width, 3). `time_s` is the
        frame's time in seconds from any origin, and must not run backward.
        """
        elapsed_s = self._admit(image, time_s)
        time_s = self._time_s
        if min(self._size) < _SMALLEST_SIDE_PX:
            return []
        self._manager.follow(image, time_s, elapsed_s)
        tracks = self._manager.tracks
        for track in tracks:
            self._baselines[track.number] = track.measurer.baseline
        faces = [track.measure(image, elapsed_s) for track in tracks]
        return self._namer.name(tracks, faces, image, time_s) if self._namer else faces

    def revise(self, frame: Frame) -> Frame:
        """A frame from earlier in the video, corrected by all that has been seen since.

        This is the second pass over a file. It needs the faces alone, and no picture.
        """
        faces = tuple(self._baselines[face.track].revise(face) for face in frame.faces)
        return frame._replace(faces=faces)

    def views(self) -> list[TrackView]:
        """The mesh, the lids and each model's textures and error, for the latest faces."""
        return [
            self._namer.view(track) if self._namer else track.view()
            for track in self._manager.tracks
        ]

    def _admit(self, image: Pixels, time_s: float) -> float:
        """Check a frame, and return the time since the one before."""
        require_image(image)
        if not isinstance(time_s, numbers.Real) or not math.isfinite(time_s):
            raise InputError(f"the time must be a finite number of seconds, not {time_s!r}")
        if float(time_s) < self._time_s:
            raise InputError(f"time runs backward, from {self._time_s} s to {time_s} s")
        if image.shape[:2] != self._size:
            self._size = height, width = image.shape[:2]
            self._manager.restart(width, height)
        elapsed_s, self._time_s = float(time_s) - self._time_s, float(time_s)
        return min(max(elapsed_s, _SHORTEST_STEP_S), _LONGEST_STEP_S)
