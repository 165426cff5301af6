"""`<stem>.csv`: a row per face per frame."""

from collections.abc import Iterator

from mien.face import Face, Frame
from mien.output.tables.cells import encode_row, encode_text

SUFFIX = ".csv"
COLUMNS = ("frame", "time_s", "track", "status", *Face._fields[1:])
HEADER = encode_row(COLUMNS)
TEXT_COLUMNS = ("status", "person", "expression")
INTEGER_COLUMNS = ("frame", "track")

_MEASURES = Face._fields[1:-2]
_SPECS = tuple("z.2f" if name.endswith(("_px", "_mm")) else "z.3f" for name in _MEASURES)
_NO_FACE: tuple[object, ...] = (None, "none", *[None] * (len(Face._fields) - 1))
_NO_FACE_CELLS = encode_row(_NO_FACE)


def rows_of(frame: Frame) -> Iterator[tuple[object, ...]]:
    """The frame's values, in the order of `COLUMNS`."""
    for face in frame.faces:
        yield (frame.index, frame.time_s, face.track, "tracked", *face[1:])
    if not frame.faces:
        yield (frame.index, frame.time_s, *_NO_FACE)


def encode_frame(frame: Frame) -> str:
    start = f"{frame.index},{frame.time_s:.6f},"
    return "".join([start + _encode_face(face) for face in frame.faces]) or start + _NO_FACE_CELLS


def _encode_face(face: Face) -> str:
    pairs = zip(face[1:], _SPECS, strict=False)
    measures = ",".join(["" if value is None else format(value, spec) for value, spec in pairs])
    person, expression = encode_text(face.person or ""), encode_text(face.expression or "")
    return f"{face.track},tracked,{measures},{person},{expression}\n"
