"""Events, episodes, summary and report again, from a saved table."""

from collections.abc import Collection
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from mien.analysis.stream import Analysis
from mien.errors import InputError
from mien.jobs.outcome import Outcome
from mien.jobs.recording import suffixes_of
from mien.jobs.saved.results import SavedResults
from mien.media.sources import cause_of
from mien.output import report
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record, digest_of


def recomputed_suffixes(formats: Collection[Format], with_report: bool) -> list[str]:
    return [report.SUFFIX] * with_report + suffixes_of(formats, with_table=False)


def recompute(
    saved: SavedResults,
    stem: Path,
    analysis: Analysis,
    formats: Collection[Format] = (),
    with_report: bool = False,
) -> Outcome:
    """Writes them under `stem`, and leaves the saved results as they are."""
    table = saved.table
    rules = {"thresholds": asdict(analysis.thresholds), "episodes": asdict(analysis.rules)}
    try:
        origin = origin_of_table(table)
        job = ascii((version("mien"), digest_of(table), rules, len(saved.corrections())))
    except OSError as error:
        raise InputError(f"{table}: {cause_of(error)}") from None
    with ResultFiles(stem, recomputed_suffixes(formats, with_report), origin) as files:
        figures = saved.rewrite(files, analysis, formats, with_report, saved.settings | rules)
        moved = files.commit(job)
    notes = tuple(f"{table}: {note}" for note in (*figures.analysis_notes, *moved))
    return Outcome(table, stem, written=True, notes=notes, summary=figures)


def origin_of_table(table: Path) -> Origin:
    """A table that mien wrote stands for its clip, also once that has been tracked again."""
    record = Record.load(table.with_suffix(""))
    if record.holds(table.suffix):
        return Origin(record.place, f"table of {record.content}")
    return Origin.of(table)
