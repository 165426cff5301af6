"""Every ordinary way of saving a clip gives the clean clip's pictures and times."""

import os
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import card, cards, looks_like, write_clip

from mien.media.clip import Clip, Reading


def read(source, **reading):
    with Clip(source, Reading(**reading)) as clip:
        return list(clip)


def assert_clean(pictures, wanted=None, ticks=None, fps=30):
    wanted = wanted or cards()
    assert [picture.index for picture in pictures] == list(range(len(wanted)))
    times_s = np.array(ticks or range(len(wanted))) / fps
    assert [picture.time_s for picture in pictures] == pytest.approx(times_s, abs=1e-3)
    for picture, image in zip(pictures, wanted, strict=True):
        assert looks_like(picture.grey, image)
    assert looks_like(pictures[-1].rgb()[..., 1], wanted[-1])


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mov", "libx265", "yuv420p"),
        ("a.mkv", "libx264", "yuv444p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("reordered.avi", "libx264", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.flv", "flv", "yuv420p"),
        ("no_timestamps.h264", "libx264", "yuv420p"),
        ("grey.mkv", "ffv1", "gray"),
        ("grey16.mkv", "ffv1", "gray16le"),
        ("ten_bit.mp4", "libx264", "yuv420p10le"),
        ("full_range.avi", "mjpeg", "yuvj422p"),
        ("rgb.mp4", "libx264rgb", "rgb24"),
        ("packed.avi", "rawvideo", "yuyv422"),
        ("bottom_up.avi", "rawvideo", "bgr24"),
    ],
)
def test_containers_codecs_and_pixel_formats(tmp_path, name, codec, pixels):
    assert_clean(read(write_clip(tmp_path / name, cards(), codec=codec, pixels=pixels)))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_rotation_is_undone(tmp_path, degrees):
    stored = [np.rot90(image, -degrees // 90) for image in cards()]
    path = write_clip(tmp_path / "a.mov", stored, prepare=lambda s: s.set_display_rotation(degrees))
    assert_clean(read(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_uneven_times_count_from_the_first_frame(tmp_path, name):
    ticks = [0, 1, 2, 5, 6, 7, 9, 11, 13, 14, 20, 21]
    path = write_clip(tmp_path / name, cards(), ticks=[300 + tick for tick in ticks])
    assert_clean(read(path), ticks=ticks)


@pytest.mark.parametrize("size", [{"width": 97, "height": 65}, {"width": 3840, "height": 2160}])
def test_odd_and_large_sizes(tmp_path, size):
    images = cards(2, **size)
    path = write_clip(tmp_path / "a.avi", images, codec="mjpeg", pixels="yuvj420p")
    assert_clean(read(path), images)


@pytest.mark.parametrize(("degrees", "aspect"), [(0, 4 / 3), (90, 3 / 4)])
def test_the_pixel_aspect_turns_with_the_picture(tmp_path, degrees, aspect):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(degrees)

    with Clip(write_clip(tmp_path / "a.mp4", cards(), prepare=prepare)) as clip:
        assert clip.pixel_aspect == pytest.approx(aspect)


def joined(tmp_path, *parts):
    files = [write_clip(tmp_path / f"{n}.ts", part) for n, part in enumerate(parts)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(file.read_bytes() for file in files))
    return path


def test_a_new_size_and_restarted_timestamps_midway(tmp_path):
    assert_clean(read(joined(tmp_path, cards(), cards(width=192, height=128))), cards() * 2)


def test_a_new_shape_midway_is_not_stretched(tmp_path):
    last = read(joined(tmp_path, cards(), cards(width=48, height=64)))[-1].grey
    assert last.shape == (64, 96)
    assert looks_like(last[:, 24:72], card(11, width=48))


def test_sound_that_comes_first_and_lasts_longer(tmp_path):
    def sound(file):
        stream = file.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        return lambda: file.mux([*stream.encode(frame), *stream.encode(None)])

    assert_clean(read(write_clip(tmp_path / "a.mkv", cards(), before=sound)))


def test_larger_cover_art_is_passed_over(tmp_path):
    def cover(file):
        stream = file.add_stream("mjpeg", width=320, height=320, pix_fmt="yuvj420p")
        stream.disposition = av.stream.Disposition.attached_pic
        frame = av.VideoFrame.from_ndarray(np.zeros((320, 320, 3), np.uint8), "rgb24")
        return lambda: file.mux([*stream.encode(frame), *stream.encode(None)])

    assert_clean(read(write_clip(tmp_path / "a.mp4", cards(), before=cover)))


def test_metadata_that_is_not_utf8(tmp_path):
    path = write_clip(
        tmp_path / "a.avi", cards(), codec="mpeg4", before=lambda f: f.metadata.update(title="caf_")
    )
    path.write_bytes(path.read_bytes().replace(b"caf_", b"caf\xe9"))
    assert_clean(read(path))


@pytest.mark.parametrize(
    "name", ["my clip.mp4", "café 顔.MP4", "100%d.mp4", "take:1.mp4", "-", os.fsdecode(b"\xe9.mp4")]
)
def test_any_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "a.mp4", cards()).rename(name)
    assert_clean(read(name))


def test_fps_replaces_the_timing(tmp_path):
    assert_clean(read(write_clip(tmp_path / "a.mp4", cards()), fps=240), fps=240)


def test_start_and_end_keep_the_clips_numbering(tmp_path):
    pictures = read(write_clip(tmp_path / "a.mp4", cards()), start_s=0.1, end_s=0.2)
    assert [(p.index, round(p.time_s * 30)) for p in pictures] == [(3, 3), (4, 4), (5, 5)]
    assert looks_like(pictures[0].grey, card(3))


def test_a_mirror_image_is_flipped_back(tmp_path):
    stored = [np.rot90(image[:, ::-1], -1) for image in cards()]
    path = write_clip(tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(90))
    assert_clean(read(path, mirrored=True))


def test_numbered_frames_with_a_gap_and_strays(tmp_path):
    ticks = [0, 1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13]
    for tick, image in zip(ticks, cards(), strict=True):
        cv2.imwrite(str(tmp_path / f"cam2_{tick + 5}.PNG"), image)
    cv2.imwrite(str(tmp_path / "preview.png"), card(0))
    for stray in (".DS_Store", "._cam2_5.PNG", "Thumbs.db", "notes 1.txt"):
        (tmp_path / stray).write_text("stray")
    assert_clean(read(tmp_path, fps=50), ticks=ticks, fps=50)


def test_luma_is_not_copied_and_colour_is_the_callers_own(tmp_path):
    picture = read(write_clip(tmp_path / "a.mp4", cards()))[0]
    assert not picture.grey.flags.owndata
    picture.rgb()[:] = 0
    assert looks_like(picture.rgb()[..., 0], card(0))


def test_a_camera_is_timed_by_the_clock(monkeypatch):
    class Camera:
        def __init__(self, number):
            self.images = iter(cards())

        def read(self):
            return True, np.dstack([next(self.images)] * 3)

        isOpened = release = get = set = lambda *_: 30

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    with Clip(0) as clip:
        first, second = next(iter(clip)), next(iter(clip))
    assert first.time_s == 0 < second.time_s
    assert looks_like(second.grey, card(1))
