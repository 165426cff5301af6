"""The gap between one person's lids when the eye is open and relaxed."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.tracking.histogram import exceeded_step

_AVERAGE_MM = 9.0
_AVERAGE_COUNTS_S = 0.01  # enough only against an eye that is shut, or looks far up or down
_NARROWEST_OPEN_MM = 3.5  # nobody's open eye is narrower
_STEP_MM = 0.05
_STEPS = 400  # up to 20 mm
_LEVEL_GAZE_DEG = 14.0  # lids follow the gaze, so frames count less as it leaves this band
_WIDEST_SHARE = 0.2  # the gap that the eye exceeds for this share of the time is surely open,
_OPEN_SHARE = 0.8  # and so is this share of that gap
_SETTLED_S = 30.0  # after this long, the estimate may only sink
_MOST_SINKING = 0.07  # by this share, so that growing drowsiness stays visible
_RENEWAL_SHARE = 0.05  # it is computed again when the time observed has grown by this share


class RelaxedGap(Struct):
    """The median over the frames on which the eye is open, whichever order they come in."""

    seconds: Floats
    """The time spent at each step of the gap."""
    mm: float = _AVERAGE_MM
    observed_s: float = 0.0
    computed_s: float = 0.0
    """The time observed in all, and when `mm` was last computed."""
    least_mm: float = 0.0
    is_given: bool = False

    @classmethod
    def unknown(cls) -> RelaxedGap:
        seconds = np.zeros(_STEPS, np.float32)
        seconds[int(_AVERAGE_MM / _STEP_MM)] = _AVERAGE_COUNTS_S
        return cls(seconds)

    def take(self, gaps_mm: Sequence[float]) -> None:
        """These gaps are of the relaxed eye, from now on. Shut eyes say nothing of it."""
        if open_mm := [mm for mm in gaps_mm if mm >= _NARROWEST_OPEN_MM]:
            self.mm, self.is_given = statistics.median(open_mm), True


@inner_kernel
def observe_gap(relaxed: RelaxedGap, gap_mm: float, eye_pitch_deg: float, elapsed_s: float) -> None:
    """Learn from the gap on one frame."""
    if not gap_mm >= _NARROWEST_OPEN_MM or relaxed.is_given:
        return
    weight_s = elapsed_s * math.exp(-((eye_pitch_deg / _LEVEL_GAZE_DEG) ** 2))
    relaxed.seconds[min(int(gap_mm / _STEP_MM), _STEPS - 1)] += weight_s
    relaxed.observed_s += weight_s
    if relaxed.observed_s > (1 + _RENEWAL_SHARE) * relaxed.computed_s:
        relaxed.computed_s = relaxed.observed_s
        first_open = int(_OPEN_SHARE * exceeded_step(relaxed.seconds, 0, _WIDEST_SHARE))
        median_mm = (exceeded_step(relaxed.seconds, first_open, 0.5) + 0.5) * _STEP_MM
        relaxed.mm = max(median_mm, relaxed.least_mm)
        if not relaxed.least_mm and relaxed.observed_s > _SETTLED_S:
            relaxed.least_mm = (1 - _MOST_SINKING) * relaxed.mm
