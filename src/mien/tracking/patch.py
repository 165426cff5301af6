"""A reader's input: a flat part of the face, steadied by the head model."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import kernel
from mien.mesh.camera import rotation_matrix
from mien.mesh.texture import sample

_DARK_GREY = 4.0  # keeps noise from counting in the dark
_FAINT = 0.02  # a share of the brightness: less contrast than this is not amplified


class Grid(NamedTuple):
    """Pixels on a plane across the head, in millimetres from the origin of some axes."""

    rows: int
    columns: int
    pixel_mm: float
    left_mm: float
    top_mm: float
    """The centre of the first pixel."""
    depth_mm: float


@kernel
def line_of_sight(q: Doubles) -> Floats:
    """The unit vector from the camera to a head in state `q`, in head axes."""
    r, distance = rotation_matrix(q), math.sqrt(q[3] ** 2 + q[4] ** 2 + q[5] ** 2)
    sight = np.empty(3, np.float32)
    for axis in range(3):
        sight[axis] = (r[0, axis] * q[3] + r[1, axis] * q[4] + r[2, axis] * q[5]) / distance
    return sight


@kernel
def sample_grid(image: Pixels, axes: Floats, grid: Grid, patch: Floats) -> None:
    """Fill a flat `patch`. `axes` (2+, 4) holds the origin and the unit vectors' ends in pixels."""
    # Two samples across each pixel, since a crop keeps all of its columns but not of its rows.
    across = 2 * grid.columns
    positions = np.empty((2, grid.rows * across), np.float32)
    for axis in range(2):
        origin = axes[axis, 0]
        x, y, z = axes[axis, 1] - origin, axes[axis, 2] - origin, axes[axis, 3] - origin
        origin += (grid.left_mm - grid.pixel_mm / 4) * x + grid.top_mm * y + grid.depth_mm * z
        step = np.float32(x * grid.pixel_mm / 2)
        for row in range(grid.rows):
            start, first = np.float32(origin + row * grid.pixel_mm * y), np.uint(row * across)
            for column in range(np.uint(across)):
                positions[axis, first + column] = start + step * np.float32(np.int32(column))
    values = np.empty(positions.shape[1], np.float32)
    sample(image, positions[0], positions[1], values)
    for i in range(len(patch)):
        patch[i] = np.float32(0.5) * (values[2 * i] + values[2 * i + 1])


@kernel
def standardise(patch: Floats) -> None:
    """Take level and contrast out of a flat patch. The root keeps glints from setting the scale."""
    total = squares = np.float32(0)
    for i in range(len(patch)):
        patch[i] = math.sqrt(patch[i] + np.float32(_DARK_GREY))
        total += patch[i]
    mean = total / np.float32(len(patch))
    for i in range(len(patch)):
        squares += (patch[i] - mean) * (patch[i] - mean)
    gain = np.float32(1 / (math.sqrt(squares / len(patch)) + _FAINT * mean))
    for i in range(len(patch)):
        patch[i] = (patch[i] - mean) * gain


@kernel
def place_points(
    points_mm: Floats, axes: Floats, grid: Grid, to_picture: tuple[float, float, float]
) -> Floats:
    """The picture's pixels (n, 2) of flat x and y on a grid. `to_picture` is the crop's."""
    left, top, row_px = to_picture
    points = np.empty((len(points_mm) // 2, 2), np.float32)
    for axis in range(2):
        origin = axes[axis, 0]
        x, y = axes[axis, 1] - origin, axes[axis, 2] - origin
        origin += grid.depth_mm * (axes[axis, 3] - origin)
        for i in range(len(points)):
            at = origin + x * points_mm[2 * i] + y * points_mm[2 * i + 1]
            points[i, axis] = top + row_px * at if axis else left + at
    return points
