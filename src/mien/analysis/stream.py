"""Follows every face through a clip: its events as they come, and its figures at the end."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from mien.analysis.detector import MAX_STEP_S, EventDetector
from mien.analysis.episode_finder import EpisodeFinder
from mien.analysis.episodes import Episode, EpisodeRules
from mien.analysis.events import Event, Thresholds
from mien.analysis.findings import EventList, Findings
from mien.analysis.rows import BLOCK_FRAMES, Rows, Stays
from mien.analysis.samples import samples_of
from mien.analysis.sides import settle_winks
from mien.analysis.slow_motion import SlowMotionDetector, doubted
from mien.analysis.summary import SubjectSummary, Tally, TrackSummary
from mien.errors import InputError
from mien.face import Frame


@dataclass(frozen=True)
class _Lids:
    detector: EventDetector
    closed: float
    found: list[Event]

    def add(self, rows: Rows) -> None:
        self.found.extend(self.detector.add(samples_of(rows, self.closed)))

    def finish(self) -> None:
        self.found.extend(self.detector.flush())


class EventStream:
    """Finds the events of every track."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._tracks = Stays(self._begin)
        self._found: list[Event] = []
        self._origin_s = math.inf

    def add(self, rows: Rows) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        self._origin_s = float(rows.times_s[:1].min(initial=self._origin_s))
        self._tracks.add(rows, rows["track"])
        return self._take()

    def finish(self) -> list[Event]:
        """The events still held back."""
        self._tracks.finish()
        return self._take()

    def may_end_events(self, frame: Frame) -> bool:
        """Whether adding the frames up to this one could make any certain."""
        present = self._tracks.present
        is_due = any(frame.time_s >= lids.detector.due_s for lids in present.values())
        return is_due or present.keys() != {face.track for face in frame.faces}

    def _begin(self, track: int) -> _Lids:
        detector = EventDetector(track, self._thresholds, self._origin_s)
        return _Lids(detector, self._thresholds.closed, self._found)

    def _take(self) -> list[Event]:
        events = self._found.copy()
        self._found.clear()
        return events


class _Identities:
    """Whom each track was taken for, and since when. An event comes seconds after its frames."""

    def __init__(self) -> None:
        self._changes: dict[int, list[tuple[float, tuple[int, str | None]]]] = defaultdict(list)

    def add(self, rows: Rows) -> None:
        for track, own in rows.groups(rows["track"]):
            changes, subjects, persons = self._changes[track], own.subjects, own["person"]
            differs = (subjects[1:] != subjects[:-1]) | (persons[1:] != persons[:-1])
            for row in np.flatnonzero(np.append(True, differs)):
                identity = int(subjects[row]), persons[row]
                if not changes or changes[-1][1] != identity:
                    changes.append((own["time_s"][row], identity))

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
        self._found_episodes: list[Episode] = []
        self._episodes = Stays(lambda track: EpisodeFinder(track, self.rules, self._found_episodes))
        self._identities, self._slow_motion = _Identities(), SlowMotionDetector()
        self._found = EventList()
        self._waiting: list[Frame] = []  # none of them can make an event certain
        self._time_s = -math.inf

    def add(self, frame: Frame) -> list[Event]:
        """The events that are now certain. They come up to about ten seconds after they end."""
        if not frame.time_s >= self._time_s:
            raise InputError(f"time must run forward, not from {self._time_s} to {frame.time_s} s")
        follows_gap, self._time_s = frame.time_s - self._time_s > MAX_STEP_S, frame.time_s
        self._waiting.append(frame._replace(faces=tuple(frame.faces)))  # a list may be used again
        if follows_gap or len(self._waiting) == BLOCK_FRAMES or self._events.may_end_events(frame):
            return self._catch_up()
        return []

    def add_rows(self, rows: Rows) -> list[Event]:
        """In place of `add`, for many frames at once."""
        events = self._events.add(rows)
        self._episodes.add(rows, rows["track"])
        self._tally.add(rows)
        self._identities.add(rows)
        return self._keep(events)

    def finish(self) -> list[Event]:
        self._catch_up()
        self._episodes.finish()
        return self._keep(self._events.finish())

    def findings(self) -> Findings:
        """All events and episodes so far. Winks that are someone's way to blink are now blinks."""
        self._catch_up()
        self._found.sort()
        episodes = sorted(self._found_episodes, key=lambda episode: episode.onset_s)
        events, slowed_s = settle_winks(self._found, self.thresholds), self._slow_motion.unbroken_s
        if slowed_s:
            events = EventList(doubted(event, slowed_s) for event in events)
        return Findings(events, episodes, slowed_s=slowed_s)

    def summaries(self, findings: Findings | None = None) -> list[TrackSummary]:
        """The figures of each track, from its own findings unless corrected ones are given."""
        return self.tally.summaries(findings or self.findings())

    def subjects(self, findings: Findings | None = None) -> list[SubjectSummary]:
        """The same for each person, over all their tracks."""
        return self.tally.subjects(findings or self.findings())

    @property
    def tally(self) -> Tally:
        self._catch_up()
        return self._tally

    @property
    def slowed_s(self) -> tuple[float, float] | None:
        """The stretch in which the lids moved implausibly slowly, if there is one."""
        return self._slow_motion.span_s

    @property
    def has_missing_frames(self) -> bool:
        """Whether so many are missing that somebody has no rates."""
        return self.tally.has_missing_frames

    def _catch_up(self) -> list[Event]:
        frames, self._waiting = self._waiting, []
        return self.add_rows(Rows.of(frames)) if frames else []

    def _keep(self, events: list[Event]) -> list[Event]:
        events = list(map(self._identities.label, events))
        self._found.extend(events)
        for event in events:
            self._slow_motion.add(event)
        return events
