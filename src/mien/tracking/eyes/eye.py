"""One eye: the reader says what state it is in, and the lid model refines a closure."""

import math
from enum import Enum, auto

from mien.arrays import Floats, Pixels
from mien.settings import Lids
from mien.tracking.eyes.lid_model import LidModel, find_lid, learn_open_eye
from mien.tracking.eyes.reader import COVERED_LOGIT, GAP, GAP_LOG_ERROR, GAZE
from mien.tracking.eyes.relaxed_gap import RelaxedGap

_SHUT_MM = 2.0  # no iris can be read through less
_LEARNING_SHARE = 0.8  # of the relaxed gap: the lid model learns from an eye that is this open
_LONGEST_STEP_S = 0.1  # a frame after a pause teaches no more than this
# The lid model's mean error is the sum of these.
_LEAST_ERROR_MM = 0.12
_MISMATCH_ERROR_MM = 2.4  # if it did not match at all
_STALE_ERROR_MM_PER_S = 0.4  # since it last learnt: head and light move on
_IRIS_ERROR = 0.15  # of the way that the iris has gone, since it can only guess what then shows


class EyeState(Enum):
    OPEN = auto()
    SHUT = auto()
    COVERED = auto()
    """Or out of view."""


class Eye:
    """Call `measure` on every frame, then read its attributes."""

    def __init__(self, relaxed: RelaxedGap, lids: Lids) -> None:
        self._relaxed, self._lids = relaxed, lids
        self.model, self._stale_s = LidModel.blank(), math.inf
        self.state = EyeState.COVERED
        self.gap_mm = self.error_mm = 0.0
        """The gap between the lids, and the mean error to expect of it."""

    def measure(
        self, image: Pixels, axes: Floats, reading: Floats, in_view: bool, elapsed_s: float
    ) -> None:
        """`axes` and `reading` are this eye's part of the `EyeReadings` of `image`."""
        values = reading.tolist()
        self._stale_s += elapsed_s
        if not in_view or values[COVERED_LOGIT] > 0:
            self.state = EyeState.COVERED
            return
        self.gap_mm, self.error_mm = max(values[GAP], 0.0), math.exp(values[GAP_LOG_ERROR])
        if self._stale_s < math.inf and self._lids != Lids.READER:
            self._join(*find_lid(image, axes, reading, *self.model))
        self.state = EyeState.OPEN if self.gap_mm > _SHUT_MM else EyeState.SHUT

        step_s = min(elapsed_s, _LONGEST_STEP_S)
        self._relaxed.observe(self.gap_mm, math.degrees(values[GAZE.start + 1]), step_s)
        if min(self.gap_mm, values[GAP]) > _LEARNING_SHARE * self._relaxed.mm:
            learn_open_eye(image, axes, reading, *self.model, self._stale_s)
            self._stale_s = 0.0

    def gap(self) -> tuple[float, float] | tuple[None, None]:
        """The gap in millimetres, and its error as a share of the relaxed gap, if it was seen."""
        if self.state is EyeState.COVERED:
            return None, None
        return self.gap_mm, self.error_mm / self._relaxed.mm

    def _join(self, gap_mm: float, match: float, iris_moved_mm: float) -> None:
        """Weigh the lid model's gap against the reader's, each by its precision."""
        error_mm = _LEAST_ERROR_MM + _MISMATCH_ERROR_MM * (1 - match)
        error_mm += _STALE_ERROR_MM_PER_S * self._stale_s + _IRIS_ERROR * iris_moved_mm
        share = self.error_mm**2 / (self.error_mm**2 + error_mm**2)
        share = 1.0 if self._lids == Lids.MODEL else share
        disagreement_mm = gap_mm - self.gap_mm
        self.gap_mm = max(self.gap_mm + share * disagreement_mm, 0.0)
        self.error_mm = math.sqrt(share * (error_mm**2 + (1 - share) * disagreement_mm**2))
