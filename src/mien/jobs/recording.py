"""Frames in; the table, the events, the summary and the exports out."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

from mien.analysis.corrections import Corrector
from mien.analysis.episodes import EpisodeRules
from mien.analysis.events import Thresholds
from mien.analysis.rows import BLOCK_FRAMES, Rows
from mien.analysis.stream import Analysis
from mien.face import Frame
from mien.jobs.conclusion import Provenance, conclude, write_findings
from mien.jobs.exports import export_frames, require_exporters
from mien.media.folders import is_video
from mien.output import summary
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.files import ResultFiles
from mien.output.report.strips import Cutout
from mien.output.report.writer import Report
from mien.output.summary import ClipFacts, Summary
from mien.output.tables import episodes, events
from mien.output.tables import frames as table
from mien.output.tables.reader import read_frames


def suffixes_of(formats: Iterable[Format], with_table: bool = True) -> list[str]:
    """What a `Recording` writes. The summary comes last, so that it vouches for the rest."""
    exports = [suffix for name in sorted(set(formats)) for suffix in SUFFIXES[name]]
    return [*exports, *[table.SUFFIX] * with_table, events.SUFFIX, episodes.SUFFIX, summary.SUFFIX]


def analysis_of(settings: Mapping[str, Any]) -> Analysis:
    """With the rules that a summary's `settings` hold."""
    rules = EpisodeRules(**settings.get("episodes", {}))
    return Analysis(Thresholds(**settings.get("thresholds", {})), rules)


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
        self._notes: list[str] = []
        self._waiting: list[Frame] = []
        self._crops: list[Mapping[int, Cutout]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._streams.close()

    def add(self, frame: Frame, crops: Mapping[int, Cutout] | None = None) -> None:
        """`crops` are for the report, by track."""
        self._waiting.append(frame)
        self._crops.append(crops or {})
        if len(self._waiting) == BLOCK_FRAMES:
            self._catch_up()

    def finish(
        self,
        source: Path | str,
        settings: dict[str, Any],
        complete: bool,
        frames: Callable[[], Iterable[Frame]] | None = None,
        clip: ClipFacts | None = None,
    ) -> Summary:
        """`source` is the input's path, or just its name.

        `frames` gives the exports every frame again. By default they come from the table, which
        holds only a face's columns.
        """
        files, analysis, corrector = self._files, self._analysis, self._corrector
        self._catch_up()
        last_events = analysis.finish()
        self._streams.close()
        name = source.absolute().name if isinstance(source, Path) else source
        provenance = Provenance(name, settings, complete, self._notes, clip)
        found, figures = conclude(analysis, corrector, provenance)
        write_findings(files, self._formats, found, figures, self._link_to(source))
        frames = frames or partial(read_frames, self._table_path)
        export_frames(files, self._formats, frames(), found, figures)
        if self._report:
            self._report.finish(last_events, analysis, found, figures, corrector.unusable_s)
        return figures

    def note(self, text: str) -> None:
        """Something for the user that the frames do not show."""
        self._notes.append(text)

    def _catch_up(self) -> None:
        frames, crops, self._waiting, self._crops = self._waiting, self._crops, [], []
        if self._table:
            self._table.writelines(map(table.encode_frame, frames))
        rows = self._corrector.correct_rows(Rows.of(frames))
        found = self._analysis.add_rows(rows)
        if self._report:
            self._report.add(rows, crops, found)

    def _link_to(self, source: Path | str) -> str | None:
        folder = self._files.stem.parent.absolute()
        if isinstance(source, str) or not is_video(source):
            return None
        if source.absolute().anchor != folder.anchor:  # no relative path leads to another drive
            return None
        return Path(os.path.relpath(source, folder)).as_posix()
