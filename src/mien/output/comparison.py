"""`comparison.html`: several visits of one person, each eye's figures with their spread."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from mien.analysis import sides
from mien.analysis.events import EYES, Event, Thresholds
from mien.analysis.findings import is_whole, peak_s_of
from mien.analysis.summary import SubjectSummary
from mien.arrays import Doubles
from mien.output.pages import data_block, template
from mien.output.report import curves

STEM, SUFFIX = "comparison", ".html"
AROUND_PEAK_S = 0.6  # of each blink's curves: a little more than the page averages
_Z_95 = 1.96
_MIN_FOR_QUARTILES = 4


class Spread(NamedTuple):
    """A field of `EyeEvent`, as it is shown."""

    field: str
    title: str
    unit: str
    scale: float
    digits: int


_SPREADS = (
    Spread("amplitude", "Amplitude", "%", 100, 0),
    Spread("min_aperture_mm", "Smallest gap", " mm", 1, 1),
    Spread("half_duration_s", "Duration at half height", " ms", 1000, 0),
    Spread("closing_speed_per_s", "Closing speed", "/s", 1, 1),
)


class Visit(NamedTuple):
    name: str
    summary: dict[str, Any]
    """As it was saved."""
    figures: SubjectSummary
    people: int
    corrections: int
    blinks: Sequence[Event]
    curves: Doubles
    """Around the blinks."""


def encode_comparison(visits: Sequence[Visit], thresholds: Thresholds) -> str:
    described = [_describe(visit) for visit in visits]
    return template("compare.html").render(
        name="Visits compared",
        charts=True,
        visits=list(zip(visits, described, strict=True)),
        curves=[
            data_block("curves", n, curves.encode_block(v.curves)) for n, v in enumerate(visits)
        ],
        comparison={
            "columns": curves.COLUMNS,
            "visits": described,
            "spreads": [spread._asdict() for spread in _SPREADS],
        },
        thresholds=thresholds,
        sides=sides,
    )


def _describe(visit: Visit) -> dict[str, Any]:
    described: dict[str, Any] = {
        "name": visit.name,
        "blinks": [{"peak_s": peak_s_of(blink)} for blink in visit.blinks],
    }
    for eye in EYES:
        parts = list(filter(None, map(attrgetter(eye), visit.blinks)))
        whole = [p if is_whole(p) else p._replace(half_duration_s=None) for p in parts]
        described[eye] = {s.field: _spread([getattr(p, s.field) for p in whole]) for s in _SPREADS}
        described[eye]["incomplete"] = _interval(sum(not p.complete for p in parts), len(parts))
    return described


def _spread(values: Sequence[float | None]) -> dict[str, Any]:
    known = [value for value in values if value is not None]
    has_quartiles = len(known) >= _MIN_FOR_QUARTILES
    return {
        "values": known,
        "median": float(np.median(known)) if known else None,
        "range": np.quantile(known, [0.25, 0.75]).tolist() if has_quartiles else None,
    }


def _interval(count: int, total: int) -> tuple[float, float] | None:
    """Wilson's 95% interval of a share."""
    if not total:
        return None
    half = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4)
    low, high = ((count + _Z_95**2 / 2 + side) / (total + _Z_95**2) for side in (-half, half))
    return max(0.0, low), high
