"""Finds the closures in one lid's curve, and measures their shape."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mien.analysis.events import Thresholds
from mien.arrays import Doubles, Mask

SMOOTHING_S = 0.024  # averages noise at 240 fps, and leaves curves of 60 fps and less untouched
SPEED_SPAN_S = 0.015  # speeds are taken over at least this long, or noise would set the fastest
REOPENING_SHARE = 0.35  # a closure is over once the lid has gone this share of the way back
SHOULDER_DROP = 0.3  # below the peak: outside the noise on top, and above a lowered gaze
REACH_PER_FLANK = 8  # a lid comes to rest within this many times its upper flank's duration
MIN_REACH_S = 0.3  # a normal reopening, and as much again to see the resting level
MAX_REACH_S = 2.5  # a drowsy lid, or a blink in eightfold slow motion
REST_QUANTILE = 0.3  # the stretch beside a closure still holds part of its flank
EDGE_SHARE = 0.12  # of the amplitude: the nearest to rest or peak that noise lets us time
MAX_REST = 0.65  # a lid that stays above this was never seen open
MAX_LAST_SEEN = 0.35  # nor was one that is still on its way, and above this, when the curve ends
REOPENED = 0.5  # a lid that stays above this between two closures has only fluttered,
MAX_FLUTTER_S = 0.3  # if it is closed again within this time
MAX_DROPOUT_S = 0.075  # one frame at 30 fps, often the blurred one in the middle of a blink
MAX_BRIDGE_S = 0.2  # too brief for an eye to open and shut again unseen


class Flank(NamedTuple):
    """The closing or the reopening side of a closure."""

    rest: float
    base_s: float
    half_s: float
    top_s: float
    speed_per_s: float


class Closure(NamedTuple):
    """A flank is `None` where the eye went out of sight before it was seen open."""

    peak: float
    closing: Flank | None
    reopening: Flank | None
    shoulders_s: tuple[float, float]
    """The first and last sample near the peak."""
    peak_s: float

    @property
    def flanks(self) -> list[Flank]:
        return [flank for flank in (self.closing, self.reopening) if flank]

    @property
    def amplitude(self) -> float:
        return self.peak - max((flank.rest for flank in self.flanks), default=0.0)

    def span_s(self, level: str) -> tuple[float, float]:
        """From flank to flank at `base_s`, `half_s` or `top_s`."""
        start, end = self.shoulders_s
        return getattr(self.closing, level, start), getattr(self.reopening, level, end)

    def width_s(self, level: str) -> float:
        start, end = self.span_s(level)
        return end - start


def smooth(time_s: Doubles, lid: Doubles) -> Doubles:
    """A centred mean, which delays nothing. NaN stays where it is."""
    seen = np.isfinite(lid)
    first = np.searchsorted(time_s, time_s - SMOOTHING_S / 2)
    last = np.searchsorted(time_s, time_s + SMOOTHING_S / 2)
    sums, counts = (np.append(0, np.cumsum(x)) for x in (np.where(seen, lid, 0), seen))
    means = (sums[last] - sums[first]) / np.maximum(1, counts[last] - counts[first])
    return np.where(seen, means.round(9), np.nan)  # rounded, or a sum's error could cross a level


def bridge(time_s: Doubles, lid: Doubles, closed: float) -> Doubles:
    """Fills a dropout, and a brief gap that the eye was seen to enter closed and leave closed."""
    lid, seen = lid.copy(), np.flatnonzero(np.isfinite(lid))
    for gap in np.flatnonzero(np.diff(seen) > 1):
        before, after = seen[gap : gap + 2]
        level = min(lid[before], lid[after])
        if time_s[after] - time_s[before] <= (MAX_BRIDGE_S if level >= closed else MAX_DROPOUT_S):
            lid[before + 1 : after] = level
    return lid


def find_closures(
    time_s: Doubles, lid: Doubles, min_swing: float, limits: Thresholds
) -> Iterator[Closure]:
    """Every rise of `min_swing` or more. None spans a NaN."""
    edges = np.flatnonzero(np.diff(np.isfinite(lid), prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        times, values = time_s[start:stop], lid[start:stop]
        turns = _turning_points(values.tolist(), min_swing)
        turns = _without_flutter(times, values, turns, limits)
        for before, peak, after in zip(turns[::2], turns[1::2], turns[2::2], strict=False):
            yield _measure(times, values, before, peak, after)


def _turning_points(values: list[float], min_swing: float) -> list[int]:
    """Indices of valley, peak, valley, ... valley. A curve may begin or end on a peak."""
    turns, extreme = [], 0
    rising = values[0] > MAX_REST
    if rising:
        turns.append(0)
    for index, value in enumerate(values):
        level = values[extreme]
        if value > level if rising else value < level:
            extreme = index
        elif (
            level - value >= max(min_swing, REOPENING_SHARE * level)
            if rising
            else value - level >= min_swing
        ):
            turns.append(extreme)
            extreme, rising = index, not rising
    turns.append(extreme)
    if rising:
        turns.append(extreme + int(np.argmin(values[extreme:])))
    return turns


def _without_flutter(
    time_s: Doubles, lid: Doubles, turns: list[int], limits: Thresholds
) -> list[int]:
    """Join closures between which the eye did not reopen, if together they are a long one."""

    def longest_opening_s(peak: int, next_peak: int) -> float:
        between = slice(peak, next_peak + 1)
        return float(np.diff(time_s[between][lid[between] >= limits.closed]).max())

    runs = [turns[:1]]
    for peak, valley in zip(turns[1::2], turns[2::2], strict=True):
        run = runs[-1]
        flutters = (
            len(run) > 1
            and min(lid[run[-2]], lid[peak]) >= limits.closed
            and lid[run[-1]] > REOPENED
            and longest_opening_s(run[-2], peak) < MAX_FLUTTER_S
        )
        if not flutters:
            runs.append(run[-1:])
        runs[-1] += [peak, valley]
    joined = turns[:1]
    for run in runs[1:]:
        during = slice(run[0], run[-1] + 1)
        if len(run) > 3 and closed_s(time_s[during], lid[during] >= limits.closed) >= limits.long_s:
            run = [run[0], max(run[1::2], key=lambda peak: lid[peak]), run[-1]]
        joined += run[1:]
    return joined


def closed_s(time_s: Doubles, closed: Mask) -> float:
    """The time that the `closed` samples stand for."""
    return round(float(np.gradient(time_s)[closed].sum()), 4) if len(time_s) > 1 else 0.0


def _measure(time_s: Doubles, lid: Doubles, before: int, peak: int, after: int) -> Closure:
    top = float(lid[peak])
    sides = []
    for step, valley in ((-1, before), (1, after)):
        drop = min(SHOULDER_DROP, (top - lid[valley]) / 2)
        sides.append(_flank(time_s[peak::step], lid[peak::step], abs(valley - peak), drop))
    (closing, start_s), (reopening, end_s) = sides
    return Closure(top, closing, reopening, (start_s, end_s), float(time_s[peak]))


def _flank(time_s: Doubles, lid: Doubles, valley: int, drop: float) -> tuple[Flank | None, float]:
    """One side, and the time of its shoulder. The arrays run outward from the peak."""
    peak = lid[0]
    if valley == 0 or lid[valley] > (MAX_LAST_SEEN if valley == len(lid) - 1 else MAX_REST):
        return None, float(time_s[-1])

    def last_above(level: float) -> int:
        return int(np.flatnonzero(lid[:valley] >= level)[-1])

    def crossing_s(index: int, level: float) -> float:
        share = (lid[index] - level) / max(lid[index] - lid[index + 1], 1e-9)
        return float(time_s[index] + min(1, max(0, share)) * (time_s[index + 1] - time_s[index]))

    shoulder = last_above(peak - drop)
    shoulder_s = crossing_s(shoulder, peak - drop)
    upper_flank_s = abs(shoulder_s - crossing_s(last_above(peak - drop / 2), peak - drop / 2))
    reach_s = _within(REACH_PER_FLANK * upper_flank_s, MIN_REACH_S, MAX_REACH_S)
    beyond = slice(shoulder + 1, None)
    ended = (np.abs(time_s[beyond] - shoulder_s) > reach_s) | (lid[beyond] >= peak - drop)
    count = max(1, int(np.argmax(np.append(ended, True))))
    beside = lid[shoulder + 1 : shoulder + 1 + count]
    rest = float(np.sort(beside)[int(REST_QUANTILE * count)])

    def time_at(share: float) -> float:
        level = rest + share * (peak - rest)
        if level >= peak - drop:
            return crossing_s(last_above(level), level)
        return crossing_s(shoulder + int(np.argmax(beside < level)), level)

    # The flank's own slope carries its timed ends on to the resting level and to the peak.
    low_s, half_s, high_s = (time_at(share) for share in (EDGE_SHARE, 0.5, 1 - EDGE_SHARE))
    stretch = 0.5 / (0.5 - EDGE_SHARE)
    base_s = _within(half_s + (low_s - half_s) * stretch, half_s, time_s[-1])
    top_s = _within(half_s + (high_s - half_s) * stretch, half_s, time_s[0])
    first, last = last_above(rest + (1 - EDGE_SHARE) * (peak - rest)), shoulder + count
    speed = _fastest(np.abs(time_s[first : last + 1] - time_s[0]), lid[first : last + 1])
    return Flank(rest, base_s, half_s, top_s, speed), float(time_s[shoulder])


def _fastest(elapsed_s: Doubles, lid: Doubles) -> float:
    later = np.minimum(np.searchsorted(elapsed_s, elapsed_s[:-1] + SPEED_SPAN_S), len(lid) - 1)
    spans_s = np.maximum(elapsed_s[later] - elapsed_s[:-1], SPEED_SPAN_S)
    return float(np.max((lid[:-1] - lid[later]) / spans_s))


def _within(value: float, one_end: float, other_end: float) -> float:
    return float(sorted((value, one_end, other_end))[1])
