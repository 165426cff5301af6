import csv

import pytest

from mien.errors import MienError
from mien.jobs.demo import CUES, demonstrate


def test_the_demo_finds_its_script_and_writes_everything(tmp_path):
    _, angle_error_deg, lid_error = demonstrate(tmp_path)
    suffixes = {path.name.removeprefix("demo") for path in tmp_path.glob("demo*")}
    assert suffixes == {
        ".mp4",
        ".csv",
        ".blinks.csv",
        ".episodes.csv",
        ".summary.json",
        ".overlay.mp4",
        ".html",
    }
    events = list(csv.DictReader((tmp_path / "demo.blinks.csv").read_text().splitlines()))
    assert [event["kind"] for event in events] == [cue.kind for cue in CUES]
    onsets_s = [float(event["onset_s"]) for event in events]
    assert onsets_s == pytest.approx([cue.onset_s for cue in CUES], abs=0.06)
    assert angle_error_deg < 1 and lid_error < 0.15


def test_a_users_own_clip_of_that_name_is_kept(tmp_path):
    (tmp_path / "demo.mp4").write_bytes(b"mine")
    with pytest.raises(MienError, match="not replaced"):
        demonstrate(tmp_path)
    assert (tmp_path / "demo.mp4").read_bytes() == b"mine"
