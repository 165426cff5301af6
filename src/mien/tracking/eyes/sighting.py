"""What the iris network makes of one eye on one frame."""

from bisect import bisect
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats, Pixels
from mien.networks.landmarks import EyeLandmarker
from mien.tracking.eyes.lid_model import take_patch
from mien.tracking.eyes.lid_patch import (
    COLUMNS,
    HALF_WIDTH_MM,
    MARGIN,
    OPENING,
    ROWS,
    bulge_mm,
    patch_points,
)

# The network leaves up to 6 mm between shut lids, which is also a narrow open eye. What tells them
# apart is a dark iris between brighter sides, so its contrast counts as so many millimetres more.
_IRIS_MM, _PLAIN_IRIS = 10.0, 0.5
_STATES_FROM_MM = (6.9, 8.0, 8.8)
_IRIS_COLUMNS = 5
_LEAST_IRIS = 0.1
_SURELY_APART_MM = 7.0
_LEAST_LASHES = 0.08


class EyeState(IntEnum):
    """What one look can say."""

    SHUT = 0
    UNCLEAR = 1
    LIKELY_OPEN = 2
    OPEN = 3


class Sighting(NamedTuple):
    """The lids' contours, and the patch between them."""

    points: Floats
    patch: Floats
    grey: float
    looks_ahead: bool
    gap_mm: float
    state: EyeState
    is_eye: bool
    """False if the patch shows neither an iris nor lashes: the network draws an eye on anything."""


def sight_eye(
    landmarker: EyeLandmarker,
    image: Pixels,
    axes: Floats,
    crop: Pixels,
    crop_axes: Floats,
    is_left: bool,
) -> Sighting:
    """Look at the eye whose origin and unit vectors are `axes` in `image`, and so in `crop`."""
    origin, (x, y, z) = axes[:2, 0], (axes[:2, 1:] - axes[:2, :1]).T
    middle = origin - 0.5 * bulge_mm(np.zeros(1, np.float32)) * z
    contour = landmarker.locate(
        image, middle - HALF_WIDTH_MM * x, middle + HALF_WIDTH_MM * x, is_left
    )

    to_eye = np.array([[y[1], -y[0]], [-x[1], x[0]]]) / (x[0] * y[1] - x[1] * y[0])
    flat = to_eye @ (np.concatenate(contour) - origin).T
    lifted = flat + np.outer(to_eye @ z, bulge_mm(flat[0] + to_eye[0] @ z * bulge_mm(flat[0])))
    upper, lower = lifted[:, :9], lifted[:, 9:]
    gap_mm = float((lower[1, 3:6] - upper[1, 3:6]).sum()) / 3

    points = patch_points(upper, lower)
    patch, grey = take_patch(crop, crop_axes, points, np.zeros(2))
    iris, looks_ahead = _find_iris(patch)
    evidence_mm = gap_mm + _IRIS_MM * min(iris, _PLAIN_IRIS)
    state = EyeState(bisect(_STATES_FROM_MM, evidence_mm))
    is_eye = (
        iris > _LEAST_IRIS if gap_mm > _SURELY_APART_MM else _lash_contrast(patch) > _LEAST_LASHES
    )
    return Sighting(points, patch, grey, looks_ahead, gap_mm, state, is_eye)


def _find_iris(patch: Floats) -> tuple[float, bool]:
    """How much darker than its sides the darkest stretch is, and if it is clear of the corners."""
    opening = patch.reshape(ROWS, COLUMNS)[MARGIN + 2 : MARGIN + OPENING - 1]
    across: list[float] = (opening.sum(0) / len(opening)).tolist()
    starts = range(2, COLUMNS - _IRIS_COLUMNS - 1)
    dark, start = min((sum(across[i : i + _IRIS_COLUMNS]), i) for i in starts)
    sides = (max(across[:start]) + max(across[start + _IRIS_COLUMNS :])) / 2
    return sides - dark / _IRIS_COLUMNS, starts[0] < start < starts[-1]


def _lash_contrast(patch: Floats) -> float:
    """How much darker the darkest row is than the skin above it: the line of a shut eye."""
    levels = patch.reshape(ROWS, COLUMNS).sum(1) / COLUMNS
    return float((np.maximum.accumulate(levels) - levels).max())
