"""Corrections, as a user makes them in the browser, and all that must follow."""

import base64
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pympi
import pytest
from footage import cards, face, rows, write_clip
from PIL import Image

import mien
from mien.analysis.stream import Analysis
from mien.errors import InputError
from mien.jobs.saved.compare import compare
from mien.jobs.saved.recompute import recompute
from mien.jobs.saved.results import SavedResults
from mien.jobs.saved.review import Review, ReviewServer
from mien.output.corrections import decode_correction
from mien.synthesis import blink

NAME = "=<b>李雷</b>"
OPTIONS = mien.TrackOptions(report=True, formats=("bids", "elan", "openface"))


class Script:
    """Blinks at 1, 3, 5 and 9 s, the second poorly seen, and too faintly to be found at 7 s.

    From 11 s on the face has another track, and blinks at 13 s.
    """

    faces_left_out, first_track, left_peak = 0, 0, 1.0

    def update(self, image, time_s):
        lid = blink(time_s % 2, 1) * (0.15 if 6 < time_s < 8 else 1)
        errors = dict.fromkeys(
            ("lid_error_left", "lid_error_right"), 0.8 if 2 < time_s < 4 else 0.02
        )
        place = {
            "x_px": 48.0,
            "y_px": 30.0,
            "size_px": 20.0,
            "track": self.first_track + (time_s > 11),
        }
        return [] if 10.5 < time_s < 11.6 else [face(self.left_peak * lid, lid, **place, **errors)]

    def revise(self, frame):
        return frame


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mien.jobs.track.tracker_for", lambda *_: Script())
    write_clip(Path("study/a.mp4"), cards(420))
    mien.track_batch(["study"], "res", OPTIONS)
    return Path("res")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def events(stem="res/a"):
    table = rows(Path(f"{stem}.blinks.csv"))
    return [(round(float(row["onset_s"])), row["kind"], row["review"]) for row in table]


def open_review(page, url):
    page.goto(url)
    page.wait_for_selector("body[data-reviewing]")


def settled(page, count):
    page.wait_for_selector(f"#saved:text-is('Saved. Corrections: {count}')")


def click_at(page, time_s):
    page.click("#whole")
    chart = page.locator("#lids .nsewdrag")
    chart.click(
        position={"x": chart.bounding_box()["width"] * time_s / 13.967, "y": 60}, force=True
    )


def correct(action, time_s, **details):
    at = {"time_s": time_s, "x_px": 48, "y_px": 30}
    review = Review(Path("res/a.csv"), Path(), print)
    review.correct(decode_correction({"action": action, "at": at, **details}))
    review.finish()


def test_events_are_corrected_by_keyboard_and_every_file_follows(page, results):
    before = contents(results)
    with ReviewServer([results / "a.csv"], Path(), 0, print) as server:
        open_review(page, server.url)
        assert contents(results) == before
        assert page.is_visible("video") and page.locator("#strip img").count() > 3
        assert page.inner_text("#event-title").startswith("Blink at 3.0")  # the doubtful one
        for key in "x3c":
            page.keyboard.press(key)
        settled(page, 3)
        click_at(page, 7.12)
        assert page.evaluate("video.currentTime") == pytest.approx(7.12, abs=0.03)
        page.keyboard.press("2")
        settled(page, 4)
        for time_s in (8.5, 10):
            click_at(page, time_s)
            page.keyboard.press("u")
        settled(page, 5)
        assert (9, "blink") not in [found[:2] for found in events()]
        page.keyboard.press("z")
        settled(page, 4)
        assert "4 corrections" in page.inner_text("#corrected")
    found = events()
    assert [onset_s for onset_s, *_ in found] == [1, 5, 7, 9, 13]
    assert sorted(each[1:] for each in found if each[2]) == [
        ("blink", "confirmed"),
        ("long", "changed"),
        ("partial", "added"),
    ]
    second, added, *_ = rows(results / "a.blinks.csv")[1:]
    assert float(added["peak_left"]) == pytest.approx(0.15, abs=0.01)
    assert second["interval_left_s"] == ""  # it began at the rejected one
    assert (results / "a.csv").read_bytes() == before["a.csv"]
    row, _ = rows(results / "summary.csv")
    assert row["corrections"] == "4"
    assert (results / "a_events.tsv").read_text().count("added") == 1
    eaf = pympi.Eaf(str(results / "a.eaf"))
    assert ("corrections", "4") in eaf.properties
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../study/a.mp4"
    blinking = {
        round(float(r["timestamp"])) for r in rows(results / "a.openface.csv") if r["AU45_c"] == "1"
    }
    assert blinking == {onset_s for onset_s, kind, _ in found if kind != "long"}
    page.goto((results / "a.html").absolute().as_uri())
    page.wait_for_selector("body[data-ready] #corrected")
    assert page.locator("#events tr.rejected").count() == 1 and not page.is_visible("#tools")


def test_subjects_are_named_joined_and_split(page, results):
    with ReviewServer([results / "a.csv"], Path(), 0, print) as server:
        open_review(page, server.url)
        page.click("[data-face='1']")
        page.wait_for_selector("#moment:text-matches('^13')")
        assert page.evaluate("video.currentTime") > 13
        page.select_option("#join", label="Face 0")
        settled(page, 1)
        page.fill("[name=person]", NAME)
        page.keyboard.press("Enter")
        settled(page, 2)
        assert page.locator("[data-face]").all_inner_texts() == [NAME]
        click_at(page, 4)
        page.click("#split")
        settled(page, 3)
    whose = [(row["person"], row["count_blink"]) for row in rows(results / "summary.csv")]
    assert whose == [(f"'{NAME}", "2"), ("", "3")]


