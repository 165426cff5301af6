"""From the readers' movements and the eyes, to blend shapes and the table's expression columns."""

import math
from importlib.resources import files

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Floats
from mien.kernels import fixed_types, kernel
from mien.shapes import SHAPE_NAMES
from mien.tracking.expression.outputs import BROW_MOVEMENTS, MOUTH_MOVEMENTS, MOVEMENTS, SIDES

UNMEASURED = (
    *("jawForward", "jawLeft", "jawRight", "mouthClose", "mouthShrug", "mouthDimple", "mouthPress"),
    *("cheekPuff", "cheekSquint", "eyeSquint", "tongueOut"),
)
"""The shapes whose names begin so stay empty: the readers do not see them (docs/readers.md)."""
EXCURSIONS = ("smile_left_mm", "smile_right_mm", "brow_left_mm", "brow_right_mm")
COLUMNS = (*(action.name for action in ACTIONS), *EXCURSIONS)
_SHAPE_GAIN = 1.1  # in doubt a reader answers toward rest, so its shapes come out a tenth small
_FULL_LOOK_DEG = 35.0  # about as far as an eye turns without strain
_FULL_WIDE_MM = 2.0  # beyond the relaxed gap
_FULL_FROWN_MM = 4.0  # a mouth's corner goes down by at least this much
_WIDER_MM_PER_DEG = 0.1  # a look up opens the eye by this much, which is no widening
_WIDE_NOISE_MM = 1.2  # a relaxed gap varies by this much, so less counts only in part

_FIRST_EYE_SHAPES = tuple(SHAPE_NAMES.index(f"eyeBlink{side}") for side in SIDES)
_FROWN = SHAPE_NAMES.index("mouthFrownLeft")
_CORNERS = MOVEMENTS.index("outLeft")
_MOUTH, _BROW = len(MOUTH_MOVEMENTS), len(BROW_MOVEMENTS)
_BROWS = tuple(MOVEMENTS.index(f"up{side}", _MOUTH) for side in SIDES)
_ACTIONS = len(ACTIONS)
_MM = 10.0  # in one unit of a movement that is a length


def _places(name: str, among: tuple[str, ...]) -> tuple[int, int]:
    """Of its left and its right side, or twice its own place; -1 if it has none."""
    found = [i for i, other in enumerate(among) if other in (name, *(name + s for s in SIDES))]
    return (found[0], found[-1]) if found and not name.startswith(UNMEASURED) else (-1, -1)


_SHAPE_SOURCES = np.array([_places(name, MOVEMENTS) for name in SHAPE_NAMES])
_ACTION_SOURCES = np.array(
    [
        (number, *_places(shape, SHAPE_NAMES))
        for number, action in enumerate(ACTIONS)
        for shape, _ in action.shapes
    ]
)
_ACTION_WEIGHTS = np.array([weight for action in ACTIONS for _, weight in action.shapes], float)


def _decoder(part: str) -> tuple[Floats, Floats]:
    with files("mien.networks").joinpath(f"readers/{part}.npz").open("rb") as file:
        arrays = dict(np.load(file))
    return np.ascontiguousarray(arrays["inward"]), np.ascontiguousarray(arrays["outward"])


_MOUTH_INWARD, _MOUTH_OUTWARD = _decoder("mouth")
_BROW_INWARD, _BROW_OUTWARD = _decoder("brow")


@kernel
def _decode(change: Floats, inward: Floats, outward: Floats) -> None:
    """Turn a change of features into movements, in place. Each matrix's last row is its bias."""
    hidden = inward[-1].copy()
    for i in range(len(change)):
        for j in range(len(hidden)):
            hidden[j] += change[i] * inward[i, j]
    for j in range(len(hidden) + 1):
        amount = hidden[j] if j < len(hidden) else np.float32(1)
        if amount > 0:
            for i in range(len(change)):
                change[i] += amount * outward[j, i]


@kernel
def decoded(change: Floats) -> Floats:
    """The `MOVEMENTS`, in place of the features' change from rest."""
    _decode(change[:_MOUTH], _MOUTH_INWARD, _MOUTH_OUTWARD)
    for first in (_MOUTH, _MOUTH + _BROW):
        _decode(change[first : first + _BROW], _BROW_INWARD, _BROW_OUTWARD)
    return change


@kernel
def _mean_of_seen(one: float, other: float) -> float:
    return other if math.isnan(one) else one if math.isnan(other) else (one + other) / 2


@kernel
def _clipped(amount: float) -> float:
    """NaN stays."""
    return 1.0 if amount > 1 else (amount + abs(amount)) / 2


@fixed_types
@kernel
def express(
    features: Floats,
    rest: Floats,
    lids: tuple[float, float],
    beyond_relaxed_mm: tuple[float, float],
    eye_pitch_deg: float,
    eye_yaw_deg: float,
    scale: float,
) -> tuple[Floats, Floats]:
    """The amounts of `SHAPE_NAMES`, and the values of `COLUMNS`. NaN stands for not seen."""
    moved = decoded(features[0] - rest)
    shapes = np.empty(len(_SHAPE_SOURCES), np.float32)
    for i in range(len(shapes)):
        left, right = _SHAPE_SOURCES[i, 0], _SHAPE_SOURCES[i, 1]
        amount = _mean_of_seen(moved[left], moved[right]) if left >= 0 else np.nan
        shapes[i] = _clipped(_SHAPE_GAIN * amount)
    for side, first in enumerate(_FIRST_EYE_SHAPES):
        down, inward = eye_pitch_deg / _FULL_LOOK_DEG, (1 - 2 * side) * eye_yaw_deg / _FULL_LOOK_DEG
        for i, amount in enumerate((lids[side], down, inward, -inward, -down)):
            shapes[first + i] = np.nan if math.isnan(lids[side]) else _clipped(amount)
        looking_up_mm = -_WIDER_MM_PER_DEG * eye_pitch_deg if eye_pitch_deg < 0 else 0.0
        wider_mm = beyond_relaxed_mm[side] - looking_up_mm
        beyond_noise = _clipped(wider_mm / _WIDE_NOISE_MM) ** 2
        shapes[first + 6] = _clipped(beyond_noise * abs(wider_mm) / _FULL_WIDE_MM)
        # Lips can look drawn down while their corners, which are read better, have not moved.
        lowered = _clipped(-_MM * moved[_CORNERS + 2 * side + 1] / _FULL_FROWN_MM)
        if shapes[_FROWN + side] > lowered:
            shapes[_FROWN + side] = lowered

    columns = np.zeros(_ACTIONS + 4, np.float32)
    for i, weight in enumerate(_ACTION_WEIGHTS):
        action, left, right = _ACTION_SOURCES[i, 0], _ACTION_SOURCES[i, 1], _ACTION_SOURCES[i, 2]
        columns[action] += weight * _mean_of_seen(shapes[left], shapes[right])
    for side in range(2):
        outward, upward = moved[_CORNERS + 2 * side], moved[_CORNERS + 2 * side + 1]
        columns[_ACTIONS + side] = _MM * scale * (outward + upward) / math.sqrt(2)
        columns[_ACTIONS + 2 + side] = _MM * scale * moved[_BROWS[side]]
    return shapes, columns
