"""One frame of a lid model: search, register, learn (Orozco et al., section 4.2, ABM 1)."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import fixed_types, kernel
from mien.mesh.texture import sample
from mien.tracking.appearance import OUTLIER_SIGMAS, Appearance, learn, outlier_weight
from mien.tracking.eyes.lid_patch import (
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
# Past this closure, an eye that has sunk by some rows under a half-closed lid is tried too. It must
# fit clearly better. The lower lid sinks half as far.
_GLANCE_FROM, _GLANCE_ROWS, _GLANCE_LAST_STEP, _GLANCE_COST = 0.4, 2, 5, 0.85
_DARK_GREY = 8.0  # keeps noise from counting in the dark
_SKIN_INERTIA = 3000.0  # the cost of unfolded skin that is brighter or darker by 1 than drawn
_GLINT = 2.0  # brightness beyond this multiple of the patch's mean is a reflection
_LEAST_GAIN, _GAIN_INERTIA = 0.3, 0.3  # how the contrast may differ from the model's
_EVIDENCE = 0.1  # neighbouring pixels err together
# How far the patch slips from where the head model puts it: in a 30th of a second, and in all.
_SLIP_STEP_MM = 1.0
SLIP_MM = 0.85
# A lowered lid looks much like an open eye further down, so by this closure slip is much harder.
_CLOSING, _CLOSED_STIFFNESS = 0.5, 30.0
_LEARN_BELOW_CLOSURE, _LEARN_ABOVE_MATCH = 0.3, 0.6
# ω of Eq. 21-22, as the times over which the mean and the variance are remembered.
_MEMORY_S, _VARIANCE_MEMORY_S = 1.0, 1.0
_TETHER_S = 2.0  # the mean is drawn back to the first open eye, so that open stays open
_MOST_VARIANCE = 0.04
# As shares of the variance across the first patch.
_START_VARIANCE, _LEAST_VARIANCE = 0.1, 0.08


class LidModel(NamedTuple):
    """The model of one eye. Textures are flat patch of roughly logarithmic brightness."""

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

    @classmethod
    def from_patch(cls, points: Floats, patch: Floats) -> "LidModel":
        """The model after its first frame."""
        centred = patch - patch.sum() / PIXELS
        contrast = float(centred @ centred) / PIXELS + 1e-3
        appearance = Appearance.from_texture(patch, _START_VARIANCE * contrast)
        return cls(points, np.zeros(2), appearance, patch, patch.copy(), patch.copy(), contrast)


@kernel
def take_patch(image: Pixels, axes: Floats, points: Floats, slip: Doubles) -> tuple[Floats, float]:
    """The patch, as brightness relative to its mean grey; and that grey.

    `axes` (2+, 4) holds the eye's origin in the image, and the ends of its three unit vectors.
    """
    positions = np.empty((2, PIXELS), np.float32)
    for axis in range(2):
        origin = axes[axis, 0]
        x, y, z = axes[axis, 1] - origin, axes[axis, 2] - origin, axes[axis, 3] - origin
        origin += np.float32(x * slip[0] + y * slip[1])
        for i in range(PIXELS):
            positions[axis, i] = origin + x * points[0, i] + y * points[1, i] + z * points[2, i]
    patch = np.empty(PIXELS, np.float32)
    sample(image, positions[0], positions[1], patch)
    grey = np.float32(0)
    for i in range(PIXELS):
        grey += patch[i] * np.float32(1 / PIXELS)
    for i in range(PIXELS):
        value = min(patch[i], np.float32(_GLINT) * grey)
        patch[i] = np.float32(2) * (value - grey) / (value + grey + np.float32(_DARK_GREY))
    return patch, float(grey)


@kernel
def _compare(drawing: Floats, frame: Floats, residual: Floats) -> tuple[float, float, float]:
    """Eq. 13 with outliers (Eq. 18), after the best change of light: cost, gain and correlation.

    `drawing` comes from `draw_lid`, `frame` from `_prepare`. Level, slope and contrast are free,
    and so, within reason, is the brightness of the unfolded skin, which the open eye does not show.
    """
    d_level = d_slope = s_level = s_slope = dd = ds = ss = dp = sp = pp = np.float32(0)
    for i in range(PIXELS):
        weight, level, slope, p = frame[0, i], frame[1, i], frame[2, i], frame[3, i]
        d, s = weight * drawing[0, i], weight * drawing[1, i]
        d_level, d_slope = d_level + d * level, d_slope + d * slope
        s_level, s_slope = s_level + s * level, s_slope + s * slope
        dd, ds, ss = dd + d * drawing[0, i], ds + d * drawing[1, i], ss + s * drawing[1, i]
        dp, sp, pp = dp + d * p, sp + s * p, pp + weight * p * p
    dd = max(dd - d_level * d_level - d_slope * d_slope, np.float32(1e-3))
    ds -= d_level * s_level + d_slope * s_slope
    ss += np.float32(_SKIN_INERTIA) - s_level * s_level - s_slope * s_slope
    best_gain = float(
        (dp + _GAIN_INERTIA * dd - ds * sp / ss) / ((1 + _GAIN_INERTIA) * dd - ds * ds / ss)
    )
    gain = np.float32(max(best_gain, _LEAST_GAIN))
    skin = (sp - gain * ds) / ss

    level, slope = gain * d_level + skin * s_level, gain * d_slope + skin * s_slope
    cost, unexplained = (
        np.float32(_GAIN_INERTIA * dd * (gain - 1) ** 2 + _SKIN_INERTIA * skin**2),
        np.float32(0),
    )
    for i in range(PIXELS):
        expected = (
            gain * drawing[0, i] + skin * drawing[1, i] - level * frame[1, i] - slope * frame[2, i]
        )
        residual[i] = frame[3, i] - expected
        sigmas = frame[4, i] * abs(residual[i])
        inlier = min(sigmas, np.float32(OUTLIER_SIGMAS))
        cost, unexplained = (
            cost + inlier * (sigmas + sigmas - inlier),
            unexplained + sigmas * sigmas,
        )
    return (
        float(cost) / PIXELS,
        float(gain),
        math.sqrt(max(1 - float(unexplained / (pp + 1e-3)), 0.0)),
    )


@kernel
def _prepare(patch: Floats, variance: Floats) -> Floats:
    """What all closures are compared with, (5, PIXELS).

    The rows are one over the variance; the light's level and its slope across the eye,
    orthonormal under that weight; the patch without those two; and the root of the weight.
    """
    frame = np.empty((5, PIXELS), np.float32)
    total = moment = inertia = level = slope = np.float32(0)
    for i in range(PIXELS):
        weight = frame[0, i] = np.float32(1) / min(variance[i], np.float32(_MOST_VARIANCE))
        x = frame[2, i] = np.float32(np.uint32(i) % np.uint32(COLUMNS))
        total, moment, inertia = total + weight, moment + weight * x, inertia + weight * x * x
    for i in range(PIXELS):
        frame[1, i] = np.float32(1) / math.sqrt(total)
        frame[2, i] = (frame[2, i] - moment / total) / math.sqrt(inertia - moment * moment / total)
        level += frame[0, i] * frame[1, i] * patch[i]
        slope += frame[0, i] * frame[2, i] * patch[i]
    for i in range(PIXELS):
        frame[3, i] = patch[i] - level * frame[1, i] - slope * frame[2, i]
        frame[4, i] = math.sqrt(frame[0, i])
    return frame


@kernel
def _refine(
    patch: Floats,
    by_closure: Floats,
    residual: Floats,
    weight: Floats,
    lid: LidModel,
    evidence: float,
    stiffness: float,
    pull: float,
) -> float:
    """Eq. 19 for the slip, in place, and the closure, whose step is returned."""
    points, slip = lid.points, lid.slip
    xx = xr = yy = yc = cc = yr = cr = np.float32(0)
    for i in range(COLUMNS, PIXELS - COLUMNS):
        w = weight[i] * outlier_weight(weight[i] * residual[i] * residual[i])
        y = (patch[i + COLUMNS] - patch[i - COLUMNS]) / (
            points[1, i + COLUMNS] - points[1, i - COLUMNS]
        )
        run = points[0, i + 1] - points[0, i - 1]  # negative where a row ends
        x = (patch[i + 1] - patch[i - 1] - y * (points[1, i + 1] - points[1, i - 1])) / run
        # The iris moves sideways by itself, so it says nothing of where the eye is.
        off_iris = (i < (MARGIN + 1) * COLUMNS) | (i >= (MARGIN + OPENING) * COLUMNS)
        x *= np.float32(off_iris & (run > 0))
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
def _search(
    mean: Floats, eyeball: Floats, frame: Floats, first: int, last: int
) -> tuple[float, float]:
    """The best closure with the margin `first` to `last` rows down, and its cost."""
    drawing, residual = np.empty((2, PIXELS), np.float32), np.empty(PIXELS, np.float32)
    costs, best, coarse_best = np.empty(last - first + 1), 0, 0
    # Forward over every other row, then backward over the two beside the best.
    for turn in range((len(costs) + 1) // 2 + 2):
        step = 2 * turn
        if step >= len(costs):
            step = coarse_best + (1 if step - 2 < len(costs) else -1)
        if 0 <= step < len(costs):
            draw_lid(mean, eyeball, (first + step) / OPENING, drawing)
            costs[step] = _compare(drawing, frame, residual)[0]
            best = step if costs[step] < costs[best] else best
        if 2 * turn < len(costs):
            coarse_best = best
    rows = float(first + best)
    if 0 < best < len(costs) - 1:
        curvature = costs[best - 1] - 2 * costs[best] + costs[best + 1] + 1e-9
        rows += 0.5 * (costs[best - 1] - costs[best + 1]) / curvature
    return rows / OPENING, costs[best]


@fixed_types
@kernel
def follow_lid(
    image: Pixels, axes: Floats, lid: LidModel, slip_mm: float, elapsed_s: float, learns: bool
) -> tuple[float, float, float]:
    """Returns the closure (0 as first seen, 1 shut), the match (-1 to 1) and the mean grey."""
    patch, grey = take_patch(image, axes, lid.points, lid.slip)
    mean, frame = lid.appearance.mean, _prepare(patch, lid.appearance.variance)
    eyeball, residual = np.empty(PIXELS, np.float32), np.empty(PIXELS, np.float32)
    turn_eyeball(mean, patch, eyeball)
    drawing = np.empty((2, PIXELS), np.float32)

    # A lid shuts within two frames, so the search runs backward and forward over the whole range.
    closure, cost = _search(mean, eyeball, frame, _FIRST_STEP, _LAST_STEP)
    sunk = 0.0
    if closure > _GLANCE_FROM:
        # Or the gaze went down, and the eye with it.
        lowered, shift = np.empty(PIXELS, np.float32), _GLANCE_ROWS * COLUMNS
        for i in range(PIXELS):
            lowered[i] = eyeball[i - shift if i >= shift else i]
        glance, glance_cost = _search(mean, lowered, frame, _GLANCE_ROWS, _GLANCE_LAST_STEP)
        if glance_cost < _GLANCE_COST * cost:
            closure, eyeball, sunk = glance, lowered, _GLANCE_ROWS / 2 / OPENING

    by_closure = np.zeros(PIXELS, np.float32)
    for side in (-0.5, 0.5, 0.0):
        draw_lid(mean, eyeball, closure + side / OPENING, drawing)
        for i in range(PIXELS):
            by_closure[i] -= np.float32(2 * side * OPENING) * drawing[0, i]
    cost, gain, match = _compare(drawing, frame, residual)
    for i in range(PIXELS):
        by_closure[i] *= np.float32(gain)
        lid.estimated[i] = drawing[0, i]
        lid.current[i] = drawing[0, i] + residual[i] / np.float32(gain)
    weight = frame[0]
    stiffness = 1 / (_SLIP_STEP_MM**2 * min(30 * elapsed_s, 1.0))
    evidence = _EVIDENCE / max(cost, 1.0)
    stiffness *= 1 + _CLOSED_STIFFNESS * min(max(closure, 0.0) / _CLOSING, 1.0) ** 2
    closure += _refine(patch, by_closure, residual, weight, lid, evidence, stiffness, slip_mm**-2)

    if learns and abs(closure) < _LEARN_BELOW_CLOSURE and match > _LEARN_ABOVE_MATCH:
        _learn_open_eye(lid, closure, min(elapsed_s, _MEMORY_S / 2))
    return closure - sunk, match, grey


@kernel
def _learn_open_eye(lid: LidModel, closure: float, elapsed_s: float) -> None:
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
