import csv
import json
import resource
import signal
import socket
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from footage import rows

from mien import Tracker, TrackOptions
from mien.jobs.live_recording import LiveRecording
from mien.media.clip import Clip
from mien.media.writer import VideoWriter
from mien.output.tables import frames as table

MIEN = Path(sys.executable).with_name("mien")


@pytest.fixture
def clip(tmp_path, blinking_shots):
    """3 s of pictures, and then a long wait for the last one."""
    with VideoWriter(tmp_path / "clip.mp4", 30) as video:
        for shot in blinking_shots:
            video.write(shot.image, shot.time_s)
        video.write(shot.image, 300)
    return tmp_path / "clip.mp4"


def test_ctrl_c_leaves_complete_tables_of_what_was_sent(clip, tmp_path, receiver):
    address = f":{receiver.getsockname()[1]}"
    command = [MIEN, "live", clip, "--opentrack-to", address, "-o", tmp_path / "out", "--report"]
    with subprocess.Popen(command) as live:
        try:
            yaws_deg = [struct.unpack("<6d", receiver.recv(99))[3] for _ in range(50)]
        finally:
            live.send_signal(signal.SIGINT)
    assert live.returncode == 0

    def result(suffix):
        return next((tmp_path / "out").glob(f"live-*[0-9]{suffix}")).read_text(encoding="utf-8")

    summary, lines = json.loads(result(".summary.json")), result(".csv").splitlines(keepends=True)
    assert lines[0].strip() == table.HEADER.strip()
    assert summary["complete"] and summary["frames"] == len(lines) - 1
    assert (
        summary["tracks"][0]["counts"]["blink"] == len(result(".blinks.csv").splitlines()) - 1 > 0
    )
    recorded = [float(row["yaw_deg"]) for row in csv.DictReader(lines) if row["yaw_deg"]]
    assert yaws_deg == pytest.approx(recorded[:50], abs=0.5)
    assert "<section data-summary" in result(".html")


def test_an_absent_stream_is_named_without_its_password(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unheard.getsockname()[1]}/eye"
        command = [MIEN, "live", f"rtsp://me:secret@{place}", "-o", tmp_path / "out"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == f"mien: rtsp://{place}: connection refused"
    assert "secret" not in done.stderr and not (tmp_path / "out").exists()


def test_the_next_run_completes_a_killed_recording(mien, clip, receiver):
    address = f":{receiver.getsockname()[1]}"
    command = [MIEN, "live", clip, "--opentrack-to", address, "-o", "out", "--report"]
    with subprocess.Popen([*command, "--format", "bids"]) as live:
        try:
            for _ in range(50):
                receiver.recv(99)
            assert "cut short" not in mien("blinks", "out")[1]
        finally:
            live.kill()
    (draft,) = Path("out").rglob("rows.csv")
    whole = draft.read_bytes()
    draft.write_bytes(whole + b"99,3.3,0,tra\0\0\0\n")  # as a power cut leaves it
    status, said = mien("blinks", "out")
    assert status == 0 and "cut short" in said
    (saved,) = Path("out").glob("*[0-9].csv")
    assert saved.read_bytes() == whole and len(rows(saved)) >= 50
    summary = json.loads(saved.with_suffix(".summary.json").read_text())
    assert not summary["complete"] and summary["tracks"][0]["counts"]["blink"]
    assert len(list(Path("out").glob("live-*"))) == 7 and not draft.parent.exists()


def test_a_full_disk_keeps_the_rows_so_far(mien, clip):
    mien("track", clip, "--end", 0.5)  # compiles
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, usual[1]))
    try:
        status, said = mien("live", clip, "-o", "out", "--report")  # no room for a report
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert status == 1 and "rows so far are in" in said
    assert "cut short" in mien("track", clip, "--end", 0.1, "-o", "out")[1]
    (saved,) = Path("out").glob("live-*[0-9].csv")
    assert saved.stat().st_size > 3500 and saved.with_suffix(".html").exists()


def test_recordings_begun_in_one_second_get_a_name_each(tmp_path, clip, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "live")
    with Clip(clip) as opened:
        start = partial(LiveRecording, tmp_path / "out", opened, TrackOptions())
        with start(Tracker()) as first, start(Tracker()) as second:
            for recording, picture in zip((first, second, second), opened, strict=False):
                recording.measure(picture)
            first.finish(None), second.finish(None)
        with start(Tracker()) as third:
            third.finish(None)
    names = ("live", "live-2", "live-3")
    assert [len(rows(tmp_path / f"out/{name}.csv")) for name in names] == [1, 2, 0]


@pytest.mark.parametrize("words", ["0 --size 720p", "0 --size 0x9", "a.mp4 --size 640x480"])
def test_a_wrong_camera_mode(mien, words):
    assert mien("live", *words.split())[0] == 2
