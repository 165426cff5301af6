"""Everything that is read from one face once its head has been followed onto a frame."""

import math
from collections import namedtuple
from typing import Any

import numpy as np

from mien.arrays import Doubles, Indices
from mien.face import Face
from mien.kernels import Struct, fixed_types, inner_kernel, kernel
from mien.mesh.camera import NO_DERIVATIVES, Points, place
from mien.mesh.wireframe import Wireframe
from mien.networks.reader import Readers, own_readers, read
from mien.points import FacePoints
from mien.settings import Method
from mien.shapes import BlendShapes
from mien.tracking.baseline import COLUMN_PLACES, Baseline, count_from
from mien.tracking.expression.reader import FaceReading, read_face, show_face
from mien.tracking.expression.rest import observe_rest
from mien.tracking.eyes.eye import Eye, EyeState
from mien.tracking.eyes.pair import EyePair, eye_of, eye_view, gaze_deg, measure_eyes, show_eyes
from mien.tracking.eyes.socket import sockets_on
from mien.tracking.head.kernels import COVERED_MATCH, Head, mesh_box
from mien.tracking.head.model import FADED, HeadModel
from mien.tracking.view import TrackView

_FIRST_STEP_S = 0.001
_LONGEST_STEP_S = 0.1  # a frame after a pause teaches no more than this
# Where each field is in a `Face`, by its name.
_AT: Any = namedtuple("Places", Face._fields)(*range(len(Face._fields)))


class Measurement(Struct):
    """One track as kernels measure it."""

    head: Head
    eyes: EyePair
    reading: FaceReading
    baseline: Baseline
    outer_corners: Points
    """Of the eyes."""
    values: Doubles
    """The numbers among the fields of `Face`, in its order. NaN stands for `None`."""
    missing: Indices
    """It begins with the places of those."""


class Measurer:
    """Measures one track. It outlives the track's head models, and so does what it learns."""

    def __init__(self, mesh: Wireframe, method: Method, eye_distance_mm: float | None) -> None:
        self._mesh, self._given_mm, self._placed_by_head = (
            mesh,
            eye_distance_mm,
            method.head_places_eyes,
        )
        self.baseline = baseline = Baseline.unknown()
        self._eyes = [
            Eye.unseen(gap, method.lids) for gap in (baseline.left_gap, baseline.right_gap)
        ]
        self._reading, self._values = FaceReading.blank(), np.full(len(Face._fields), np.nan)
        self._missing = np.zeros(len(Face._fields), np.int32)
        self._longest_step_s = _FIRST_STEP_S

    def place(self, head: HeadModel) -> None:
        """Go on with a new head model."""
        self._head, corners, (rest, units, _) = head, self._mesh.eye_corners, head.surface
        pose = head.state if self._placed_by_head else head.state.copy()
        left, right = self._eyes
        eyes = EyePair(
            left, right, sockets_on(head.surface, corners), pose, not self._placed_by_head
        )
        outer = Points.of(rest[:, corners[:, 0]], units[..., corners[:, 0]])
        self._struct = Measurement(
            head.struct, eyes, self._reading, self.baseline, outer, self._values, self._missing
        )
        if self._given_mm:
            self.baseline.scale = self._given_mm / math.dist(*rest[:, corners].mean(2).T)

    def measure(self, track: int, subject: int | None, state: Doubles, elapsed_s: float) -> Face:
        """The face on the frame that the head was just followed onto, reported in `state`."""
        head, reading = self._head, self._reading
        # One picture cannot show what is rest, so a photo is measured by the readers' guess.
        step_s, self._longest_step_s = min(elapsed_s, self._longest_step_s), _LONGEST_STEP_S
        missing, box = _measure(
            self._struct, own_readers(), state, head.match, head.sharpness, elapsed_s, step_s
        )
        fields: list[Any] = self._values.tolist()
        for at in self._missing[:missing].tolist():
            fields[at] = None
        fields[_AT.track], fields[_AT.subject], fields[_AT.box] = track, subject, box
        fields[_AT.shapes] = BlendShapes(self.baseline.blend.shapes.copy(), reading.features.copy())
        fields[_AT.landmarks] = FacePoints(reading.points_px)
        return tuple.__new__(Face, fields)

    def sees_unmatched_region(self) -> bool:
        """Whether a region that fails to match is plain to see: the model then holds its cover."""
        pairs = zip(self._eyes, self._head.part_matches, strict=False)
        return any(eye.state == EyeState.OPEN and match < COVERED_MATCH for eye, match in pairs)

    def view(self, track: int) -> TrackView:
        """The mesh and the models on the latest frame."""
        head, (left, right) = self._head, map(eye_view, self._eyes)
        vertices = np.ascontiguousarray(head.points()[:2].T)
        return TrackView(track, vertices, self._mesh.triangles, head.view(), left, right)


