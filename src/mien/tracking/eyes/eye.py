"""One eye: the reader says what state it is in, and the lid model refines a closure."""

import math
from enum import IntEnum, auto

import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.settings import Lids
from mien.tracking.crop import Window
from mien.tracking.eyes.lid_model import LidModel, find_lid, learn_open_eye
from mien.tracking.eyes.reader import COVERED_LOGIT, GAP, GAP_LOG_ERROR, GAZE_Y, IRIS_X
from mien.tracking.eyes.relaxed_gap import RelaxedGap, observe_gap
from mien.tracking.patch import Plane, in_picture

_SHUT_MM = 2.0  # no iris can be read through less
_LEARNING_SHARE = 0.8  # of the relaxed gap: the lid model learns from an eye that is this open
_LONGEST_STEP_S = 0.1  # a frame after a pause teaches no more than this
# The lid model's mean error is the sum of these.
_LEAST_ERROR_MM = 0.12
_MISMATCH_ERROR_MM = 2.4  # if it did not match at all
_STALE_ERROR_MM_PER_S = 0.4  # since it last learnt: head and light move on
_IRIS_ERROR = 0.15  # of the way that the iris has gone, since it can only guess what then shows


class EyeState(IntEnum):
    OPEN = auto()
    SHUT = auto()
    COVERED = auto()
    """Or out of view."""


class Eye(Struct):
    """`measure_eye` sets the fields from `points_px` on."""

    relaxed: RelaxedGap
    model: LidModel
    uses_reader: bool
    uses_model: bool
    """For the gap."""
    points_px: Floats
    """(7, 2): the iris and the reader's six points, in the picture. NaN while it is covered."""
    is_in_view: bool = False
    state: int = EyeState.COVERED
    gap_mm: float = 0.0
    error_mm: float = 0.0
    """The gap between the lids, and the mean error to expect of it."""
    stale_s: float = math.inf
    """The time since the model last learnt."""

    @classmethod
    def unseen(cls, relaxed: RelaxedGap, lids: Lids) -> Eye:
        points = np.empty((7, 2), np.float32)
        return cls(relaxed, LidModel.blank(), lids != Lids.MODEL, lids != Lids.READER, points)


@inner_kernel
def measure_eye(
    eye: Eye, window: Window, plane: Plane, reading: Floats, is_sharp: bool, elapsed_s: float
) -> None:
    """`reading` is of the patch on `plane`."""
    eye.stale_s += elapsed_s
    is_seen = eye.is_in_view and is_sharp and reading[COVERED_LOGIT] <= 0
    for i in range(len(eye.points_px)):
        at = in_picture(window, plane, reading, IRIS_X + 2 * i) if is_seen else (np.nan, np.nan)
        eye.points_px[i, 0], eye.points_px[i, 1] = at
    if not is_seen:
        eye.state = EyeState.COVERED
        return
    eye.gap_mm, eye.error_mm = max(reading[GAP], 0.0), math.exp(reading[GAP_LOG_ERROR])
    if eye.stale_s < math.inf and eye.uses_model:
        gap_mm, match, iris_moved_mm = find_lid(eye.model, window, plane, reading)
        _join(eye, gap_mm, match, iris_moved_mm)
    eye.state = EyeState.OPEN if eye.gap_mm > _SHUT_MM else EyeState.SHUT

    step_s = min(elapsed_s, _LONGEST_STEP_S)
    observe_gap(eye.relaxed, eye.gap_mm, math.degrees(reading[GAZE_Y]), step_s)
    if min(eye.gap_mm, reading[GAP]) > _LEARNING_SHARE * eye.relaxed.mm:
        learn_open_eye(eye.model, window, plane, reading, eye.stale_s)
        eye.stale_s = 0.0


@inner_kernel
def _join(eye: Eye, gap_mm: float, match: float, iris_moved_mm: float) -> None:
    """Weigh the lid model's gap against the reader's, each by its precision."""
    error_mm = _LEAST_ERROR_MM + _MISMATCH_ERROR_MM * (1 - match)
    error_mm += _STALE_ERROR_MM_PER_S * eye.stale_s + _IRIS_ERROR * iris_moved_mm
    share = eye.error_mm**2 / (eye.error_mm**2 + error_mm**2) if eye.uses_reader else 1.0
    disagreement_mm = gap_mm - eye.gap_mm
    eye.gap_mm = max(eye.gap_mm + share * disagreement_mm, 0.0)
    eye.error_mm = math.sqrt(share * (error_mm**2 + (1 - share) * disagreement_mm**2))
