"""One person is one row, one tier and one page, over however many tracks."""

import json

import pympi
import pytest
from footage import face, frames_of, rows

from mien.jobs.recording import Recording, suffixes_of
from mien.jobs.study.table import update_table
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.output.report import Footage
from mien.output.report.writer import Report
from mien.output.tables.study import Listing
from mien.synthesis import blink


def script(time_s):
    """Ada blinks every 2 s, and is away from 4 s to 8 s while someone else is there."""
    lids = [blink(time_s % 2, 1)] * 2
    if 4 <= time_s < 8:
        return [face(*lids, track=1, subject=1)]
    return [face(*lids, track=2 * (time_s > 4), subject=0, person="Ada")]


@pytest.fixture
def results(tmp_path):
    with ResultFiles(tmp_path / "a", [".html", *suffixes_of([Format.ELAN])], None) as files:
        report = Report(files.open(".html"), "a", Footage())
        with Recording(files, formats=[Format.ELAN], report=report) as recording:
            for frame in frames_of(script, 12):
                recording.add(frame)
            recording.finish("a", {}, complete=True)
        files.commit()
    return tmp_path


def study_rows(folder):
    update_table(folder, [Listing("a.mp4", "a", None)])
    names = ("subject", "tracks", "track", "count_blink")
    return [tuple(map(row.get, names)) for row in rows(folder / "summary.csv")]


def test_the_tables_and_elan_go_by_subject(results):
    summary = json.loads((results / "a.summary.json").read_text())
    assert [track["subject"] for track in summary["tracks"]] == [0, 1, 0]
    ada, _ = summary["subjects"]
    assert (ada["person"], ada["blinks_per_minute"]) == ("Ada", pytest.approx(30, rel=0.02))
    assert study_rows(results) == [("0", "0 2", "0", "4"), ("1", "1", "1", "2")]
    whose = [(row["subject"], row["person"]) for row in rows(results / "a.blinks.csv")]
    assert whose == [("0", "Ada")] * 2 + [("1", "")] * 2 + [("0", "Ada")] * 2
    tier = pympi.Eaf(str(results / "a.eaf")).get_annotation_data_for_tier
    assert [len(tier(f"{who} left eye")) for who in ("Ada", "subject 1")] == [4, 2]


def test_a_summary_without_subjects_has_a_row_for_each_track(results):
    summary = json.loads((path := results / "a.summary.json").read_text())
    for holder, key in [(summary, "subjects"), *((t, "subject") for t in summary["tracks"])]:
        del holder[key]
    path.write_text(json.dumps(summary))
    assert study_rows(results) == [(number, number, number, "2") for number in "012"]


def test_the_report_goes_by_subject(results, page):
    page.goto((results / "a.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert page.locator("[data-face]").all_inner_texts() == ["Ada", "Face 1"]
    assert page.locator("#events tbody tr").count() == 4
    assert page.evaluate("view.face.gaps[0]") == pytest.approx([4, 8], abs=0.1)
