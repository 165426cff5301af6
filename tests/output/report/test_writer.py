import base64
import tracemalloc
from datetime import date

import cv2
import numpy as np
import pytest

from mien.face import Frame
from mien.jobs.recording import Recording, suffixes_of
from mien.media.writer import VideoWriter
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.output.report import Footage
from mien.output.report.strips import Cropper
from mien.output.report.writer import Report
from mien.synthesis import Pose, blink

NAME = '<img src=x onerror="throw 1"></script>Zoë 李 & co'
DASH = "\N{EN DASH}"


def write_report(folder, frames, footage=None, name="clip.mp4"):
    """From (time, faces, grey picture), as a perfect tracker would give them."""
    with ResultFiles(folder / "clip", [".html", *suffixes_of([])], None) as files:
        report = Report(files.open(".html"), name, footage or Footage())
        cropper = Cropper(1.0)
        with Recording(files, report=report) as recording:
            for index, (time_s, faces, grey) in enumerate(frames):
                frame = Frame(index, time_s, tuple(faces))
                recording.add(frame, cropper.crop(frame, grey))
            summary = recording.finish(name, {}, complete=True)
        files.commit()
    return folder / "clip.html", summary


def show(page, path):
    page.context.set_offline(True)
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")


def trace(page, chart, name):
    found = page.evaluate("([id, name]) => byId(id).data.find(t => t.name == name)", [chart, name])
    return np.array(found["x"], float), np.array(found["y"], float)


def long_clip(studio, duration_s, fps=240):
    """A weak left eye. A brief blink every 3 s, and nobody in view from 10 s to 11 s."""
    rest, grey = studio.truth(Pose()), studio.render(Pose())[..., 1].copy()
    for time_s in (np.arange(duration_s * fps) / fps).tolist():
        lid = blink(time_s % 3, 2.2, 1.0, 0.04, 0.01, 0.06)
        face = rest._replace(lid_left=0.85 * lid, lid_right=lid)
        yield time_s, [] if 10 <= time_s < 11 else [face], grey


def test_clicking_an_event_shows_its_eyes_and_seeks_the_video(page, tmp_path, blinking_shots):
    with VideoWriter(tmp_path / "clip.mp4", 30) as video:
        for shot in blinking_shots:
            video.write(shot.image, shot.time_s)
    frames = [(s.time_s, s.faces, s.image[..., 1].copy()) for s in blinking_shots]
    path, _ = write_report(tmp_path, frames, Footage(Origin.of(tmp_path / "clip.mp4").content))
    show(page, path)
    assert "30 frames a second" in page.inner_text("#facts")
    page.set_input_files("#video-file", tmp_path / "clip.mp4")
    page.wait_for_selector("video", state="visible")

    mark = page.locator("#lids .scatterlayer .point").nth(1)
    mark.click(force=True)
    page.wait_for_selector("#event-title:has-text('2 of 2')")
    assert page.evaluate("video.currentTime") == pytest.approx(2.125, abs=0.03)
    times_s = [float(text[:-2]) for text in page.locator("#strip figcaption").all_inner_texts()]
    assert len(times_s) >= 6 and 1.8 < times_s[0] < 2.03 and 2.3 < times_s[-1] < 2.5
    sources = page.eval_on_selector_all("#strip img", "images => images.map(image => image.src)")
    jpegs = [np.frombuffer(base64.b64decode(src.partition(",")[2]), np.uint8) for src in sources]
    pupils = [cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)[22:28, 28:44].mean() for jpeg in jpegs]
    shut = np.abs(np.array(times_s) - 2.125).argmin()
    assert pupils[shut] > pupils[0] + 20

    page.click("#previous")
    assert page.evaluate("video.currentTime") == pytest.approx(1.125, abs=0.03)


def test_a_long_clip_is_thinned_but_keeps_every_blink_and_gap(page, tmp_path, studio):
    path, summary = write_report(tmp_path, long_clip(studio, 240))
    show(page, path)
    times_s, right = trace(page, "lids", "Right eye")
    assert len(right) < 2100
    assert np.count_nonzero(np.diff((right > 0.99).astype(int)) == 1) == 80
    assert len(trace(page, "lids", "Blink")[0]) == 80
    assert times_s[np.isnan(right)][0] == pytest.approx(10, abs=0.01)
    assert trace(page, "pose", "Not seen")[0][[0, 2]] == pytest.approx([10, 11], abs=0.01)

    peaks = [trace(page, "average", eye)[1].max() for eye in ("Left eye", "Right eye")]
    assert peaks == pytest.approx([0.85, 1.0], abs=0.02)
    (track,) = summary.tracks
    by_period = [trace(page, "rates", name)[1].mean() for name in ("Blinks a minute", "PERCLOS")]
    assert by_period == pytest.approx([track.blinks_per_minute, 100 * track.perclos], rel=0.01)
    assert track.perclos > 0
    assert f"{track.blinks_per_minute:.1f}" in page.inner_text("[data-summary]")

    page.locator("#events tbody tr").nth(40).click()
    assert np.diff(trace(page, "lids", "Right eye")[0]).max() == pytest.approx(1 / 240, rel=0.01)
    assert page.is_visible("#no-video")


