"""Notices slow motion, which phones save with ordinary timestamps and often only in the middle."""

from mien.analysis.events import Event

LONG_ENOUGH_S = 0.6  # real blinks last 0.15 to 0.4 s
SLOW_PER_S = 7.0  # lids that are shut on purpose still move faster, on one flank or the other
VERY_SLOW_S = 0.6  # closing plus reopening: one such closure says as much as two slow ones


class SlowMotionDetector:
    """Give it each event. A drowsy person's lids can be as slow, so this is only a suspicion."""

    def __init__(self) -> None:
        self.span_s: tuple[float, float] | None = None
        """From the first to the last closure that looks slowed."""
        self._slow_onsets_s: dict[int, float] = {}  # by track, if its last closure was slow

    def add(self, event: Event) -> None:
        speeds, moving_s = [], []
        for eye in (event.left, event.right):
            if eye and eye.closing_s and eye.reopening_s:
                speeds += [eye.closing_speed_per_s or 0, eye.reopening_speed_per_s or 0]
                moving_s.append(eye.closing_s + eye.reopening_s)
        if not speeds or event.kind == "partial":
            return
        before_s = self._slow_onsets_s.pop(event.track, None)
        if event.duration_s < LONG_ENOUGH_S or max(speeds) > SLOW_PER_S:
            return
        self._slow_onsets_s[event.track] = event.onset_s
        if before_s is not None or min(moving_s) > VERY_SLOW_S:
            start_s = event.onset_s if before_s is None else before_s
            times_s = (start_s, event.onset_s + event.duration_s, *(self.span_s or ()))
            self.span_s = min(times_s), max(times_s)
