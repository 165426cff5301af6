"""The figures of a clip, from its frames and its events, wherever those came from."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mien.analysis.detector import MAX_STEP_S
from mien.analysis.episode_finder import shows_head
from mien.analysis.episodes import EPISODE_KINDS, Episode
from mien.analysis.events import KINDS, Event, Thresholds
from mien.analysis.findings import BLINKS, EventList, Findings, is_whole, subject_of
from mien.analysis.rows import Rows
from mien.analysis.samples import are_closed
from mien.analysis.sides import Excursion, FullestMovement, Weakness
from mien.analysis.slow_motion import Span, covers
from mien.arrays import Doubles, Mask

MIN_OBSERVED_S = 2.0  # one blink or long closure can fill less, so it gives no rate or share
MOVEMENTS = ("smile", "brow", "lid")
OPEN_LID = 0.2  # below this an eye counts toward the open aperture
# One face can dissolve into another within a track, whose figures are then nobody's own.
OWNER_SHARE = 0.9  # of the frames with a name
# Screen recorders drop the frames in which nothing moves. What is left is mostly blinks.
MIN_GAPS = 3  # a stream that drops once or twice leaves fair stretches in between
MAX_MISSING_SHARE = 0.1  # of the observed time: the most by which a rate may be too high
LONGEST_STILL_S = 5.0  # a face moves or blinks sooner, so a gap counts for no more than this


@dataclass(frozen=True)
class EyeSummary:
    """A figure with nothing to base it on is `None`."""

    observed_s: float
    closures: int | None
    closures_per_minute: float | None
    incomplete_share: float | None
    median_duration_s: float | None
    median_half_duration_s: float | None
    median_amplitude: float | None
    median_interval_s: float | None
    median_open_aperture_mm: float | None
    blinks: int | None
    """Those in which this eye was seen, whether or not it moved. Share and medians are of them."""
    incomplete: int | None
    """Those of them in which its lids did not touch."""


@dataclass(frozen=True)
class EpisodeSummary:
    observed_s: float
    """Time with the part in sight that shows this kind."""
    count: int | None
    per_minute: float | None
    share: float | None
    """Of the observed time."""


@dataclass(frozen=True)
class TrackSummary:
    track: int
    person: str | None
    """The name on nearly all of the frames that have one."""
    first_s: float
    last_s: float
    observed_s: float
    """Time with at least one eye in sight."""
    blinks_per_minute: float | None
    """Full and partial ones, per observed minute."""
    partial_share: float | None
    perclos: float | None
    """Share of the observed time with every visible eye closed, blinks included."""
    counts: dict[str, int | None]
    left: EyeSummary
    right: EyeSummary
    subject: int
    weakness: Weakness
    episodes: dict[str, EpisodeSummary]
    excursions: dict[str, Excursion]
    """Of each of `MOVEMENTS`."""


@dataclass(frozen=True)
class SubjectSummary(TrackSummary):
    """One person's figures over all their tracks, of which `track` is the first."""

    tracks: list[int]


def longest_seen(subjects: Iterable[SubjectSummary]) -> SubjectSummary | None:
    """Whom a recording is about."""
    return max(subjects, key=lambda subject: subject.observed_s, default=None)


class Tally:
    """Adds up the frames in flat memory, and joins that with their findings."""

    def __init__(self, thresholds: Thresholds) -> None:
        start = partial(_FaceTally, thresholds.closed)
        self._tracks: dict[int, _FaceTally] = defaultdict(start)
        self._subjects: dict[int, _FaceTally] = defaultdict(start)
        self.frames, self.first_s, self.last_s = 0, math.inf, -math.inf

    def add(self, rows: Rows) -> None:
        times_s = np.append(self.last_s, rows.times_s)
        self.frames += len(rows.times_s)
        self.first_s, self.last_s = (
            float(times_s[1:2].min(initial=self.first_s)),
            float(times_s[-1]),
        )
        for tallies, keys in ((self._tracks, rows["track"]), (self._subjects, rows.subjects)):
            for key, own in rows.groups(keys):
                tallies[key].add(times_s[own["order"]], own)

    @property
    def fps(self) -> float | None:
        """The mean rate of the frames' own times."""
        span_s = self.last_s - self.first_s
        return (self.frames - 1) / span_s if span_s > 0 else None

    def summaries(self, findings: Findings) -> list[TrackSummary]:
        own = _grouped(findings, attrgetter("track"))
        return [tally.summary(own[track]) for track, tally in sorted(self._tracks.items())]

    def subjects(self, findings: Findings) -> list[SubjectSummary]:
        own = _grouped(findings, subject_of)
        return [
            SubjectSummary(**vars(tally.summary(own[subject])), tracks=sorted(tally.tracks))
            for subject, tally in sorted(self._subjects.items())
        ]

    @property
    def has_missing_frames(self) -> bool:
        return any(tally.has_missing_frames for tally in self._subjects.values())


