"""A batch's table: a summary row per clip and subject."""

import csv
from dataclasses import fields
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mien.analysis.episodes import EPISODE_KINDS
from mien.analysis.events import EYES, KINDS
from mien.analysis.sides import Excursion, Weakness
from mien.analysis.summary import MOVEMENTS, EyeSummary
from mien.output.tables.cells import decode_text, encode_row

STEM, SUFFIX = "summary", ".csv"
_OF_CLIP = ("complete", "frames", "duration_s", "fps")
_OF_SUBJECT = ("track", "person", "first_s", "last_s", "observed_s")
_RATES = ("blinks_per_minute", "partial_share", "perclos")
_COUNTS_OF_EYE = ("blinks", "incomplete")
_OF_EYE = [field.name for field in fields(EyeSummary) if field.name not in _COUNTS_OF_EYE]
# Each column after the listing's, and its keys in a subject's figures. New ones go last.
_KEYS: dict[str, tuple[str, ...]] = {
    **{name: ("clip", name) for name in _OF_CLIP},
    **{name: (name,) for name in (*_OF_SUBJECT, *_RATES)},
    **{f"count_{kind}": ("counts", kind) for kind in KINDS},
    **{f"{eye}_{name}": (eye, name) for eye in EYES for name in _OF_EYE},
    **{name: (name,) for name in ("subject", "tracks")},
    "corrections": ("clip", "corrections"),
    **{f"{eye}_{name}": (eye, name) for eye in EYES for name in _COUNTS_OF_EYE},
    **{field.name: ("weakness", field.name) for field in fields(Weakness)},
    **{
        f"{kind}_{name}": ("episodes", kind, name)
        for kind in EPISODE_KINDS
        for name in ("count", "per_minute", "share")
    },
    **{
        f"{part}_excursion_{field.name}": ("excursions", part, field.name)
        for part in MOVEMENTS
        for field in fields(Excursion)
    },
}
HEADER = encode_row(["clip", "results", "error", *_KEYS])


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


def rows_of(summary: dict[str, Any] | None) -> list[dict[str, Any]]:
    """From a clip's summary file, parsed. A clip with no face still has one row.

    Figures that an earlier version did not give are `None`.
    """
    subjects = summary.get("subjects", summary["tracks"]) if summary else []
    holders = [
        {"subject": s["track"], **s, "tracks": " ".join(map(str, s.get("tracks", [s["track"]])))}
        for s in subjects
    ]
    return [
        {name: reduce(_entry, keys, holder | {"clip": summary}) for name, keys in _KEYS.items()}
        for holder in holders or [{}]
    ]


def encode_clip(listing: Listing, rows: list[dict[str, Any]]) -> str:
    return "".join(encode_row([*listing, *row.values()]) for row in rows)


def _entry(holder: Any, key: str) -> Any:
    return None if holder is None else holder.get(key)
