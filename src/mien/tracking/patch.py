"""A reader's input: a flat part of the face, steadied by the head model."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import inner_kernel, kernel
from mien.kernels.lanes import lanes, runs, total
from mien.mesh.camera import Points, Vector, rotation
from mien.tracking.crop import Window, grey_at

_DARK_GREY = 4.0  # keeps noise from counting in the dark
_FAINT = 0.02  # a share of the brightness: less contrast than this is not amplified
_COLUMN_NUMBERS = np.arange(64, dtype=np.float32)


class Grid(NamedTuple):
    """Pixels on a plane across the head, in millimetres from the origin of some axes."""

    rows: int
    columns: int
    """A whole number of runs."""
    pixel_mm: float
    left_mm: float
    top_mm: float
    """The centre of the first pixel."""
    depth_mm: float


class Plane(NamedTuple):
    """Such a plane in a crop: the pixel of its origin, and of a millimetre across and down."""

    x: float
    y: float
    across_x: float
    across_y: float
    down_x: float
    down_y: float


@inner_kernel
def plane_of(points: Points, first: int, depth_mm: float) -> Plane:
    """From `first` on, `points` are an origin and the ends of its three unit vectors."""
    placed = points.placed
    x, y = np.float64(placed[0, first]), np.float64(placed[1, first])
    return Plane(
        x + depth_mm * (placed[0, first + 3] - x),
        y + depth_mm * (placed[1, first + 3] - y),
        placed[0, first + 1] - x,
        placed[1, first + 1] - y,
        placed[0, first + 2] - x,
        placed[1, first + 2] - y,
    )


@inner_kernel
def in_crop(plane: Plane, across_mm: float, down_mm: float) -> tuple[float, float]:
    x, y, across_x, across_y, down_x, down_y = plane
    return x + down_x * down_mm + across_x * across_mm, y + down_y * down_mm + across_y * across_mm


@inner_kernel
def in_picture(window: Window, plane: Plane, points_mm: Floats, first: int) -> tuple[float, float]:
    """The picture's pixel for x and y at `first` in `points_mm`."""
    x, y = in_crop(plane, points_mm[first], points_mm[first + 1])
    return window.left + x, window.top + window.row_step * y


@inner_kernel
def line_of_sight(q: Doubles) -> Vector:
    """The unit vector from the camera to a head in state `q`, in head axes."""
    distance, (a, b, c) = math.sqrt(q[3] * q[3] + q[4] * q[4] + q[5] * q[5]), rotation(q)
    x, y, z = q[3] / distance, q[4] / distance, q[5] / distance
    return (
        a[0] * x + b[0] * y + c[0] * z,
        a[1] * x + b[1] * y + c[1] * z,
        a[2] * x + b[2] * y + c[2] * z,
    )


@inner_kernel
def take_patch(window: Window, plane: Plane, grid: Grid, samples: int, patch: Floats) -> None:
    """Fill a flat `patch` as a reader is to see it, with so many `samples` across each pixel."""
    apart_mm = grid.pixel_mm / samples
    for sample in range(samples):
        left_mm = grid.left_mm - grid.pixel_mm / 2 + (sample + 0.5) * apart_mm
        for i in runs(0, grid.columns):
            x, y = in_crop(plane, left_mm + grid.pixel_mm * _COLUMN_NUMBERS[i], grid.top_mm)
            for row in range(grid.rows):
                at, grey = i + row * grid.columns, grey_at(window, x, y) * (1 / samples)
                patch[at] = patch[at] + grey if sample else grey
                x, y = x + grid.pixel_mm * plane.down_x, y + grid.pixel_mm * plane.down_y
    standardise(patch)


@kernel
def standardise(patch: Floats) -> None:
    """Take level and contrast out of a flat patch. The root keeps glints from setting the scale."""
    sums = squares = lanes(0)
    for i in runs(0, len(patch)):
        patch[i] = math.sqrt(patch[i] + _DARK_GREY)
        sums += patch[i]
    mean = total(sums) / len(patch)
    for i in runs(0, len(patch)):
        squares += (patch[i] - mean) * (patch[i] - mean)
    gain = 1 / (math.sqrt(total(squares) / len(patch)) + _FAINT * mean)
    for i in runs(0, len(patch)):
        patch[i] = (patch[i] - mean) * gain
