"""Packs a face's measurements into small blocks, which `pages/curves.js` unpacks."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from mien.actions import ACTION_NAMES
from mien.analysis.rows import Rows, Stays
from mien.analysis.samples import are_closed
from mien.arrays import Doubles
from mien.output.pages import LONGEST_DRAWN_STEP_S, data_block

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
_BLOCK_ROWS = 2048


def curves_of(rows: Rows, closed_level: float) -> Doubles:
    """(`COLUMNS`, rows)"""
    return np.array([rows["time_s"], are_closed(rows, closed_level), *map(rows.column, _MEASURES)])


def ended(curves: Doubles) -> Doubles:
    """With the row that ends a stretch in view."""
    return np.column_stack([curves, [curves[0, -1], *[np.nan] * len(_STEPS)]])


def encode_block(curves: Doubles) -> dict[str, object]:
    """Column after column as deflated 32-bit floats, with times from the block's own start."""
    start_s = float(curves[0, 0])
    values = np.vstack([curves[0] - start_s, np.round(curves[1:] / _STEPS) * _STEPS])
    packed = base64.b64encode(zlib.compress(values.astype("<f4").tobytes(), level=1))
    return {"start_s": start_s, "rows": curves.shape[1], "values": packed.decode()}


class CurveWriter:
    """Gives `write` the page's lines with every subject's curves. `add` rows, then `finish`."""

    def __init__(self, write: Callable[[str], object], closed_level: float) -> None:
        self.write, self.closed_level = write, closed_level
        self.stays_s: dict[int, list[tuple[float, float]]] = defaultdict(list)
        """By subject, from when to when they were in view."""
        self._visits = Stays(lambda subject: _Visit(self, subject))

    def add(self, rows: Rows) -> None:
        self._visits.add(rows, rows.subjects)

    def finish(self) -> None:
        self._visits.finish()


class _Visit:
    """One subject, for as long as every frame has them."""

    def __init__(self, writer: CurveWriter, subject: int) -> None:
        self._writer, self._subject = writer, subject
        self._curves: Doubles = np.empty((len(COLUMNS), 0))  # not written yet
        self._first_s = 0.0

    def add(self, rows: Rows) -> None:
        curves = curves_of(rows, self._writer.closed_level)
        waits = np.flatnonzero(np.diff(curves[0]) > LONGEST_DRAWN_STEP_S)
        for run in np.split(curves, waits + 1, axis=1):
            if self._curves.size and run[0, 0] - self._curves[0, -1] > LONGEST_DRAWN_STEP_S:
                self.finish()
            if not self._curves.size:
                self._first_s = float(run[0, 0])
            self._curves = np.hstack([self._curves, run]) if self._curves.size else run
            while self._curves.shape[1] > _BLOCK_ROWS:
                self._write(self._curves[:, :_BLOCK_ROWS])
                self._curves = self._curves[:, _BLOCK_ROWS:]

    def finish(self) -> None:
        self._writer.stays_s[self._subject].append((self._first_s, float(self._curves[0, -1])))
        self._write(ended(self._curves))
        self._curves = np.empty((len(COLUMNS), 0))

    def _write(self, curves: Doubles) -> None:
        self._writer.write(data_block("curves", self._subject, encode_block(curves)))
