"""The cost of `mien track` around the tracker: decoding, starting, memory and long clips.

Usage: uv run benchmarks/files.py DATA
DATA holds `wild/studio_1080p.mp4` and `awkward/close_up_720p.mp4`, both H.264.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

import mien

CLIPS = {"720p": "awkward/close_up_720p.mp4", "1080p": "wild/studio_1080p.mp4"}
FRAMES = 700
PASSES = 3


def repeated(clip: Path, frames: int, path: Path) -> Path:
    """The clip over and over, without encoding it again."""
    with av.open(clip) as source, av.open(path, "w") as copy:
        video = source.streams.video[0]
        stream = copy.add_stream_from_template(video)
        for lap in range(-(-frames // video.frames)):
            source.seek(0)
            for packet in source.demux(video):
                if packet.size:
                    packet.pts += lap * video.duration
                    packet.dts += lap * video.duration
                    packet.stream = stream
                    copy.mux(packet)
    return path


def decode(path: Path) -> int:
    """As fast as FFmpeg goes: on every core, converting nothing."""
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def seconds(work, *arguments) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def command(*words) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole `mien` process."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # a warm start has its bytecode cached
    process = subprocess.Popen([sys.executable, "-m", "mien", *map(str, words)], env=usual, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"mien {words[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(data: Path, scratch: Path) -> None:
    # The commands come first: a child's peak memory starts from that of its parent.
    help_s = min(command("--help")[0] for _ in range(PASSES))
    print(f"mien --help: {help_s:.2f} s")
    clip = data / CLIPS["1080p"]
    first_s = min(command("track", clip, "--end", 0.01, "-o", scratch)[0] for _ in range(PASSES))
    print(f"mien track, from launch to a finished table of one 1080p frame: {first_s:.2f} s")
    for frames in (FRAMES // 2, 5 * FRAMES):
        path = repeated(clip, frames, scratch / f"{frames}.mp4")
        spent_s, megabytes = command("track", path, "-o", scratch)
        with av.open(path) as container:
            count = container.streams.video[0].frames
        print(f"mien track, {count} frames of 1080p: {spent_s:.1f} s, {megabytes:.0f} MB")

    for name, relative in CLIPS.items():
        path = repeated(data / relative, FRAMES, scratch / f"{name}.mp4")
        count = decode(path)
        passes = [
            (seconds(decode, path), seconds(mien.track_batch, [path], scratch))
            for _ in range(PASSES)
        ]
        alone_ms, table_ms = (1000 * min(side) / count for side in zip(*passes, strict=True))
        print(
            f"{name}, ms a frame once started: decoding alone {alone_ms:.2f}, "
            f"file to table {table_ms:.2f} ({table_ms / alone_ms:.2f} times)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().data, Path(folder))
