"""One Gauss-Newton step that aligns the mesh with its appearance (Orozco et al., Eq. 13-19).

A texture pixel moves with the three corners of its triangle. So its share of the normal equations
is first gathered at the vertices, as a force and a 2 x 2 stiffness in the picture, and only those
meet the Jacobian of the projection. The gradient is exact. The Hessian is a little too large,
since a triangle's stiffness is split among its corners, and that only damps the step.
"""

import math

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import lanes, padded, runs, total, zeros
from mien.mesh.texture import Bundles, TextureLayout
from mien.tracking.appearance import outlier_weight
from mien.tracking.head.contrast import BandPassedTexture

# A triangle fades in between these cosines of its angle to the line of sight.
_EDGE_ON, _FACING = 0.2, 0.7


class Step(Struct):
    """What the parts of a step hand on to each other. Triangles are in the order of `bundles`."""

    bundles: Bundles
    areas: Floats
    """Twice each triangle's area in square millimetres."""
    outlines: Floats
    """As `warp` leaves them."""
    visible: Floats
    """For each triangle, 0 if it is turned away or outside the image, up to 1."""
    terms: Floats
    """(3, pixels): the slope across and down, and the residual."""
    triangle_loads: Floats
    """(9, triangles): stiffness xx, xy and yy at any corner, then force x and y at each."""
    loads: Floats
    """(5, vertices): stiffness xx, xy and yy, and force x and y."""
    pushed: Floats
    """(2, vertices): the force that one entry of the state causes."""

    @classmethod
    def on(cls, layout: TextureLayout, areas: Floats) -> Step:
        bundles, vertices = layout.bundles, layout.vertices.shape[1]
        rows, terms = zeros(16, len(bundles.numbers)), zeros(3, len(layout.mask))
        areas = padded(areas[bundles.numbers].astype(np.float32))
        return cls(
            bundles,
            areas,
            rows[:6],
            rows[6],
            terms,
            rows[7:],
            zeros(5, vertices),
            zeros(2, vertices),
        )


@inner_kernel
def judge_visibility(step: Step, px2_per_mm2: float, rows: int, columns: int) -> None:
    """Fill `step.visible`, for an image of this size."""
    outlines = step.outlines
    for t in runs(0, len(step.areas)):
        area = outlines[2, t] * outlines[5, t] - outlines[4, t] * outlines[3, t]
        fade = (area / (step.areas[t] * px2_per_mm2) - _EDGE_ON) / (_FACING - _EDGE_ON)
        fade = min(max(fade, 0), 1)
        for axis in range(2):
            first, second, third = outlines[axis, t], outlines[2 + axis, t], outlines[4 + axis, t]
            low, high = first + min(min(second, third), 0), first + max(max(second, third), 0)
            fade *= (low > 0) * (high < (rows if axis else columns) - 1)
        step.visible[t] = fade


@inner_kernel
def weigh_pixels(
    step: Step,
    texture: BandPassedTexture,
    detail: Floats,
    mean: Floats,
    variance: Floats,
    trust: Floats,
) -> None:
    """Eq. 13, 15 and 18: fill `step.terms`.

    All are scaled by the root of the pixel's weight ξ / σ². The slope is the average of the
    texture's and the model's, which makes the step accurate to second order.
    """
    row, terms = texture.width, step.terms
    for i in runs(texture.start, texture.stop):
        residual, precision = detail[i] - mean[i], 1 / variance[i]
        root = math.sqrt(trust[i] * outlier_weight(residual * math.sqrt(precision)) * precision)
        terms[0, i] = root * 0.25 * (detail[i + 1] - detail[i - 1] + mean[i + 1] - mean[i - 1])
        terms[1, i] = (
            root * 0.25 * (detail[i + row] - detail[i - row] + mean[i + row] - mean[i - row])
        )
        terms[2, i] = root * residual


