"""From the readers' movements and the eyes, to blend shapes and the table's expression columns."""

import math
from functools import cache
from importlib.resources import files

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import lanes, padded, runs, total, zeros
from mien.shapes import SHAPE_NAMES
from mien.tracking.expression.outputs import BROW_MOVEMENTS, MOUTH_MOVEMENTS, MOVEMENTS, SIDES

UNMEASURED = (
    *("jawForward", "jawLeft", "jawRight", "mouthClose", "mouthShrug", "mouthDimple", "mouthPress"),
    *("cheekPuff", "cheekSquint", "eyeSquint", "tongueOut"),
)
"""The shapes whose names begin so stay empty: the readers do not see them (docs/readers.md)."""
EXCURSIONS = ("smile_left_mm", "smile_right_mm", "brow_left_mm", "brow_right_mm")
COLUMNS = (*(action.name for action in ACTIONS), *EXCURSIONS, "lid_left", "lid_right")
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


class Decoder(Struct):
    """A network with one hidden layer, whose outputs are added to its inputs."""

    inward: Floats
    """(features + 1, hidden): the last row is the bias."""
    outward: Floats
    """(features, hidden)"""
    bias: Floats
    hidden: Floats

    @classmethod
    def of(cls, part: str) -> Decoder:
        inward, outward, bias = _weights(part)
        return cls(inward, outward, bias, zeros(inward.shape[1]))


@cache
def _weights(part: str) -> tuple[Floats, Floats, Floats]:
    with files("mien.networks").joinpath(f"readers/{part}_decoder.npz").open("rb") as file:
        arrays = dict(np.load(file))
    return padded(arrays["inward"]), padded(arrays["outward"][:-1].T), arrays["outward"][-1].copy()


class Blend(Struct):
    """`express` fills the last three."""

    mouth: Decoder
    brow: Decoder
    movements: Floats
    shapes: Floats
    columns: Doubles
    """The values of `MOVEMENTS`, `SHAPE_NAMES` and `COLUMNS`. NaN stands for not seen."""

    @classmethod
    def blank(cls) -> Blend:
        movements, shapes = (np.empty(len(names), np.float32) for names in (MOVEMENTS, SHAPE_NAMES))
        return cls(
            Decoder.of("mouth"), Decoder.of("brow"), movements, shapes, np.empty(len(COLUMNS))
        )


@inner_kernel
def decode(decoder: Decoder, change: Floats) -> None:
    """Turn the start of `change` from features into movements, in place."""
    count, hidden = len(decoder.bias), decoder.hidden
    for j in runs(0, len(hidden)):
        sums = decoder.inward[count, j]
        for i in range(count):
            sums += change[i] * decoder.inward[i, j]
        hidden[j] = max(sums, 0)
    for i in range(count):
        sums = lanes(0)
        for j in runs(0, len(hidden)):
            sums += hidden[j] * decoder.outward[i, j]
        change[i] += total(sums) + decoder.bias[i]


@inner_kernel
def _mean_of_seen(one: float, other: float) -> float:
    return other if math.isnan(one) else one if math.isnan(other) else (one + other) / 2


@inner_kernel
def _clipped(amount: float) -> float:
    """NaN stays."""
    return 1.0 if amount > 1 else (amount + abs(amount)) / 2


@inner_kernel
def express(
    blend: Blend,
    features: Floats,
    rest: Floats,
    lids: tuple[float, float],
    beyond_relaxed_mm: tuple[float, float],
    eye_pitch_deg: float,
    eye_yaw_deg: float,
    scale: float,
) -> None:
    """For the `features` of a `FaceReading`, and those at `rest`."""
    moved, shapes, columns = blend.movements, blend.shapes, blend.columns
    for i in range(len(moved)):
        moved[i] = features[0, i] - rest[i]
    for first in (0, _MOUTH, _MOUTH + _BROW):
        decode(blend.brow if first else blend.mouth, moved[first:])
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

    for action in range(_ACTIONS):
        columns[action] = 0
    for i in range(len(_ACTION_WEIGHTS)):
        action, left, right = _ACTION_SOURCES[i, 0], _ACTION_SOURCES[i, 1], _ACTION_SOURCES[i, 2]
        columns[action] += _ACTION_WEIGHTS[i] * _mean_of_seen(shapes[left], shapes[right])
    for side in range(2):
        outward, upward = moved[_CORNERS + 2 * side], moved[_CORNERS + 2 * side + 1]
        columns[_ACTIONS + side] = _MM * scale * (outward + upward) / math.sqrt(2)
        columns[_ACTIONS + 2 + side] = _MM * scale * moved[_BROWS[side]]
        columns[_ACTIONS + 4 + side] = lids[side]
