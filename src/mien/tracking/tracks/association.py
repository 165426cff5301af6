"""Whether a face just found is a lost track's: one cost from place, motion and identity."""

import math
from functools import cached_property

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.mesh.camera import Camera, rotation_matrix
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import Wireframe, shipped_wireframe
from mien.networks.landmarks import CLEAR_PRESENCE, SURE_PRESENCE, Landmarks
from mien.recognition.features.texture import Texture, sample_texture
from mien.recognition.models.background import same_face_bar
from mien.recognition.models.vectors import descriptor_of
from mien.recognition.threads import one_thread
from mien.tracking.tracks.jumps import MIDDLE_MM
from mien.tracking.tracks.track import Track

_REACH_MM = 70.0  # how far a face may be from where it was lost, at once
_FASTEST_MM_PER_S = 2500.0  # and how fast it gets further
_USUAL_MM_PER_S = 150.0  # what a head that seemed still may do
_WIDEST_MM = 300.0  # however long it was gone, a face tends to come back near where it was
_MM_PER_LOG_DEPTH = 800.0  # a tenth of its size, which a poor fit errs by, counts as 80 mm
_PLACE_ODDS = 3.0  # the log odds that a face in the very place, a moment later, is the same
_POOR_ODDS = 2.0  # the log odds for each unit of likeness, between poor views
_CLEAR_ODDS = 60.0  # and between clear ones
# A view goes from poor to clear over these ranges.
_STEADINESS = (0.5, 0.75)
_LIKE_VIEW_RAD = (-math.radians(30), -math.radians(15))


class FoundFace:
    """A face that the networks have found, and that has no track yet."""

    def __init__(
        self, image: Pixels, landmarks: Landmarks, mesh: Wireframe, camera: Camera
    ) -> None:
        self._image, self._camera = image, camera
        self.landmarks, self.presence = landmarks
        self._is_shipped = mesh is shipped_wireframe()
        self.fit = fit_landmarks(mesh, camera, self.landmarks)

    def texture(self) -> Texture:
        camera, fit = self._camera, self.fit
        if not self._is_shipped:
            fit = fit_landmarks(shipped_wireframe(), camera, self.landmarks)
        return sample_texture(self._image, fit.points, camera.focal_y / camera.focal_x)

    @cached_property
    def descriptor(self) -> Floats:
        with one_thread():
            return descriptor_of(self.texture())


def association_cost(
    track: Track, face: FoundFace, time_s: float, cut_s: float, is_crowded: bool
) -> float:
    """The log odds against the face being the track's.

    `cut_s` is the time of the latest cut. A face that `is_crowded` overlaps another, and must show
    who it is however poor the view.
    """
    head, history, state = track.head, track.history, face.fit.state
    place = 0.0
    if cut_s <= track.seen_s:  # after a cut, place says nothing
        gone_s, way_mm = time_s - track.seen_s, apart_mm(state, head.state)
        if way_mm > _REACH_MM + _FASTEST_MM_PER_S * gone_s:
            return math.inf
        way_mm = math.hypot(way_mm, _MM_PER_LOG_DEPTH * math.log(state[5] / head.state[5]))
        spread_mm = _REACH_MM + (_USUAL_MM_PER_S + head.speed_mm_per_s()) * gone_s
        spread_mm = min(spread_mm, _WIDEST_MM)
        place = (way_mm / spread_mm) ** 2 / 2 + math.log(spread_mm / _REACH_MM) - _PLACE_ODDS
    steadiness = history.steadiness()
    clarity = math.prod(
        float(np.interp(value, span, (0, 1)))
        for value, span in (
            (steadiness, _STEADINESS),
            (face.presence, (SURE_PRESENCE, CLEAR_PRESENCE)),
            (-history.turn_from(state), _LIKE_VIEW_RAD),
        )
    )
    odds = _POOR_ODDS * (_CLEAR_ODDS / _POOR_ODDS) ** (1 if is_crowded else clarity)
    cost = math.inf
    for likeness in history.likenesses(face.descriptor):
        short = same_face_bar(steadiness, steadiness) - likeness
        # A poor view makes a face unlike, not like another.
        cost = min(cost, min(place, 0) + short * (odds if short > 0 else _CLEAR_ODDS))
        if cost < 0:
            break
    return cost


def apart_mm(one: Doubles, other: Doubles) -> float:
    """How far apart the middles of two faces look, at the depth of the nearer."""
    first, second = ((q[3:6] + MIDDLE_MM * rotation_matrix(q)[:, 1]).tolist() for q in (one, other))
    angle = math.hypot(*(first[axis] / first[2] - second[axis] / second[2] for axis in (0, 1)))
    return float(angle * min(first[2], second[2]))