@inner_kernel
def gather_at_triangles(step: Step) -> None:
    """Fill `step.triangle_loads` from `step.terms`."""
    bundles, outlines, loads = step.bundles, step.outlines, step.triangle_loads
    across, down, residuals, edges = step.terms[0], step.terms[1], step.terms[2], bundles.edges
    for bundle, t in enumerate(runs(0, len(step.areas))):
        uu = uv = vv = u_all = v_all = u_b = v_b = u_c = v_c = lanes(0)
        for j in runs(bundles.starts[bundle], bundles.starts[bundle + 1]):
            i, second, third = bundles.pixels[j], bundles.shares[0, j], bundles.shares[1, j]
            u, v, residual = across[i], down[i], residuals[i]
            uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
            u, v = u * residual, v * residual
            u_all, u_b, u_c = u_all + u, u_b + u * second, u_c + u * third
            v_all, v_b, v_c = v_all + v, v_b + v * second, v_c + v * third

        # The affine map from the picture to the texture turns slopes into the picture's axes.
        x1, y1, x2, y2 = outlines[2, t], outlines[3, t], outlines[4, t], outlines[5, t]
        u1, v1, u2, v2 = edges[0, t], edges[1, t], edges[2, t], edges[3, t]
        visible, per_area = step.visible[t], 1 / max(x1 * y2 - x2 * y1, 1e-6)
        ux, uy = (u1 * y2 - u2 * y1) * per_area, (u2 * x1 - u1 * x2) * per_area
        vx, vy = (v1 * y2 - v2 * y1) * per_area, (v2 * x1 - v1 * x2) * per_area
        loads[0, t] = visible / 3 * (ux * (ux * uu + vx * uv) + vx * (ux * uv + vx * vv))
        loads[1, t] = visible / 3 * (uy * (ux * uu + vx * uv) + vy * (ux * uv + vx * vv))
        loads[2, t] = visible / 3 * (uy * (uy * uu + vy * uv) + vy * (uy * uv + vy * vv))
        row = 3
        for u, v in ((u_all - u_b - u_c, v_all - v_b - v_c), (u_b, v_b), (u_c, v_c)):
            loads[row, t], loads[row + 1, t] = (
                visible * (ux * u + vx * v),
                visible * (uy * u + vy * v),
            )
            row += 2


@inner_kernel
def gather_at_vertices(step: Step) -> None:
    """Fill `step.loads` from `step.triangle_loads`."""
    loads, own, corners = step.loads, step.triangle_loads, step.bundles.corners
    for row in range(5):
        for i in runs(0, loads.shape[1]):
            loads[row, i] = 0
    for t in range(len(step.areas)):
        for corner in range(3):
            vertex = np.uint32(corners[corner, t])  # unsigned, so not tested for being negative
            for row in range(5):
                loads[row, vertex] += own[np.uint32(row if row < 3 else row + 2 * corner), t]


@inner_kernel
def add_normal_equations(
    step: Step, jacobian: Floats, count: int, scale: float, system: Doubles
) -> None:
    """Add `scale` times JᵀWJ (upper triangle) and, in column `count`, JᵀWr to `system`."""
    loads, pushed, n = step.loads, step.pushed, step.loads.shape[1]
    for p in range(count):
        sums = lanes(0)
        for i in runs(0, n):
            x, y = jacobian[p, 0, i], jacobian[p, 1, i]
            sums += loads[3, i] * x + loads[4, i] * y
            pushed[0, i] = loads[0, i] * x + loads[1, i] * y
            pushed[1, i] = loads[1, i] * x + loads[2, i] * y
        system[p, count] += scale * total(sums)
        for other in range(p, count):
            sums = lanes(0)
            for i in runs(0, n):
                sums += pushed[0, i] * jacobian[other, 0, i] + pushed[1, i] * jacobian[other, 1, i]
            system[p, other] += scale * total(sums)


@inner_kernel
def eliminate(system: Doubles, count: int, first: int, last: int) -> None:
    """Gaussian elimination of unknowns `first` to `last` among `count`, in a definite system.

    What remains below them is the Schur complement: all that is known about the other unknowns.
    """
    for pivot in range(first, last):
        for row in range(pivot + 1, count):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, count + 1):
                system[row, column] -= factor * system[pivot, column]


@inner_kernel
def back_substitute(system: Doubles, count: int) -> None:
    """Once every unknown is eliminated, turn column `count` into the solution: -Δq of Eq. 19."""
    for row in range(count - 1, -1, -1):
        for column in range(row + 1, count):
            system[row, count] -= system[row, column] * system[column, count]
        system[row, count] /= system[row, row]
