"""Frames in; the table, the events, the summary and the exports out."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from mien.analysis.corrections import Corrector, Replay
from mien.analysis.episodes import EpisodeRules
from mien.analysis.events import Thresholds
from mien.analysis.findings import Findings
from mien.analysis.stream import Analysis
from mien.analysis.summary import TrackSummary, longest_seen
from mien.face import Frame
from mien.media.folders import is_video
from mien.output import summary
from mien.output.exports import bids
from mien.output.exports.elan import encode_elan
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.exports.livelink import encode_livelink
from mien.output.exports.openface import encode_openface
from mien.output.files import ResultFiles
from mien.output.report.strips import Cutout
from mien.output.report.writer import Report
from mien.output.summary import ClipFacts, Summary
from mien.output.tables import episodes, events
from mien.output.tables import frames as table
from mien.output.tables.dataframes import import_extra, write_parquet
from mien.output.tables.faces import encode_landmarks, encode_shapes
from mien.output.tables.reader import read_frames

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
    return [*exports, *[table.SUFFIX] * with_table, events.SUFFIX, episodes.SUFFIX, summary.SUFFIX]


def analysis_of(settings: Mapping[str, Any]) -> Analysis:
    """With the rules that a summary's `settings` hold."""
    rules = EpisodeRules(**settings.get("episodes", {}))
    return Analysis(Thresholds(**settings.get("thresholds", {})), rules)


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
        analysis: Analysis | None = None,
        formats: Collection[Format] = (),
        saved_table: Path | None = None,
        report: Report | None = None,
        corrector: Corrector | None = None,
    ) -> None:
        require_exporters(formats)
        self._files = files
        self._formats = formats
        self._report = report
        self._analysis, self._corrector = analysis or Analysis(), corrector or Corrector()
        self._table_path = saved_table or files.staged(table.SUFFIX)
        self._streams = ExitStack()
        self._table = None if saved_table else self._streams.enter_context(files.open(table.SUFFIX))
        if self._table:
            self._table.write(table.HEADER)
        self.findings = Findings()
        """Once it is finished."""
        self._tracking_notes: list[str] = []
        self._analysis_notes: list[str] = []
        self._frames, self._first_s, self._last_s = 0, 0.0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._streams.close()

    def add(self, frame: Frame, crops: Mapping[int, Cutout] | None = None) -> None:
        """`crops` are for the report, by track."""
        if not self._frames:
            self._first_s = frame.time_s
        self._frames += 1
        self._last_s = frame.time_s
        if self._table:
            self._table.write(table.encode_frame(frame))
        frame = self._corrector.correct_frame(frame)
        found = self._analysis.add(frame)
        if self._report:
            self._report.add(frame, crops or {}, found)

    def finish(
        self,
        source: Path | str,
        settings: dict[str, Any],
        complete: bool,
        frames: Replay | None = None,
        clip: ClipFacts | None = None,
        media: str | None = None,
    ) -> Summary:
        """`source` is the input's path, or just its name. `media` is then ELAN's link to it.

        `frames` gives the exports every frame again. By default they come from the table, which
        holds only a face's columns.
        """
        analysis, corrector = self._analysis, self._corrector
        last_events = analysis.finish()
        self._streams.close()
        self.findings = found = corrector.correct_findings(analysis.findings(), analysis.thresholds)
        tracks, fps = analysis.summaries(found), self._fps
        self._analysis_notes = list(self._notes_on(tracks))
        figures = Summary(
            version=version("mien"),
            source=source.absolute().name if isinstance(source, Path) else source,
            settings=settings,
            complete=complete,
            frames=self._frames,
            duration_s=self._frames / fps if fps else 0.0,
            fps=fps,
            tracks=tracks,
            subjects=analysis.subjects(found),
            corrections=len(corrector.applied),
            doubtful_events=len(found.doubtful),
            tracking_notes=self._tracking_notes,
            analysis_notes=self._analysis_notes,
            clip=clip,
        )
        self._files.write(events.SUFFIX, events.encode_event_table(found))
        self._files.write(episodes.SUFFIX, episodes.encode_episodes(found.episodes))
        self._files.write(summary.SUFFIX, [summary.encode_summary(figures)])
        frames = frames or partial(read_frames, self._table_path)
        for name in set(self._formats):
            self._export(name, figures, media or self._link_to(source), frames)
        if self._report:
            self._report.finish(last_events, found, figures, corrector.unusable_s)
        return figures

    def note(self, text: str) -> None:
        """Something for the user that the frames do not show."""
        self._tracking_notes.append(text)

    def notes(self) -> list[str]:
        """What the user should be told about the finished recording."""
        return self._tracking_notes + self._analysis_notes

    def _notes_on(self, tracks: list[TrackSummary]) -> Iterator[str]:
        if unplaced := self._corrector.unplaced:
            yield f"corrections that fit no face of this table were kept, but not used: {unplaced}"
        if not tracks:
            yield "no face was found"
        elif any(t.last_s > t.first_s for t in tracks) and not any(t.observed_s for t in tracks):
            yield UNSEEN_NOTE
        elif self._analysis.has_missing_frames:
            yield MISSING_NOTE
        if (slowed_s := self._analysis.slowed_s) and self._fps:
            yield _slowed_note(*slowed_s, self._fps)

    @property
    def _fps(self) -> float | None:
        span_s = self._last_s - self._first_s
        return (self._frames - 1) / span_s if span_s else None

    def _export(self, name: Format, figures: Summary, media: str | None, frames: Replay) -> None:
        files, suffixes, found = self._files, SUFFIXES[name], self.findings
        match name:
            case Format.PARQUET:
                write_parquet(frames(), files.staged(suffixes[0]))
            case Format.OPENFACE:
                files.write(suffixes[0], encode_openface(frames(), found.events))
            case Format.SHAPES:
                files.write(suffixes[0], encode_shapes(frames()))
            case Format.LANDMARKS:
                files.write(suffixes[0], encode_landmarks(frames()))
            case Format.LIVELINK:
                main = longest_seen(figures.subjects)
                files.write(suffixes[0], encode_livelink(frames(), main.tracks if main else ()))
            case Format.BIDS:
                files.write(suffixes[0], [bids.encode_events(found)])
                files.write(suffixes[1], [bids.encode_sidecar(figures.corrections)])
            case Format.ELAN:
                files.write(suffixes[0], [encode_elan(found, figures, media, datetime.now(UTC))])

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
