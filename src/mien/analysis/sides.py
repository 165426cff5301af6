"""Compares the two sides of one person's face, as in a facial palsy."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from mien.analysis.events import EYES, Event, Thresholds
from mien.analysis.findings import EventList, subject_of
from mien.arrays import Doubles

MIN_ONE_SIDED = 2  # one brief closure of one eye is a wink, whatever else the clip shows
WEAKER_BY = 0.15  # of a full closure: healthy lids are measured closer together than this
MIN_WEAKER_BLINKS = 3  # fewer can be a glint or a hair
MIN_WEAKER_SHARE = 0.25  # in a long clip, so can more
MIN_EQUAL_BLINKS = 5  # to say that the eyes do not differ
MIN_EXCURSION_MM = 2.0  # on the larger side: below this a ratio would be of noise
STEADYING_S = 0.1  # a smile is held for longer, and a glitch is not
_STEPS_AT_ONCE = 512  # the product of more could underflow, at four frames a second

Weaker = Literal["left", "right", "neither"]


def settle_winks(events: Sequence[Event], thresholds: Thresholds) -> EventList:
    """The events, with the winks that are a person's ordinary blinks as blinks.

    They are so if they are brief, and outnumber the events in which the other eye closes.
    """
    brief: Counter[tuple[int, str]] = Counter()
    other_closes: Counter[tuple[int, str]] = Counter()
    for event in events:
        brief[subject_of(event), event.kind] += _is_brief_wink(event, thresholds)
        for eye, other in zip(EYES, (event.right, event.left), strict=True):
            closes = other is not None and other.peak >= thresholds.closed
            other_closes[subject_of(event), f"wink_{eye}"] += closes

    def is_ordinary(event: Event) -> bool:
        key = subject_of(event), event.kind
        enough = brief[key] >= MIN_ONE_SIDED and brief[key] > other_closes[key]
        return enough and _is_brief_wink(event, thresholds)

    return EventList(e._replace(kind="blink") if is_ordinary(e) else e for e in events)


def _is_brief_wink(event: Event, thresholds: Thresholds) -> bool:
    part = {"wink_left": event.left, "wink_right": event.right}.get(event.kind)
    return part is not None and (part.half_duration_s or 0) <= thresholds.glance_s


@dataclass(frozen=True)
class Weakness:
    """Over the blinks in which both eyes were seen."""

    weaker_eye: Weaker | None
    """`None` if there are too few blinks to say."""
    blinks_compared: int
    blinks_left_weaker: int
    blinks_right_weaker: int
    """Those in which that eye closed less than the other, by `WEAKER_BY` or more."""

    @classmethod
    def of(cls, blinks: Iterable[Event]) -> Self:
        gaps = [b.right.peak - b.left.peak for b in blinks if b.left and b.right]
        left, right = (sum(sign * gap >= WEAKER_BY for gap in gaps) for sign in (1, -1))
        weaker: Weaker | None = "neither" if len(gaps) >= MIN_EQUAL_BLINKS else None
        if abs(left - right) >= max(MIN_WEAKER_BLINKS, MIN_WEAKER_SHARE * len(gaps)):
            weaker = "left" if left > right else "right"
        return cls(weaker, len(gaps), left, right)


@dataclass(frozen=True)
class Excursion:
    """How far each side moves from its rest."""

    left_mm: float | None
    right_mm: float | None
    ratio: float | None
    """The smaller over the larger. `None` if neither side moved much."""

    @classmethod
    def of(cls, left_mm: float | None, right_mm: float | None) -> Self:
        left_mm, right_mm = (None if mm is None else max(0.0, mm) for mm in (left_mm, right_mm))
        if left_mm is None or right_mm is None or max(left_mm, right_mm) < MIN_EXCURSION_MM:
            return cls(left_mm, right_mm, None)
        return cls(left_mm, right_mm, min(left_mm, right_mm) / max(left_mm, right_mm))


class FullestMovement:
    """Both sides at the moment when they are, together, furthest from rest."""

    def __init__(self) -> None:
        self._steadied_mm: Doubles = np.zeros(2)
        self._most_mm = -math.inf
        self._fullest_mm: Sequence[float | None] = None, None

    def add(self, steps_s: Doubles, left_mm: Doubles, right_mm: Doubles) -> None:
        counts = (steps_s > 0) & np.isfinite(left_mm + right_mm)
        shares = steps_s[counts] / (steps_s[counts] + STEADYING_S)
        sides_mm = np.array([left_mm[counts], right_mm[counts]])
        for first in range(0, len(shares), _STEPS_AT_ONCE):
            # y[n] = y[n-1] + share[n] (x[n] - y[n-1]), unrolled into a product and a sum
            part = slice(first, first + _STEPS_AT_ONCE)
            kept = np.cumprod(1 - shares[part])
            added_mm = np.cumsum(sides_mm[:, part] * (shares[part] / kept), axis=1)
            steadied_mm = kept * (self._steadied_mm[:, None] + added_mm)
            self._steadied_mm = steadied_mm[:, -1]
            fullest_mm = steadied_mm[:, steadied_mm.sum(axis=0).argmax()].tolist()
            if sum(fullest_mm) > self._most_mm:
                self._most_mm, self._fullest_mm = sum(fullest_mm), fullest_mm

    def excursion(self) -> Excursion:
        return Excursion.of(*self._fullest_mm)
