import csv
import json
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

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

    summary, rows = json.loads(result(".summary.json")), result(".csv").splitlines(keepends=True)
    assert rows[0].strip() == table.HEADER.strip()
    assert summary["complete"] and summary["frames"] == len(rows) - 1
    assert (
        summary["tracks"][0]["counts"]["blink"] == len(result(".blinks.csv").splitlines()) - 1 > 0
    )
    recorded = [float(row["yaw_deg"]) for row in csv.DictReader(rows) if row["yaw_deg"]]
    assert yaws_deg == pytest.approx(recorded[:50], abs=0.5)
    assert "Blinks a minute" in result(".html")


def test_an_absent_stream_is_named_without_its_password(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unheard.getsockname()[1]}/eye"
        command = [MIEN, "live", f"rtsp://me:secret@{place}", "-o", tmp_path / "out"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == f"mien: rtsp://{place}: connection refused"
    assert "secret" not in done.stderr and not (tmp_path / "out").exists()
