"""Frames in; the table, the events, the summary and the exports out."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mien.analysis.events import Event, Thresholds
from mien.analysis.stream import Analysis
from mien.face import Frame
from mien.media.folders import is_video
from mien.output import summary
from mien.output.exports import bids
from mien.output.exports.elan import encode_elan
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.exports.openface import encode_openface
from mien.output.files import ResultFiles
from mien.output.summary import Summary
from mien.output.tables import events
from mien.output.tables import frames as table
from mien.output.tables.dataframes import import_extra, write_parquet
from mien.output.tables.reader import read_frames

if TYPE_CHECKING:
    from mien.output.report.writer import Report

Replay = Callable[[], Iterator[Frame]]

PHONE_SLOW_MOTION_FPS = 240
REST_S = 0.1  # of open eye on either side, for a blink to be seen whole
MISSING_NOTE = (
    "there are no rates and no PERCLOS, since so many frames are missing that they would be wrong"
)
UNSEEN_NOTE = (
    "no blinks were measured: the eyes are hidden or too small, or there are under 4 frames/s"
)


def suffixes_of(formats: Iterable[Format], with_table: bool = True) -> list[str]:
    """What a `Recording` writes. The summary comes last, so that it vouches for the rest."""
    exports = [suffix for name in sorted(set(formats)) for suffix in SUFFIXES[name]]
    return [*exports, *[table.SUFFIX] * with_table, events.SUFFIX, summary.SUFFIX]


def require_exporters(formats: Collection[Format]) -> None:
    """A missing extra is better named now than after an hour's work."""
    if Format.PARQUET in formats:
        import_extra("pyarrow", "parquet")


class Recording:
    """Writes into `files` as frames come. `add` each frame, `finish`, then commit the files.

    With `saved_table`, the frames come from that table, and it is not written again.
    """

    def __init__(
        self,
        files: ResultFiles,
        thresholds: Thresholds | None = None,
        formats: Collection[Format] = (),
        saved_table: Path | None = None,
        report: "Report | None" = None,
    ) -> None:
        require_exporters(formats)
        self._files = files
        self._formats = formats
        self._report = report
        self._analysis = Analysis(thresholds)
        self._table_path = saved_table or files.staged(table.SUFFIX)
        self._streams = ExitStack()
        self._table = None if saved_table else self._streams.enter_context(files.open(table.SUFFIX))
        self._event_table = self._streams.enter_context(files.open(events.SUFFIX))
        if self._table:
            self._table.write(table.HEADER)
        self._event_table.write(events.HEADER)
        self._notes: list[str] = []
        self._kept_events: list[Event] = []
        self._frames, self._first_s, self._last_s = 0, 0.0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._streams.close()

    def add(self, frame: Frame, eyes: Mapping[int, bytes] | None = None) -> None:
        """`eyes` are for the report, from an `EyeCropper`."""
        if not self._frames:
            self._first_s = frame.time_s
        self._frames += 1
        self._last_s = frame.time_s
        if self._table:
            self._table.write(table.encode_frame(frame))
        found = self._keep(self._analysis.add(frame))
        if self._report:
            self._report.add(frame, eyes or {}, found)

    def finish(
        self,
        source: Path | str,
        settings: dict[str, Any],
        complete: bool,
        frames: Replay | None = None,
    ) -> Summary:
        """`source` is the input's path, or a live source's name.

        `frames` gives the exports every frame again. By default they come from the table, which
        holds only a face's columns.
        """
        frames = frames or partial(read_frames, self._table_path)
        last_events = self._keep(self._analysis.finish())
        self._streams.close()
        fps = self._fps
        figures = Summary(
            version=version("mien"),
            source=source.absolute().name if isinstance(source, Path) else source,
            settings=settings,
            complete=complete,
            frames=self._frames,
            duration_s=self._frames / fps if fps else 0.0,
            fps=fps,
            tracks=self._analysis.summaries(),
            subjects=self._analysis.subjects(),
        )
        self._files.write(summary.SUFFIX, [summary.encode_summary(figures)])
        for name in set(self._formats):
            self._export(name, figures, source, frames)
        if self._report:
            self._report.finish(last_events, figures, self.notes())
        return figures

    def note(self, text: str) -> None:
        """Something for the user that the frames do not show."""
        self._notes.append(text)

    def notes(self) -> list[str]:
        """What the user should be told about the finished recording."""
        return self._notes + self._findings()

    def _findings(self) -> list[str]:
        tracks = self._analysis.summaries()
        if not tracks:
            return ["no face was found"]
        if any(t.last_s > t.first_s for t in tracks) and not any(t.observed_s for t in tracks):
            return [UNSEEN_NOTE]
        notes = [MISSING_NOTE] if self._analysis.has_missing_frames else []
        if (slowed_s := self._analysis.slowed_s) and self._fps:
            notes.append(_slowed_note(*slowed_s, self._fps))
        return notes

    @property
    def _fps(self) -> float | None:
        span_s = self._last_s - self._first_s
        return (self._frames - 1) / span_s if span_s else None

    def _keep(self, found: list[Event]) -> list[Event]:
        if found:
            self._event_table.writelines(map(events.encode_event, found))
            if self._formats:
                self._kept_events += found
        return found

    def _export(self, name: Format, figures: Summary, source: Path | str, frames: Replay) -> None:
        files, suffixes = self._files, SUFFIXES[name]
        match name:
            case Format.PARQUET:
                write_parquet(frames(), files.staged(suffixes[0]))
            case Format.OPENFACE:
                files.write(suffixes[0], encode_openface(frames(), self._kept_events))
            case Format.BIDS:
                files.write(suffixes[0], [bids.encode_events(self._kept_events)])
                files.write(suffixes[1], [bids.encode_sidecar()])
            case Format.ELAN:
                media = self._link_to(source)
                text = encode_elan(self._kept_events, figures.subjects, media, datetime.now(UTC))
                files.write(suffixes[0], [text])

    def _link_to(self, source: Path | str) -> str | None:
        folder = self._files.stem.parent.absolute()
        if isinstance(source, str) or not is_video(source):
            return None
        if source.absolute().anchor != folder.anchor:  # no relative path leads to another drive
            return None
        return Path(os.path.relpath(source, folder)).as_posix()


def _slowed_note(start_s: float, end_s: float, fps: float) -> str:
    scale = fps / PHONE_SLOW_MOTION_FPS
    first_s, last_s = max(0, start_s * scale - REST_S), end_s * scale + REST_S
    return (
        f"the lids move implausibly slowly from {start_s:.1f} to {end_s:.1f} s: if that is slow "
        f"motion, its events and rates are wrong; for {PHONE_SLOW_MOTION_FPS} frames/s, add "
        f"--fps {PHONE_SLOW_MOTION_FPS} --start {first_s:.2f} --end {last_s:.2f}"
    )
