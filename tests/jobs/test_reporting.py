import re

import pytest
from footage import card

from mien.jobs.options import TrackOptions
from mien.jobs.track import track_to_files
from mien.media.clip import Reading
from mien.media.writer import VideoWriter


@pytest.fixture
def clip(tmp_path, blinking_shots):
    """Slow motion: filmed at 30 fps and saved at 10."""
    path = tmp_path / "patient" / "a: #1 é%.mp4"
    path.parent.mkdir()
    with VideoWriter(path, 10) as video:
        for shot in blinking_shots[:50]:
            video.write(shot.image, 3 * shot.time_s)
    return path


def open_report(page, clip, **options):
    track_to_files(clip, clip.parent / "results" / "a", TrackOptions(report=True, **options))
    page.goto((clip.parent / "results" / "a.html").as_uri())
    page.wait_for_selector("body[data-ready]")


@pytest.mark.parametrize(("video", "expected_s"), [(False, 3 * 1.125), (True, 1.125 - 16 / 30)])
def test_the_page_finds_its_video_and_the_right_moment(page, clip, video, expected_s):
    reading = Reading(fps=30, start_s=0.51, mirrored=True)
    open_report(page, clip, reading=reading, video=video)
    if video:
        page.set_input_files("#video-file", clip.parent / "results" / "a.overlay.mp4")
        page.wait_for_selector("video[src^='blob:']")
    else:
        assert not page.is_visible("video")
        page.click("#accept")
    page.wait_for_selector("video", state="visible")
    assert page.evaluate("video.currentTime") == pytest.approx(expected_s, rel=0.05)
    # The overlay is flipped back already, as the eye pictures are.
    assert page.evaluate("getComputedStyle(video).transform != 'none'") != video
    assert "mirror image" in page.inner_text("#facts")
    page.click("#play")
    page.wait_for_selector("#moment:text-matches('^1.[3-6]')")


@pytest.mark.parametrize("frames", [50, 20])
def test_another_video_of_that_name_never_appears(page, clip, frames):
    open_report(page, clip)
    with VideoWriter(clip, 10) as video:
        for number in range(frames):
            video.write(card(number, 320, 240), number / 10)
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert page.is_visible("#offer") == (frames == 50)
    page.set_input_files("#video-file", clip)
    page.wait_for_selector("#wrong-video:has-text('not the clip')")
    assert not page.is_visible("video")


def test_the_page_names_no_folder(tmp_path, clip):
    track_to_files(clip, tmp_path / "results" / "a", TrackOptions(report=True))
    text = (tmp_path / "results" / "a.html").read_text(encoding="utf-8")
    assert re.findall('"urls": (.*?])', text) == ['["a%3A%20%231%20%C3%A9%25.mp4"]']
    assert "patient" not in text
