"""Both eyes of one head: their lids, their irises and their common gaze."""

import math

import numpy as np

from mien.arrays import Doubles, Floats, Indices
from mien.kernels import fixed_types, kernel
from mien.mesh.camera import rotation_matrix
from mien.settings import Method
from mien.tracking.eyes.eye import Eye, EyeState
from mien.tracking.eyes.lid_patch import COLUMNS, cubic_weights
from mien.tracking.eyes.reader import EYE_GRID, GAZE, GAZE_LOG_ERROR, IRIS, POINTS, read_eyes
from mien.tracking.eyes.relaxed_gap import RelaxedGap
from mien.tracking.eyes.socket import Sockets
from mien.tracking.head.model import FADED, HeadModel
from mien.tracking.patch import place_points
from mien.tracking.view import EyeView, view_of_model

_UPPER_LID, _LOWER_LID = [0, 1, 2, 3], [0, 5, 4, 3]
_CURVE = cubic_weights(np.linspace(0, 1, 13))
_GAZE, _IRIS = GAZE.start, IRIS.start


class EyePair:
    """Left, then right. What it has learnt outlives the head model that places it."""

    def __init__(self, relaxed: tuple[RelaxedGap, RelaxedGap], method: Method) -> None:
        self.eyes = [Eye(gap, method.lids) for gap in relaxed]
        self._placed_by_head = method.head_places_eyes

    def place(self, head: HeadModel, corners: Indices) -> None:
        """Go on with a new head model, whose mesh has the eyes' `corners`."""
        self._head, self._sockets = head, Sockets.on(head.surface, corners)
        self._pose = head.state if self._placed_by_head else head.state.copy()

    def measure(self, elapsed_s: float) -> None:
        """Read the frame that the head has just been followed onto."""
        head, (left, right) = self._head, self.eyes
        self.readings = outputs, axes, _, in_view = read_eyes(head.crop, self._sockets, self._pose)
        for side, eye in enumerate(self.eyes):
            is_sharp = in_view[side] and head.sharpness > FADED
            eye.measure(head.crop.image, axes[side], outputs[side], is_sharp, elapsed_s)
        seen = left.state is not EyeState.COVERED, right.state is not EyeState.COVERED
        self.points_px = _to_picture(outputs, axes, seen, head.crop.to_picture(head.camera))
        """(2, 7, 2): each eye's iris, and the reader's six points. NaN while it is hidden."""
        self.gaze_deg = None
        """Pitch and yaw within the head, and in camera axes."""
        shown = left.state is EyeState.OPEN, right.state is EyeState.OPEN
        if shown[0] or shown[1]:
            self.gaze_deg = _gaze_deg(outputs, *shown, self._pose)
        if not self._placed_by_head:
            self._follow_corners()

    def iris_px(self, side: int) -> list[float] | tuple[None, None]:
        is_open = self.eyes[side].state is EyeState.OPEN
        return self.points_px[side, 0].tolist() if is_open else (None, None)

    def view(self, side: int) -> EyeView | None:
        """The lids and the lid model on the latest frame, or `None` if the eye was hidden."""
        eye = self.eyes[side]
        if eye.state is EyeState.COVERED:
            return None
        upper, lower = (_CURVE @ self.points_px[side, 1:][lid] for lid in (_UPPER_LID, _LOWER_LID))
        _, variance, _, current, estimated = eye.model.textures
        sigmas = (current - estimated) / np.sqrt(variance)
        current, estimated = 128 * np.exp([current, estimated])
        model = view_of_model(current, estimated, sigmas, np.ones_like(sigmas), COLUMNS)
        return EyeView(model, upper, lower)

    def _follow_corners(self) -> None:
        """Without the head, each socket can only move to where its corners were last read."""
        middles_mm = self.readings.outputs[:, POINTS].reshape(2, 6, 2)[:, [0, 3]].mean(1)
        self._sockets.rest[:2] += np.repeat((middles_mm * [[-1, 1], [1, 1]]).T, 4, 1)


@fixed_types
@kernel
def _to_picture(
    outputs: Floats, axes: Floats, seen: tuple[bool, bool], to_picture: tuple[float, float, float]
) -> Floats:
    points = np.full((2, 7, 2), np.nan, np.float32)
    for eye in range(2):
        if seen[eye]:
            placed = place_points(outputs[eye, _IRIS:], axes[eye], EYE_GRID, to_picture)
            for i in range(7):
                points[eye, i, 0], points[eye, i, 1] = placed[i, 0], placed[i, 1]
    return points


@fixed_types
@kernel
def _gaze_deg(
    outputs: Floats, left_is_open: bool, right_is_open: bool, q: Doubles
) -> tuple[float, float, float, float]:
    """The mean of the open eyes' directions, each weighed by its precision."""
    left = left_is_open * math.exp(-2.0 * outputs[0, GAZE_LOG_ERROR])
    right = right_is_open * math.exp(-2.0 * outputs[1, GAZE_LOG_ERROR])
    x = (right * outputs[1, _GAZE] - left * outputs[0, _GAZE]) / (left + right)
    y = (right * outputs[1, _GAZE + 1] + left * outputs[0, _GAZE + 1]) / (left + right)
    z, r = -math.sqrt(max(1 - x * x - y * y, 0.0)), rotation_matrix(q)
    in_camera = _facing_deg(
        r[0, 0] * x + r[0, 1] * y + r[0, 2] * z,
        r[1, 0] * x + r[1, 1] * y + r[1, 2] * z,
        r[2, 0] * x + r[2, 1] * y + r[2, 2] * z,
    )
    return _facing_deg(x, y, z) + in_camera


@kernel
def _facing_deg(x: float, y: float, z: float) -> tuple[float, float]:
    """The pitch and yaw of a head that faces along a vector."""
    return math.degrees(math.atan2(y, -z)), math.degrees(math.atan2(-x, math.hypot(y, z)))