class _Own(NamedTuple):
    """The findings of a track, or of a subject."""

    events: EventList
    rejected: list[Event]
    episodes: list[Episode]
    slowed_s: Span | None


def _grouped(findings: Findings, key: Callable[[Event | Episode], int]) -> dict[int, _Own]:
    groups: dict[int, _Own] = defaultdict(lambda: _Own(EventList(), [], [], findings.slowed_s))
    for event in findings.events:
        groups[key(event)].events.extend([event])
    for event in findings.rejected:
        groups[key(event)].rejected.append(event)
    for episode in findings.episodes:
        groups[key(episode)].episodes.append(episode)
    return groups


class _Median:
    """Counts rounded values, so that memory does not grow with their number."""

    def __init__(self, digits: int) -> None:
        self._scale = 10.0**digits
        self._counts: Counter[int] = Counter()

    def add(self, value: float | None) -> None:
        if value is not None:
            self._counts[round(value * self._scale)] += 1

    def extend(self, values: Doubles) -> None:
        steps = np.rint(values[np.isfinite(values)] * self._scale).astype(int)
        found, counts = np.unique(steps, return_counts=True)
        self._counts.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))

    def value(self) -> float | None:
        if not self._counts:
            return None
        steps = sorted(self._counts)
        ranks = list(accumulate(self._counts[step] for step in steps))
        low, high = (steps[find(ranks, ranks[-1] / 2)] for find in (bisect_left, bisect_right))
        return (low + high) / 2 / self._scale


class _EyeTally:
    def __init__(self, eye: str) -> None:
        self._part_of = attrgetter(eye)
        self._observed_s = 0.0
        self._open_aperture = _Median(2)

    def add(self, steps_s: Doubles, lids: Doubles, apertures_mm: Doubles) -> None:
        self._observed_s += _total_s(steps_s, np.isfinite(lids))
        self._open_aperture.extend(apertures_mm[lids < OPEN_LID])

    def excursion_mm(self, events: Sequence[Event]) -> float | None:
        """From the open gap to the smallest one of the median blink."""
        least = _Median(2)
        for event in events:
            if event.kind in BLINKS and (part := self._part_of(event)):
                least.add(part.min_aperture_mm)
        open_mm, least_mm = self._open_aperture.value(), least.value()
        return None if open_mm is None or least_mm is None else open_mm - least_mm

    def summary(self, own: _Own, has_rates: bool) -> EyeSummary:
        duration, half, amplitude, interval = (_Median(3) for _ in range(4))
        closures = blinks = incomplete = 0
        for event in own.events:
            if (part := self._part_of(event)) is None:
                continue
            closures += part.duration_s is not None
            is_timed = not covers(own.slowed_s, event.onset_s)
            interval.add(part.interval_s if is_timed else None)
            if event.kind in BLINKS:
                blinks, incomplete = blinks + 1, incomplete + (not part.complete)
                amplitude.add(part.amplitude)
                if is_whole(part) and is_timed:
                    duration.add(part.duration_s)
                    half.add(part.half_duration_s)
        return EyeSummary(
            observed_s=self._observed_s,
            closures=_count(closures, self._observed_s),
            closures_per_minute=_per_second(60 * closures, self._observed_s * has_rates),
            incomplete_share=_ratio(incomplete, blinks),
            median_duration_s=duration.value(),
            median_half_duration_s=half.value(),
            median_amplitude=amplitude.value(),
            median_interval_s=interval.value(),
            median_open_aperture_mm=self._open_aperture.value(),
            blinks=_count(blinks, self._observed_s),
            incomplete=incomplete if blinks else None,
        )


