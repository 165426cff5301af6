"""Where the eyes are on the head, and whether the camera can see them."""

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Indices
from mien.kernels import inner_kernel
from mien.mesh.camera import Points, Vector
from mien.tracking.crop import Window
from mien.tracking.head.surface import Surface
from mien.tracking.patch import Plane

_EDGE_ON_COSINE = 0.42  # the reader has seen no eye from further aside
# The nose's ridge is this far from the iris sideways, stands this far before it at the bridge,
# and rises with this slope toward the tip.
_TO_NOSE_MM, _BRIDGE_MM, _NOSE_SLOPE = 24.0, 20.0, 0.7
_BEHIND_NOSE = 1.1  # where 1 is the line of sight that grazes an average nose
_FRONTAL = 0.35  # from nearer the front than this slope, the line of sight passes beside the nose
_LEAST_PX_PER_MM = 0.25  # the lids are then two pixels apart
_HALF_WIDTH_MM, _HALF_HEIGHT_MM = 8.0, 5.0  # so much of the eye must be in the picture
_AXES = np.hstack([np.eye(3, 4, 1) * [[-1], [1], [1]], np.eye(3, 4, 1)]).astype(np.float32)


def sockets_on(surface: Surface, corners: Indices) -> Points:
    """For the left, then the right eye: the middle of its `corners`, and the ends of its axes.

    Those run toward the nose, down and into the head. They follow the depth units, but no action.
    """
    middles = np.repeat(surface.rest[:, corners].mean(2), 4, 1)
    units = np.repeat(surface.units[:, :, corners].mean(3), 4, 2)
    units[: len(ACTIONS)] = 0
    return Points.of(middles + _AXES, units)


@inner_kernel
def is_in_view(window: Window, plane: Plane, sight: Vector, px_per_mm: float) -> bool:
    """For an eye on `plane`, and the line of `sight` in its own axes."""
    reach_x = _HALF_WIDTH_MM * abs(plane.across_x) + _HALF_HEIGHT_MM * abs(plane.down_x)
    reach_y = _HALF_WIDTH_MM * abs(plane.across_y) + _HALF_HEIGHT_MM * abs(plane.down_y)
    in_image = reach_x <= plane.x <= window.columns - 1 - reach_x
    in_image &= reach_y <= plane.y <= window.rows - 1 - reach_y
    if not in_image or px_per_mm <= _LEAST_PX_PER_MM or sight[2] < _EDGE_ON_COSINE:
        return False
    across_nose, from_below = -sight[0] / sight[2], max(-sight[1], 0.0) / sight[2]
    behind_nose = across_nose * _BRIDGE_MM / _TO_NOSE_MM + _NOSE_SLOPE * from_below
    return bool(across_nose < _FRONTAL or behind_nose < _BEHIND_NOSE)
