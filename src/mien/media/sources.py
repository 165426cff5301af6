"""The decoders behind a clip: a file or stream, a folder of numbered frames, a camera."""

import os
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer

from mien.errors import InputError
from mien.media.folders import numbered_frames
from mien.settings import MAX_SIDE_PX

MAX_PIXELS = 2**27  # 134 megapixels: above 8K video and a phone's 108-megapixel photos
MAX_THREADS = 8  # each holds frames in memory, and more would only wait for the tracker
STALL_S = 5.0  # a stream that sends nothing for this long has dropped
PROBE_S = 0.5  # by itself FFmpeg studies a stream for 5 s before it gives the first picture
END_SLACK_S = 0.25  # a whole file may overstate its length by this, and by a frame
TILED_BRANDS = {"avif", "heic", "heix", "mif1"}  # FFmpeg gives each tile as a stream of its own
TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would draw a text file as a video


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stamp_s: float | None


class Damage(NamedTuple):
    """Stands in the stream of frames where data was bad or missing."""

    cause: str


@dataclass(frozen=True)
class Source:
    frames: Generator[Decoded | Damage, None, None]
    fps: float | None
    """The nominal rate, if the source states one."""
    duration_s: float | None = None
    pixel_aspect: float = 1.0


@contextmanager
def open_container(source: Path | str, threads: int) -> Iterator[Source]:
    """A file, or a stream's URL."""
    with _open(source) as container:
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context and stream.codec_context.name not in TEXT_CODECS
        ]
        moving = [s for s in streams if not s.disposition & av.stream.Disposition.attached_pic]
        if not moving:
            raise InputError("it holds no video that can be decoded")
        if len(moving) > 1 and container.metadata.get("major_brand") in TILED_BRANDS:
            raise InputError("HEIC and AVIF photos in tiles cannot be read: save it as JPEG")
        stream = max(moving, key=lambda s: s.width * s.height)
        if max(stream.width, stream.height) > MAX_SIDE_PX:
            raise InputError(f"its pictures are over the limit of {MAX_SIDE_PX:,} pixels a side")
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        if container.format.name in ("image2", "jpeg_pipe") and stream.name == "mjpeg":
            stream.codec_context.options["err_detect"] = "explode"  # or half a JPEG would pass
        stream.codec_context.thread_count = min(threads or os.cpu_count() or 1, MAX_THREADS)
        # Frame threads hold frames back, which a live stream would feel as delay.
        stream.thread_type = "AUTO" if isinstance(source, Path) else "SLICE"
        stamped = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        rate = stream.guessed_rate if stamped else stream.codec_context.framerate
        duration_s = container.duration / av.time_base if stamped and container.duration else None
        decoded = _decode(container, stream, stamped, duration_s)
        if isinstance(source, str) and not stamped and not rate:  # a network camera's Motion JPEG
            decoded = _timed_on_arrival(decoded)
        with closing(decoded) as frames:
            aspect = float(stream.sample_aspect_ratio or 1)
            yield Source(frames, float(rate) if rate else None, duration_s, aspect)


def _open(source: Path | str) -> InputContainer:
    if isinstance(source, str):
        probing = {"analyzeduration": str(round(PROBE_S * av.time_base))}
        return av.open(source, metadata_errors="replace", timeout=STALL_S, options=probing)
    status = source.stat()
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        raise InputError("the file is empty")
    # With the prefix and no pattern, `:` and `%` in a name mean nothing to FFmpeg.
    options = {"pattern_type": "none", "max_pixels": str(MAX_PIXELS)}
    options["fflags"] = "-genpts"  # invented stamps come out of order where AVI has B-frames
    return av.open(f"file:{source.absolute()}", metadata_errors="replace", options=options)


def _decode(
    container: InputContainer, stream: av.VideoStream, stamped: bool, duration_s: float | None
) -> Generator[Decoded | Damage, None, None]:
    tick_s = float(stream.time_base or 0)
    reached_s, keyed = 0.0, False
    try:
        # Every stream counts toward the stated duration, since sound may outlast the pictures.
        for packet in container.demux():
            if packet.pts is not None or packet.dts is not None:
                end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                reached_s = max(reached_s, end * float(packet.time_base or 0))
            if packet.stream is not stream:
                continue
            keyed = keyed or packet.is_keyframe
            try:
                for frame in stream.decode(packet):
                    if frame.is_corrupt:
                        yield Damage("a picture is incomplete")
                    stamp = frame.best_effort_timestamp if stamped else None
                    yield Decoded(frame, None if stamp is None else stamp * tick_s)
            except av.FFmpegError as error:
                if keyed:  # a broadcast joined midway rightly fails until its first key frame
                    yield Damage(cause_of(error))
            if packet.is_corrupt:
                yield Damage("data is missing")
    except av.FFmpegError as error:
        yield Damage(cause_of(error))
    if duration_s and reached_s < duration_s - END_SLACK_S - 1 / (stream.guessed_rate or 1):
        yield Damage(f"it ends before its stated {duration_s:.2f} s")


def _timed_on_arrival(items: Iterator[Decoded | Damage]) -> Generator[Decoded | Damage, None, None]:
    for item in items:
        yield item if isinstance(item, Damage) else Decoded(item.frame, time.perf_counter())


def cause_of(error: Exception) -> str:
    """An error's reason, without the path and the error number."""
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "the data cannot be decoded"
    text = str(getattr(error, "strerror", None) or error)
    return text[:1].lower() + text[1:] if text[:2].istitle() else text


@contextmanager
def open_frames(folder: Path, fps: float | None) -> Iterator[Source]:
    """A folder of numbered frames. A missing number is a dropped frame."""
    numbered = numbered_frames(folder)
    if not numbered:
        raise InputError("it is a folder, and holds no series of numbered frames")
    if fps is None:
        raise InputError(
            "numbered frames carry no timing: give their rate with --fps, "
            "or name the files if they are separate photos"
        )
    steps = np.diff(list(numbered))
    ticks = np.cumsum([0, *np.maximum(1, np.round(steps / np.median(steps)))])

    def frames() -> Generator[Decoded | Damage, None, None]:
        for tick, path in zip(ticks.tolist(), numbered.values(), strict=True):
            try:
                with open_container(path, threads=1) as photo:
                    for item in photo.frames:
                        yield item if isinstance(item, Damage) else Decoded(item.frame, tick / fps)
            except (OSError, av.FFmpegError, InputError) as error:
                yield Damage(f"{path.name}: {cause_of(error)}")

    with closing(frames()) as opened:
        yield Source(opened, fps, float(ticks[-1] + 1) / fps)


@contextmanager
def open_camera(number: int) -> Iterator[Source]:
    """OpenCV, unlike FFmpeg, numbers cameras in the same way on every system."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera = cv2.VideoCapture(number)

    def frames() -> Generator[Decoded | Damage, None, None]:
        while (shot := camera.read())[0]:
            frame = av.VideoFrame.from_ndarray(np.asarray(shot[1], np.uint8), "bgr24")
            yield Decoded(frame, time.perf_counter())
        yield Damage("the camera stopped")

    try:
        if not camera.isOpened():
            raise InputError("there is no such camera, or it is in use")
        yield Source(frames(), camera.get(cv2.CAP_PROP_FPS) or None)
    finally:
        camera.release()
