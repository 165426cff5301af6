"""The table as written, and as a spreadsheet saves it again."""

import re

import numpy as np
import pytest
from footage import face, rows
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.rows import FACE_NUMBERS, Rows
from mien.errors import InputError
from mien.face import Frame
from mien.output.tables import frames as table
from mien.output.tables.numbers import encode_numbers
from mien.output.tables.reader import read_frames, read_own_table

FRAMES = [
    Frame(0, 0.0, (face(0.25, None, person='Zoë; "顔", Jr'), face(track=1, person="=1+1"))),
    Frame(1, 0.004167, ()),
    Frame(2, 1234.5, (face(-0.125, 1.0, track=1, person="'quoted", expression="@home"),)),
]
TEXT = table.HEADER + "".join(map(table.encode_frame, FRAMES))


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return list(read_frames(path))


def test_what_was_not_seen_is_empty_and_names_stay_text(tmp_path):
    assert read(tmp_path, TEXT) == FRAMES
    first, second, nobody, _ = rows(tmp_path / "a.csv")
    assert (first["lid_left"], first["lid_right"], first["status"]) == ("0.250", "", "tracked")
    assert second["person"] == "'=1+1"
    assert {name: cell for name, cell in nobody.items() if cell} == {
        "frame": "1",
        "time_s": "0.004167",
        "status": "none",
    }


def test_as_a_european_spreadsheet_saves_it(tmp_path):
    text = re.sub(r'("[^"]*")|,', lambda found: found[1] or ";", TEXT).replace(".", ",")
    assert read(tmp_path, text.replace("\n", "\r\n") + ";;;\r\n", "utf-8-sig") == FRAMES


def test_a_users_own_curves_under_a_title(tmp_path):
    (frame,) = read(tmp_path, "Visit 2\n\nLid_Right\ttime_s\tlid_left\nNA\t0,5\t0,75\n")
    assert (frame.time_s, frame.faces[0].lid_left, frame.faces[0].lid_right) == (0.5, 0.75, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "column named time_s"),
        ("time_s,lid_left\n0,0\n", "column named lid_right"),
        ("time_s,lid_left,lid_right\n1,0,0\n0,0,0\n", "line 3: time runs backward"),
        ("time_s,lid_left,lid_right\n1,0,0\n1,0,0\n", "several rows"),
        ("time_s,lid_left,lid_right\n1,0,5,0,5\n", "line 2: it has more cells"),
        ("time_s;lid_left;lid_right\n1.033.333;0;0\n", "line 2: time_s is '1.033.333'"),
        ("time_s,lid_left,lid_right\n0,80,80\n", "line 2: lid_left must be"),
        ("time_s,lid_left,lid_right,person\n0,0,0,Zoë\n", "UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        read(tmp_path, text, "latin-1")


@pytest.mark.parametrize("person", ["nan", "+0", "a,,b\nc", "#1", '"', "007", " Jr. "])
def test_a_table_of_miens_own_is_read_whole_as_columns(tmp_path, person):
    frames = [*FRAMES, *(Frame(n, 1234.0 + n, (face(person=person),)) for n in range(3, 5000))]
    text = table.HEADER + "".join(map(table.encode_frame, frames))
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    found, wanted = read_own_table(path), Rows.of(frames)
    np.testing.assert_equal(found.times_s, wanted.times_s)
    for name in ("order", "frame", "time_s", "person", *FACE_NUMBERS):
        np.testing.assert_array_equal(found[name], wanted[name])


@given(st.lists(st.none() | st.floats(-1e9, 1e9, width=32), min_size=1), st.integers(0, 6))
def test_blocks_of_numbers_are_written_as_python_writes_each(values, digits):
    cells = ["" if value is None else f"{value:z.{digits}f}" for value in values]
    written = encode_numbers(([values, values], digits), ([range(len(values))], 0))
    assert written == "".join(f"{cell},{cell},{n}\n" for n, cell in enumerate(cells))