def test_corrections_survive_tracking_again_with_other_numbers(results, monkeypatch):
    correct("reject", 3.1)
    correct("mark", 1.1, kind="long")
    monkeypatch.setattr(Script, "first_track", 5)
    options = mien.TrackOptions(reading=mien.Reading(start_s=2))
    (outcome,) = mien.track_batch(["study"], "res", options)
    assert [onset_s for onset_s, *_ in events()] == [5, 9, 13]
    assert outcome.summary.corrections == 1 and "not used: 1" in outcome.notes[0]
    assert len(json.loads((results / "a.corrections.json").read_text())["corrections"]) == 2


def test_corrections_never_reach_another_clip_and_an_edited_export_stays(results):
    (results / "a.eaf").write_text("my annotations")
    before = float(rows(results / "summary.csv")[0]["perclos"])
    correct("reject", 3.1)
    assert float(rows(results / "summary.csv")[0]["perclos"]) == pytest.approx(
        before * 3 / 4, rel=0.02
    )
    assert (results / "a.eaf").read_text() == "my annotations" and len(events()) == 4
    Path("other").mkdir()
    shutil.copy(results / "a.corrections.json", "other")
    (outcome,) = mien.track_batch([write_clip(Path("a.mp4"), cards())], "other")
    assert "another clip" in outcome.error


@pytest.mark.parametrize("details", [{"kind": "sneeze"}, {}, {"kind": "blink", "name": "Ada"}])
def test_a_wrong_correction_is_refused(results, details):
    with pytest.raises(InputError, match="correction"):
        correct("mark", 1, **details)


def test_a_study_has_an_index_and_a_clip_that_no_browser_plays_is_shown(page, results):
    write_clip(Path("study/b #2.avi"), cards(120), codec="mpeg4")
    write_clip(Path("study/0.mp4"), cards(75))
    Path("study/broken.mp4").write_text("not yet copied")
    mien.track_batch(["study"], "res", OPTIONS)
    correct("reject", 3.1)
    page.goto((results / "summary.html").absolute().as_uri())
    listed = page.locator("#recordings tbody tr").all_inner_texts()
    said = ("corrected", "doubtful", "cannot be decoded", "0.mp4")
    assert all(words in row for words, row in zip(said, listed, strict=True))
    assert page.locator("#recordings img").count() == 3
    page.click("a:has-text('b #2')")
    assert page.inner_text("h1") == "b #2.avi"
    with ReviewServer([results / "a.csv", results / "b #2.csv"], Path(), 0, print) as server:
        page.goto(server.url)
        page.click("a:has-text('b #2')")
        page.wait_for_selector("body[data-reviewing] #still")
        assert page.evaluate("byId('still').decode().then(() => byId('still').naturalWidth)") == 96


@pytest.mark.parametrize("gone", ["study/a.mp4", "res/a.html"])
def test_a_report_is_rebuilt_with_its_pictures_from_the_clip_or_the_old_report(page, results, gone):
    correct("reject", 3.1)
    Path(gone).unlink()
    recompute(SavedResults(results / "a.csv"), Path("again/a"), Analysis(), with_report=True)
    page.goto(Path("again/a.html").absolute().as_uri())
    page.wait_for_selector("body[data-ready] #corrected")
    assert page.inner_text("h1") == "a.mp4" and page.locator("#strip img").count() > 3
    assert events("again/a") == events()


def test_visits_are_compared_side_by_side(page, results, monkeypatch):
    monkeypatch.setattr(Script, "left_peak", 0.5)
    mien.track_batch(["study"], "later")
    page.goto(compare([results / "a.csv", Path("later/a.csv")], Path("out")).absolute().as_uri())
    page.wait_for_selector("body[data-ready]")
    first, later = page.locator("[data-visit]").all_inner_texts()
    assert "0 of 4" in first and "4 of 4" not in first and "4 of 4" in later and "Left" in later
    peaks = page.evaluate("byId('average-left').data.map(trace => Math.max(...trace.y))")
    assert peaks == pytest.approx([1, 0.5], abs=0.03)
    assert page.evaluate("byId('amplitude').data[0].x") == [1] * 4 + [2] * 4
    with pytest.raises(InputError, match="two or more"):
        compare([results / "a.csv"], Path("out"))


@pytest.mark.parametrize("name", ["b.mp4", "b.ts", "b.h264"])
def test_results_without_a_report_get_their_pictures_from_the_clip(page, results, name):
    levels = [np.full((64, 96), 40 + number // 2, np.uint8) for number in range(300)]
    mien.track_batch([write_clip(Path(name), levels)], "plain")
    with ReviewServer([Path("plain/b.csv")], Path(), 0, print) as server:
        open_review(page, server.url)
        assert page.locator("[data-face] img").count() == 1
        page.evaluate("chooseEvent(view.face.events.at(-1))")
        page.wait_for_selector("#strip figcaption:text-matches('^9')")
        sources = page.eval_on_selector_all("#strip img", "all => all.map(image => image.src)")
        page.keyboard.press("x")
        settled(page, 1)
    eyes = Image.open(io.BytesIO(base64.b64decode(sources[3].partition(",")[2])))
    assert np.mean(eyes) == pytest.approx(16 + (40 + 9.15 * 15) * 219 / 255, abs=3)
    assert len(sources) > 5 and len(events("plain/b")) == 3 and not Path("plain/b.html").exists()
