"""The lid model: learn the open eye, and search for the lid (Orozco et al., section 4.2, ABM 1)."""

import math

import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import lanes, runs, total, zeros
from mien.tracking.appearance import OUTLIER_SIGMAS, Appearance, learn, outlier_weight
from mien.tracking.crop import Window
from mien.tracking.eyes.lid_patch import (
    COLUMNS,
    LAST_STEP,
    OPENING,
    PIXELS,
    SPAN,
    draw_lid,
    move_iris,
    sample_patch,
)
from mien.tracking.eyes.reader import FIRST_POINT, GAP, IRIS_X, IRIS_Y, POINTS
from mien.tracking.patch import Plane

_DARK_GREY = 8.0  # keeps noise from counting in the dark
_SKIN_INERTIA = 2400.0  # the cost of unfolded skin that is brighter or darker by 1 than drawn
_GLINT = 2.0  # brightness beyond this multiple of the patch's mean is a reflection
_LEAST_GAIN = 0.3  # the contrast may fall to this share of the model's,
_GAIN_INERTIA = 0.3  # at this cost
_MEMORY_S = 0.25  # ω of Eq. 21: short, so that the model shows the eye just before it closes
_VARIANCE_MEMORY_S = 1.0  # ω of Eq. 22
_LEAST_VARIANCE = 0.005  # of a camera's noise and the reader's misplacement
_MOST_VARIANCE = 0.04  # where the iris roams: it must still count
_IRIS_SHOWS_MM = 5.0  # through a narrower gap, the reader's iris is trusted less and less
_COLUMN_NUMBERS = np.arange(PIXELS, dtype=np.float32) % COLUMNS
_EVERYWHERE = np.ones(PIXELS, np.float32)


class Comparison(Struct):
    """One frame, and the lid that was last drawn to explain it."""

    weight: Floats
    """One over the variance."""
    root_weight: Floats
    level: Floats
    slope: Floats
    """The light's level and its slope across the eye, orthonormal under that weight."""
    patch: Floats
    """The frame without those two."""
    eyeball: Floats
    residual: Floats
    lid_slope: Floats
    """How the drawing changes as the lid goes down by a row."""
    drawing: Floats
    """As `draw_lid` fills it."""


class LidModel(Struct):
    """One eye as it was when last open. Textures are flat, of roughly logarithmic brightness."""

    reading: Floats
    """The reader's outputs, averaged like the texture. They are the shape that it is free of."""
    appearance: Appearance
    current: Floats
    estimated: Floats
    """The latest texture, and the model's account of it."""
    comparison: Comparison

    @classmethod
    def blank(cls) -> LidModel:
        rows, appearance = zeros(12, PIXELS), Appearance.blank(PIXELS, _MOST_VARIANCE)
        comparison = Comparison(*rows[2:10], drawing=rows[10:])
        return cls(np.zeros(POINTS.stop, np.float32), appearance, rows[0], rows[1], comparison)


@inner_kernel
def _take_patch(window: Window, plane: Plane, reading: Floats, patch: Floats) -> None:
    """For the lids of `reading`, as brightness relative to the mean grey."""
    sample_patch(window, plane, reading[FIRST_POINT:], patch)
    sums = lanes(0)
    for i in runs(0, PIXELS):
        sums += patch[i]
    grey = total(sums) / PIXELS
    for i in runs(0, PIXELS):
        value = min(patch[i], _GLINT * grey)
        patch[i] = 2 * (value - grey) / (value + grey + _DARK_GREY)


@inner_kernel
def learn_open_eye(
    model: LidModel, window: Window, plane: Plane, reading: Floats, elapsed_s: float
) -> None:
    """Eq. 21-22 on an eye that the reader finds open."""
    appearance, known = model.appearance, model.reading
    _take_patch(window, plane, reading, model.current)
    forgetting = min(elapsed_s / _MEMORY_S, 1.0)
    for i in runs(0, PIXELS):
        if forgetting == 1:
            appearance.mean[i], appearance.frames[i] = model.current[i], 1
        model.estimated[i] = appearance.mean[i]
    for k in range(len(known)):
        known[k] += forgetting * (reading[k] - known[k])
    slowly = min(elapsed_s / _VARIANCE_MEMORY_S, 1.0)
    learn(appearance, model.current, _EVERYWHERE, forgetting, slowly, _LEAST_VARIANCE)


@inner_kernel
def _prepare(frame: Comparison, variance: Floats) -> None:
    """Fill the weights and the light, and take that out of the patch."""
    weights = moments = inertias = levels = slopes = lanes(0)
    for i in runs(0, PIXELS):
        weight, x = 1 / min(variance[i], _MOST_VARIANCE), _COLUMN_NUMBERS[i]
        frame.weight[i], frame.root_weight[i] = weight, math.sqrt(weight)
        weights, moments, inertias = (
            weights + weight,
            moments + weight * x,
            inertias + weight * x * x,
        )
    mass, moment = total(weights), total(moments)
    level, per_spread = 1 / math.sqrt(mass), 1 / math.sqrt(total(inertias) - moment * moment / mass)
    for i in runs(0, PIXELS):
        frame.level[i], frame.slope[i] = level, (_COLUMN_NUMBERS[i] - moment / mass) * per_spread
        levels += frame.weight[i] * level * frame.patch[i]
        slopes += frame.weight[i] * frame.slope[i] * frame.patch[i]
    for i in runs(0, PIXELS):
        frame.patch[i] -= total(levels) * level + total(slopes) * frame.slope[i]