def test_names_stay_text_and_each_face_has_its_own_figures(page, tmp_path, studio):
    def frames():
        for time_s, faces, grey in long_clip(studio, 9, fps=60):
            guest = faces[0]._replace(track=1, person=NAME, lid_left=None, lid_right=0.0)
            yield time_s, faces + [guest] * (time_s >= 6), grey

    show(page, write_report(tmp_path, frames(), name=NAME)[0])
    assert page.inner_text("h1") == NAME
    assert page.locator("#events tbody tr").count() == 3
    assert page.get_attribute(".presence rect >> nth=1", "x") == "6.0"
    page.get_by_role("button", name=NAME).click()
    page.wait_for_selector("#event-title:has-text('No events')")
    assert page.inner_text("[data-summary]:visible h2") == f"Summary: {NAME}"
    assert np.isnan(trace(page, "lids", "Left eye")[1]).all()


def test_no_face_gives_no_figures(tmp_path):
    path, _ = write_report(tmp_path, [(0.0, [], np.zeros((8, 8), np.uint8))])
    text = path.read_text(encoding="utf-8")
    assert "no face was found" in text and "<section data-summary" not in text


def test_memory_does_not_grow_with_the_clip(tmp_path, studio):
    used = []

    def frames():
        for frame in long_clip(studio, 400, fps=20):
            if frame[0] in (12, 200, 392):
                tracemalloc.start()
                used.append(tracemalloc.get_traced_memory()[0])
            yield frame
        tracemalloc.stop()

    write_report(tmp_path, frames())
    assert used[2] - used[1] < 500_000


@pytest.fixture(scope="module")
def minute(tmp_path_factory, studio):
    return write_report(tmp_path_factory.mktemp("minute"), long_clip(studio, 60, fps=60))[0]


def ranges_s(page):
    return page.evaluate("all('.timed .chart').map(chart => chart.layout.xaxis.range)")


def test_all_charts_move_together_and_stay_inside_the_clip(page, minute):
    show(page, minute)
    page.keyboard.press("ArrowDown")
    first_s, last_s = ranges_s(page)[0]
    assert first_s < 5.25 < last_s < first_s + 3
    page.keyboard.press("ArrowRight")
    assert ranges_s(page) == [pytest.approx([first_s + 0.53, last_s + 0.53], abs=0.05)] * 5
    strip = page.locator("#overview").bounding_box()
    page.locator("#overview").click(position={"x": strip["width"] - 3, "y": 9})
    page.keyboard.press("ArrowRight")
    assert ranges_s(page)[3] == pytest.approx([60 - (last_s - first_s), 60], abs=0.05)
    page.click("#whole")
    chart = page.locator("#pose .nsewdrag")
    chart.click(position={"x": chart.bounding_box()["width"] / 3, "y": 50}, force=True)
    assert float(page.inner_text("#moment")[:-2]) == pytest.approx(20, abs=0.2)


def test_nothing_is_cut_off_on_a_phone(page, minute):
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, minute)
    edges = "all('td, th, .chart, button').map(each => each.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= page.evaluate("document.body.scrollWidth") == 390
    assert page.locator("[data-face] img").evaluate("image => image.naturalWidth") == 96


def test_a_print_holds_the_whole_clip_within_the_paper(page, minute):
    show(page, minute)
    page.keyboard.press("ArrowDown")
    zoomed_s = ranges_s(page)
    sizes = "all('.chart').map(chart => [chart.layout.width, chart.layout.xaxis.range[1]])"
    page.evaluate(f"addEventListener('beforeprint', () => (printed = {sizes}))")
    page.pdf(format="A4")
    printed = np.array(page.evaluate("printed"))
    assert printed[:, 0].max() < (210 - 2 * 14) / 25.4 * 96
    assert np.delete(printed[:, 1], 1) == pytest.approx(60, abs=0.1)  # less the average blink
    assert ranges_s(page) == zoomed_s
    assert date.today().isoformat() in page.inner_text("#facts")


def test_a_glimpse_gives_no_figures_and_a_slow_clip_still_has_curves(page, tmp_path, studio):
    show(page, write_report(tmp_path, long_clip(studio, 9, fps=3))[0])
    assert page.locator(".figures b").all_inner_texts() == [
        DASH,
        "Too few blinks",
        DASH,
        DASH,
        f"{DASH} / {DASH}",
    ]
    assert np.isnan(trace(page, "rates", "PERCLOS")[1]).all()
    assert np.isfinite(trace(page, "lids", "Left eye")[1][:27]).all()
