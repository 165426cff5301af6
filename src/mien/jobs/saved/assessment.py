"""A saved table in memory, judged again with each correction, and as little of it as need be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from mien.analysis.corrections import Correction, Corrector
from mien.analysis.rows import Rows
from mien.analysis.stream import Analysis
from mien.errors import InputError
from mien.jobs.conclusion import conclude
from mien.jobs.recording import analysis_of
from mien.jobs.saved.footage import ClipPictures
from mien.jobs.saved.results import SavedResults
from mien.output.pages import data_block
from mien.output.report import Footage, strips
from mien.output.report.curves import CurveWriter
from mien.output.report.pictures import ROUNDING_S, SavedPictures
from mien.output.report.portraits import Portraits, flaws_of
from mien.output.report.writer import Page, head_of
from mien.output.tables.reader import read_frames, read_own_table

_TABLES_KEPT = 2  # of a study's many
_ANALYSES_KEPT = 4  # for undoing


@dataclass(frozen=True)
class _Curves:
    lines: list[str]
    stays_s: dict[int, list[tuple[float, float]]]


class Table:
    """The measurements, and the latest analyses of them. Most corrections need no new one."""

    def __init__(self, saved: SavedResults) -> None:
        is_own = saved.record.holds(saved.table.suffix)
        path = saved.table
        self.rows = read_own_table(path) if is_own else Rows.of(list(read_frames(path)))
        if not len(self.rows):
            raise InputError(f"{path}: it has no rows")
        self._settings = saved.settings
        self._analyses: dict[object, Analysis] = {}
        self._curves: dict[object, _Curves] = {}

    def analysis(self, corrector: Corrector) -> Analysis:
        key = corrector.regrouping, corrector.naming
        if key not in self._analyses:
            analysis = analysis_of(self._settings)
            analysis.add_rows(corrector.correct_rows(self.rows))
            analysis.finish()
            self._analyses = dict(list(self._analyses.items())[1 - _ANALYSES_KEPT :])
            self._analyses[key] = analysis
        return self._analyses[key]

    def curves(self, corrector: Corrector) -> _Curves:
        if corrector.regrouping not in self._curves:
            lines: list[str] = []
            writer = CurveWriter(lines.append, analysis_of(self._settings).thresholds.closed)
            writer.add(corrector.correct_rows(self.rows))
            writer.finish()
            self._curves = {corrector.regrouping: _Curves(lines, writer.stays_s)}
        return self._curves[corrector.regrouping]


def table_of(saved: SavedResults) -> Table:
    """It is read again only if it has changed."""
    status = saved.table.stat()
    return _read(saved.table.absolute(), status.st_ino, status.st_mtime_ns, saved.record.job)


@lru_cache(_TABLES_KEPT)
def _read(path: Path, *_version: object) -> Table:
    return Table(SavedResults(path))


class Assessment:
    """The findings, the figures and the report, with some corrections."""

    def __init__(
        self,
        saved: SavedResults,
        corrections: Sequence[Correction],
        footage: Footage,
        pictures: SavedPictures | ClipPictures,
    ) -> None:
        self._name, self._footage, self._pictures = saved.name, footage, pictures
        self._table = table = table_of(saved)
        self.corrector = Corrector(corrections, lambda: [table.rows])
        self._analysis = table.analysis(self.corrector)
        self._curves = table.curves(self.corrector)
        self.findings, self.figures = conclude(self._analysis, self.corrector, saved.provenance)

    def report(self) -> Iterator[str]:
        yield from head_of(self._name)
        yield from self.curves
        if isinstance(self._pictures, SavedPictures):
            yield from (data_block("strip", track, strip) for track, strip in self._pictures.strips)
        yield self.ending

    @property
    def curves(self) -> list[str]:
        return self._curves.lines

    @cached_property
    def ending(self) -> str:
        """All of the report that follows its curves and strips."""
        stays_s = self._curves.stays_s
        page = Page(self._name, self._footage, self._analysis, self._portraits(), stays_s)
        return "".join(page.lines(self.findings, self.figures, self.corrector.unusable_s))

    def _portraits(self) -> Portraits:
        rows, portraits = self.corrector.correct_rows(self._table.rows), Portraits()
        if isinstance(self._pictures, SavedPictures):
            for track, time_s, saved in self._pictures.portraits:
                near = rows.between(time_s - ROUNDING_S, time_s + ROUNDING_S)
                if len(row := near.take(near["track"] == track)):
                    portraits.add(row, saved)
            return portraits
        for _, own in rows.groups(rows.subjects):
            row = own.take(flaws_of(own).argmin(0, keepdims=True))
            if jpeg := self._pictures.portrait(float(row["time_s"][0]), *strips.spots_of(row)):
                portraits.add(row, jpeg)
        return portraits
