"""The cost of `mien track` around the tracker, each beside FFmpeg's own.

Usage: uv run benchmarks/files.py DATA [video] [start] [table] [memory]
DATA holds `wild/studio_1080p.mp4`, `wild/carphone.mp4` and `awkward/close_up_720p.mp4`, all H.264.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import av

from mien.media.writer import ENCODING
from mien.output.exports.formats import Format

CLIPS = {"720p": "awkward/close_up_720p.mp4", "1080p": "wild/studio_1080p.mp4"}
SMALL_CLIP = "wild/carphone.mp4"
FRAMES = 5500
PASSES = 3
ALL_FORMATS = [word for name in Format for word in ("--format", name)]
REENCODINGS = {
    "at the same preset": {"preset": ENCODING["preset"]},
    "with all of mien's options": ENCODING,
}


class Cost(NamedTuple):
    wall_s: float
    processor_s: float
    peak_mb: float = 0.0

    def beside(self, peer: Cost) -> str:
        return (
            f"{self.wall_s:.1f} s against {peer.wall_s:.1f} s: {self.wall_s / peer.wall_s:.2f} "
            f"times, and {self.processor_s / peer.processor_s:.2f} times the processor time"
        )

    def less(self, other: Cost) -> Cost:
        return Cost(self.wall_s - other.wall_s, self.processor_s - other.processor_s)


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


def decode(path: Path) -> None:
    """As fast as FFmpeg goes: on every core, converting nothing."""
    with av.open(path) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def reencode(path: Path, options: dict[str, str]) -> None:
    with av.open(path) as source, av.open(path.with_stem("again"), "w") as copy:
        video = source.streams.video[0]
        stream = copy.add_stream("libx264", video.guessed_rate, options=options)
        stream.cctx.width, stream.cctx.height = video.cctx.width, video.cctx.height
        video.cctx.thread_type = stream.cctx.thread_type = "FRAME"
        for frame in source.decode(video):
            frame.pict_type = av.video.frame.PictureType.NONE
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode(None))


def cost_of(work, *arguments) -> Cost:
    began, used = time.perf_counter(), time.process_time()
    work(*arguments)
    return Cost(time.perf_counter() - began, time.process_time() - used)


def command(*words) -> Cost:
    """Of a whole `mien` process."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # a warm start has its bytecode cached
    process = subprocess.Popen([sys.executable, "-m", "mien", *map(str, words)], env=usual, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"mien {words[0]} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes)


def track(path: Path, *options) -> Cost:
    with tempfile.TemporaryDirectory() as results:
        return command("track", path, "-o", results, *options)


def memory(data: Path, scratch: Path) -> None:
    for minutes in (12, 60):
        path = repeated(data / SMALL_CLIP, minutes * 60 * 30, scratch / "long.mp4")
        print(f"{minutes} minutes with all formats: {track(path, *ALL_FORMATS).peak_mb:.0f} MB")


def start(data: Path, scratch: Path) -> None:
    path = repeated(data / CLIPS["720p"], FRAMES, scratch / "720p.mp4")
    print(f"mien --help: {min(command('--help') for _ in range(PASSES)).wall_s:.2f} s")
    for option in (("--end", 0.01), ("--start", 210)):
        cost = min(track(path, *option) for _ in range(PASSES))
        print(*option, f"on 220 s of 720p, from launch to exit: {cost.wall_s:.2f} s")
    print(f"decoding all of it: {cost_of(decode, path).wall_s:.2f} s")


def table(data: Path, scratch: Path) -> None:
    for name, relative in CLIPS.items():
        path = repeated(data / relative, FRAMES, scratch / f"{name}.mp4")
        passes = [
            (
                track(path, *ALL_FORMATS),
                track(path, *ALL_FORMATS, "--end", 0.01),
                cost_of(decode, path),
            )
            for _ in range(PASSES)
        ]
        whole, launch, alone = map(min, zip(*passes, strict=True))
        print(f"{name} to all formats, against decoding alone: {whole.beside(alone)}")
        print(f"  once started: {whole.less(launch).beside(alone)}")


def video(data: Path, scratch: Path) -> None:
    path = repeated(data / CLIPS["720p"], FRAMES, scratch / "720p.mp4")
    ours = track(path, "--video")
    for name, options in REENCODINGS.items():
        print(
            f"--video, against re-encoding {name}: {ours.beside(cost_of(reencode, path, options))}"
        )


# Memory comes first: a child's peak starts from that of its parent.
PARTS = {part.__name__: part for part in (memory, start, table, video)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    given = parser.parse_args()
    track(given.data / SMALL_CLIP, *ALL_FORMATS)  # compiles, if need be
    with tempfile.TemporaryDirectory() as folder:
        for name in given.parts or PARTS:
            PARTS[name](given.data, Path(folder))
