"""The perspective camera, and the projection of the wireframe (Orozco et al., Eq. 2-3).

A state `q` is pitch, yaw and roll in radians, the position in millimetres, and then a coefficient
for each unit. Pixel (0, 0) is the centre of the top left pixel.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import Struct, inner_kernel, kernel
from mien.kernels.lanes import lanes, padded, runs, zeros
from mien.settings import Optics

POSE = 6
"""How many entries of a state are the pose."""
NO_DERIVATIVES = cast(int, np.intp(0))
"""For `place`, which a plain 0 would have compiled a second time."""


class Camera(NamedTuple):
    """Focal lengths and principal point, in pixels."""

    focal_x: float
    focal_y: float
    centre_x: float
    centre_y: float

    @classmethod
    def for_picture(cls, width: int, height: int, optics: Optics | None = None) -> Camera:
        optics = optics or Optics()
        focal = float(max(width * optics.pixel_aspect, height))
        if optics.fov_deg is not None:
            focal /= 2 * math.tan(math.radians(optics.fov_deg) / 2)
        return cls(focal / float(optics.pixel_aspect), focal, (width - 1) / 2, (height - 1) / 2)


def sideways_mm(state: Doubles, reference: Doubles) -> float:
    """How far apart two positions look across the view, at the depth of `reference`."""
    (x, y, z), (other_x, other_y, other_z) = state[3:POSE].tolist(), reference[3:POSE].tolist()
    return math.hypot(x * other_z / z - other_x, y * other_z / z - other_y)


Vector = tuple[float, float, float]


@inner_kernel
def rotation(q: Doubles) -> tuple[Vector, Vector, Vector]:
    """The rows of R = Rx(pitch) Ry(yaw) Rz(roll), from head axes to camera axes."""
    sx, cx = math.sin(q[0]), math.cos(q[0])
    sy, cy = math.sin(q[1]), math.cos(q[1])
    sz, cz = math.sin(q[2]), math.cos(q[2])
    return (
        (cy * cz, -cy * sz, sy),
        (cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy),
        (sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy),
    )


def rotation_matrix(q: Doubles) -> Floats:
    """R as an array."""
    return np.array(rotation(q), np.float32)


@inner_kernel
def turned(r: tuple[Vector, Vector, Vector], x: float, y: float, z: float) -> Vector:
    """R times a vector."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = r
    return xx * x + xy * y + xz * z, yx * x + yy * y + yz * z, zx * x + zy * y + zz * z


class Points(Struct):
    """Points that units deform, and where `place` last put them. All rows are padded to runs."""

    base: Floats
    """(3, n)"""
    units: Floats
    """(k, 3, n)"""
    placed: Floats
    """(3, n): x and y in pixels, and depth in millimetres."""
    jacobian: Floats
    """(p, 3, n): their derivatives by the first entries of the state."""

    @classmethod
    def of(cls, base: Floats, units: Floats, derivatives: int = 0) -> Points:
        count = base.shape[1]
        return cls(padded(base), padded(units), zeros(3, count), zeros(derivatives, 3, count))


@kernel
def place(points: Points, q: Doubles, camera: Doubles, derivatives: int) -> None:
    """Eq. 1-2: deform, pose and project. `derivatives` are none, or the pose and some units."""
    base, units, placed, jacobian = points.base, points.units, points.placed, points.jacobian
    r, focal_x, focal_y = rotation(q), camera[0], camera[1]
    axes = (1.0, 0.0, 0.0), (0.0, math.cos(q[0]), math.sin(q[0])), (r[0][2], r[1][2], r[2][2])
    for i in runs(0, base.shape[1]):
        x, y, z = base[0, i], base[1, i], base[2, i]
        for k in range(len(units)):
            amount = q[POSE + k]
            x, y, z = (
                x + amount * units[k, 0, i],
                y + amount * units[k, 1, i],
                z + amount * units[k, 2, i],
            )
        x, y, z = turned(r, x, y, z)
        placed[2, i] = z + q[5]
        nearness = 1 / max(z + q[5], 1)
        across, down = (x + q[3]) * nearness, (y + q[4]) * nearness
        placed[0, i], placed[1, i] = focal_x * across + camera[2], focal_y * down + camera[3]
        for p in range(derivatives):
            # First the motion in camera axes, then what the camera makes of it.
            if p < 3:
                a, b, c = axes[p]
                dx, dy, dz = b * z - c * y, c * x - a * z, a * y - b * x
            elif p < POSE:
                dx, dy, dz = lanes(p == 3), lanes(p == 4), lanes(p == 5)
            else:
                k = p - POSE
                dx, dy, dz = turned(r, units[k, 0, i], units[k, 1, i], units[k, 2, i])
            jacobian[p, 0, i] = focal_x * nearness * (dx - across * dz)
            jacobian[p, 1, i] = focal_y * nearness * (dy - down * dz)
            jacobian[p, 2, i] = dz


def project(base: Floats, units: Floats, q: Doubles, camera: Camera, jacobian: Floats) -> Floats:
    """`place` for plain arrays: the points (3, n), and their derivatives in `jacobian`."""
    points, count = Points.of(base, units, len(jacobian)), base.shape[1]
    place(points, q, np.array(camera, float), len(jacobian))
    if len(jacobian):
        jacobian[:] = points.jacobian[..., :count]
    return points.placed[:, :count].copy()


NO_JACOBIAN = NO_UNITS = np.empty((0, 3, 0), np.float32)


def to_picture(points: Floats, q: Doubles, camera: Camera) -> Floats:
    """Project rigid points in head axes, (3, n), to x and y in pixels and depth in millimetres."""
    return project(points, NO_UNITS, q, camera, NO_JACOBIAN)
