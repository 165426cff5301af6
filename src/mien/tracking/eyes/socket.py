"""Where an eye is on the head, and whether the camera can see it."""

import math
from typing import NamedTuple

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Floats
from mien.kernels import fixed_types, kernel
from mien.mesh.camera import Camera, project, rotation_matrix
from mien.tracking.head.surface import Surface

_EDGE_ON_COSINE = 0.5
# The nose's ridge is this far from the iris sideways, stands this far before it at the bridge,
# and rises with this slope toward the tip.
_TO_NOSE_MM, _BRIDGE_MM, _NOSE_SLOPE = 24.0, 20.0, 0.7
_FRONTAL = 0.35  # from nearer the front than this slope, the line of sight passes beside the nose
_LEAST_PX_PER_MM = 0.2
_HALF_WIDTH_MM, _HALF_HEIGHT_MM = 8.0, 5.0  # so much of the eye must be in the picture


class Socket(NamedTuple):
    """The eye's own axes: x from the outer corner to the inner, y down and z into the head."""

    rest: Floats
    """(3, 4): the midpoint of the corners, and the ends of three vectors 1 mm long."""
    units: Floats

    @classmethod
    def between(cls, surface: Surface, outer: int, inner: int) -> "Socket":
        """The socket between two vertices. It follows the depth units, but no action."""
        start, end = surface.rest[:, outer], surface.rest[:, inner]
        inward = (end - start) / math.dist(start, end)
        directions = np.array([(0, 0, 0), inward, (0, 1, 0), (0, 0, 1)], np.float32)
        units = (surface.units[:, :, outer] + surface.units[:, :, inner]) / 2
        units[: len(ACTIONS)] = 0
        rest = ((start + end) / 2 + directions).T
        return cls(np.ascontiguousarray(rest, np.float32), np.repeat(units[:, :, None], 4, 2))


@fixed_types
@kernel
def view_socket(
    socket: Socket, q: Doubles, camera: Camera, size: tuple[int, int]
) -> tuple[Floats, float]:
    """The axes in an image of `size`, and how far the eye is out of sight.

    That is 0 from the front, about 1 where the nose or the temple begins to hide an average eye,
    and infinite outside the image.
    """
    axes = project(socket.rest, socket.units, q, camera, socket.units[:0])
    in_image = camera.focal_y > _LEAST_PX_PER_MM * q[5]
    for axis in range(2):
        middle = axes[axis, 0]
        reach = _HALF_WIDTH_MM * abs(axes[axis, 1] - middle)
        reach += _HALF_HEIGHT_MM * abs(axes[axis, 2] - middle)
        in_image &= reach <= middle <= size[1 - axis] - 1 - reach

    # The line of sight in head axes.
    r, distance = rotation_matrix(q), math.sqrt(q[3] ** 2 + q[4] ** 2 + q[5] ** 2)
    x = (r[0, 0] * q[3] + r[1, 0] * q[4] + r[2, 0] * q[5]) / distance
    y = (r[0, 1] * q[3] + r[1, 1] * q[4] + r[2, 1] * q[5]) / distance
    z = (r[0, 2] * q[3] + r[1, 2] * q[4] + r[2, 2] * q[5]) / distance
    if not (in_image and z > 0.1):
        return axes, math.inf
    noseward, chinward = (x if socket.rest[0, 0] > 0 else -x) / z, max(-y, 0.0) / z
    behind_nose = noseward * _BRIDGE_MM / _TO_NOSE_MM + _NOSE_SLOPE * chinward
    return axes, max(behind_nose if noseward > _FRONTAL else 0.0, (1 - z) / (1 - _EDGE_ON_COSINE))
