"""Keeps `summary.csv` and its page up to date, over all the batches that went into a folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from mien.output import index, report, summary
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record
from mien.output.report.pictures import saved_portrait
from mien.output.tables import study
from mien.output.tables.study import Listing

_ANY_BATCH = Origin("batch", "batch")
_WAIT_S = 60.0  # for another batch that is writing the table just then


def has_table(folder: Path) -> bool:
    return Record.load(folder / study.STEM).holds(study.SUFFIX)


def open_table(folder: Path) -> ResultFiles:
    return ResultFiles(folder / study.STEM, [index.SUFFIX, study.SUFFIX], _ANY_BATCH, _WAIT_S)


def listed_stems(folder: Path) -> list[Path]:
    """Of the clips in the folder's table that have results."""
    return [folder / listing.results for listing in _listings(folder) if listing.results]


def update_table(folder: Path, listings: Sequence[Listing]) -> None:
    """Earlier clips stay in front, unless they are among `listings` or their results are gone."""
    results = {listing.results for listing in listings}
    endings = {ending for listing in listings for ending in _endings(listing.clip)}
    clips = {listing.clip for listing in listings}

    def stays(old: Listing) -> bool:
        if old.results:
            return old.results not in results and _summary_path(folder, old).is_file()
        # A failure is known only by its clip's name, which gains folders as a study grows.
        return old.clip not in endings and clips.isdisjoint(_endings(old.clip))

    with open_table(folder) as files:
        entries = [
            entry_of(folder, each) for each in (*filter(stays, _listings(folder)), *listings)
        ]
        lines = (study.encode_clip(entry.listing, entry.rows) for entry in entries)
        files.write(study.SUFFIX, [study.HEADER, *lines])
        files.write(index.SUFFIX, [index.encode_index(entries)])
        files.commit()


def _listings(folder: Path) -> list[Listing]:
    path = folder / (study.STEM + study.SUFFIX)
    return study.read_listings(path) if path.exists() else []


def _endings(clip: str) -> list[str]:
    parts = clip.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _summary_path(folder: Path, listing: Listing) -> Path:
    return folder / f"{listing.results}{summary.SUFFIX}"


def entry_of(folder: Path, listing: Listing) -> index.IndexEntry:
    page = folder / f"{listing.results}{report.SUFFIX}"
    try:
        figures = (
            json.loads(_summary_path(folder, listing).read_bytes()) if listing.results else None
        )
        rows = study.rows_of(figures)
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        # One edited file must not cost the table.
        return index.IndexEntry(
            listing._replace(error="its summary cannot be read"), study.rows_of(None)
        )
    has_report = bool(listing.results) and page.is_file()
    portrait = saved_portrait(page) if has_report else None
    return index.IndexEntry(listing, rows, figures, has_report, portrait)


def update_tables_of(stem: Path) -> None:
    """Those that list these results, which may lie in folders below them."""
    for folder in stem.absolute().parents:
        if has_table(folder) and stem.absolute() in listed_stems(folder):
            update_table(folder, [])
