"""Packs a face's measurements into small blocks, which `pages/curves.js` unpacks."""

import base64
import zlib
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from mien.actions import ACTION_NAMES
from mien.face import Face

Row = Sequence[float | None]

_MEASURES = ("lid_left", "lid_right", *ACTION_NAMES, "pitch_deg", "yaw_deg", "roll_deg")
COLUMNS = ("time_s", *_MEASURES)
# Finer than a chart shows. Powers of two leave most bits of a float zero, so that they compress.
_STEPS = np.array([[2**-4 if name.endswith("_deg") else 2**-8] for name in _MEASURES])
_measures_of = attrgetter(*_MEASURES)


def row(time_s: float, face: Face | None) -> Row:
    """The values of `COLUMNS`. Without a face, it marks the start of a gap."""
    return (time_s, *(_measures_of(face) if face else [None] * len(_MEASURES)))


def encode_block(rows: Sequence[Row]) -> dict[str, object]:
    """Column after column as deflated 32-bit floats, with times from the block's own start."""
    columns = np.array(rows, float).T
    start_s = float(columns[0, 0])
    columns[0] -= start_s
    columns[1:] = np.round(columns[1:] / _STEPS) * _STEPS
    packed = zlib.compress(columns.astype("<f4").tobytes(), level=3)
    return {"start_s": start_s, "rows": len(rows), "values": base64.b64encode(packed).decode()}
