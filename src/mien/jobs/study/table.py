"""Keeps `summary.csv` up to date, over all the batches that went into its folder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from mien.output import summary
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record
from mien.output.tables import study
from mien.output.tables.study import Listing

_ANY_BATCH = Origin("batch", "batch")
_WAIT_S = 60.0  # for another batch that is writing the table just then


def has_table(folder: Path) -> bool:
    return Record.load(folder / study.STEM).holds(study.SUFFIX)


def open_table(folder: Path) -> ResultFiles:
    return ResultFiles(folder / study.STEM, [study.SUFFIX], _ANY_BATCH, _WAIT_S)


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
        files.write(study.SUFFIX, _rows(folder, [*filter(stays, _listings(folder)), *listings]))
        files.commit()


def _listings(folder: Path) -> list[Listing]:
    path = folder / (study.STEM + study.SUFFIX)
    return study.read_listings(path) if path.exists() else []


def _endings(clip: str) -> list[str]:
    parts = clip.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _summary_path(folder: Path, listing: Listing) -> Path:
    return folder / f"{listing.results}{summary.SUFFIX}"


def _rows(folder: Path, listings: Sequence[Listing]) -> Iterator[str]:
    yield study.HEADER
    for listing in listings:
        try:
            figures = (
                json.loads(_summary_path(folder, listing).read_bytes()) if listing.results else None
            )
            yield study.encode_clip(listing, figures)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
        ):  # one edited file must not cost the table
            yield study.encode_clip(listing._replace(error="its summary cannot be read"), None)
