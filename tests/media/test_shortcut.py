"""A late start gives what a whole run gives from there on, without decoding what comes before."""

import cv2
import numpy as np
import pytest
from footage import card, write_clip

from mien.errors import DamagedClipError, InputError
from mien.media import sources
from mien.media.clip import Clip, Reading

FRAMES = 100
UNEVEN = np.cumsum(np.random.default_rng(0).choice([1, 1, 2, 9], FRAMES)).tolist()
OPEN_X264 = {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}


def film(path, codec="libx264", pixels="yuv420p", options=None, ticks=None):
    def prepare(stream):
        stream.cctx.options |= {"g": "12"} | (options or {})

    images = [np.roll(card(n // 3), n, axis=0) for n in range(FRAMES)]
    return write_clip(path, images, codec=codec, pixels=pixels, ticks=ticks, prepare=prepare)


def read(path, **reading):
    """Each frame, and last what was wrong."""
    found, damage = [], None
    with Clip(path, Reading(**reading)) as clip:
        try:
            for picture in clip:
                found.append((picture.index, picture.time_s, picture.grey.tobytes()))
        except DamagedClipError as error:
            damage = str(error)
    return [*found, damage]


def assert_like_a_whole_run(path, **reading):
    whole = read(path, **reading)
    for number in (1, 11, 12, 13, *range(58, 74), len(whole) - 2):
        assert read(path, start_s=whole[number][1], **reading) == whole[number:]


def frames_decoded(path):
    with sources.open_container(path, 1, lambda number, _: number > 90) as source:
        return len(list(source.frames))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("uneven.mp4", {"ticks": UNEVEN}),
        ("uneven.mkv", {"ticks": UNEVEN}),
        ("uneven.ts", {"ticks": UNEVEN}),
        ("trimmed.mp4", {"ticks": range(-5, FRAMES - 5)}),
        ("a.flv", {}),
        ("open_groups.mp4", {"options": OPEN_X264}),
        ("open_groups.ts", {"options": OPEN_X264}),
        ("open_groups.mov", {"codec": "libx265"}),
        ("open_groups_mpeg2.ts", {"codec": "mpeg2video", "options": {"bf": "2"}}),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("vp8.webm", {"codec": "libvpx"}),
        ("a.avi", {"codec": "mpeg4"}),
        ("h264.avi", {"options": {"bf": "0"}}),
        ("intra.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
    ],
)
def test_earlier_frames_are_counted_without_being_decoded(tmp_path, name, settings):
    path = film(tmp_path / name, **settings)
    assert_like_a_whole_run(path)
    assert frames_decoded(path) < 40


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("refreshed.mp4", {"options": {"x264-params": "intra-refresh=1:scenecut=0"}}),
        ("interlaced.ts", {"options": {"x264-params": "tff=1"}}),
        ("reordered.avi", {}),
        ("reordered_mpeg4.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("a.mpg", {"codec": "mpeg2video", "options": {"bf": "2"}}),
        ("a.wmv", {"codec": "wmv2"}),
        ("no_timestamps.h264", {}),
    ],
)
def test_frames_that_cannot_be_counted_are_decoded(tmp_path, name, settings):
    assert_like_a_whole_run(film(tmp_path / name, **settings))


def test_a_given_rate_counts_frames(tmp_path):
    assert_like_a_whole_run(film(tmp_path / "a.mp4", ticks=UNEVEN, options=OPEN_X264), fps=240)


@pytest.mark.parametrize("lost_bytes", [0, 188 * 20])
def test_joined_files_and_a_broadcast_joined_midway(tmp_path, lost_bytes):
    part = film(tmp_path / "a.ts").read_bytes()
    (path := tmp_path / "joined.ts").write_bytes(part[lost_bytes:] + part)
    assert_like_a_whole_run(path)


def test_a_start_after_the_end_says_where_that_is(tmp_path):
    with pytest.raises(InputError, match=r"ends at 3\.30 s"):
        read(film(tmp_path / "a.mp4"), start_s=9)


def test_earlier_files_of_a_folder_are_counted(tmp_path):
    for number in UNEVEN:
        cv2.imwrite(str(tmp_path / f"{number}.png"), card(number))
    assert_like_a_whole_run(tmp_path, fps=30)
