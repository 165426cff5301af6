"""`<stem>.summary.json`: the figures of a whole clip."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mien.analysis.summary import SubjectSummary, TrackSummary
from mien.output.tables.cells import FIGURE_DIGITS

SUFFIX = ".summary.json"


@dataclass(frozen=True)
class Summary:
    version: str
    source: str
    """The input's name, without its folder."""
    settings: dict[str, Any]
    complete: bool
    """False if the input broke off."""
    frames: int
    duration_s: float
    fps: float | None
    """The mean rate of the frames' own times. A photo has none."""
    tracks: list[TrackSummary]
    subjects: list[SubjectSummary]


def encode_summary(summary: Summary) -> str:
    return json.dumps(plain(asdict(summary)), indent=2, ensure_ascii=False) + "\n"


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Path):
        return value.name  # results get passed around, and folders name users and patients
    return round(value, FIGURE_DIGITS) if isinstance(value, float) else value
