"""`summary.html`: a row for each recording of a batch, those that need a look first."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from mien.output import report, summary
from mien.output.pages import template
from mien.output.tables.study import Listing

SUFFIX = ".html"
MIN_SEEN_SHARE = 0.8  # of a recording: with the eyes in sight for less, something was in the way


class IndexEntry(NamedTuple):
    listing: Listing
    rows: list[dict[str, Any]]
    """Its rows of `summary.csv`."""
    summary: dict[str, Any] | None = None
    has_report: bool = False
    portrait: bytes | None = None


def encode_index(entries: Sequence[IndexEntry]) -> str:
    described = sorted(map(_describe, entries), key=lambda entry: not entry["concerns"])
    return template("index.html").render(name="Recordings", charts=False, entries=described)


def _describe(entry: IndexEntry) -> dict[str, Any]:
    main = max(entry.rows, key=lambda row: row["observed_s"] or 0)
    results, suffix = entry.listing.results, report.SUFFIX if entry.has_report else summary.SUFFIX
    return {
        "clip": entry.listing.clip,
        "link": results and quote(results + suffix, errors="replace"),
        "portrait": entry.portrait and base64.b64encode(entry.portrait).decode(),
        "figures": main,
        "people": sum(row["subject"] is not None for row in entry.rows),
        "concerns": list(_concerns(entry, main)),
    }


def _concerns(entry: IndexEntry, main: dict[str, Any]) -> Iterator[str]:
    figures = entry.summary or {}
    if entry.listing.error or figures.get("complete") is False:
        yield entry.listing.error or "the clip breaks off"
    yield from (*figures.get("tracking_notes", ()), *figures.get("analysis_notes", ()))
    if main["observed_s"] and main["observed_s"] < MIN_SEEN_SHARE * main["duration_s"]:
        yield f"the eyes were in sight for {main['observed_s'] / main['duration_s']:.0%} of it"
    if doubtful := figures.get("doubtful_events"):
        yield f"doubtful events: {doubtful}"
