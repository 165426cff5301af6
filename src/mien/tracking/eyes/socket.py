"""Where the eyes are on the head, and whether the camera can see them."""

from typing import NamedTuple

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Floats, Indices
from mien.kernels import kernel
from mien.tracking.head.surface import Surface

_EDGE_ON_COSINE = 0.42  # the reader has seen no eye from further aside
# The nose's ridge is this far from the iris sideways, stands this far before it at the bridge,
# and rises with this slope toward the tip.
_TO_NOSE_MM, _BRIDGE_MM, _NOSE_SLOPE = 24.0, 20.0, 0.7
_BEHIND_NOSE = 1.1  # where 1 is the line of sight that grazes an average nose
_FRONTAL = 0.35  # from nearer the front than this slope, the line of sight passes beside the nose
_LEAST_PX_PER_MM = 0.25  # the lids are then two pixels apart
_HALF_WIDTH_MM, _HALF_HEIGHT_MM = 8.0, 5.0  # so much of the eye must be in the picture


class Sockets(NamedTuple):
    """Each eye's own axes: x toward the nose, y down and z into the head."""

    rest: Floats
    """(3, 8): for the left, then the right eye, the middle and the ends of three unit vectors."""
    units: Floats

    @classmethod
    def on(cls, surface: Surface, corners: Indices) -> "Sockets":
        """The sockets between `corners` (2, 2). They follow the depth units, but no action."""
        middles = np.repeat(surface.rest[:, corners].mean(2), 4, 1)
        units = np.repeat(surface.units[:, :, corners].mean(3), 4, 2)
        units[: len(ACTIONS)] = 0
        ends = np.hstack([np.eye(3, 4, 1) * [[-1], [1], [1]], np.eye(3, 4, 1)])
        return cls(np.ascontiguousarray(middles + ends, np.float32), np.ascontiguousarray(units))


@kernel
def is_in_view(axes: Floats, sight: Floats, px_per_mm: float, size: tuple[int, int]) -> bool:
    """For an eye with `axes` in an image of `size`, and the line of `sight` in its own axes."""
    in_image = px_per_mm > _LEAST_PX_PER_MM
    for axis in range(2):
        middle = axes[axis, 0]
        reach = _HALF_WIDTH_MM * abs(axes[axis, 1] - middle)
        reach += _HALF_HEIGHT_MM * abs(axes[axis, 2] - middle)
        in_image &= reach <= middle <= size[1 - axis] - 1 - reach
    if not in_image or sight[2] < _EDGE_ON_COSINE:
        return False
    across_nose, from_below = -sight[0] / sight[2], max(-sight[1], 0.0) / sight[2]
    behind_nose = across_nose * _BRIDGE_MM / _TO_NOSE_MM + _NOSE_SLOPE * from_below
    return bool(across_nose < _FRONTAL or behind_nose < _BEHIND_NOSE)