class _FaceTally:
    """Of a track, or of a subject."""

    def __init__(self, closed_level: float) -> None:
        self.tracks: set[int] = set()
        self._subject = 0
        self._closed_level = closed_level
        self._names: Counter[str] = Counter()
        self._first_s, self._last_s = math.inf, -math.inf
        self._gaps, self._missing_s = 0, 0.0
        self._observed_s = self._mouth_s = self._head_s = 0.0
        self._closed_s: list[tuple[float, float]] = []  # the start and the end of each stretch
        self._left, self._right = _EyeTally("left"), _EyeTally("right")
        self._smile, self._brow = FullestMovement(), FullestMovement()

    def add(self, before_s: Doubles, rows: Rows) -> None:
        """`before_s` is the time of the frame before each row's, with or without this face."""
        time_s = rows["time_s"]
        was_seen = np.append(self._last_s, time_s[:-1]) == before_s
        steps_s = np.where(was_seen & np.isfinite(before_s), time_s - before_s, 0)
        gaps = steps_s > MAX_STEP_S
        self._gaps += int(gaps.sum())
        self._missing_s += _total_s(np.minimum(steps_s, LONGEST_STILL_S), gaps)
        steps_s[gaps] = 0
        self._first_s, self._last_s = min(self._first_s, float(time_s[0])), float(time_s[-1])
        self.tracks.update(map(int, np.unique(rows["track"])))
        self._subject = int(rows.subjects[-1])
        self._names.update(filter(None, rows["person"].tolist()))
        self._left.add(steps_s, rows["lid_left"], rows["aperture_left_mm"])
        self._right.add(steps_s, rows["lid_right"], rows["aperture_right_mm"])
        closed = are_closed(rows, self._closed_level)
        self._observed_s += _total_s(steps_s, np.isfinite(closed))
        shut = (closed == 1) & (steps_s > 0)
        for from_s, to_s in zip(before_s[shut].tolist(), time_s[shut].tolist(), strict=True):
            goes_on = self._closed_s and self._closed_s[-1][1] == from_s
            self._closed_s.append((self._closed_s.pop()[0] if goes_on else from_s, to_s))
        self._smile.add(steps_s, rows["smile_left_mm"], rows["smile_right_mm"])
        self._brow.add(steps_s, rows["brow_left_mm"], rows["brow_right_mm"])
        self._mouth_s += _total_s(steps_s, np.isfinite(rows["smile"]))
        self._head_s += _total_s(steps_s, shows_head(rows))

    @property
    def has_missing_frames(self) -> bool:
        return self._gaps >= MIN_GAPS and self._missing_s > MAX_MISSING_SHARE * self._observed_s

    def summary(self, own: _Own) -> TrackSummary:
        events, episodes = own.events, own.episodes
        has_shares = not self.has_missing_frames
        has_rates = has_shares and not self._is_slowed(own.slowed_s)
        counts: Counter[str] = Counter(event.kind for event in events)
        blinks = sum(counts[kind] for kind in BLINKS)
        lid = Excursion.of(self._left.excursion_mm(events), self._right.excursion_mm(events))
        excursions = self._smile.excursion(), self._brow.excursion(), lid
        closed_s = _time_outside(self._closed_s, own.rejected)
        needed = OWNER_SHARE * self._names.total()
        return TrackSummary(
            track=min(self.tracks),
            person=next((name for name, frames in self._names.items() if frames >= needed), None),
            first_s=self._first_s,
            last_s=self._last_s,
            observed_s=self._observed_s,
            blinks_per_minute=_per_second(60 * blinks, self._observed_s * has_rates),
            partial_share=_ratio(counts["partial"], blinks),
            perclos=_per_second(closed_s, self._observed_s * has_shares),
            counts={kind: _count(counts[kind], self._observed_s) for kind in KINDS},
            left=self._left.summary(own, has_rates),
            right=self._right.summary(own, has_rates),
            subject=self._subject,
            weakness=Weakness.of(event for event in events if event.kind in BLINKS),
            episodes={kind: self._summary_of(kind, episodes, has_rates) for kind in EPISODE_KINDS},
            excursions=dict(zip(MOVEMENTS, excursions, strict=True)),
        )

    def _is_slowed(self, slowed_s: Span | None) -> bool:
        """Whether a rate could be off by as much as missing frames may make it."""
        from_s, to_s = slowed_s or (0, 0)
        shared_s = min(to_s, self._last_s) - max(from_s, self._first_s)
        return shared_s > MAX_MISSING_SHARE * self._observed_s

    def _summary_of(
        self, kind: str, episodes: Sequence[Episode], has_rates: bool
    ) -> EpisodeSummary:
        observed_s = self._mouth_s if kind in ("smile", "yawn") else self._head_s
        rated_s = 0 if self.has_missing_frames else observed_s
        lengths_s = [episode.duration_s for episode in episodes if episode.kind == kind]
        return EpisodeSummary(
            observed_s=observed_s,
            count=_count(len(lengths_s), observed_s),
            per_minute=_per_second(60 * len(lengths_s), rated_s * has_rates),
            share=_per_second(min(sum(lengths_s), observed_s), rated_s),
        )


def _total_s(steps_s: Doubles, counted: Mask) -> float:
    return float(steps_s[counted].sum())


def _time_outside(spans_s: Sequence[tuple[float, float]], events: Sequence[Event]) -> float:
    """The length of the sorted spans, less what lies within the events."""
    total_s, ends_s = sum(end - start for start, end in spans_s), [end for _, end in spans_s]
    for event in events:
        first_s, last_s = event.onset_s, event.onset_s + event.duration_s
        for start, end in spans_s[bisect_left(ends_s, first_s) : bisect_left(ends_s, last_s) + 1]:
            total_s -= max(0, min(end, last_s) - max(start, first_s))
    return max(0, total_s)


def _count(found: int, observed_s: float) -> int | None:
    """That none was found says nothing, if there was hardly time to find one."""
    return found if found or observed_s >= MIN_OBSERVED_S else None


def _per_second(amount: float, observed_s: float) -> float | None:
    return amount / observed_s if observed_s >= MIN_OBSERVED_S else None


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
