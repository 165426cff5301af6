"""A bad source is refused by name, and a damaged one gives what it can before it says so."""

import threading
import wave
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest
from footage import card, cards, write_clip

from mien.errors import DamagedClipError, InputError
from mien.media.clip import Clip, Reading

NOISE = list(np.random.default_rng(0).integers(0, 256, (90, 64, 96), np.uint8))


def read_damaged(path, threads=0, **reading):
    times_s = []
    with (
        Clip(path, Reading(**reading), threads) as clip,
        pytest.raises(DamagedClipError, match=r"damaged at \d") as raised,
    ):
        times_s.extend(picture.time_s for picture in clip)
    assert str(raised.value).startswith(str(path))
    return times_s, str(raised.value)


@pytest.mark.parametrize("threads", [0, 1])
@pytest.mark.parametrize("share", [0.5, 0.85])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.flv", "flv"),
        ("a.wmv", "wmv2"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_truncation(tmp_path, name, codec, share, threads):
    muxing = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_clip(tmp_path / name, NOISE, codec=codec, muxing=muxing)
    path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    times_s, _ = read_damaged(path, threads)
    assert times_s[-1] == pytest.approx(3 * share, abs=0.3)


@pytest.mark.parametrize("live", ["0", "1"])
@pytest.mark.parametrize("share", [0.5, 0.98])
def test_a_cut_webm_with_or_without_a_stated_length(tmp_path, live, share):
    path = write_clip(tmp_path / "a.webm", NOISE[:30], codec="libvpx", muxing={"live": live})
    with Clip(path) as clip:
        assert len(list(clip)) == 30
    path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    assert len(read_damaged(path)[0]) < 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_reading_goes_on_after_a_hole(tmp_path, name):
    def short_groups(stream):
        stream.cctx.gop_size = 10

    path = write_clip(tmp_path / name, NOISE, prepare=short_groups)
    data = bytearray(path.read_bytes())
    middle = len(data) // 2
    data[middle : middle + 12_000] = bytes(12_000)
    path.write_bytes(data)
    times_s, message = read_damaged(path)
    assert times_s[-1] == pytest.approx(89 / 30, abs=1e-3)
    assert "damaged at 1." in message


def test_a_bad_frame_in_a_folder_is_named(tmp_path):
    for number in range(4):
        cv2.imwrite(str(tmp_path / f"{number}.png"), card(number))
    (tmp_path / "2.png").write_bytes(b"")
    times_s, message = read_damaged(tmp_path, fps=10)
    assert times_s == [0, 0.1, 0.3]
    assert "2.png" in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("junk.mp4", b"junk" * 999, "cannot be decoded"),
        ("notes.txt", b"a line of text\n" * 999, "no video"),
    ],
)
def test_what_is_no_clip(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        Clip(tmp_path / name)


def test_sound_alone(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))
    with pytest.raises(InputError, match="no video"):
        Clip(tmp_path / "a.wav")


def test_timing_is_never_guessed(tmp_path):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), card(number))
    bare = write_clip(tmp_path / "a.mjpeg", cards(), codec="mjpeg", pixels="yuvj420p")
    for source in (tmp_path, bare):
        with pytest.raises(InputError, match="--fps"):
            Clip(source)


def test_a_start_past_the_end(tmp_path):
    path = write_clip(tmp_path / "a.mp4", cards())
    with Clip(path, Reading(start_s=5)) as clip, pytest.raises(InputError, match=r"ends at 0\.37"):
        list(clip)


def test_leaving_early_ends_the_decoder_thread(tmp_path):
    with Clip(write_clip(tmp_path / "a.mp4", NOISE)) as clip:
        next(iter(clip))
    assert not [thread for thread in threading.enumerate() if "mien-decoder" in thread.name]


def test_a_stream_is_read_and_its_password_is_not_shown(tmp_path):
    write_clip(tmp_path / "a.ts", cards())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://me:secret@127.0.0.1:{server.server_port}"
        with Clip(f"{site}/a.ts") as clip:
            assert len(list(clip)) == 12
        with pytest.raises(InputError, match="404") as raised:
            Clip(f"{site}/gone.ts?key=secret")
        server.shutdown()
    assert "secret" not in clip.name + str(raised.value)
