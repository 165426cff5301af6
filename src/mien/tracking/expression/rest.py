"""One person's face at rest: what the readers give for it."""

import math
from collections.abc import Sequence

import numpy as np

from mien.arrays import Floats, Mask
from mien.kernels import Struct, inner_kernel
from mien.tracking.expression.outputs import (
    BROW_MOVEMENTS,
    BROW_SHAPES,
    MOUTH_MOVEMENTS,
    MOUTH_SHAPES,
    MOVEMENTS,
)
from mien.tracking.histogram import exceeded_step

_MOUTH, _BROW = len(MOUTH_MOVEMENTS), len(BROW_MOVEMENTS)
# For the mouth and each brow: its first movement, how many it has, and how many are shapes.
_REGIONS = (
    (0, _MOUTH, len(MOUTH_SHAPES)),
    (_MOUTH, _BROW, len(BROW_SHAPES)),
    (_MOUTH + _BROW, _BROW, len(BROW_SHAPES)),
)
_OWN_SHAPE = 0.33  # how far a region's shapes may be guessed from 0 at rest, all told
_GUESS_COUNTS_S = 0.1  # the readers' guess counts as this much time at perfect rest
_LOWEST = -1.6  # the features' histograms begin here
_STEP = 0.0125
_STEPS = 256
_RENEWAL_SHARE = 0.05  # the medians are computed again when the time has grown by this share


class Rest(Struct):
    """The median of each feature, over frames weighed by how like a face at rest they are.

    Their order does not matter. For a face that is never near rest, the readers' guesses hold.
    """

    features: Floats
    seconds: Floats
    """(features, steps): the time at rest that each has spent at each step."""
    sums: Floats
    """(2, features): the guessed rests' sum over time, and the medians."""
    totals_s: Floats
    """(regions, 3): the time in all, the time at rest, and that at the last medians."""
    is_given: Mask

    @classmethod
    def unknown(cls) -> Rest:
        count = len(MOVEMENTS)
        features, seconds = np.zeros(count, np.float32), np.zeros((count, _STEPS), np.float32)
        sums, totals_s = np.zeros((2, count), np.float32), np.zeros((len(_REGIONS), 3), np.float32)
        return cls(features, seconds, sums, totals_s, np.zeros(count, bool))

    def take(self, frames: Sequence[Floats]) -> None:
        """The features of these frames are the rest from now on, for the regions that they show."""
        self.is_given[:] = False
        for i, values in enumerate(np.transpose([features[0] for features in frames])):
            if (seen := values[np.isfinite(values)]).size:
                self.features[i], self.is_given[i] = np.median(seen), True


@inner_kernel
def observe_rest(rest: Rest, features: Floats, elapsed_s: float) -> None:
    """Learn from the `features` of one `FaceReading`."""
    seconds, sums, totals_s = rest.seconds, rest.sums, rest.totals_s
    for region in range(len(_REGIONS)):
        first, count, shapes = _REGIONS[region]
        if math.isnan(features[0, first]) or rest.is_given[first]:
            continue
        squares = 0.0
        for i in range(first, first + shapes):
            squares += max(features[1, i], 0.0) ** 2
        weight_s = elapsed_s * math.exp(-squares / _OWN_SHAPE**2)
        all_s = totals_s[region, 0] = totals_s[region, 0] + elapsed_s
        resting_s = totals_s[region, 1] = totals_s[region, 1] + weight_s
        is_due = resting_s > (1 + _RENEWAL_SHARE) * totals_s[region, 2]
        if is_due:
            totals_s[region, 2] = resting_s
        for i in range(first, first + count):
            seconds[i, min(max(int((features[0, i] - _LOWEST) / _STEP), 0), _STEPS - 1)] += weight_s
            sums[0, i] += elapsed_s * (features[0, i] - features[1, i])
            if is_due:
                sums[1, i] = _LOWEST + _STEP * (exceeded_step(seconds[i], 0, 0.5) + 0.5)
            guessed = sums[0, i] / all_s
            rest.features[i] = guessed + (sums[1, i] - guessed) * resting_s / (
                resting_s + _GUESS_COUNTS_S
            )
