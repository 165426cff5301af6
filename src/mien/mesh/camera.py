"""The perspective camera, and the projection of the wireframe (Orozco et al., Eq. 2-3).

A state `q` is pitch, yaw and roll in radians, the position in millimetres, and then a coefficient
for each unit. Pixel (0, 0) is the centre of the top left pixel.
"""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import kernel
from mien.settings import Optics

POSE = 6
"""How many entries of a state are the pose."""


class Camera(NamedTuple):
    """Focal lengths and principal point, in pixels."""

    focal_x: float
    focal_y: float
    centre_x: float
    centre_y: float

    @classmethod
    def for_picture(cls, width: int, height: int, optics: Optics | None = None) -> "Camera":
        optics = optics or Optics()
        focal = float(max(width * optics.pixel_aspect, height))
        if optics.fov_deg is not None:
            focal /= 2 * math.tan(math.radians(optics.fov_deg) / 2)
        return cls(focal / float(optics.pixel_aspect), focal, (width - 1) / 2, (height - 1) / 2)


def sideways_mm(state: Doubles, reference: Doubles) -> float:
    """How far apart two positions look across the view, at the depth of `reference`."""
    return math.dist(state[3:5] * (reference[5] / state[5]), reference[3:5])


@kernel
def rotation_matrix(q: Doubles) -> Floats:
    """R = Rx(pitch) Ry(yaw) Rz(roll), from head axes to camera axes."""
    sx, cx = math.sin(q[0]), math.cos(q[0])
    sy, cy = math.sin(q[1]), math.cos(q[1])
    sz, cz = math.sin(q[2]), math.cos(q[2])
    r = np.empty((3, 3), np.float32)
    r[0, 0], r[0, 1], r[0, 2] = cy * cz, -cy * sz, sy
    r[1, 0], r[1, 1], r[1, 2] = cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy
    r[2, 0], r[2, 1], r[2, 2] = sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy
    return r


@kernel
def project(base: Floats, units: Floats, q: Doubles, camera: Camera, jacobian: Floats) -> Floats:
    """Eq. 1-2: deform `base` (3, n) by `units` (k, 3, n), pose it and project it.

    Returns (3, n): x and y in pixels, and depth in millimetres. `jacobian` (p, 3, n) receives
    their derivatives by the first p entries of `q`: none, or the pose and any number of units.
    """
    n = base.shape[1]
    head = np.empty((3, n), np.float32)
    for axis in range(3):
        for i in range(n):
            head[axis, i] = base[axis, i]
        for k in range(len(units)):
            amount = np.float32(q[POSE + k])
            for i in range(n):
                head[axis, i] += amount * units[k, axis, i]

    r = rotation_matrix(q)
    turned = np.empty((3, n), np.float32)
    for axis in range(3):
        a, b, c = r[axis, 0], r[axis, 1], r[axis, 2]
        for i in range(n):
            turned[axis, i] = a * head[0, i] + b * head[1, i] + c * head[2, i]

    points = np.empty((3, n), np.float32)
    slope = head  # x/z, y/z and 1/z, in the space that is no longer needed
    for i in range(n):
        points[2, i] = turned[2, i] + np.float32(q[5])
        slope[2, i] = np.float32(1) / max(points[2, i], np.float32(1))
    for axis in range(2):
        shift = np.float32(q[3 + axis])
        focal, centre = np.float32(camera[axis]), np.float32(camera[2 + axis])
        for i in range(n):
            slope[axis, i] = (turned[axis, i] + shift) * slope[2, i]
            points[axis, i] = focal * slope[axis, i] + centre

    axes = ((1.0, 0.0, 0.0), (0.0, math.cos(q[0]), math.sin(q[0])))
    for p in range(len(jacobian)):
        # First the motion in camera axes, then what the camera makes of it.
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            if p < 3:
                a = r[after, 2] if p == 2 else np.float32(axes[p][after])
                b = r[last, 2] if p == 2 else np.float32(axes[p][last])
                for i in range(n):
                    jacobian[p, axis, i] = a * turned[last, i] - b * turned[after, i]
            elif p < POSE:
                for i in range(n):
                    jacobian[p, axis, i] = p - 3 == axis
            else:
                a, b, c, k = r[axis, 0], r[axis, 1], r[axis, 2], p - POSE
                for i in range(n):
                    jacobian[p, axis, i] = (
                        a * units[k, 0, i] + b * units[k, 1, i] + c * units[k, 2, i]
                    )
        for axis in range(2):
            focal = np.float32(camera[axis])
            for i in range(n):
                across = jacobian[p, axis, i] - slope[axis, i] * jacobian[p, 2, i]
                jacobian[p, axis, i] = focal * slope[2, i] * across
    return points


NO_JACOBIAN = _NO_UNITS = np.empty((0, 3, 0), np.float32)


def to_picture(points: Floats, q: Doubles, camera: Camera) -> Floats:
    """Project rigid points in head axes, (3, n), to x and y in pixels and depth in millimetres."""
    return project(points, _NO_UNITS, q, camera, NO_JACOBIAN)