@fixed_types
@kernel
def _measure(
    face: Measurement,
    readers: Readers,
    state: Doubles,
    match: float,
    sharpness: float,
    elapsed_s: float,
    learnt_s: float,
) -> tuple[int, tuple[float, float, float, float]]:
    """Fill `face.values`. Returns how many of them are missing, and the box."""
    eyes, reading, baseline, values = face.eyes, face.reading, face.baseline, face.values
    show_eyes(eyes, face.head.fine, readers.eye)
    show_face(reading, eyes, face.head.fine, face.head.motion.state, readers)
    for reader in (readers.eye, readers.mouth, readers.brow):
        read(reader)
    measure_eyes(eyes, face.head.fine, readers.eye.outputs, sharpness > FADED, elapsed_s)
    read_face(reading, eyes, face.head.fine, readers)
    observe_rest(baseline.rest, reading.features, learnt_s)

    values[_AT.confidence] = min(max(match, 0.0), 1.0)
    _put_pose(face, state)
    for side in range(2):
        eye = eye_of(eyes, side)
        is_seen = eye.state != EyeState.COVERED
        values[_AT.aperture_left_mm + side] = baseline.scale * eye.gap_mm if is_seen else np.nan
        values[_AT.lid_error_left + side] = eye.error_mm / eye.relaxed.mm if is_seen else np.nan
        for axis in range(2):
            at_px = eye.points_px[0, axis] if eye.state == EyeState.OPEN else np.nan
            values[_AT.iris_left_x_px + 2 * side + axis] = at_px
    pitch, yaw, values[_AT.gaze_pitch_deg], values[_AT.gaze_yaw_deg] = gaze_deg(
        eyes, readers.eye.outputs
    )
    values[_AT.eye_pitch_deg], values[_AT.eye_yaw_deg] = pitch, yaw
    values[_AT.lip_gap_mm] = baseline.scale * reading.lip_gap_mm
    left_mm, right_mm = values[_AT.aperture_left_mm], values[_AT.aperture_right_mm]
    count_from(baseline, reading.features, left_mm, right_mm, pitch, yaw)
    for column in range(len(COLUMN_PLACES)):
        values[COLUMN_PLACES[column]] = baseline.blend.columns[column]
    missing = 0
    for at in range(len(values)):
        face.missing[missing] = at
        missing += math.isnan(values[at])
    return missing, mesh_box(face.head, face.head.motion.state)


@inner_kernel
def _put_pose(face: Measurement, q: Doubles) -> None:
    """The angles, and the outer eye corners' midpoint and distance."""
    values, camera, corners, scale = (
        face.values,
        face.head.camera,
        face.outer_corners,
        face.baseline.scale,
    )
    values[_AT.pitch_deg], values[_AT.yaw_deg] = math.degrees(q[0]), math.degrees(q[1])
    values[_AT.roll_deg] = (math.degrees(q[2]) + 180) % 360 - 180
    place(corners, q, camera, NO_DERIVATIVES)
    points, squared_mm = corners.placed, 0.0
    depth_mm = (points[2, 0] + points[2, 1]) / 2
    for axis in range(2):
        at_px = (points[axis, 0] * points[2, 0] + points[axis, 1] * points[2, 1]) / (2 * depth_mm)
        values[_AT.x_px + axis] = at_px
        values[_AT.x_mm + axis] = scale * (at_px - camera[2 + axis]) * depth_mm / camera[axis]
    for axis in range(3):
        squared_mm += (corners.base[axis, 0] - corners.base[axis, 1]) ** 2
    values[_AT.size_px], values[_AT.z_mm] = (
        math.sqrt(squared_mm) * camera[1] / depth_mm,
        scale * depth_mm,
    )
