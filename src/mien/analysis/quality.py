"""How far an event can be trusted: the chance that errors of measuring did not make it."""

import math

import numpy as np

from mien.analysis.events import EyeEvent, Kind, Thresholds
from mien.analysis.samples import LOOK_DOWN_DEG
from mien.arrays import Doubles

_USUAL_ERROR = 0.06  # of a lid value, where a curve comes without its own
_TIMING_ERROR_S = 0.05  # a frame or two
_AGREEMENT = 0.35  # two healthy lids move alike to within this, so one vouches for the other
_UNCONFIRMED = 0.6  # what is left of the quality when no second eye vouches for an event
_UNFINISHED = 0.7  # and when its start or its end was not seen
_MAY_LOOK_DOWN = 0.5  # a look so far down that the lashes hide the iris is just like shut eyes
_APPROACH_S = 0.3  # longer than a lid takes to shut: the gaze over this time shows the way


def event_quality(
    kind: Kind, own: EyeEvent, other: EyeEvent | None, error: float, limits: Thresholds
) -> float:
    """0 to 1, for the part of the eye that closes most, and that lid's mean `error` meanwhile."""
    error = error if math.isfinite(error) else _USUAL_ERROR
    quality = _beyond(own.amplitude - limits.min_amplitude, 2 * error)
    quality *= _beyond(abs(own.peak - limits.closed), error)
    half_s = own.half_duration_s or 0.0
    if kind == "partial":
        quality *= _beyond(limits.glance_s - half_s, _TIMING_ERROR_S)
    elif kind == "long":
        quality *= _beyond(half_s - limits.long_s, 4 * _TIMING_ERROR_S)
    else:
        quality *= _beyond(limits.long_s + 4 * _TIMING_ERROR_S - half_s, 2 * _TIMING_ERROR_S)
    vouched = math.exp(-(((own.peak - other.peak) / _AGREEMENT) ** 2)) if other else 0.0
    quality *= _UNCONFIRMED + (1 - _UNCONFIRMED) * vouched
    return quality * (_UNFINISHED if None in (own.closing_s, own.reopening_s) else 1)


def share_left_by_gaze(
    time_s: Doubles, eye_pitch_deg: Doubles, shut_s: tuple[float, float]
) -> float:
    """Of the quality of a long closure, by the gaze on its way to that span and at times within."""
    seen = eye_pitch_deg[(time_s >= shut_s[0] - _APPROACH_S) & (time_s <= shut_s[1])]
    looks_down = np.count_nonzero(seen > LOOK_DOWN_DEG) > np.count_nonzero(seen <= LOOK_DOWN_DEG)
    return _MAY_LOOK_DOWN if looks_down else 1.0


def _beyond(margin: float, error: float) -> float:
    """The chance that a margin is real, if errors follow Laplace's law with this mean size."""
    tail = math.exp(-abs(margin) / max(error, 1e-3)) / 2
    return 1 - tail if margin > 0 else tail
