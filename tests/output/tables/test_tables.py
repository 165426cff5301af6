"""The table as written, and as a spreadsheet saves it again."""

import re

import pytest
from footage import face, rows

from mien.errors import InputError
from mien.face import Frame
from mien.output.tables import frames as table
from mien.output.tables.reader import read_frames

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
