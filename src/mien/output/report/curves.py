"""Packs a face's measurements into small blocks, which `pages/curves.js` unpacks."""

import base64
import zlib
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from mien.actions import ACTION_NAMES
from mien.analysis.summary import is_closed
from mien.face import Face

Row = Sequence[float | None]

_MEASURES = (
    "track",
    *("x_px", "y_px", "size_px", "pitch_deg", "yaw_deg", "roll_deg"),
    *("lid_left", "lid_right", "eye_pitch_deg", "eye_yaw_deg", "gaze_pitch_deg", "gaze_yaw_deg"),
    *ACTION_NAMES,
    *("smile_left_mm", "smile_right_mm", "brow_left_mm", "brow_right_mm"),
)
COLUMNS = ("time_s", "closed", *_MEASURES)
# Finer than a chart shows. Powers of two leave most bits of a float zero, so that they compress.
_STEP_BY_UNIT = {"px": 1.0, "deg": 2**-4, "mm": 2**-4}
_STEPS = np.array([[_STEP_BY_UNIT.get(name.rpartition("_")[2], 2**-8)] for name in COLUMNS[1:]])
_measures_of = attrgetter(*_MEASURES)


def row(time_s: float, face: Face, closed_level: float) -> Row:
    """The values of `COLUMNS`."""
    return (time_s, is_closed(face, closed_level), *_measures_of(face))


def gap(time_s: float) -> Row:
    """The row that ends a stretch in view."""
    return (time_s, *[None] * len(_STEPS))


def encode_block(rows: Sequence[Row]) -> dict[str, object]:
    """Column after column as deflated 32-bit floats, with times from the block's own start."""
    columns = np.array(rows, float).T
    start_s = float(columns[0, 0])
    columns[0] -= start_s
    columns[1:] = np.round(columns[1:] / _STEPS) * _STEPS
    packed = zlib.compress(columns.astype("<f4").tobytes(), level=3)
    return {"start_s": start_s, "rows": len(rows), "values": base64.b64encode(packed).decode()}
