"""ARKit's blend shapes."""

import math
from collections.abc import Iterator, Mapping

from mien.arrays import Floats

_EYE = ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")


def _sided(*shapes: str) -> list[str]:
    return [shape + side for shape in shapes for side in ("Left", "Right")]


SHAPE_NAMES = (
    *(f"eye{shape}{side}" for side in ("Left", "Right") for shape in _EYE),
    *("jawForward", "jawRight", "jawLeft", "jawOpen"),
    *("mouthClose", "mouthFunnel", "mouthPucker", "mouthRight", "mouthLeft"),
    *_sided("mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_sided("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    "browInnerUp",
    *_sided("browOuterUp"),
    "cheekPuff",
    *_sided("cheekSquint", "noseSneer"),
    "tongueOut",
)
"""In the order of Live Link Face's files."""
_PLACES = {name: place for place, name in enumerate(SHAPE_NAMES)}


class BlendShapes(Mapping[str, float | None]):
    """Each of `SHAPE_NAMES`, from 0 at rest to 1 at full. `None` is not seen or not measured."""

    __slots__ = ("_amounts", "_features")

    def __init__(self, amounts: Floats, features: Floats | None = None) -> None:
        """`amounts` has NaN for `None`. `features` are the readings that they were made from."""
        self._amounts, self._features = amounts, features

    @property
    def features(self) -> Floats | None:
        """What the second pass needs to count the shapes from another rest."""
        return self._features

    def __getitem__(self, name: str) -> float | None:
        amount = float(self._amounts[_PLACES[name]])
        return None if math.isnan(amount) else amount

    def __iter__(self) -> Iterator[str]:
        return iter(SHAPE_NAMES)

    def __len__(self) -> int:
        return len(SHAPE_NAMES)

    def __hash__(self) -> int:
        return hash(tuple(self.values()))

    def __repr__(self) -> str:
        return f"BlendShapes({dict(self)})"

    def in_order(self) -> list[float]:
        """All amounts at once, with NaN for `None`."""
        amounts: list[float] = self._amounts.tolist()
        return amounts
