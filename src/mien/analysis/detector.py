"""Turns one face's lid samples into events as they come, in flat memory."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mien.analysis.events import Event, EyeEvent, Kind, Thresholds
from mien.analysis.lids.closures import MAX_REACH_S
from mien.analysis.lids.pairing import Lead, LidPair
from mien.analysis.quality import event_quality, share_left_by_gaze
from mien.analysis.rows import whole_or_none
from mien.analysis.samples import SAMPLED, samples_of_curves
from mien.analysis.sides import settle_winks
from mien.arrays import Doubles
from mien.errors import InputError
from mien.settings import require_within

MAX_STEP_S = 0.25  # a whole blink fits into a longer gap between frames
SETTLE_S = MAX_REACH_S + 0.5  # later samples no longer change an event that ended this long ago
ANALYSE_EVERY_S = 8.0  # each pass repeats the settling stretch, so rare passes cost less
HISTORY_S = 2 * SETTLE_S
LID_RANGE = (-2.0, 2.0)  # beyond wide-open eyes and any noise: such a curve is in other units


class EventDetector:
    """Events come some seconds after they end, and the last ones from `flush`."""

    def __init__(self, track: int, thresholds: Thresholds, origin_s: float) -> None:
        """`origin_s` is the time of the recording's first frame."""
        self._track, self._origin_s = track, origin_s
        self._thresholds = thresholds
        self._start()

    def _start(self) -> None:
        self._samples: Doubles = np.empty((len(SAMPLED), 0))
        self._analysed_s = -math.inf
        self._reported_s = -math.inf  # the end of the last event
        self._last_peak_s: list[float | None] = [None, None]
        self._hidden_s = [-math.inf, -math.inf]  # by eye: last seen hidden in the dropped samples

    @property
    def due_s(self) -> float:
        """No event comes before this time, unless there is a gap."""
        return self._analysed_s + ANALYSE_EVERY_S

    def add(self, samples: Doubles) -> list[Event]:
        """`samples` is (`SAMPLED`, any number)."""
        events = []
        for run in np.split(samples, np.flatnonzero(np.diff(samples[0]) > MAX_STEP_S) + 1, axis=1):
            if run.size and self._samples.size and run[0, 0] - self._samples[0, -1] > MAX_STEP_S:
                events += self.flush()
            if run.size and not self._samples.size:
                self._analysed_s = float(run[0, 0])
            while run.size:
                count = run[0].searchsorted(self.due_s) + 1
                self._samples, run = np.hstack([self._samples, run[:, :count]]), run[:, count:]
                if (time_s := float(self._samples[0, -1])) >= self.due_s:
                    events += self._analyse(time_s - SETTLE_S)
                    self._analysed_s = time_s
        return events

    def flush(self) -> list[Event]:
        """The events still held back, when the face has gone or the clip has ended."""
        events = self._analyse(math.inf) if self._samples.shape[1] > 1 else []
        self._start()
        return events

    def _analyse(self, until_s: float) -> list[Event]:
        columns = self._samples
        pair = LidPair(
            columns[0], columns[1:3], columns[3:5], columns[5:7], columns[7], self._thresholds
        )
        events, open_since_s = [], [until_s]
        for lead in sorted(pair.leads(), key=lambda lead: lead.closure.shoulders_s):
            start_s, end_s = lead.span_s
            if end_s > until_s:
                open_since_s.append(start_s)
            elif self._is_new(lead, end_s) and (judged := pair.judge(lead, self._origin_s)):
                events.append(self._report(lead, *judged, columns))
        self._forget(columns, open_since_s, until_s)
        return events

    def _is_new(self, lead: Lead, end_s: float) -> bool:
        """Not reported yet, and not begun within an event that was."""
        # The oldest samples kept are only context: a closure there may have lost its start.
        recent = end_s > self._analysed_s - SETTLE_S - MAX_STEP_S
        return recent and lead.closure.span_s("top_s")[0] >= self._reported_s

    def _report(
        self, lead: Lead, kind: Kind, own: EyeEvent, other: EyeEvent | None, columns: Doubles
    ) -> Event:
        start_s, end_s = lead.span_s
        # A lid that is still settling from one event has not begun the next.
        start_s, self._reported_s = max(start_s, self._reported_s), end_s
        parts = (other, own) if lead.eye else (own, other)
        left, right = (self._note(eye, part, columns) for eye, part in enumerate(parts))
        time_s, errors, frames = columns[0], columns[5 + lead.eye], columns[8]
        nearest = [abs(time_s - at_s).argmin() for at_s in (start_s, lead.closure.peak_s, end_s)]
        first, peak, last = map(whole_or_none, frames[nearest])
        errors = errors[nearest[0] : nearest[2] + 1]
        error = float(np.nanmean(errors)) if np.isfinite(errors).any() else math.nan
        quality = event_quality(kind, own, other, error, self._thresholds)
        if kind == "long":
            quality *= share_left_by_gaze(time_s, columns[7], lead.closure.span_s("top_s"))
        duration_s = end_s - start_s
        return Event(
            start_s, duration_s, self._track, kind, left, right, first, peak, last, quality
        )

    def _note(self, eye: int, part: EyeEvent | None, columns: Doubles) -> EyeEvent | None:
        """Give an eye's closure its interval from the one before."""
        if part is None or part.onset_s is None:
            return part
        peak_s = part.onset_s + (part.closing_s or 0) + (part.closed_s or 0) / 2
        last_s, self._last_peak_s[eye] = self._last_peak_s[eye], peak_s
        if last_s is None or self._last_hidden_s(eye, columns, peak_s) > last_s:
            return part
        return part._replace(interval_s=peak_s - last_s)

    def _last_hidden_s(self, eye: int, columns: Doubles, before_s: float) -> float:
        hidden = np.isnan(columns[1 + eye]) & (columns[0] < before_s)
        return float(columns[0, hidden].max(initial=self._hidden_s[eye]))

    def _forget(self, columns: Doubles, open_since_s: list[float], until_s: float) -> None:
        """Keep the latest samples, and the start of each closure that is still going on."""
        time_s = columns[0]
        keep = time_s >= until_s - HISTORY_S
        for start_s in open_since_s:
            keep |= np.abs(time_s - start_s) <= HISTORY_S
        self._hidden_s = [self._last_hidden_s(eye, columns, until_s - HISTORY_S) for eye in (0, 1)]
        self._samples = columns[:, keep]


