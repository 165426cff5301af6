"""One frame of a lid model: search, register, learn (Orozco et al., section 4.2, ABM 1)."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import kernel
from mien.mesh.texture import sample
from mien.tracking.appearance import OUTLIER_SIGMAS, Appearance, learn, outlier_weight
from mien.tracking.lid_patch import (
    COLUMNS,
    MARGIN,
    OPENING,
    ROWS,
    draw_lid,
    lift_lid,
    turn_eyeball,
)

PIXELS = ROWS * COLUMNS
# The whole range is searched a row at a time: from wider than open to lashes on the cheek.
_FIRST_STEP, _LAST_STEP = -3, OPENING + 3
_USUAL_VARIANCE, _SHADING_POWER = 0.04, 0.0
_PROBE_MM = 0.7  # the picture's slope is taken over this distance
_GLINT = 2.0  # brightness beyond this multiple of the patch's mean is a reflection
_LEAST_GAIN, _GAIN_INERTIA = 0.3, 0.3  # how the contrast may differ from the model's
_EVIDENCE = 0.1  # neighbouring pixels err together
# How far the patch slips from where the head model puts it: in a 30th of a second, and in all.
_SLIP_STEP_MM = 1.0
SLIP_MM = 0.8
_LEARN_BELOW_CLOSURE, _LEARN_ABOVE_MATCH = 0.3, 0.6
# ω of Eq. 21-22, as the times over which the mean and the variance are remembered.
_MEMORY_S, _VARIANCE_MEMORY_S = 1.0, 1.0
_TETHER_S = 2.0  # the mean is drawn back to the first open eye, so that open stays open
_MOST_VARIANCE = 0.04
# As shares of the variance across the first patch.
START_VARIANCE, _LEAST_VARIANCE = 0.07, 0.028


class Lid(NamedTuple):
    """The model of one eye. Textures are flat patches of roughly logarithmic brightness."""

    points: Floats
    """(3, PIXELS): the patch in the eye's own axes, in millimetres."""
    slip: Doubles
    """x and y in those axes, by which the patch is moved."""
    appearance: Appearance
    first_sight: Floats
    current: Floats
    estimated: Floats
    contrast: float
    """The variance across the first patch."""


@kernel
def take_patch(image: Pixels, axes: Floats, points: Floats, slip: Doubles) -> tuple[Floats, float]:
    """The patch, and two more that lie `_PROBE_MM` along x and y, (3 * PIXELS); and its mean grey.

    `axes` (2+, 4) holds the eye's origin in the image, and the ends of its three unit vectors.
    """
    positions = np.empty((2, 3 * PIXELS), np.float32)
    for axis in range(2):
        origin = axes[axis, 0]
        x, y, z = axes[axis, 1] - origin, axes[axis, 2] - origin, axes[axis, 3] - origin
        origin += np.float32(x * slip[0] + y * slip[1])
        for i in range(PIXELS):
            position = origin + x * points[0, i] + y * points[1, i] + z * points[2, i]
            positions[axis, i] = position
            positions[axis, i + PIXELS] = position + np.float32(_PROBE_MM) * x
            positions[axis, i + 2 * PIXELS] = position + np.float32(_PROBE_MM) * y
    patches = np.empty(3 * PIXELS, np.float32)
    sample(image, positions[0], positions[1], patches)
    grey = np.float32(0)
    for i in range(PIXELS):
        grey += patches[i] * np.float32(1 / PIXELS)
    for i in range(3 * PIXELS):
        value = min(patches[i], np.float32(_GLINT) * grey)
        patches[i] = np.float32(2) * (value - grey) / (value + grey + np.float32(8))
    return patches, float(grey)


