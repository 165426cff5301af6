"""A batch's table: a summary row per clip and face."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from mien.analysis.events import EYES, KINDS
from mien.analysis.summary import EyeSummary, TrackSummary
from mien.output.tables.cells import encode_row

STEM, SUFFIX = "summary", ".csv"
_CLIP = ("complete", "frames", "duration_s", "fps")
_TRACK = [f.name for f in fields(TrackSummary) if f.name not in ("counts", *EYES)]
_EYE = [(eye, field.name) for eye in EYES for field in fields(EyeSummary)]
HEADER = encode_row(
    ["clip", "results", "error", *_CLIP, *_TRACK]
    + [f"count_{kind}" for kind in KINDS]
    + [f"{eye}_{name}" for eye, name in _EYE]
)


def encode_clip(clip: str, results: str, error: str | None, summary: dict[str, Any] | None) -> str:
    """`summary` is the clip's summary file, parsed. A clip with no face still has one row."""
    start = [clip, results if summary else None, error, *map((summary or {}).get, _CLIP)]
    tracks = [list(_figures(track)) for track in summary["tracks"]] if summary else []
    nothing: list[object] = [None] * (len(_TRACK) + len(KINDS) + len(_EYE))
    return "".join(encode_row([*start, *figures]) for figures in tracks or [nothing])


def _figures(track: dict[str, Any]) -> Iterator[object]:
    yield from (track[name] for name in _TRACK)
    yield from (track["counts"][kind] for kind in KINDS)
    yield from (track[eye][name] for eye, name in _EYE)
