"""Follows every face through a clip: its events as they come, and its figures at the end."""

import math
from bisect import bisect_right
from collections import defaultdict

from mien.analysis.detector import EventDetector
from mien.analysis.episodes import EpisodeRules, EpisodeStream
from mien.analysis.events import Event, Thresholds
from mien.analysis.findings import EventList, Findings, subject_of
from mien.analysis.samples import Sample
from mien.analysis.sides import settle_winks
from mien.analysis.slow_motion import SlowMotionDetector
from mien.analysis.summary import SubjectSummary, Tally, TrackSummary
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
    """Give it every frame, then call `finish`. It keeps the events, and no frames."""

    def __init__(
        self, thresholds: Thresholds | None = None, episodes: EpisodeRules | None = None
    ) -> None:
        self.thresholds, self.rules = thresholds or Thresholds(), episodes or EpisodeRules()
        self._events, self._tally = EventStream(self.thresholds), Tally(self.thresholds)
        self._episodes = EpisodeStream(self.rules)
        self._identities, self._slow_motion = _Identities(), SlowMotionDetector()
        self._found = EventList()

    def add(self, frame: Frame) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        events = self._events.add(frame)
        self._episodes.add(frame)
        self._tally.add(frame)
        self._identities.add(frame)
        return self._keep(events)

    def finish(self) -> list[Event]:
        self._episodes.add(Frame(-1, math.inf, ()))
        return self._keep(self._events.finish())

    def findings(self) -> Findings:
        """All events and episodes so far. Winks that are someone's way to blink are now blinks."""
        self._found.sort()
        episodes = sorted(self._episodes.found, key=lambda episode: episode.onset_s)
        return Findings(settle_winks(self._found, self.thresholds), episodes)

    def summaries(self, findings: Findings | None = None) -> list[TrackSummary]:
        """The figures of each track, from its own findings unless corrected ones are given."""
        return self._tally.summaries(findings or self.findings())

    def subjects(self, findings: Findings | None = None) -> list[SubjectSummary]:
        """The same for each person, over all their tracks."""
        return self._tally.subjects(findings or self.findings())

    @property
    def slowed_s(self) -> tuple[float, float] | None:
        """The stretch in which the lids moved implausibly slowly, if there is one."""
        return self._slow_motion.span_s

    @property
    def has_missing_frames(self) -> bool:
        """Whether so many are missing that somebody has no rates."""
        return self._tally.has_missing_frames

    def _keep(self, events: list[Event]) -> list[Event]:
        events = list(map(self._identities.label, events))
        self._found.extend(events)
        for event in events:
            self._slow_motion.add(event)
        return events
