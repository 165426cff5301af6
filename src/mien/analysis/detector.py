"""Turns one face's lid samples into events as they come, in flat memory."""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mien.analysis.closures import MAX_REACH_S
from mien.analysis.events import Event, EyeEvent, Thresholds
from mien.analysis.pairing import Lead, LidPair
from mien.arrays import Doubles
from mien.errors import InputError
from mien.face import Face, Frame
from mien.settings import require_within

MAX_STEP_S = 0.25  # a whole blink fits into a longer gap between frames
SETTLE_S = MAX_REACH_S + 0.5  # later samples no longer change an event that ended this long ago
ANALYSE_EVERY_S = 8.0  # each pass repeats the settling stretch, so rare passes cost less
HISTORY_S = 2 * SETTLE_S
LID_RANGE = (-2.0, 2.0)  # beyond wide-open eyes and any noise: such a curve is in other units


class Sample(NamedTuple):
    """NaN where an eye was not seen."""

    time_s: float
    lid_left: float
    lid_right: float
    aperture_left_mm: float = math.nan
    aperture_right_mm: float = math.nan

    @classmethod
    def of(cls, frame: Frame, face: Face) -> "Sample":
        eyes = (face.lid_left, face.lid_right, face.aperture_left_mm, face.aperture_right_mm)
        return cls(frame.time_s, *[math.nan if value is None else value for value in eyes])


class EventDetector:
    """Events come some seconds after they end, and the last ones from `flush`."""

    def __init__(self, track: int, thresholds: Thresholds, origin_s: float) -> None:
        """`origin_s` is the time of the recording's first frame."""
        self._track, self._origin_s = track, origin_s
        self._thresholds = thresholds
        self._start()

    def _start(self) -> None:
        self._samples: list[Sample] = []
        self._analysed_s = -math.inf
        self._reported_s = [-math.inf, -math.inf]  # by eye: the end of its last closure
        self._last_peak_s: list[float | None] = [None, None]
        self._hidden_s = [-math.inf, -math.inf]  # by eye: last seen hidden in the dropped samples

    def add(self, sample: Sample) -> list[Event]:
        events = []
        if self._samples and sample.time_s - self._samples[-1].time_s > MAX_STEP_S:
            events = self.flush()
        if not self._samples:
            self._analysed_s = sample.time_s
        self._samples.append(sample)
        if sample.time_s - self._analysed_s >= ANALYSE_EVERY_S:
            events = self._analyse(sample.time_s - SETTLE_S)
            self._analysed_s = sample.time_s
        return events

    def flush(self) -> list[Event]:
        """The events still held back, when the face has gone or the clip has ended."""
        events = self._analyse(math.inf) if len(self._samples) > 1 else []
        self._start()
        return events

    def _analyse(self, until_s: float) -> list[Event]:
        columns = np.array(self._samples).T
        pair = LidPair(columns[0], columns[1:3], columns[3:5], self._thresholds)
        events, open_since_s = [], [until_s]
        for lead in sorted(pair.leads(), key=lambda lead: lead.closure.shoulders_s):
            start_s, end_s = lead.closure.span_s("base_s")
            if end_s > until_s:
                open_since_s.append(start_s)
            elif self._is_new(lead, end_s) and (judged := pair.judge(lead, self._origin_s)):
                kind, *parts = judged
                left, right = (self._note(eye, part, columns) for eye, part in enumerate(parts))
                events.append(Event(start_s, end_s - start_s, self._track, kind, left, right))
        self._forget(columns, open_since_s, until_s)
        return events

    def _is_new(self, lead: Lead, end_s: float) -> bool:
        # The oldest samples kept are only context: a closure there may have lost its start.
        recent = end_s > self._analysed_s - SETTLE_S - MAX_STEP_S
        return recent and lead.closure.shoulders_s[1] > self._reported_s[lead.eye]

    def _note(self, eye: int, part: EyeEvent | None, columns: Doubles) -> EyeEvent | None:
        """Remember an eye's closure as reported, and give it its interval."""
        if part is None or part.onset_s is None or part.duration_s is None:
            return part
        self._reported_s[eye] = part.onset_s + part.duration_s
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
        self._samples = list(compress(self._samples, keep.tolist()))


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
    except (TypeError, ValueError):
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
    detector = EventDetector(0, thresholds or Thresholds(), columns[0].min(initial=math.inf))
    events = [event for row in columns.T.tolist() for event in detector.add(Sample(*row))]
    return events + detector.flush()
