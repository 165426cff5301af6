"""A batch's table: a summary row per clip and subject."""

import csv
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mien.analysis.events import EYES, KINDS
from mien.analysis.summary import EyeSummary, TrackSummary
from mien.output.tables.cells import decode_text, encode_row

STEM, SUFFIX = "summary", ".csv"
_CLIP = ("complete", "frames", "duration_s", "fps")
_TRACK = [f.name for f in fields(TrackSummary) if f.name not in ("counts", "subject", *EYES)]
_EYE = [(eye, field.name) for eye in EYES for field in fields(EyeSummary)]
_SUBJECT = ["subject", "tracks"]
HEADER = encode_row(
    ["clip", "results", "error", *_CLIP, *_TRACK]
    + [f"count_{kind}" for kind in KINDS]
    + [f"{eye}_{name}" for eye, name in _EYE]
    + _SUBJECT
)


class Listing(NamedTuple):
    """The first cells of a clip's rows."""

    clip: str
    results: str | None
    """The stem of its files, from the table's folder."""
    error: str | None


def read_listings(path: Path) -> list[Listing]:
    """Each clip once, from a table as mien wrote it."""
    with path.open(encoding="utf-8", newline="") as file:
        cells = (
            [decode_text(cell) for cell in row[:3]] for row in islice(csv.reader(file), 1, None)
        )
        return list(
            dict.fromkeys(Listing(clip, stem or None, error or None) for clip, stem, error in cells)
        )


def encode_clip(listing: Listing, summary: dict[str, Any] | None) -> str:
    """`summary` is the clip's summary file, parsed. A clip with no face still has one row."""
    start = [*listing, *map((summary or {}).get, _CLIP)]
    # A summary from before there were subjects has only tracks.
    subjects = summary.get("subjects", summary["tracks"]) if summary else []
    rows = [list(_figures(subject)) for subject in subjects]
    nothing: list[object] = [None] * (len(_TRACK) + len(KINDS) + len(_EYE) + len(_SUBJECT))
    return "".join(encode_row([*start, *figures]) for figures in rows or [nothing])


def _figures(subject: dict[str, Any]) -> Iterator[object]:
    yield from (subject[name] for name in _TRACK)
    yield from (subject["counts"][kind] for kind in KINDS)
    yield from (subject[eye][name] for eye, name in _EYE)
    yield subject.get("subject", subject["track"])
    yield " ".join(map(str, subject.get("tracks", [subject["track"]])))
