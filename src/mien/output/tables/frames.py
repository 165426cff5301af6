"""`<stem>.csv`: a row per face per frame."""

from collections.abc import Iterator
from operator import attrgetter

from mien.columns import Column, columns_of
from mien.face import Face, Frame
from mien.output.tables.cells import encode_row, encode_text

SUFFIX = ".csv"
_TRACK, *_MEASURES = columns_of(Face)
_FRAME = Column("frame", int, "Counts the decoded frames from 0.")
_TIME = Column("time_s", float, "From the first frame, by the file's own timestamps.")
_STATUS = Column("status", str, "`tracked`, or `none` on a frame without a face.")
COLUMNS = (_FRAME, _TIME, _TRACK, _STATUS, *_MEASURES)
HEADER = encode_row(column.name for column in COLUMNS)

_measures_of = attrgetter(*(column.name for column in _MEASURES))
_FORMATS = tuple(column.format for column in _MEASURES)
_TIME_FORMAT = _TIME.format
_NO_FACE: tuple[object, ...] = (None, "none", *[None] * len(_MEASURES))
_NO_FACE_CELLS = encode_row(_NO_FACE)


def rows_of(frame: Frame) -> Iterator[tuple[object, ...]]:
    """The frame's values, in the order of `COLUMNS`."""
    for face in frame.faces:
        yield (frame.index, frame.time_s, face.track, "tracked", *_measures_of(face))
    if not frame.faces:
        yield (frame.index, frame.time_s, *_NO_FACE)


def encode_frame(frame: Frame) -> str:
    start = f"{frame.index},{frame.time_s:{_TIME_FORMAT}},"
    return "".join([start + _encode_face(face) for face in frame.faces]) or start + _NO_FACE_CELLS


def _encode_face(face: Face) -> str:
    cells = [
        "" if value is None else format(value, spec) if spec else encode_text(value)
        for value, spec in zip(_measures_of(face), _FORMATS, strict=True)
    ]
    return f"{face.track},tracked,{','.join(cells)}\n"
