"""`<stem>.summary.json`: the figures of a whole clip."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mien.analysis.summary import SubjectSummary, TrackSummary
from mien.output.tables.cells import FIGURE_DIGITS

SUFFIX = ".summary.json"


@dataclass(frozen=True)
class ClipFacts:
    """What a report needs to know of the clip, so that it can be made again without it."""

    width_px: int
    height_px: int
    """Upright, as the table's pixels are."""
    pixel_aspect: float
    length_s: float | None
    """Of the whole file, on the table's time scale."""
    time_scale: float
    """The file's own seconds for each of the table's: not 1 if its rate was given by hand."""
    filmed: str | None
    """The date that the file states."""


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
    corrections: int = 0
    """How many of the user's corrections these figures include."""
    doubtful_events: int = 0
    """Those of low quality that nobody has reviewed."""
    tracking_notes: Sequence[str] = ()
    analysis_notes: Sequence[str] = ()
    """What the user was told about the pictures, and about the table."""
    clip: ClipFacts | None = None

    @property
    def notes(self) -> list[str]:
        return [*self.tracking_notes, *self.analysis_notes]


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
