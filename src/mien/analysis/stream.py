"""Follows every face through a clip: its events as they come, and its figures at the end."""

import math
from bisect import bisect_right
from collections import defaultdict

from mien.analysis.detector import EventDetector
from mien.analysis.events import Event, Thresholds
from mien.analysis.samples import Sample
from mien.analysis.slow_motion import SlowMotionDetector
from mien.analysis.summary import SubjectSummary, Tally, TrackSummary, subject_of
from mien.errors import InputError
from mien.face import Frame


class EventStream:
    """Finds the events of every track."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._detectors: dict[int, EventDetector] = {}
        self._origin_s = self._time_s = -math.inf

    def add(self, frame: Frame) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        if not frame.time_s >= self._time_s:
            raise InputError(f"time must run forward, not from {self._time_s} to {frame.time_s} s")
        if self._origin_s == -math.inf:
            self._origin_s = frame.time_s
        self._time_s, gone, self._detectors = frame.time_s, self._detectors, {}
        events = []
        for face in frame.faces:
            track = face.track
            if track not in gone:
                gone[track] = EventDetector(track, self._thresholds, self._origin_s)
            detector = self._detectors[track] = gone.pop(track)
            events += detector.add(Sample.of(frame, face, self._thresholds.closed))
        for track in sorted(gone):
            events += gone[track].flush()
        return events

    def finish(self) -> list[Event]:
        """The events still held back."""
        return self.add(Frame(-1, self._time_s, ()))


class _Identities:
    """Whom each track was taken for, and since when. An event comes seconds after its frames."""

    def __init__(self) -> None:
        self._changes: dict[int, list[tuple[float, tuple[int, str | None]]]] = defaultdict(list)

    def add(self, frame: Frame) -> None:
        for face in frame.faces:
            changes, identity = self._changes[face.track], (subject_of(face), face.person)
            if not changes or changes[-1][1] != identity:
                changes.append((frame.time_s, identity))

    def label(self, event: Event) -> Event:
        changes, end_s = self._changes[event.track], event.onset_s + event.duration_s
        begun = bisect_right(changes, end_s, lo=1, key=lambda change: change[0])
        subject, person = changes[begun - 1][1]
        return event._replace(subject=subject, person=person)


class Analysis:
    """Give it every frame, then call `finish`."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        thresholds = thresholds or Thresholds()
        self._events, self._tally = EventStream(thresholds), Tally(thresholds)
        self._identities, self._slow_motion = _Identities(), SlowMotionDetector()

    def add(self, frame: Frame) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        events = self._events.add(frame)
        self._tally.add_frame(frame)
        self._identities.add(frame)
        return self._count(events)

    def finish(self) -> list[Event]:
        return self._count(self._events.finish())

    def summaries(self) -> list[TrackSummary]:
        """The figures of each track."""
        return self._tally.summaries()

    def subjects(self) -> list[SubjectSummary]:
        """The figures of each person, over all their tracks."""
        return self._tally.subjects()

    @property
    def slowed_s(self) -> tuple[float, float] | None:
        """The stretch in which the lids moved implausibly slowly, if there is one."""
        return self._slow_motion.span_s

    @property
    def has_missing_frames(self) -> bool:
        """Whether so many are missing that somebody has no rates."""
        return self._tally.has_missing_frames

    def _count(self, events: list[Event]) -> list[Event]:
        events = list(map(self._identities.label, events))
        for event in events:
            self._tally.add_event(event)
            self._slow_motion.add(event)
        return events
