"""What was found in a whole clip, once nothing more can change it."""

import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mien.analysis.episodes import Episode
from mien.analysis.events import Event, EyeEvent
from mien.face import Face

BLINKS = ("blink", "partial")
"""The kinds that the figures of blinks rest on."""
DOUBTFUL_QUALITY = 0.5  # the middle of the scale

Verdict = Literal["confirmed", "changed", "added", "rejected"]


class EventList(Sequence[Event]):
    """Events packed into a quarter of their size, since a whole clip's must be kept."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._packed: list[bytes] = []
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        self._packed += map(pickle.dumps, events)

    def sort(self) -> None:
        """By onset."""
        self._packed.sort(key=lambda packed: pickle.loads(packed).onset_s)

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, at: Any) -> Any:
        packed = self._packed[at]
        return list(map(pickle.loads, packed)) if isinstance(at, slice) else pickle.loads(packed)


@dataclass(frozen=True)
class Findings:
    """The lists are in order of time."""

    events: Sequence[Event] = ()
    episodes: Sequence[Episode] = ()
    verdicts: Mapping[Event, Verdict] = field(default_factory=dict)
    """What the user said of events. A rejected one is here, and not among `events`."""
    slowed_s: tuple[float, float] | None = None
    """A stretch that may be slow motion, so that its times cannot be trusted."""

    @property
    def rejected(self) -> list[Event]:
        return [event for event, verdict in self.verdicts.items() if verdict == "rejected"]

    @property
    def doubtful(self) -> list[Event]:
        """The events that somebody should look at."""
        unreviewed = (event for event in self.events if event not in self.verdicts)
        return [e for e in unreviewed if e.quality is not None and e.quality < DOUBTFUL_QUALITY]


def subject_of(seen: Face | Event | Episode) -> int:
    """A table without subjects counts each track as one."""
    return seen.track if seen.subject is None else seen.subject


def is_whole(part: EyeEvent) -> bool:
    """Whether it was seen from open eye to open eye, so that its duration counts."""
    return part.closing_s is not None and part.reopening_s is not None


def peak_s_of(event: Event) -> float:
    """The middle of the deeper eye's closure."""
    parts = [part for part in (event.left, event.right) if part and part.onset_s is not None]
    if not parts:
        return event.onset_s + event.duration_s / 2
    return peak_s_of_eye(max(parts, key=lambda part: part.amplitude))


def peak_s_of_eye(part: EyeEvent) -> float:
    return (part.onset_s or 0) + (part.closing_s or 0) + (part.closed_s or 0) / 2
