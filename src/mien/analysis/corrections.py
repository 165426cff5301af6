"""What a user has put right, and how it is applied. The measurements stay as they are.

A correction names a face by a time and a place, since tracking again may change every number.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from mien.analysis.detector import MAX_STEP_S
from mien.analysis.events import Event, EyeEvent, Kind, Thresholds
from mien.analysis.findings import Findings, Verdict, peak_s_of, peak_s_of_eye
from mien.analysis.rows import Replay, Rows
from mien.analysis.stream import EventStream
from mien.arrays import Doubles

Remedy = Literal["mark", "reject", "unusable", "name", "join", "split"]

SLACK_S = 0.05  # an event's ends may move by a frame when its clip is tracked again
AROUND_S = 1.0  # of the curves on either side, to measure an added event
AIM_S = 0.15  # a click may miss a small closure by this much
FAINT = 0.05  # the least amplitude of an added event that is still measured


class Place(NamedTuple):
    """A face on a frame. A table without positions has only the time."""

    time_s: float
    x_px: float | None = None
    y_px: float | None = None


@dataclass(frozen=True)
class Correction:
    """`mark` gives the event at a place its `kind`, and adds it if there is none.

    `split` makes the subject another one from then on. `join` makes the `other` one the same.
    """

    action: Remedy
    at: Place
    kind: Kind | None = None
    name: str | None = None
    span_s: tuple[float, float] | None = None
    """Of `unusable`."""
    other: Place | None = None


class _Face(NamedTuple):
    """As it was measured."""

    track: int
    subject: int
    person: str | None


class Corrector:
    """Applies corrections in their order. Pass it every row, and then the findings."""

    def __init__(self, corrections: Sequence[Correction] = (), replay: Replay = tuple) -> None:
        """`replay` gives the clip as it was measured. It is read only as far as needed."""
        self._replay = replay
        places = {place for c in corrections for place in (c.at, c.other) if place}
        self._faces, last_subject = _locate(list(places), replay)
        self.applied = [c for c in corrections if {c.at, c.other or c.at} <= self._faces.keys()]
        self.unplaced = len(corrections) - len(self.applied)
        """How many name a face that these measurements do not have."""
        self._moves: list[tuple[int, float, int]] = []  # a subject, from a time on, is another
        self._names: dict[int, str | None] = {}
        for correction in self.applied:
            subject = self._subject_at(correction.at)
            if correction.action == "name":
                self._names[subject] = correction.name
            elif correction.action == "split":
                last_subject += 1
                self._moves.append((subject, correction.at.time_s, last_subject))
            elif correction.other:
                other = self._subject_at(correction.other)
                self._moves.append((other, -math.inf, subject))
                if other in self._names:
                    self._names.setdefault(subject, self._names[other])
        self.unusable_s = [(self._subject_at(c.at), *c.span_s) for c in self.applied if c.span_s]
        """A subject, and the start and the end of each stretch."""

    @property
    def regrouping(self) -> tuple[object, ...]:
        """Equal for two correctors that give each subject the same rows."""
        return *self._moves, *self.unusable_s

    @property
    def naming(self) -> tuple[object, ...]:
        """And if this is equal too, they give the very same rows."""
        return tuple(self._names.items())

    def correct_rows(self, rows: Rows) -> Rows:
        """With the subjects and names put right, and without the faces that are unusable."""
        if not (self.regrouping or self.naming):
            return rows
        time_s, persons = rows["time_s"], rows["person"].copy()
        subjects = self._moved(rows.subjects, time_s)
        for subject, name in self._names.items():
            persons[subjects == subject] = name
        tracks = rows["track"].copy()
        for subject, from_s, to_s in self.unusable_s:
            unusable = (subjects == subject) & (from_s <= time_s) & (time_s <= to_s)
            tracks[unusable] = subjects[unusable] = np.nan
        return rows.with_columns(track=tracks, subject=subjects, person=persons)

    def correct_findings(self, findings: Findings, thresholds: Thresholds) -> Findings:
        """`findings` are from the corrected frames."""
        marks = [c for c in self.applied if c.action in ("mark", "reject")]
        if not marks:
            return findings
        found, said = list(findings.events), {}
        missed = [c.at for c in marks if c.kind and self._event_at(c.at, found) is None]
        measured = self._measure(missed, thresholds)
        for correction in marks:
            event = self._event_at(correction.at, found)
            if event is None and (new := measured.get(correction.at)):
                event = _nearest(found, new.track, peak_s_of(new), 0) or new
                found += [new] * (event is new)
            if event:
                said[event] = correction.kind
        added = found[len(findings.events) :]
        changes = [*added, *(event for event, kind in said.items() if kind is None)]
        events: list[Event] = []
        verdicts: dict[Event, Verdict] = {}
        for event in sorted(found, key=lambda event: event.onset_s):
            if (kind := said.get(event, event.kind)) is None:
                verdicts[event] = "rejected"
                continue
            events.append(_without_broken_intervals(event, changes)._replace(kind=kind))
            if event in said:
                as_found: Verdict = "confirmed" if kind == event.kind else "changed"
                verdicts[events[-1]] = "added" if event in added else as_found
        return replace(findings, events=events, verdicts=verdicts)

    def _moved(self, subjects: Doubles, time_s: Doubles | float) -> Doubles:
        for old, from_s, new in self._moves:
            subjects = np.where((subjects == old) & (time_s >= from_s), new, subjects)
        return subjects

    def _subject_at(self, place: Place) -> int:
        return int(self._moved(np.array(self._faces[place].subject), place.time_s))

    def _is_usable(self, subject: int, time_s: float) -> bool:
        return not any(s == subject and a <= time_s <= b for s, a, b in self.unusable_s)

    def _event_at(self, place: Place, events: Sequence[Event]) -> Event | None:
        return _nearest(events, self._faces[place].track, place.time_s, SLACK_S)

    def _measure(self, places: Sequence[Place], thresholds: Thresholds) -> dict[Place, Event]:
        """The closure at each place, however faint. With none, the event has no eyes' parts."""
        lenient = replace(thresholds, min_amplitude=FAINT, glance_s=AROUND_S)
        streams = {place: EventStream(lenient) for place in places}
        found: dict[Place, list[Event]] = {place: [] for place in places}
        last_s = max((place.time_s + AROUND_S for place in places), default=-math.inf)
        blocks = self._replay() if places else ()
        for rows in takewhile(lambda rows: rows.times_s[0] <= last_s, blocks):
            for place, near in _near(list(streams), rows, AROUND_S):
                found[place] += streams[place].add(near)
        events = {}
        for place, stream in streams.items():
            face, subject, time_s = self._faces[place], self._subject_at(place), place.time_s
            event = _nearest(found[place] + stream.finish(), face.track, time_s, AIM_S)
            event = event or Event(time_s, 0.0, face.track, "blink", None, None)
            if self._is_usable(subject, time_s):
                event = _without_broken_intervals(event, None)
                person = self._names.get(subject, face.person)
                events[place] = event._replace(subject=subject, person=person)
        return events


