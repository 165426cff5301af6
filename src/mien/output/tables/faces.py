"""`<stem>.shapes.csv` and `<stem>.landmarks.csv`, whose rows match those of `<stem>.csv`."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from mien.face import Face, Frame
from mien.output.tables.cells import encode_row
from mien.shapes import SHAPE_NAMES

POINT_COLUMNS = tuple(f"{axis}_{number}" for axis in "xy" for number in range(68))
_BOX_COLUMNS = tuple(f"box_{side}_px" for side in ("left", "top", "right", "bottom"))


def encode_shapes(frames: Iterable[Frame]) -> Iterator[str]:
    return _encode(frames, SHAPE_NAMES, 3, amounts_of)


def encode_landmarks(frames: Iterable[Frame]) -> Iterator[str]:
    def values_of(face: Face) -> list[float]:
        return [*coordinates_of(face), *(face.box or [math.nan] * len(_BOX_COLUMNS))]

    return _encode(frames, (*POINT_COLUMNS, *_BOX_COLUMNS), 2, values_of)


def amounts_of(face: Face | None) -> list[float]:
    """The values of `SHAPE_NAMES`, with NaN where not seen."""
    return face.shapes.in_order() if face and face.shapes else [math.nan] * len(SHAPE_NAMES)


def coordinates_of(face: Face) -> list[float]:
    """The same for `POINT_COLUMNS`."""
    if face.landmarks is None:
        return [math.nan] * len(POINT_COLUMNS)
    coordinates: list[float] = np.asarray(face.landmarks).T.ravel().tolist()
    return coordinates


def encode_numbers(values: Sequence[float], digits: int) -> str:
    """Many cells in one step, each after a comma. NaN is empty."""
    return (f",%.{digits}f" * len(values) % tuple(values)).replace("nan", "")


def _encode(
    frames: Iterable[Frame],
    names: Sequence[str],
    digits: int,
    values_of: Callable[[Face], Sequence[float]],
) -> Iterator[str]:
    yield encode_row(["frame", "time_s", "track", *names])
    for frame in frames:
        start = f"{frame.index},{frame.time_s:.6f},"
        for face in frame.faces:
            yield f"{start}{face.track}{encode_numbers(values_of(face), digits)}\n"
        if not frame.faces:
            yield f"{start}{',' * len(names)}\n"