@inner_kernel
def _best_light(frame: Comparison) -> tuple[float, float, float, float, float]:
    """The drawing's gain, the unfolded skin's brightness, the level and slope, and their cost.

    Level, slope and contrast are free, and so, within reason, is the brightness of the unfolded
    skin, which the open eye does not show.
    """
    d_levels = d_slopes = s_levels = s_slopes = dds = dss = sss = dps = sps = lanes(0)
    for i in runs(0, PIXELS):
        drawn, unfolded, level, slope = (
            frame.drawing[0, i],
            frame.drawing[1, i],
            frame.level[i],
            frame.slope[i],
        )
        d, s = frame.weight[i] * drawn, frame.weight[i] * unfolded
        d_levels, d_slopes = d_levels + d * level, d_slopes + d * slope
        s_levels, s_slopes = s_levels + s * level, s_slopes + s * slope
        dds, dss, sss = dds + d * drawn, dss + d * unfolded, sss + s * unfolded
        dps, sps = dps + d * frame.patch[i], sps + s * frame.patch[i]
    d_level, d_slope, s_level, s_slope = (
        total(d_levels),
        total(d_slopes),
        total(s_levels),
        total(s_slopes),
    )
    dd = max(total(dds) - d_level * d_level - d_slope * d_slope, 1e-3)
    ds = total(dss) - d_level * s_level - d_slope * s_slope
    ss = total(sss) + _SKIN_INERTIA - s_level * s_level - s_slope * s_slope
    dp, sp = total(dps), total(sps)
    gain = (dp + _GAIN_INERTIA * dd - ds * sp / ss) / ((1 + _GAIN_INERTIA) * dd - ds * ds / ss)
    gain = max(gain, _LEAST_GAIN)
    skin = (sp - gain * ds) / ss
    cost = _GAIN_INERTIA * dd * (gain - 1) * (gain - 1) + _SKIN_INERTIA * skin * skin
    return gain, skin, gain * d_level + skin * s_level, gain * d_slope + skin * s_slope, cost


@inner_kernel
def _compare(frame: Comparison, open_eye: Floats, step: float) -> tuple[float, float]:
    """Eq. 13 with outliers (Eq. 18) for the lid at `step`, in the best light: cost and gain."""
    draw_lid(open_eye, frame.eyeball, step, frame.drawing)
    gain, skin, level, slope, light_cost = _best_light(frame)
    costs = lanes(0)
    for i in runs(0, PIXELS):
        expected = gain * frame.drawing[0, i] + skin * frame.drawing[1, i]
        expected -= level * frame.level[i] + slope * frame.slope[i]
        frame.residual[i] = frame.patch[i] - expected
        sigmas = frame.root_weight[i] * abs(frame.residual[i])
        inlier = min(sigmas, OUTLIER_SIGMAS)
        costs += inlier * (sigmas + sigmas - inlier)
    return light_cost + total(costs), gain


@inner_kernel
def _search(frame: Comparison, open_eye: Floats) -> int:
    """The best step. A lid shuts within two frames, so all of its range is tried."""
    best, least_cost = 0, math.inf
    # Forward over every other row, then backward over the two beside the best.
    for forward in (True, False):
        first, last, stride = (0, LAST_STEP + 1, 2) if forward else (best + 1, best - 2, -2)
        for step in range(first, last, stride):
            cost = _compare(frame, open_eye, float(step))[0]
            if cost < least_cost:
                best, least_cost = step, cost
    return best


@inner_kernel
def find_lid(
    model: LidModel, window: Window, plane: Plane, reading: Floats
) -> tuple[float, float, float]:
    """The gap on a frame, the match (0 to 1), and how far the iris has moved, in millimetres.

    The gap is below 0 when the lashes lie on the cheek.
    """
    frame, known, open_eye = model.comparison, model.reading, model.appearance.mean
    _take_patch(window, plane, known, frame.patch)
    _prepare(frame, model.appearance.variance)
    trust = min(max(reading[GAP] / _IRIS_SHOWS_MM, 0.0), 1.0)
    column_mm = SPAN * (known[FIRST_POINT + 6] - known[FIRST_POINT]) / (COLUMNS - 1)
    across_mm = trust * (reading[IRIS_X] - known[IRIS_X])
    down_mm = trust * (reading[IRIS_Y] - known[IRIS_Y])
    move_iris(
        open_eye, across_mm / max(column_mm, 0.1), down_mm * OPENING / known[GAP], frame.eyeball
    )
    step = float(_search(frame, open_eye))

    # Eq. 19 for the closure, with its Jacobian by differences.
    for side in (-0.5, 0.5):
        draw_lid(open_eye, frame.eyeball, step + side, frame.drawing)
        for i in runs(0, PIXELS):
            drawn = frame.drawing[0, i]
            frame.lid_slope[i] = drawn if side < 0 else drawn - frame.lid_slope[i]
    gain = _compare(frame, open_eye, step)[1]
    force = stiffness = unexplained = energy = lanes(0)
    for i in runs(0, PIXELS):
        unexplained += frame.weight[i] * frame.residual[i] * frame.residual[i]
        energy += frame.weight[i] * frame.patch[i] * frame.patch[i]
        residual, slope = frame.residual[i] * (1 / gain), frame.lid_slope[i]
        weight = frame.weight[i] * outlier_weight(frame.root_weight[i] * residual)
        force, stiffness = force + weight * slope * residual, stiffness + weight * slope * slope
        model.current[i], model.estimated[i] = frame.drawing[0, i] + residual, frame.drawing[0, i]
    step += min(max(total(force) / (total(stiffness) + 1.0), -0.5), 0.5)
    match = math.sqrt(max(1 - total(unexplained) / (total(energy) + 1e-3), 0.0))
    return known[GAP] * (1 - step / OPENING), match, math.hypot(across_mm, down_mm)
