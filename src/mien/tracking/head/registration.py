"""One Gauss-Newton step that aligns the mesh with its appearance (Orozco et al., Eq. 13-19).

A texture pixel moves with the three corners of its triangle. So its share of the normal equations
is first gathered at the vertices, as a force and a 2 x 2 stiffness in the picture, and only those
meet the Jacobian of the projection. The gradient is exact. The Hessian is a little too large,
since a triangle's stiffness is split among its corners, and that only damps the step.
"""

import math

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import kernel
from mien.mesh.texture import TextureLayout
from mien.tracking.appearance import outlier_weight

# A triangle fades in between these cosines of its angle to the line of sight.
_EDGE_ON, _FACING = 0.2, 0.7


@kernel
def visibility(
    points: Floats, layout: TextureLayout, areas: Floats, px2_per_mm2: float, size: tuple[int, int]
) -> Floats:
    """For each triangle, 0 if it is turned away or outside an image of `size`, up to 1."""
    x, y = points[0], points[1]
    inside = np.empty(len(x), np.float32)
    for i in range(len(x)):
        inside[i] = (x[i] >= 0) & (y[i] >= 0) & (x[i] <= size[1] - 1) & (y[i] <= size[0] - 1)
    visible = np.empty(len(areas), np.float32)
    for t in range(len(areas)):
        a, b, c = layout.triangles[t, 0], layout.triangles[t, 1], layout.triangles[t, 2]
        area = (x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a])
        fade = (area / (areas[t] * px2_per_mm2) - _EDGE_ON) / (_FACING - _EDGE_ON)
        visible[t] = inside[a] * inside[b] * inside[c] * (min(fade, 1.0) if fade > 0 else 0.0)
    return visible


@kernel
def weigh_pixels(
    texture: Floats, mean: Floats, variance: Floats, trust: Floats, width: int
) -> Floats:
    """Eq. 13, 15 and 18 for each pixel: its slope across and down, and its residual, (3, pixels).

    All are scaled by the root of the pixel's weight ξ / σ². The slope is the average of the
    texture's and the model's, which makes the step accurate to second order.
    """
    terms = np.empty((3, len(mean)), np.float32)
    row, one = np.uint(width), np.uint(1)
    for i in range(row, np.uint(len(mean) - width)):
        residual = texture[i] - mean[i]
        weight = trust[i] * outlier_weight(residual * residual / variance[i]) / variance[i]
        terms[2, i] = math.sqrt(weight)
    for axis in range(2):
        step = row if axis else one
        for i in range(row, np.uint(len(mean) - width)):
            slope = texture[i + step] - texture[i - step] + mean[i + step] - mean[i - step]
            terms[axis, i] = np.float32(0.25) * slope * terms[2, i]
    for i in range(row, np.uint(len(mean) - width)):
        terms[2, i] *= texture[i] - mean[i]
    return terms


@kernel
def gather_at_vertices(
    terms: Floats, points: Floats, layout: TextureLayout, visible: Floats
) -> Floats:
    """Each vertex's stiffness xx, xy, yy and force x, y in the picture, (5, vertices)."""
    loads = np.zeros((5, points.shape[1]), np.float32)
    triangles, starts, pixels, shares = (
        layout.triangles,
        layout.starts,
        layout.pixels,
        layout.barycentric,
    )
    flat = layout.vertices
    for t in range(len(triangles)):
        if visible[t] == 0 or starts[t] == starts[t + 1]:
            continue
        uu = uv = vv = u_all = v_all = u_b = v_b = u_c = v_c = np.float32(0)
        for j in range(np.uint32(starts[t]), np.uint32(starts[t + 1])):
            i = np.uint32(pixels[j])
            u, v, residual = terms[0, i], terms[1, i], terms[2, i]
            uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
            u, v = u * residual, v * residual
            u_all, u_b, u_c = u_all + u, u_b + u * shares[0, j], u_c + u * shares[1, j]
            v_all, v_b, v_c = v_all + v, v_b + v * shares[0, j], v_c + v * shares[1, j]

        # The affine map from the picture to the texture turns slopes into the picture's axes.
        a, b, c = np.uint32(triangles[t, 0]), np.uint32(triangles[t, 1]), np.uint32(triangles[t, 2])
        x1, y1 = points[0, b] - points[0, a], points[1, b] - points[1, a]
        x2, y2 = points[0, c] - points[0, a], points[1, c] - points[1, a]
        u1, v1 = flat[0, b] - flat[0, a], flat[1, b] - flat[1, a]
        u2, v2 = flat[0, c] - flat[0, a], flat[1, c] - flat[1, a]
        area = x1 * y2 - x2 * y1
        ux, uy = (u1 * y2 - u2 * y1) / area, (u2 * x1 - u1 * x2) / area
        vx, vy = (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area
        third = visible[t] / np.float32(3)
        xx = third * (ux * (ux * uu + vx * uv) + vx * (ux * uv + vx * vv))
        xy = third * (uy * (ux * uu + vx * uv) + vy * (ux * uv + vx * vv))
        yy = third * (uy * (uy * uu + vy * uv) + vy * (uy * uv + vy * vv))
        for corner, u, v in (
            (a, u_all - u_b - u_c, v_all - v_b - v_c),
            (b, u_b, v_b),
            (c, u_c, v_c),
        ):
            loads[0, corner] += xx
            loads[1, corner] += xy
            loads[2, corner] += yy
            loads[3, corner] += visible[t] * (ux * u + vx * v)
            loads[4, corner] += visible[t] * (uy * u + vy * v)
    return loads


@kernel
def add_normal_equations(loads: Floats, jacobian: Floats, scale: float, system: Doubles) -> None:
    """Add `scale` times JᵀWJ (upper triangle) and, in the last column, JᵀWr to `system`."""
    count, n = len(jacobian), loads.shape[1]
    x, y = np.empty(n, np.float32), np.empty(n, np.float32)
    for p in range(count):
        total = np.float32(0)
        for i in range(n):
            total += loads[3, i] * jacobian[p, 0, i] + loads[4, i] * jacobian[p, 1, i]
        system[p, count] += scale * total
        for i in range(n):
            x[i] = loads[0, i] * jacobian[p, 0, i] + loads[1, i] * jacobian[p, 1, i]
            y[i] = loads[1, i] * jacobian[p, 0, i] + loads[2, i] * jacobian[p, 1, i]
        for other in range(p, count):
            total = np.float32(0)
            for i in range(n):
                total += x[i] * jacobian[other, 0, i] + y[i] * jacobian[other, 1, i]
            system[p, other] += scale * total


@kernel
def eliminate(system: Doubles, first: int, last: int) -> None:
    """Gaussian elimination of unknowns `first` to `last` from a symmetric, definite system.

    What remains below them is the Schur complement: all that is known about the other unknowns.
    """
    count = np.uint(len(system))
    for pivot in range(np.uint(first), np.uint(last)):
        for row in range(pivot + np.uint(1), count):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, count + np.uint(1)):
                system[row, column] -= factor * system[pivot, column]


@kernel
def back_substitute(system: Doubles) -> Doubles:
    """The solution of a system from which every unknown has been eliminated: -Δq of Eq. 19."""
    count = len(system)
    solution = np.empty(count)
    for row in range(count - 1, -1, -1):
        total = system[row, count]
        for column in range(row + 1, count):
            total -= system[row, column] * solution[column]
        solution[row] = total / system[row, row]
    return solution
