"""What a user has put right, and how it is applied. The measurements stay as they are.

A correction names a face by a time and a place, since tracking again may change every number.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from mien.analysis.detector import MAX_STEP_S
from mien.analysis.events import Event, EyeEvent, Kind, Thresholds
from mien.analysis.findings import Findings, Verdict, peak_s_of, peak_s_of_eye, subject_of
from mien.analysis.stream import EventStream
from mien.face import Face, Frame

Replay = Callable[[], Iterator[Frame]]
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


class Corrector:
    """Applies corrections in their order. Pass it every frame, and then the findings."""

    def __init__(self, corrections: Sequence[Correction] = (), frames: Replay | None = None):
        """`frames` gives the clip as it was measured. It is read only as far as needed."""
        self._frames: Replay = frames or (lambda: iter(()))
        places = {place for c in corrections for place in (c.at, c.other) if place}
        self._faces, last_subject = _locate(sorted(places, key=_time_of), self._frames)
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

    def correct_frame(self, frame: Frame) -> Frame:
        """With the subjects and names put right, and without the faces that are unusable."""
        if not (self._moves or self._names or self.unusable_s):
            return frame
        faces = (self._relabel(face, frame.time_s) for face in frame.faces)
        usable = (face for face in faces if self._is_usable(subject_of(face), frame.time_s))
        return frame._replace(faces=tuple(usable))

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

    def _relabel(self, face: Face, time_s: float) -> Face:
        subject = self._moved(subject_of(face), time_s)
        return face._replace(subject=subject, person=self._names.get(subject, face.person))

    def _moved(self, subject: int, time_s: float) -> int:
        for old, from_s, new in self._moves:
            if subject == old and time_s >= from_s:
                subject = new
        return subject

    def _subject_at(self, place: Place) -> int:
        return self._moved(subject_of(self._faces[place]), place.time_s)

    def _is_usable(self, subject: int, time_s: float) -> bool:
        return not any(s == subject and a <= time_s <= b for s, a, b in self.unusable_s)

    def _event_at(self, place: Place, events: Sequence[Event]) -> Event | None:
        return _nearest(events, self._faces[place].track, place.time_s, SLACK_S)

    def _measure(self, places: Sequence[Place], thresholds: Thresholds) -> dict[Place, Event]:
        """The closure at each place, however faint. With none, the event has no eyes' parts."""
        lenient = replace(thresholds, min_amplitude=FAINT, glance_s=AROUND_S)
        streams = {place: EventStream(lenient) for place in places}
        found: dict[Place, list[Event]] = {place: [] for place in places}
        for frame, near in _near(sorted(streams, key=_time_of), self._frames, AROUND_S):
            for place in near:
                found[place] += streams[place].add(frame)
        events = {}
        for place, stream in streams.items():
            face, time_s = self._relabel(self._faces[place], place.time_s), place.time_s
            event = _nearest(found[place] + stream.finish(), face.track, time_s, AIM_S)
            event = event or Event(time_s, 0.0, face.track, "blink", None, None)
            if self._is_usable(subject_of(face), time_s):
                event = _without_broken_intervals(event, None)
                events[place] = event._replace(subject=face.subject, person=face.person)
        return events


def _time_of(place: Place) -> float:
    return place.time_s


def _near(
    places: Sequence[Place], frames: Replay, reach_s: float
) -> Iterator[tuple[Frame, Sequence[Place]]]:
    """The frames up to the last of the sorted places, each with the places near it in time."""
    if not places:
        return
    times_s = list(map(_time_of, places))
    for frame in takewhile(lambda frame: frame.time_s <= times_s[-1] + reach_s, frames()):
        first = bisect_left(times_s, frame.time_s - reach_s)
        yield frame, places[first : bisect_right(times_s, frame.time_s + reach_s)]


def _locate(places: Sequence[Place], frames: Replay) -> tuple[dict[Place, Face], int]:
    """The face at each place that has one, and the clip's highest subject number."""
    best: dict[Place, tuple[tuple[float, float], Face]] = {}
    highest = 0
    for frame, near in _near([*places, Place(math.inf)] if places else [], frames, MAX_STEP_S):
        for face in frame.faces:
            highest = max(highest, subject_of(face))
            for place in near:
                miss = abs(frame.time_s - place.time_s), _sizes_apart(face, place)
                if miss[1] < 1 and (place not in best or miss < best[place][0]):
                    best[place] = miss, face
    return {place: face for place, (_, face) in best.items()}, highest


def _sizes_apart(face: Face, place: Place) -> float:
    if place.x_px is None or place.y_px is None or not face.size_px:
        return 0.0
    return math.hypot((face.x_px or 0) - place.x_px, (face.y_px or 0) - place.y_px) / face.size_px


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
