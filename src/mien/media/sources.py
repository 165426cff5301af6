"""The decoders behind a clip: a file or stream, and a folder of numbered frames."""

import os
import re
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType

from mien.errors import InputError
from mien.media.decoded import MAX_PIXELS, Damage, Decoded, Source, require_size
from mien.media.folders import numbered_frames
from mien.media.jpeg import is_joined_jpegs
from mien.media.matroska import is_cut_off
from mien.media.shortcut import IsReached, find_landing, seek

MAX_THREADS = 8  # each holds frames in memory, and more would only wait for the tracker
STALL_S = 5.0  # a stream that sends nothing for this long has dropped
PROBE_S = 0.5  # by itself FFmpeg studies a stream for 5 s before it gives the first picture
END_SLACK_S = 0.25  # a whole file may overstate its length by this, and by a frame
# How TIFF, WebP, and HEIC or AVIF begin. Of these FFmpeg gives one page, one tile or nothing.
PILLOW_SIGNATURE = re.compile(
    rb"II[*+]\0|MM\0[*+]|RIFF....WEBP|....ftyp(avi[fs]|hei[cxms]|mif1)", re.DOTALL
)
TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would draw a text file as a video


@contextmanager
def open_container(
    source: Path | str, threads: int, is_reached: IsReached | None = None
) -> Iterator[Source]:
    """A file, or a stream's URL. With `is_reached`, unwanted frames may be passed over."""
    if isinstance(source, Path) and _is_for_pillow(source):
        from mien.media.stills import open_stills

        with open_stills(source) as stills:
            yield stills
        return
    with open_file(source) as container:
        stream = prepare_video(container, threads, isinstance(source, Path))
        stamped = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        rate = stream.guessed_rate if stamped else stream.cctx.framerate
        if container.format.name.endswith("_pipe"):  # joined pictures: FFmpeg invents 25 a second
            stamped, rate = False, av.AVRational()
        duration_s = container.duration / av.time_base if stamped and container.duration else None
        decoded = _decode(container, stream, stamped, duration_s)
        if is_reached and stamped and isinstance(source, Path) and source.is_file():
            decoded = _by_a_shortcut(decoded, source, threads, duration_s, is_reached)
        if isinstance(source, Path) and "matroska" in container.format.name and source.is_file():
            decoded = _checked_for_a_cut(decoded, source)
        if isinstance(source, str) and not stamped and not rate:  # a network camera's Motion JPEG
            decoded = _timed_on_arrival(decoded)
        with closing(decoded) as frames:
            aspect = float(stream.sample_aspect_ratio or 1)
            created = container.metadata.get("creation_time")
            yield Source(frames, float(rate) if rate else None, duration_s, aspect, created)


def prepare_video(container: InputContainer, threads: int, is_file: bool) -> av.VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if stream.cctx and stream.cctx.name not in TEXT_CODECS
    ]
    moving = [s for s in streams if not s.disposition & av.stream.Disposition.attached_pic]
    if not moving:
        raise InputError("it holds no video that can be decoded")
    stream = max(moving, key=lambda s: s.cctx.width * s.cctx.height)
    require_size(stream.cctx.width, stream.cctx.height)
    stream.cctx.options = {"max_pixels": str(MAX_PIXELS)}
    if container.format.name in ("image2", "jpeg_pipe") and stream.name == "mjpeg":
        stream.cctx.options["err_detect"] = "explode"  # or half a JPEG would pass
    # One more than the cores, as FFmpeg takes by itself: a thread often waits for another's frame.
    stream.cctx.thread_count = min(threads or (os.cpu_count() or 1) + 1, MAX_THREADS)
    # Frame threads hold frames back, which a live stream would feel as delay.
    stream.cctx.thread_type = "AUTO" if is_file else "SLICE"
    return stream


def _is_for_pillow(path: Path) -> bool:
    if not path.is_file():  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        return bool(PILLOW_SIGNATURE.match(file.read(12)))


