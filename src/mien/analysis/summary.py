"""The figures of a clip, from its frames and its events, wherever those came from."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from mien.analysis.detector import MAX_STEP_S
from mien.analysis.events import KINDS, Event, EyeEvent, Thresholds
from mien.analysis.samples import closures_of
from mien.face import Face, Frame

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
    closures: int
    closures_per_minute: float | None
    incomplete_share: float | None
    median_duration_s: float | None
    median_half_duration_s: float | None
    median_amplitude: float | None
    median_interval_s: float | None
    median_open_aperture_mm: float | None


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
    counts: dict[str, int]
    left: EyeSummary
    right: EyeSummary
    subject: int


@dataclass(frozen=True)
class SubjectSummary(TrackSummary):
    """One person's figures over all their tracks, of which `track` is the first."""

    tracks: list[int]


def subject_of(seen: Face | Event) -> int:
    """A table without subjects counts each track as one."""
    return seen.track if seen.subject is None else seen.subject


def summarise(
    frames: Iterable[Frame],
    events: Iterable[Event],
    thresholds: Thresholds | None = None,
    joined: Mapping[int, int] | None = None,
) -> list[SubjectSummary]:
    """The figures of each subject. A track in `joined` belongs to the subject that it maps to."""
    tally = Tally(thresholds or Thresholds(), joined)
    for frame in frames:
        tally.add_frame(frame)
    for event in events:
        tally.add_event(event)
    return tally.subjects()


class Tally:
    """`summarise` a piece at a time, in flat memory. An event must come after its frames."""

    def __init__(self, thresholds: Thresholds, joined: Mapping[int, int] | None = None) -> None:
        start = partial(_FaceTally, thresholds.closed)
        self._tracks: dict[int, _FaceTally] = defaultdict(start)
        self._subjects: dict[int, _FaceTally] = defaultdict(start)
        self._joined = joined or {}
        self._time_s = -math.inf

    def add_frame(self, frame: Frame) -> None:
        before_s, self._time_s = self._time_s, frame.time_s
        for face in frame.faces:
            subject = self._subject_of(face)
            self._tracks[face.track].add(before_s, frame.time_s, face, subject)
            self._subjects[subject].add(before_s, frame.time_s, face, subject)

    def add_event(self, event: Event) -> None:
        self._tracks[event.track].count(event)
        self._subjects[self._subject_of(event)].count(event)

    def summaries(self) -> list[TrackSummary]:
        return [tally.summary() for _, tally in sorted(self._tracks.items())]

    def subjects(self) -> list[SubjectSummary]:
        return [
            SubjectSummary(**vars(tally.summary()), tracks=sorted(tally.tracks))
            for _, tally in sorted(self._subjects.items())
        ]

    @property
    def has_missing_frames(self) -> bool:
        return any(tally.has_missing_frames for tally in self._subjects.values())

    def _subject_of(self, seen: Face | Event) -> int:
        return self._joined.get(seen.track, subject_of(seen))


class _Median:
    """Counts rounded values, so that memory does not grow with their number."""

    def __init__(self, digits: int) -> None:
        self._scale = 10.0**digits
        self._counts: Counter[int] = Counter()

    def add(self, value: float | None) -> None:
        if value is not None:
            self._counts[round(value * self._scale)] += 1

    def value(self) -> float | None:
        if not self._counts:
            return None
        steps = sorted(self._counts)
        ranks = list(accumulate(self._counts[step] for step in steps))
        low, high = (steps[find(ranks, ranks[-1] / 2)] for find in (bisect_left, bisect_right))
        return (low + high) / 2 / self._scale


class _EyeTally:
    def __init__(self) -> None:
        self._observed_s = 0.0
        self._closures = self._incomplete = 0
        self._duration, self._half, self._amplitude, self._interval = (_Median(3) for _ in range(4))
        self._open_aperture = _Median(2)

    def add(self, step_s: float, lid: float | None, aperture_mm: float | None) -> None:
        if lid is not None:
            self._observed_s += step_s
            if lid < OPEN_LID:
                self._open_aperture.add(aperture_mm)

    def count(self, part: EyeEvent | None) -> None:
        if part is None or part.duration_s is None:
            return
        self._closures += 1
        self._incomplete += not part.complete
        if part.closing_s is not None and part.reopening_s is not None:
            self._duration.add(part.duration_s)
            self._half.add(part.half_duration_s)
        self._amplitude.add(part.amplitude)
        self._interval.add(part.interval_s)

    def summary(self, has_rates: bool) -> EyeSummary:
        return EyeSummary(
            observed_s=self._observed_s,
            closures=self._closures,
            closures_per_minute=_ratio(self._closures, self._observed_s / 60 if has_rates else 0),
            incomplete_share=_ratio(self._incomplete, self._closures),
            median_duration_s=self._duration.value(),
            median_half_duration_s=self._half.value(),
            median_amplitude=self._amplitude.value(),
            median_interval_s=self._interval.value(),
            median_open_aperture_mm=self._open_aperture.value(),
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
        self._observed_s = self._closed_s = 0.0
        self._counts: dict[str, int] = dict.fromkeys(KINDS, 0)
        self._left, self._right = _EyeTally(), _EyeTally()

    def add(self, before_s: float, time_s: float, face: Face, subject: int) -> None:
        """`before_s` is the time of the frame before, with or without this face."""
        step_s = time_s - self._last_s
        if not self.tracks or self._last_s != before_s:
            self._first_s, step_s = min(self._first_s, time_s), 0.0
        elif step_s > MAX_STEP_S:
            self._gaps += 1
            self._missing_s, step_s = self._missing_s + min(step_s, LONGEST_STILL_S), 0.0
        self.tracks.add(face.track)
        self._last_s, self._subject = time_s, subject
        if face.person:
            self._names[face.person] += 1
        left, right = closures_of(face, self._closed_level)
        self._left.add(step_s, left, face.aperture_left_mm)
        self._right.add(step_s, right, face.aperture_right_mm)
        if seen := [lid for lid in (left, right) if lid is not None]:
            self._observed_s += step_s
            self._closed_s += step_s * (min(seen) >= self._closed_level)

    def count(self, event: Event) -> None:
        self._counts[event.kind] += 1
        self._left.count(event.left)
        self._right.count(event.right)

    @property
    def has_missing_frames(self) -> bool:
        return self._gaps >= MIN_GAPS and self._missing_s > MAX_MISSING_SHARE * self._observed_s

    def summary(self) -> TrackSummary:
        has_rates = not self.has_missing_frames
        rated_s = self._observed_s if has_rates else 0
        blinks = self._counts["blink"] + self._counts["partial"]
        needed = OWNER_SHARE * self._names.total()
        return TrackSummary(
            track=min(self.tracks),
            person=next((name for name, frames in self._names.items() if frames >= needed), None),
            first_s=self._first_s,
            last_s=self._last_s,
            observed_s=self._observed_s,
            blinks_per_minute=_ratio(blinks, rated_s / 60),
            partial_share=_ratio(self._counts["partial"], blinks),
            perclos=_ratio(self._closed_s, rated_s),
            counts=dict(self._counts),
            left=self._left.summary(has_rates),
            right=self._right.summary(has_rates),
            subject=self._subject,
        )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
