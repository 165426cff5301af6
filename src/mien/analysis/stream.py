"""Follows every face through a clip: its events as they come, and its figures at the end."""

import math

from mien.analysis.detector import EventDetector, Sample
from mien.analysis.events import Event, Thresholds
from mien.analysis.summary import Tally, TrackSummary
from mien.errors import InputError
from mien.face import Frame

SLOW_BLINK_S = 0.6  # real blinks last 0.15 to 0.4 s
SLOW_MOVEMENT_S = 0.3  # closing plus reopening: eyes shut on purpose still move faster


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
            events += detector.add(Sample.of(frame, face))
        for track in sorted(gone):
            events += gone[track].flush()
        return events

    def finish(self) -> list[Event]:
        """The events still held back."""
        return self.add(Frame(-1, self._time_s, ()))


class Analysis:
    """Give it every frame, then call `finish`."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        thresholds = thresholds or Thresholds()
        self._events, self._tally = EventStream(thresholds), Tally(thresholds)
        self._paces: set[bool] = set()  # whether full closures were slow

    def add(self, frame: Frame) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        events = self._events.add(frame)
        self._tally.add_frame(frame)
        return self._count(events)

    def finish(self) -> list[Event]:
        return self._count(self._events.finish())

    def summaries(self) -> list[TrackSummary]:
        return self._tally.summaries()

    @property
    def looks_slowed(self) -> bool:
        """Whether there were closures, and the lids moved implausibly slowly in all of them."""
        return self._paces == {True}

    def _count(self, events: list[Event]) -> list[Event]:
        for event in events:
            self._tally.add_event(event)
            eyes = [eye for eye in (event.left, event.right) if eye]
            moving_s = [e.closing_s + e.reopening_s for e in eyes if e.closing_s and e.reopening_s]
            if moving_s and event.kind != "partial":
                self._paces.add(event.duration_s > SLOW_BLINK_S and max(moving_s) > SLOW_MOVEMENT_S)
        return events
