"""Both eyes of one head: their lids, their irises and their common gaze."""

import math

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import Struct, inner_kernel
from mien.mesh.camera import NO_DERIVATIVES, Points, place, rotation, turned
from mien.networks.reader import Reader
from mien.tracking.crop import Window
from mien.tracking.eyes.eye import Eye, EyeState, measure_eye
from mien.tracking.eyes.lid_patch import COLUMNS, cubic_weights
from mien.tracking.eyes.reader import EYE_GRID, FIRST_POINT, GAZE_LOG_ERROR, GAZE_X, GAZE_Y
from mien.tracking.eyes.socket import is_in_view
from mien.tracking.patch import Plane, line_of_sight, plane_of, take_patch
from mien.tracking.view import EyeView, view_of_model

_UPPER_LID, _LOWER_LID = [0, 1, 2, 3], [0, 5, 4, 3]
_SAMPLES = 2  # a crop keeps all of its columns, and the gap is quick to show noise
_CURVE = cubic_weights(np.linspace(0, 1, 13))


class EyePair(Struct):
    """The eyes, and where one head model has them."""

    left: Eye
    right: Eye
    sockets: Points
    pose: Doubles
    """The state that places the sockets."""
    follows_corners: bool
    """If `pose` is not the head's, each socket can only move to where its corners were read."""


@inner_kernel
def eye_of(pair: EyePair, side: int) -> Eye:
    return pair.right if side else pair.left


@inner_kernel
def socket_plane(pair: EyePair, side: int, depth_mm: float) -> Plane:
    return plane_of(pair.sockets, 4 * side, depth_mm)


@inner_kernel
def show_eyes(pair: EyePair, window: Window, reader: Reader) -> None:
    """Give the eye reader its inputs."""
    place(pair.sockets, pair.pose, window.camera, NO_DERIVATIVES)
    x, y, z = line_of_sight(pair.pose)
    px_per_mm = math.sqrt(window.camera[0] * window.camera[1]) / pair.pose[5]
    for side in range(2):
        x = -x  # the left eye's axes are mirrored
        reader.sights[side, 0], reader.sights[side, 1] = x, y
        plane = socket_plane(pair, side, EYE_GRID.depth_mm)
        eye_of(pair, side).is_in_view = is_in_view(window, plane, (x, y, z), px_per_mm)
        take_patch(window, plane, EYE_GRID, _SAMPLES, reader.patches[side])


@inner_kernel
def measure_eyes(
    pair: EyePair, window: Window, outputs: Floats, is_sharp: bool, elapsed_s: float
) -> None:
    """From the reader's `outputs` for what `show_eyes` gave it."""
    for side in range(2):
        plane, reading = socket_plane(pair, side, EYE_GRID.depth_mm), outputs[side]
        measure_eye(eye_of(pair, side), window, plane, reading, is_sharp, elapsed_s)
        for axis in range(2 if pair.follows_corners else 0):
            middle_mm = (reading[FIRST_POINT + axis] + reading[FIRST_POINT + 6 + axis]) / 2
            for i in range(4 * side, 4 * side + 4):
                pair.sockets.base[axis, i] += middle_mm if side or axis else -middle_mm


@inner_kernel
def gaze_deg(pair: EyePair, outputs: Floats) -> tuple[float, float, float, float]:
    """Pitch and yaw within the head, and in camera axes. NaN if no eye is open.

    It is the mean of the open eyes' directions, each weighed by its precision.
    """
    left = (pair.left.state == EyeState.OPEN) * math.exp(-2.0 * outputs[0, GAZE_LOG_ERROR])
    right = (pair.right.state == EyeState.OPEN) * math.exp(-2.0 * outputs[1, GAZE_LOG_ERROR])
    x = (right * outputs[1, GAZE_X] - left * outputs[0, GAZE_X]) / (left + right)
    y = (right * outputs[1, GAZE_Y] + left * outputs[0, GAZE_Y]) / (left + right)
    z = -math.sqrt(max(1 - x * x - y * y, 0.0))
    return _facing_deg((x, y, z)) + _facing_deg(turned(rotation(pair.pose), x, y, z))


@inner_kernel
def _facing_deg(direction: tuple[float, float, float]) -> tuple[float, float]:
    """The pitch and yaw of a head that faces along a vector."""
    x, y, z = direction
    return math.degrees(math.atan2(y, -z)), math.degrees(math.atan2(-x, math.hypot(y, z)))


def eye_view(eye: Eye) -> EyeView | None:
    """The lids and the lid model on the latest frame, or `None` if the eye was hidden."""
    if eye.state == EyeState.COVERED:
        return None
    upper, lower = (_CURVE @ eye.points_px[1:][lid] for lid in (_UPPER_LID, _LOWER_LID))
    model = eye.model
    sigmas = (model.current - model.estimated) / np.sqrt(model.appearance.variance)
    current, estimated = 128 * np.exp([model.current, model.estimated])
    view = view_of_model(current, estimated, sigmas, np.ones_like(sigmas), COLUMNS)
    return EyeView(view, upper, lower)
