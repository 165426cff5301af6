import re

import pytest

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


@pytest.mark.parametrize(("video", "expected_s"), [(False, 3 * 1.125), (True, 1.125 - 0.5)])
def test_the_page_finds_its_video_and_the_right_moment(page, clip, video, expected_s):
    options = TrackOptions(reading=Reading(fps=30, start_s=0.5), video=video, report=True)
    track_to_files(clip, clip.parent / "results" / clip.stem, options)
    page.goto((clip.parent / "results" / f"{clip.stem}.html").as_uri())
    page.wait_for_selector("body[data-ready] video", state="visible")
    assert page.evaluate("video.currentTime") == pytest.approx(expected_s, rel=0.05)


def test_the_page_names_no_folder(tmp_path, clip):
    track_to_files(clip, tmp_path / "results" / "a", TrackOptions(report=True))
    text = (tmp_path / "results" / "a.html").read_text(encoding="utf-8")
    assert re.findall('<source src="(.*?)"', text) == ["a%3A%20%231%20%C3%A9%25.mp4"]
    assert "patient" not in text