@kernel
def compare(
    patch: Floats, drawn: Floats, weight: Floats, light: Floats, residual: Floats
) -> tuple[float, float, float]:
    """Eq. 13 with outliers (Eq. 18), after the best change of light: cost, gain and correlation.

    `light` (2, PIXELS) holds the level and the slope across the eye, orthonormal under `weight`.
    """
    patch_level = patch_slope = drawn_level = drawn_slope = both = own = model = np.float32(0)
    for i in range(PIXELS):
        seen, expected = weight[i] * patch[i], weight[i] * drawn[i]
        patch_level, patch_slope = (
            patch_level + seen * light[0, i],
            patch_slope + seen * light[1, i],
        )
        drawn_level, drawn_slope = (
            drawn_level + expected * light[0, i],
            drawn_slope + expected * light[1, i],
        )
        both, own, model = (
            both + seen * drawn[i],
            own + seen * patch[i],
            model + expected * drawn[i],
        )
    both -= patch_level * drawn_level + patch_slope * drawn_slope
    own = max(own - patch_level**2 - patch_slope**2, np.float32(1e-3))
    model = max(model - drawn_level**2 - drawn_slope**2, np.float32(1e-3))
    best_gain = float(both / model + _GAIN_INERTIA) / (1 + _GAIN_INERTIA)
    gain = np.float32(max(best_gain, _LEAST_GAIN))
    level, slope = patch_level - gain * drawn_level, patch_slope - gain * drawn_slope
    cost = np.float32(_GAIN_INERTIA * model * (gain - 1) ** 2)
    for i in range(PIXELS):
        residual[i] = patch[i] - gain * drawn[i] - level * light[0, i] - slope * light[1, i]
        sigmas = math.sqrt(weight[i]) * abs(residual[i])
        inlier = min(sigmas, np.float32(OUTLIER_SIGMAS))
        cost += inlier * (sigmas + sigmas - inlier)
    return float(cost) / PIXELS, float(gain), float(both) / math.sqrt(own * model)


@kernel
def _weights_and_light(variance: Floats) -> tuple[Floats, Floats]:
    weight, light = np.empty(PIXELS, np.float32), np.empty((2, PIXELS), np.float32)
    total = moment = inertia = np.float32(0)
    for i in range(PIXELS):
        weight[i] = np.float32(1) / min(variance[i], np.float32(_MOST_VARIANCE))
        x = light[1, i] = np.float32(np.uint32(i) % np.uint32(COLUMNS))
        total, moment, inertia = (
            total + weight[i],
            moment + weight[i] * x,
            inertia + weight[i] * x * x,
        )
    for i in range(PIXELS):
        light[0, i] = np.float32(1) / math.sqrt(total)
        light[1, i] = (light[1, i] - moment / total) / math.sqrt(inertia - moment * moment / total)
    return weight, light


@kernel
def _refine(
    patches: Floats,
    by_closure: Floats,
    residual: Floats,
    weight: Floats,
    slip: Doubles,
    evidence: float,
    stiffness: float,
    pull: float,
) -> float:
    """Eq. 19 for the slip, in place, and the closure, whose step is returned."""
    xx = xr = yy = yc = cc = yr = cr = np.float32(0)
    for i in range(PIXELS):
        w = weight[i] * outlier_weight(weight[i] * residual[i] * residual[i])
        x = (patches[i + PIXELS] - patches[i]) * np.float32(1 / _PROBE_MM)
        y = (patches[i + 2 * PIXELS] - patches[i]) * np.float32(1 / _PROBE_MM)
        # The iris moves sideways by itself, so it says nothing of where the eye is.
        x *= np.float32((i < (MARGIN + 1) * COLUMNS) | (i >= (MARGIN + OPENING) * COLUMNS))
        c, r = by_closure[i], residual[i]
        xx, xr, yy, yr = xx + w * x * x, xr + w * x * r, yy + w * y * y, yr + w * y * r
        yc, cc, cr = yc + w * y * c, cc + w * c * c, cr + w * c * r
    slip[0] -= (evidence * xr + pull * slip[0]) / (evidence * xx + stiffness + pull)
    closure_stiffness = evidence * cc + 1
    coupling = evidence * yc / closure_stiffness
    down = -(evidence * yr + pull * slip[1]) / (evidence * (yy - coupling * yc) + stiffness + pull)
    slip[1] += down
    step = min(max(float(evidence * cr / closure_stiffness), -0.5 / OPENING), 0.5 / OPENING)
    return -float(down * coupling) - step


