"""The regions of a face that can be covered one by one."""

from enum import Enum
from typing import NamedTuple


class Box(NamedTuple):
    """In head millimetres, on the standard shape seen from the front."""

    left: int
    right: int
    top: int
    bottom: int

    def mirrored(self) -> Box:
        return Box(-self.right, -self.left, self.top, self.bottom)


class Extent(NamedTuple):
    """A region at three sizes."""

    feature: Box
    """The eye, the brows or the lips alone."""
    surround: Box
    """With the skin around it: enough texture to tell whether it matches."""
    cover: Box
    """All that something over the feature is likely to hide."""


_LEFT_EYE = Extent(Box(18, 46, -10, 12), Box(8, 58, -32, 26), Box(6, 80, -18, 26))


class Region(Enum):
    """Left and right are the subject's own."""

    LEFT_EYE = _LEFT_EYE
    RIGHT_EYE = Extent(*(box.mirrored() for box in _LEFT_EYE))
    BROWS = Extent(Box(-52, 52, -28, -12), Box(-58, 58, -42, -8), Box(-80, 80, -80, -10))
    MOUTH = Extent(Box(-22, 22, 52, 82), Box(-40, 40, 48, 95), Box(-80, 80, 44, 130))

    __hash__ = object.__hash__  # an enumeration's own is too slow for every frame


EYE_REGIONS = (Region.LEFT_EYE, Region.RIGHT_EYE)