def _near(places: Sequence[Place], rows: Rows, reach_s: float) -> Iterator[tuple[Place, Rows]]:
    """The places that have some of these rows near them in time, each with those rows."""
    first_s, last_s = float(rows.times_s[0]) - reach_s, float(rows.times_s[-1]) + reach_s
    for place in places:
        if first_s <= place.time_s <= last_s:
            yield place, rows.between(place.time_s - reach_s, place.time_s + reach_s)


def _locate(places: Sequence[Place], replay: Replay) -> tuple[dict[Place, _Face], int]:
    """The face at each place that has one, and the clip's highest subject number."""
    best: dict[Place, tuple[tuple[float, float], _Face]] = {}
    highest = 0
    for rows in replay() if places else ():
        highest = int(np.fmax.reduce(rows.subjects, initial=highest))
        for place, near in _near(places, rows, MAX_STEP_S):
            away_s, apart = np.abs(near["time_s"] - place.time_s), _sizes_apart(near, place)
            fitting = np.flatnonzero((apart < 1) & np.isfinite(near["track"]))
            for row in fitting[np.lexsort((apart[fitting], away_s[fitting]))[:1]]:
                if place not in best or (away_s[row], apart[row]) < best[place][0]:
                    face = int(near["track"][row]), int(near.subjects[row]), near["person"][row]
                    best[place] = (away_s[row], apart[row]), _Face(*face)
    return {place: face for place, (_, face) in best.items()}, highest


def _sizes_apart(rows: Rows, place: Place) -> Doubles:
    """0 where either has no position."""
    if place.x_px is None or place.y_px is None:
        return np.zeros(len(rows))
    apart_px = np.hypot(rows["x_px"] - place.x_px, rows["y_px"] - place.y_px)
    return np.where(rows["size_px"] * apart_px > 0, apart_px / np.fmax(rows["size_px"], 1), 0)


def _nearest(events: Sequence[Event], track: int, time_s: float, slack_s: float) -> Event | None:
    around = [
        event
        for event in events
        if event.track == track and -slack_s <= time_s - event.onset_s <= event.duration_s + slack_s
    ]
    return min(around, key=lambda event: abs(peak_s_of(event) - time_s), default=None)


def _without_broken_intervals(event: Event, changes: Sequence[Event] | None) -> Event:
    """An interval that begins at a changed event, or spans one, is unknown. `None` is any."""

    def mended(part: EyeEvent | None) -> EyeEvent | None:
        if part is None or part.interval_s is None:
            return part
        end_s = peak_s_of_eye(part)
        start_s = end_s - part.interval_s
        is_broken = changes is None or any(
            c.track == event.track and start_s - c.duration_s <= c.onset_s < end_s for c in changes
        )
        return part._replace(interval_s=None) if is_broken else part

    return event._replace(left=mended(event.left), right=mended(event.right))