@kernel
def follow_lid(
    image: Pixels, axes: Floats, lid: Lid, slip_mm: float, elapsed_s: float
) -> tuple[float, float, float]:
    """Returns the closure (0 as first seen, 1 shut), the match (-1 to 1) and the mean grey."""
    patches, grey = take_patch(image, axes, lid.points, lid.slip)
    mean, drawn = lid.appearance.mean, lid.estimated
    weight, light = _weights_and_light(lid.appearance.variance)
    eyeball, residual = np.empty(PIXELS, np.float32), np.empty(PIXELS, np.float32)
    turn_eyeball(mean, patches, eyeball)
    shading = (lid.contrast / _USUAL_VARIANCE) ** _SHADING_POWER

    # A lid shuts within two frames, so the search runs backward and forward over the whole range.
    costs, best = np.empty(_LAST_STEP - _FIRST_STEP + 1), 0
    for step in range(len(costs)):
        draw_lid(mean, eyeball, (step + _FIRST_STEP) / OPENING, shading, drawn)
        costs[step] = compare(patches, drawn, weight, light, residual)[0]
        best = step if costs[step] < costs[best] else best
    closure = (best + _FIRST_STEP) / OPENING
    if 0 < best < len(costs) - 1:
        curvature = costs[best - 1] - 2 * costs[best] + costs[best + 1] + 1e-9
        closure += 0.5 * (costs[best - 1] - costs[best + 1]) / curvature / OPENING

    by_closure = np.empty(PIXELS, np.float32)
    draw_lid(mean, eyeball, closure - 0.5 / OPENING, shading, by_closure)
    draw_lid(mean, eyeball, closure + 0.5 / OPENING, shading, residual)
    for i in range(PIXELS):
        by_closure[i] = (by_closure[i] - residual[i]) * np.float32(OPENING)
    draw_lid(mean, eyeball, closure, shading, drawn)
    cost, gain, match = compare(patches, drawn, weight, light, residual)
    for i in range(PIXELS):
        by_closure[i] *= np.float32(gain)
        lid.current[i] = drawn[i] + residual[i] / np.float32(gain)
    stiffness = 1 / (_SLIP_STEP_MM**2 * min(30 * elapsed_s, 1.0))
    evidence = _EVIDENCE / max(cost, 1.0)
    closure += _refine(
        patches, by_closure, residual, weight, lid.slip, evidence, stiffness, slip_mm**-2
    )

    if abs(closure) < _LEARN_BELOW_CLOSURE and match > _LEARN_ABOVE_MATCH:
        _learn_open_eye(lid, closure, min(elapsed_s, _MEMORY_S / 2))
    return closure, match, grey


@kernel
def _learn_open_eye(lid: Lid, closure: float, elapsed_s: float) -> None:
    """Eq. 21-22 on the shape-free texture, so that a lid that droops is not learnt as open."""
    texture, seen = np.empty(PIXELS, np.float32), np.empty(PIXELS, np.float32)
    lift_lid(lid.current, closure, texture, seen)
    mean, first_sight = lid.appearance.mean, lid.first_sight
    for i in range(PIXELS):
        seen[i] *= np.float32(1 - abs(closure) / _LEARN_BELOW_CLOSURE)
        mean[i] += np.float32(elapsed_s / _TETHER_S) * (first_sight[i] - mean[i])
    least = _LEAST_VARIANCE * lid.contrast
    learn(
        lid.appearance, texture, seen, elapsed_s / _MEMORY_S, elapsed_s / _VARIANCE_MEMORY_S, least
    )