def find_events(
    time_s: ArrayLike,
    lid_left: ArrayLike,
    lid_right: ArrayLike | None = None,
    thresholds: Thresholds | None = None,
) -> list[Event]:
    """The events in your own closure curves: 0 for the open eye, 1 when the lids touch.

    All three are (samples,). `None` or NaN marks a hidden eye. One curve stands for both eyes.
    """
    try:
        curves = [time_s, lid_left, lid_left if lid_right is None else lid_right]
        columns = np.array([np.asarray(curve, np.float64) for curve in curves])
    except TypeError, ValueError:
        raise InputError("the times and the curves must be numbers, and equally many") from None
    if columns.ndim != 2:
        raise InputError(f"the times and the curves must be 1-dimensional, not {columns.shape[1:]}")
    if not np.isfinite(columns[0]).all() or (np.diff(columns[0]) <= 0).any():
        raise InputError("the times must be finite and must increase")
    if columns.shape[1] > 1 and (step_s := np.diff(columns[0]).min()) > MAX_STEP_S:
        # Milliseconds or frame numbers would otherwise pass as a recording without a blink.
        raise InputError(
            f"the times must be in seconds, {1 / MAX_STEP_S:g} or more to the second, "
            f"but they are at least {step_s:g} apart"
        )
    for extreme in (np.fmin, np.fmax):
        require_within("a lid value", extreme.reduce(columns[1:], None, initial=0), *LID_RANGE)
    thresholds = thresholds or Thresholds()
    detector = EventDetector(0, thresholds, columns[0].min(initial=math.inf))
    events = detector.add(samples_of_curves(*columns))
    return list(settle_winks(events + detector.flush(), thresholds))
