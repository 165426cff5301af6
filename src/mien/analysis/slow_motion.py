"""Notices slow motion, which phones save with ordinary timestamps and often only in the middle."""

from mien.analysis.events import Event
from mien.analysis.findings import DOUBTFUL_QUALITY

LONG_ENOUGH_S = 0.6  # real blinks last 0.15 to 0.4 s
SLOW_PER_S = 7.0  # lids that are shut on purpose still move faster, on one flank or the other
VERY_SLOW_S = 0.6  # closing plus reopening: one such closure says as much as two slow ones
SLOWED_QUALITY = DOUBTFUL_QUALITY / 2  # the most for an event that may be a slowed blink

Span = tuple[float, float]


class SlowMotionDetector:
    """Give it each event. A drowsy person's lids can be as slow, so this is only a suspicion."""

    def __init__(self) -> None:
        self.span_s: Span | None = None
        """From the first to the last closure that looks slowed."""
        self._slow_onsets_s: dict[int, float] = {}  # by track, if its last closure was slow
        self._closures: list[tuple[float, bool]] = []  # each one's onset, and whether it was slow

    @property
    def unbroken_s(self) -> Span | None:
        """`span_s`, unless quick blinks show that the clip ran at its true speed meanwhile."""
        if self.span_s is None:
            return None
        within = [is_slow for onset_s, is_slow in self._closures if covers(self.span_s, onset_s)]
        return self.span_s if 2 * sum(within) > len(within) else None

    def add(self, event: Event) -> None:
        speeds, moving_s = [], []
        for eye in (event.left, event.right):
            if eye and eye.closing_s and eye.reopening_s:
                speeds += [eye.closing_speed_per_s or 0, eye.reopening_speed_per_s or 0]
                moving_s.append(eye.closing_s + eye.reopening_s)
        if not speeds or event.kind == "partial":
            return
        before_s = self._slow_onsets_s.pop(event.track, None)
        is_slow = event.duration_s >= LONG_ENOUGH_S and max(speeds) <= SLOW_PER_S
        self._closures.append((event.onset_s, is_slow))
        if not is_slow:
            return
        self._slow_onsets_s[event.track] = event.onset_s
        if before_s is not None or min(moving_s) > VERY_SLOW_S:
            start_s = event.onset_s if before_s is None else before_s
            times_s = (start_s, event.onset_s + event.duration_s, *(self.span_s or ()))
            self.span_s = min(times_s), max(times_s)


def covers(span_s: Span | None, time_s: float) -> bool:
    return span_s is not None and span_s[0] <= time_s <= span_s[1]


def doubted(event: Event, slowed_s: Span | None) -> Event:
    """It stays, since it may be a drowsy closure."""
    if not covers(slowed_s, event.onset_s):
        return event
    return event._replace(quality=min(event.quality or 0, SLOWED_QUALITY))
