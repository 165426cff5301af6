"""The mouth reader and the brow reader: an absolute reading of one frame."""

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import Struct, inner_kernel
from mien.mesh.camera import NO_DERIVATIVES, NO_UNITS, Points, place
from mien.networks.reader import Readers
from mien.tracking.crop import Window
from mien.tracking.expression import outputs
from mien.tracking.expression.outputs import (
    BROW_GRID,
    COVERED_LOGIT,
    FIRST_FEATURE,
    LIP_GAP,
    MOUTH_GRID,
)
from mien.tracking.eyes.pair import EyePair, eye_of, socket_plane
from mien.tracking.patch import in_picture, line_of_sight, plane_of, take_patch

_MOUTH, _BROW = len(outputs.MOUTH_MOVEMENTS), len(outputs.BROW_MOVEMENTS)
_MOUTH_PLACES = np.array(outputs.MOUTH_POINTS)
_BROW_PLACES = np.array([range(26, 21, -1), outputs.BROW_POINTS])
_EYE_PLACES = np.array([(45, 44, 43, 42, 47, 46), range(36, 42)])
_FIRST_LIP_POINT = 48
_NOWHERE = np.nan, np.nan
_HEAD_AXES = np.eye(3, 4, 1, np.float32)


class FaceReading(Struct):
    """NaN stands for what is covered or out of view."""

    head_axes: Points
    features: Floats
    """(2, movements): the features, and the guess at their change from rest."""
    points_px: Floats
    """(68, 2)"""
    lip_gap_mm: float = np.nan

    @classmethod
    def blank(cls) -> FaceReading:
        features, points = (
            np.empty((2, _MOUTH + 2 * _BROW), np.float32),
            np.empty((68, 2), np.float32),
        )
        return cls(Points.of(_HEAD_AXES, NO_UNITS), features, points)


@inner_kernel
def show_face(
    reading: FaceReading, eyes: EyePair, window: Window, q: Doubles, readers: Readers
) -> None:
    """Give the mouth reader and the brow reader their inputs, after `show_eyes`."""
    mouth, brow = readers.mouth, readers.brow
    place(reading.head_axes, q, window.camera, NO_DERIVATIVES)
    mouth.sights[0, 0], mouth.sights[0, 1], _ = line_of_sight(q)
    take_patch(
        window, plane_of(reading.head_axes, 0, MOUTH_GRID.depth_mm), MOUTH_GRID, 1, mouth.patches[0]
    )
    for side in range(2):
        for axis in range(2):
            brow.sights[side, axis] = readers.eye.sights[side, axis]
        take_patch(
            window, socket_plane(eyes, side, BROW_GRID.depth_mm), BROW_GRID, 1, brow.patches[side]
        )


@inner_kernel
def read_face(reading: FaceReading, eyes: EyePair, window: Window, readers: Readers) -> None:
    """From the readers' outputs, after `measure_eyes`."""
    _read_mouth(reading, window, readers.mouth.outputs[0])
    points = reading.points_px
    for side in range(2):
        eye, brow = eye_of(eyes, side), readers.brow.outputs[side]
        for i in range(_EYE_PLACES.shape[1]):
            at = _EYE_PLACES[side, i]
            points[at, 0], points[at, 1] = eye.points_px[1 + i, 0], eye.points_px[1 + i, 1]
        plane = socket_plane(eyes, side, BROW_GRID.depth_mm)
        is_seen = eye.is_in_view and brow[COVERED_LOGIT] < 0
        for i in range(_BROW_PLACES.shape[1]):
            at, first = _BROW_PLACES[side, i], FIRST_FEATURE + 2 * (_BROW + i)
            points[at, 0], points[at, 1] = (
                in_picture(window, plane, brow, first) if is_seen else _NOWHERE
            )
        _put_features(reading.features, _MOUTH + side * _BROW, _BROW, brow, is_seen)


@inner_kernel
def _read_mouth(reading: FaceReading, window: Window, mouth: Floats) -> None:
    points, plane = reading.points_px, plane_of(reading.head_axes, 0, MOUTH_GRID.depth_mm)
    is_seen = mouth[COVERED_LOGIT] < 0
    for i in range(len(_MOUTH_PLACES)):
        at = _MOUTH_PLACES[i]
        x, y = points[at, 0], points[at, 1] = in_picture(
            window, plane, mouth, FIRST_FEATURE + 2 * (_MOUTH + i)
        )
        if at >= _FIRST_LIP_POINT:
            is_seen &= 0 <= x - window.left < window.columns
            is_seen &= 0 <= y - window.top < window.rows * window.row_step
    for i in range(0 if is_seen else len(_MOUTH_PLACES)):
        points[_MOUTH_PLACES[i], 0], points[_MOUTH_PLACES[i], 1] = _NOWHERE
    reading.lip_gap_mm = max(mouth[LIP_GAP], 0.0) if is_seen else np.nan
    _put_features(reading.features, 0, _MOUTH, mouth, is_seen)


@inner_kernel
def _put_features(features: Floats, first: int, count: int, outputs: Floats, is_seen: bool) -> None:
    for row in range(2):
        for i in range(count):
            features[row, first + i] = (
                outputs[FIRST_FEATURE + row * count + i] if is_seen else np.nan
            )
