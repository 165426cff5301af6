"""Events and summary again, from a saved table."""

import json
from collections.abc import Collection
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from mien.analysis.events import Thresholds
from mien.errors import InputError
from mien.jobs.outcome import Outcome
from mien.jobs.recording import Recording, suffixes_of
from mien.media.sources import cause_of
from mien.output import summary
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record, digest_of
from mien.output.tables.reader import read_frames


def recompute(
    table: Path, stem: Path, thresholds: Thresholds, formats: Collection[Format] = ()
) -> Outcome:
    """Writes `<stem>.blinks.csv`, `<stem>.summary.json` and the exports."""
    if table.is_dir():
        raise InputError(f"{table}: it is a folder, and holds no results of `mien track`")
    try:
        origin, job = origin_of_table(table), ascii((version("mien"), digest_of(table), thresholds))
    except OSError as error:
        raise InputError(f"{table}: {cause_of(error)}") from None
    with (
        ResultFiles(stem, suffixes_of(formats, with_table=False), origin) as files,
        Recording(files, thresholds, formats, saved_table=table) as recording,
    ):
        for frame in read_frames(table):
            recording.add(frame)
        figures = recording.finish(table, {"thresholds": asdict(thresholds)}, _was_complete(table))
        if not figures.frames:
            raise InputError(f"{table}: it has no rows")
        moved = files.commit(job)
    notes = tuple(f"{table}: {note}" for note in recording.notes() + moved)
    return Outcome(table, stem, written=True, notes=notes, summary=figures)


def origin_of_table(table: Path) -> Origin:
    """A table that mien wrote stands for its clip, also once that has been tracked again."""
    record = Record.load(table.with_suffix(""))
    if record.holds(table.suffix):
        return Origin(record.place, f"table of {record.content}")
    return Origin.of(table)


def _was_complete(table: Path) -> bool:
    """Only the summary beside a table knows that its clip broke off."""
    original = Record.load(table.with_suffix(""))
    if not original.holds(summary.SUFFIX):
        return True
    return bool(json.loads(original.path(summary.SUFFIX).read_bytes())["complete"])
