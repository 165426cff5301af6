"""The mouth reader and the brow reader: an absolute reading of one frame."""

from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import fixed_types, kernel
from mien.mesh.camera import Camera, project
from mien.networks.reader import run_reader
from mien.tracking.expression import outputs
from mien.tracking.expression.outputs import (
    BROW_GRID,
    COVERED_LOGIT,
    FIRST_FEATURE,
    LIP_GAP,
    MOUTH_GRID,
)
from mien.tracking.eyes.reader import EyeReadings
from mien.tracking.head.model import HeadModel
from mien.tracking.patch import line_of_sight, place_points, sample_grid, standardise

_MOUTH, _BROW = len(outputs.MOUTH_MOVEMENTS), len(outputs.BROW_MOVEMENTS)
_MOUTH_PLACES = np.array(outputs.MOUTH_POINTS)
_BROW_PLACES = np.array([range(26, 21, -1), outputs.BROW_POINTS])
_EYE_PLACES = np.array([(45, 44, 43, 42, 47, 46), range(36, 42)])
_FIRST_LIP_POINT = 48
_HEAD_AXES = np.eye(3, 4, 1, np.float32)


class FaceReading(NamedTuple):
    """NaN stands for what is covered or out of view."""

    features: Floats
    """(2, movements): the features, and the guess at their change from rest."""
    lip_gap_mm: float
    points_px: Floats
    """(68, 2)"""


def read_face(head: HeadModel, eyes: EyeReadings, eye_points_px: Floats) -> FaceReading:
    """On the frame that `head` has just followed. `eye_points_px` are those of `EyePair`."""
    crop, camera = head.crop, head.camera
    mouth, sight, axes, brows = _take_patches(crop.image, *crop.camera, head.state, eyes.axes)
    return FaceReading._make(
        _gather(
            run_reader("mouth", mouth, sight),
            run_reader("brow", brows, eyes.sights),
            axes,
            eyes.axes,
            eye_points_px,
            eyes.in_view,
            crop.to_picture(camera),
            crop.image.shape,
        )
    )


@fixed_types
@kernel
def _take_patches(
    image: Pixels,
    focal_x: float,
    focal_y: float,
    centre_x: float,
    centre_y: float,
    q: Doubles,
    eye_axes: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The mouth's patch, line of sight and axes; and the brows' patches."""
    none = np.empty((0, 3, 4), np.float32)
    axes = project(_HEAD_AXES.copy(), none, q, Camera(focal_x, focal_y, centre_x, centre_y), none)
    mouth = np.empty(MOUTH_GRID.rows * MOUTH_GRID.columns, np.float32)
    sample_grid(image, axes, MOUTH_GRID, mouth)
    standardise(mouth)
    brows = np.empty((2, BROW_GRID.rows * BROW_GRID.columns), np.float32)
    for side in range(2):
        sample_grid(image, eye_axes[side], BROW_GRID, brows[side])
        standardise(brows[side])
    return (
        mouth.reshape((1, MOUTH_GRID.rows, MOUTH_GRID.columns, 1)),
        line_of_sight(q)[:2].reshape((1, 2)),
        axes,
        brows.reshape((2, BROW_GRID.rows, BROW_GRID.columns, 1)),
    )


@fixed_types
@kernel
def _gather(
    mouth: Floats,
    brows: Floats,
    axes: Floats,
    eye_axes: Floats,
    eye_points_px: Floats,
    brows_in_view: tuple[bool, bool],
    to_picture: tuple[float, float, float],
    size: tuple[int, int],
) -> tuple[Floats, float, Floats]:
    """The fields of a `FaceReading`, from the readers' outputs."""
    features = np.full((2, _MOUTH + 2 * _BROW), np.nan, np.float32)
    points, lip_gap_mm = np.full((68, 2), np.nan, np.float32), np.nan
    left, top, row_px = to_picture
    placed = place_points(mouth[0, FIRST_FEATURE + 2 * _MOUTH :], axes, MOUTH_GRID, to_picture)
    is_seen = mouth[0, COVERED_LOGIT] < 0
    for i, place in enumerate(_MOUTH_PLACES):
        if place >= _FIRST_LIP_POINT:
            x, y = placed[i, 0] - left, (placed[i, 1] - top) / row_px
            is_seen &= 0 <= x < size[1] and 0 <= y < size[0]
    if is_seen:
        lip_gap_mm = max(float(mouth[0, LIP_GAP]), 0.0)
        for i in range(2 * _MOUTH):
            features[i // _MOUTH, i % _MOUTH] = mouth[0, FIRST_FEATURE + i]
        _put(placed, _MOUTH_PLACES, points)
    for side in range(2):
        _put(eye_points_px[side, 1:], _EYE_PLACES[side], points)
        if brows_in_view[side] and brows[side, COVERED_LOGIT] < 0:
            for i in range(2 * _BROW):
                features[i // _BROW, _MOUTH + side * _BROW + i % _BROW] = brows[
                    side, FIRST_FEATURE + i
                ]
            own = brows[side, FIRST_FEATURE + 2 * _BROW :]
            _put(
                place_points(own, eye_axes[side], BROW_GRID, to_picture), _BROW_PLACES[side], points
            )
    return features, lip_gap_mm, points


@kernel
def _put(some: Floats, places: np.ndarray, points: Floats) -> None:
    for i, place in enumerate(places):
        points[place, 0], points[place, 1] = some[i, 0], some[i, 1]
