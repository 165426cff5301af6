"""Tracks one clip: to frames for a program, or to files."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from mien.analysis.freezes import FreezeDetector
from mien.errors import DamagedClipError, InputError
from mien.face import Frame
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.passes import TwoPasses
from mien.jobs.recording import suffixes_of
from mien.media.clip import Clip, ClipSource, Reading
from mien.media.sources import cause_of
from mien.media.writer import VideoWriter
from mien.output import overlay, report
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.settings import Method, Optics

if TYPE_CHECKING:
    from mien.tracking.tracker import Tracker

Progress = Callable[[float, float | None], object]
"""Called with the seconds done, and the seconds in all if the clip states them."""


def track(
    source: ClipSource,
    faces: int = 1,
    gallery: str | os.PathLike[str] | None = None,
    *,
    optics: Optics | None = None,
    method: Method | None = None,
    reading: Reading | None = None,
) -> Iterator[Frame]:
    """Every frame of a file, photo, folder of numbered frames, stream URL or camera number.

    Raises `InputError` if the source cannot be opened. A damaged clip gives what can be decoded
    and then raises `DamagedClipError`.
    """
    options = TrackOptions(
        faces, None if gallery is None else Path(gallery), optics or Optics(), method or Method()
    )
    with Clip(source, reading) as clip:
        tracker, freezes = tracker_for(options, clip.pixel_aspect), FreezeDetector()
        for picture in clip:
            found = tracker.update(picture.grey, picture.time_s)
            yield freezes.update(Frame(picture.index, picture.time_s, tuple(found)), picture.grey)


def tracker_for(options: TrackOptions, pixel_aspect: float = 1.0) -> Tracker:
    """`pixel_aspect` is the clip's own. It holds unless the options state another."""
    from mien.tracking.tracker import Tracker  # a batch starts its workers sooner without Numba

    optics = options.optics
    if optics.pixel_aspect == 1:
        optics = replace(optics, pixel_aspect=pixel_aspect)
    return Tracker(options.faces, options.gallery, optics=optics, method=options.method)


def result_suffixes(options: TrackOptions) -> list[str]:
    extras = [overlay.SUFFIX] * options.video + [report.SUFFIX] * options.report
    return [*extras, *suffixes_of(options.formats)]


def track_to_files(
    source: Path,
    stem: Path,
    options: TrackOptions,
    *,
    skip_finished: bool = False,
    threads: int = 0,
    progress: Progress | None = None,
) -> Outcome:
    """Writes `<stem>.csv` and the rest. Raises `MienError` if nothing could be written."""
    try:
        origin = Origin.of(source)
        job = _job_digest(source, origin, options)
    except OSError as error:
        raise InputError(f"{error.filename or source}: {cause_of(error)}") from None
    files = ResultFiles(stem, result_suffixes(options), origin)
    if skip_finished and files.is_finished(job):
        return Outcome(source, stem, skipped=True)
    with Clip(source, options.reading, threads) as clip, files:
        tracker = tracker_for(options, clip.pixel_aspect)
        with TwoPasses(files, clip, options, tracker) as passes:
            damage = _first_pass(clip, options, files, tracker, passes, threads, progress)
            summary, said = passes.finish(source, complete=damage is None)
        said += files.commit(f"damaged {job}" if damage else job)  # so it is not skipped
    notes = tuple(f"{source}: {note}" for note in said)
    return Outcome(source, stem, written=True, error=damage, notes=notes, summary=summary)


def _first_pass(
    clip: Clip,
    options: TrackOptions,
    files: ResultFiles,
    tracker: Tracker,
    passes: TwoPasses,
    threads: int,
    progress: Progress | None,
) -> str | None:
    """Returns what was wrong with the clip, if anything."""
    reading = options.reading
    end_s = min(filter(None, (reading.end_s, clip.duration_s)), default=None)
    with ExitStack() as stack:
        video, first_s = None, None
        if options.video:
            path = files.staged(overlay.SUFFIX)
            video = stack.enter_context(VideoWriter(path, clip.fps, threads=threads))
        try:
            for picture in clip:
                faces = passes.measure(picture).faces
                elapsed_s = picture.time_s - reading.start_s
                if video:
                    views = tracker.views()
                    drawn = overlay.draw_overlay(picture.yuv(), faces, views, clip.pixel_aspect)
                    first_s = picture.time_s if first_s is None else first_s
                    video.write(drawn, picture.time_s - first_s)
                if progress:
                    progress(elapsed_s, end_s and end_s - reading.start_s)
        except DamagedClipError as error:
            return str(error)
    return None


def _job_digest(source: Path, origin: Origin, options: TrackOptions) -> str:
    """Changes with anything that could change a result. Which files are asked for does not."""
    files = [Path(path) for path in (source, options.gallery, options.method.mesh) if path]
    changed = [path.stat().st_mtime_ns for path in files]
    job = (
        version("mien"),
        origin.content,
        changed,
        replace(options, formats=(), video=False, report=False),
    )
    return hashlib.sha256(ascii(job).encode()).hexdigest()
