"""`<stem>.shapes.csv` and `<stem>.landmarks.csv`, whose rows match those of `<stem>.csv`."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mien.analysis.rows import Rows, faces_of
from mien.arrays import Doubles
from mien.face import Face, Frame
from mien.output.tables.cells import encode_row
from mien.output.tables.numbers import encode_numbers
from mien.shapes import SHAPE_NAMES

POINT_COLUMNS = tuple(f"{axis}_{number}" for axis in "xy" for number in range(68))
_BOX_COLUMNS = tuple(f"box_{side}_px" for side in ("left", "top", "right", "bottom"))
_START = ("frame", "time_s", "track")
SHAPES_HEADER = encode_row((*_START, *SHAPE_NAMES))
LANDMARKS_HEADER = encode_row((*_START, *POINT_COLUMNS, *_BOX_COLUMNS))

_NO_POINTS = np.full((len(POINT_COLUMNS) // 2, 2), np.nan, np.float32)
_NO_BOX = (math.nan,) * len(_BOX_COLUMNS)


class Block:
    """Some frames as the exports need them: (columns, rows), with NaN where not seen."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        self.frames, self.faces, self.rows = frames, faces_of(frames), Rows.of(frames)

    @cached_property
    def amounts(self) -> Doubles:
        """Of `SHAPE_NAMES`."""
        return np.array(list(map(amounts_of, self.faces)), float).T

    @cached_property
    def coordinates(self) -> Doubles:
        """Of `POINT_COLUMNS`."""
        points = [
            _NO_POINTS if face is None or face.landmarks is None else np.asarray(face.landmarks)
            for face in self.faces
        ]
        return np.array(points, float).T.reshape(len(POINT_COLUMNS), -1)


def encode_shapes(block: Block) -> str:
    return encode_numbers(*_start(block.rows), (block.amounts, 3))


def encode_landmarks(block: Block) -> str:
    boxes = np.transpose([(face and face.box) or _NO_BOX for face in block.faces])
    return encode_numbers(*_start(block.rows), (block.coordinates, 2), (boxes, 2))


def amounts_of(face: Face | None) -> list[float]:
    """The values of `SHAPE_NAMES`, with NaN where not seen."""
    return face.shapes.in_order() if face and face.shapes else [math.nan] * len(SHAPE_NAMES)


def _start(rows: Rows) -> list[tuple[Doubles, int]]:
    return [(rows[name][None], 6 if name == "time_s" else 0) for name in _START]
