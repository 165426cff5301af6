"""Reads `<stem>.csv` back, also after a spreadsheet has saved it again."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from mien.analysis.detector import LID_RANGE
from mien.analysis.rows import FACE_NUMBERS, Rows
from mien.errors import InputError
from mien.face import Face, Frame
from mien.media.sources import cause_of
from mien.output.tables.cells import decode_text
from mien.output.tables.frames import COLUMNS
from mien.settings import require_within

REQUIRED = ("time_s", "lid_left", "lid_right")
_TYPES = {column.name: column.type for column in COLUMNS}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}  # as R, pandas and spreadsheets write it
_QUOTED = re.compile(rb'"[^"]*"(?:"[^"]*")*')
_PART_BYTES = 2**19  # it stays in the processor's cache
_NOT_UTF8 = b"\xff"
_EMPTY = b"+nan"  # no text that mien writes begins with a plus


def read_frames(path: Path) -> Iterator[Frame]:
    """Only the `REQUIRED` columns must be there. A missing column's values are `None`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for count, (time_s, group) in enumerate(groupby(_rows(file), lambda r: r["time_s"])):
                rows = list(group)
                faces = tuple(_face(row) for row in rows if _has_face(row))
                if len({face.track for face in faces}) < len(faces):
                    raise InputError(f"a track has several rows at {time_s:g} s: was time rounded?")
                yield Frame(rows[0].get("frame") or count, time_s, faces)
    except UnicodeError:
        raise InputError(f"{path}: it is not UTF-8 text: save it as CSV UTF-8") from None
    except (OSError, InputError, csv.Error) as error:
        raise InputError(f"{path}: {cause_of(error)}") from None


def read_own_table(path: Path) -> Rows:
    """A whole table that is just as mien wrote it, many times as fast as by `read_frames`."""
    header, _, body = path.read_bytes().partition(b"\n")
    marks: dict[bytes, bytes] = {}
    if b'"' in body:  # a quoted cell may hold commas and line ends, so a mark stands in for it
        body = _QUOTED.sub(lambda cell: marks.setdefault(cell[0], b"+%d" % len(marks)), body)
    names, lines = header.decode().split(","), io.BytesIO(body)
    parts = iter(lambda: lines.read(_PART_BYTES) + lines.readline(), b"")
    blocks = [_parse_own(part, names) for part in parts]
    if not blocks:
        return Rows.of([])
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    for name in set(FACE_NUMBERS) - set(names):  # of a later version than the table
        columns[name] = np.full(len(columns["time_s"]), np.nan)
    texts = {
        mark.decode(): cell[1:-1].replace(b'""', b'"').decode() for cell, mark in marks.items()
    }
    cells = set(columns["person"]) - {_EMPTY.decode()}
    persons = {cell: decode_text(texts.get(cell, cell)) for cell in cells}
    columns["person"] = np.array(list(map(persons.get, columns["person"])), object)
    times_s, columns["order"] = np.unique(columns["time_s"], return_inverse=True)
    return Rows(times_s, columns.__getitem__)


def _parse_own(lines: bytes, names: list[str]) -> dict[str, NDArray[Any]]:
    """NumPy's reader takes no empty cell."""
    text = np.frombuffer(lines, np.uint8).copy()
    is_comma = text == ord(",")
    before_empty = is_comma[:-1] & (is_comma[1:] | (text[1:] == ord("\n")))
    text[np.flatnonzero(before_empty)] = ord(_NOT_UTF8)  # one byte is replaced fastest
    filled = text.tobytes().replace(_NOT_UTF8, b"," + _EMPTY)
    kept = [name for name in names if name in ("frame", "time_s", "person", *FACE_NUMBERS)]
    cells = np.loadtxt(
        filled.decode().split("\n"),
        [(name, object if name == "person" else float) for name in kept],
        comments=None,
        delimiter=",",
        usecols=list(map(names.index, kept)),
        ndmin=1,
    )
    return {name: cells[name].copy() for name in kept}


def _rows(file: TextIO) -> Iterator[dict[str, Any]]:
    # Titles and `sep=` lines may stand above the header.
    lines = enumerate(file, 1)
    header_line, header = next((x for x in lines if REQUIRED[0] in x[1].lower()), (0, ""))
    delimiter = max(",;\t|", key=header.count)
    names = [re.sub(r'[\s"]', "", name).lower() for name in header.split(delimiter)]
    for name in REQUIRED:
        if names.count(name) != 1:
            raise InputError(f"it needs one column named {name}, as in the table of `mien track`")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    last_s = -math.inf
    for cells in reader:
        if not "".join(cells).strip():
            continue
        try:
            if "".join(cells[len(names) :]).strip():
                raise InputError("it has more cells than the header")
            pairs = zip(names, cells, strict=False)
            row = {name: _value(name, cell.strip()) for name, cell in pairs if name in _TYPES}
            if row.get("time_s") is None:
                raise InputError("time_s has no value")
            if row["time_s"] < last_s:
                raise InputError("time runs backward: sort the rows by time_s")
            for name in REQUIRED[1:]:
                require_within(name, row.get(name), *LID_RANGE)
        except InputError as error:
            raise InputError(f"line {header_line + reader.line_num}: {error}") from None
        last_s = row["time_s"]
        yield row


def _value(name: str, cell: str) -> Any:
    if _TYPES[name] is str:
        return (cell.lower() if name == "status" else decode_text(cell)) or None
    if cell.lower() in _MISSING:
        return None
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} is {cell!r}, which is not a plain number")
    return _TYPES[name](number)


def _has_face(row: dict[str, Any]) -> bool:
    return row.get("status") != "none" and row.get("track", 0) is not None


def _face(row: dict[str, Any]) -> Face:
    return Face._make([row.get("track") or 0, *map(row.get, Face._fields[1:])])