def open_file(source: Path | str) -> InputContainer:
    if isinstance(source, str):
        options = {"analyzeduration": str(round(PROBE_S * av.time_base))}
        options["rtsp_flags"] = "prefer_tcp"  # firewalls drop UDP, and lost packets smear pictures
        return av.open(source, timeout=STALL_S, options=options)
    status = source.stat()
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        raise InputError("the file is empty")
    # With the prefix and no pattern, `:` and `%` in a name mean nothing to FFmpeg.
    options = {"pattern_type": "none", "max_pixels": str(MAX_PIXELS)}
    options["fflags"] = "-genpts"  # invented stamps come out of order where AVI has B-frames
    form = "jpeg_pipe" if is_joined_jpegs(source) else None  # `.jpg` would make it one photo
    return av.open(f"file:{source.absolute()}", "r", form, options)


def _decode(
    container: InputContainer, stream: av.VideoStream, stamped: bool, duration_s: float | None
) -> Generator[Decoded | Damage]:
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


def _by_a_shortcut(
    items: Generator[Decoded | Damage],
    path: Path,
    threads: int,
    duration_s: float | None,
    is_reached: IsReached,
) -> Generator[Decoded | Damage]:
    """The first frame of `items`, and then those from a late key frame on; or else all of them."""
    with closing(items), open_file(path) as container:
        first, key = next(items, None), None
        if isinstance(first, Decoded):
            stream = prepare_video(container, threads, is_file=True)
            later = _decode(container, stream, True, duration_s)
            if key := _land(container, stream, later, first, is_reached):
                items.close()
                items = later
        yield from filter(None, (first, key))
        yield from items


def _land(
    container: InputContainer,
    stream: av.VideoStream,
    items: Iterator[Decoded | Damage],
    first: Decoded,
    is_reached: IsReached,
) -> Decoded | None:
    """Moves the container on to a key frame, and takes that from its `items`."""
    try:
        if not (landing := find_landing(container, stream, first.frame, is_reached)):
            return None
        seek(container, stream, landing)
    except av.FFmpegError:  # decoding from the start will say where it is damaged
        return None
    for item in items:
        if isinstance(item, Decoded) and item.frame.best_effort_timestamp is not None:
            if (tick := item.frame.best_effort_timestamp) < landing.tick:
                continue
            # What a file calls a key frame may only begin to refresh the picture.
            is_whole = tick == landing.tick and item.frame.pict_type == PictureType.I
            return item._replace(passed_over=landing.number - 1) if is_whole else None
    return None


def _checked_for_a_cut(
    items: Iterator[Decoded | Damage], path: Path
) -> Generator[Decoded | Damage]:
    yield from items
    if is_cut_off(path):
        yield Damage("the file is cut off")


def _timed_on_arrival(items: Iterator[Decoded | Damage]) -> Generator[Decoded | Damage]:
    for item in items:
        yield item if isinstance(item, Damage) else Decoded(item.frame, time.perf_counter())


def cause_of(error: Exception) -> str:
    """An error's reason, without the path and the error number."""
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "the data cannot be decoded"
    text = str(getattr(error, "strerror", None) or error)
    return text[:1].lower() + text[1:] if text[:2].istitle() else text


@contextmanager
def open_frames(folder: Path, fps: float | None, is_reached: IsReached) -> Iterator[Source]:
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

    def frames() -> Generator[Decoded | Damage]:
        passed_over = 0
        for number, (tick, path) in enumerate(zip(ticks.tolist(), numbered.values(), strict=True)):
            if 0 < number < len(ticks) - 1 and not is_reached(number + 1, ticks[number + 1] / fps):
                passed_over += 1
                continue
            try:
                with open_container(path, threads=1) as photo:
                    items = list(islice(photo.frames, 2))
                    if [type(item) for item in items] == [Decoded, Decoded]:
                        raise InputError("it holds several frames: name such files one by one")
                    for item in items:
                        if isinstance(item, Decoded):
                            item, passed_over = Decoded(item.frame, tick / fps, passed_over), 0
                        yield item
            except (OSError, av.FFmpegError, InputError) as error:
                yield Damage(f"{path.name}: {cause_of(error)}")

    with closing(frames()) as opened:
        yield Source(opened, fps, float(ticks[-1] + 1) / fps)
