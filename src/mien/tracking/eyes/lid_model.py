"""The lid model: learn the open eye, and search for the lid (Orozco et al., section 4.2, ABM 1)."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats, Pixels
from mien.kernels import fixed_types, kernel
from mien.mesh.texture import sample
from mien.tracking.appearance import OUTLIER_SIGMAS, Appearance, learn, outlier_weight
from mien.tracking.eyes.lid_patch import (
    COLUMNS,
    OPENING,
    ROWS,
    SPAN,
    draw_lid,
    move_iris,
    place_patch,
)
from mien.tracking.eyes.reader import EYE_GRID, GAP, IRIS, POINTS

PIXELS = ROWS * COLUMNS
_LAST_STEP = OPENING + 2  # the lashes of a shut eye lie on the cheek, two rows below the opening
_DARK_GREY = 8.0  # keeps noise from counting in the dark
_SKIN_INERTIA = 3000.0  # the cost of unfolded skin that is brighter or darker by 1 than drawn
_GLINT = 2.0  # brightness beyond this multiple of the patch's mean is a reflection
_LEAST_GAIN = 0.3  # the contrast may fall to this share of the model's,
_GAIN_INERTIA = 0.3  # at this cost
_MEMORY_S = 0.25  # ω of Eq. 21: short, so that the model shows the eye just before it closes
_VARIANCE_MEMORY_S = 1.0  # ω of Eq. 22
_LEAST_VARIANCE = 0.005  # of a camera's noise and the reader's misplacement
_MOST_VARIANCE = 0.04  # where the iris roams: it must still count
_IRIS_SHOWS_MM = 5.0  # through a narrower gap, the reader's iris is trusted less and less
_IRIS, _POINTS = IRIS.start, POINTS.start


class LidModel(NamedTuple):
    """One eye as it was when last open. Textures are flat, of roughly logarithmic brightness."""

    reading: Floats
    """The reader's outputs, averaged like the texture. They are the shape that it is free of."""
    textures: Floats
    """(5, PIXELS): the fields of `Appearance`, then the latest texture and its estimate."""

    @classmethod
    def blank(cls) -> "LidModel":
        textures = np.zeros((5, PIXELS), np.float32)
        textures[1] = _MOST_VARIANCE
        return cls(np.zeros(POINTS.stop, np.float32), textures)


@kernel
def _take_patch(image: Pixels, axes: Floats, reading: Floats) -> Floats:
    """Eq. 4 for the lids of `reading`, as brightness relative to the mean grey."""
    positions = place_patch(axes, reading[_POINTS:], EYE_GRID.depth_mm)
    patch = np.empty(PIXELS, np.float32)
    sample(image, positions[0], positions[1], patch)
    grey = np.float32(0)
    for i in range(PIXELS):
        grey += patch[i] * np.float32(1 / PIXELS)
    for i in range(PIXELS):
        value = min(patch[i], np.float32(_GLINT) * grey)
        patch[i] = np.float32(2) * (value - grey) / (value + grey + np.float32(_DARK_GREY))
    return patch


@fixed_types
@kernel
def learn_open_eye(
    image: Pixels, axes: Floats, reading: Floats, known: Floats, textures: Floats, elapsed_s: float
) -> None:
    """Eq. 21-22 on an eye that the reader finds open. `known` and `textures` are a `LidModel`."""
    patch = _take_patch(image, axes, reading)
    forgetting = min(elapsed_s / _MEMORY_S, 1.0)
    if forgetting == 1:
        for i in range(PIXELS):
            textures[0, i], textures[2, i] = patch[i], 1
    for i in range(len(known)):
        known[i] += forgetting * (reading[i] - known[i])
    for i in range(PIXELS):
        textures[3, i], textures[4, i] = patch[i], textures[0, i]
    appearance, seen = Appearance(textures[0], textures[1], textures[2]), np.ones_like(patch)
    slowly = min(elapsed_s / _VARIANCE_MEMORY_S, 1.0)
    learn(appearance, patch, seen, forgetting, slowly, _LEAST_VARIANCE)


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
def _search(mean: Floats, eyeball: Floats, frame: Floats) -> float:
    """The best closure, to a row. A lid shuts within two frames, so all of its range is tried."""
    drawing, residual = np.empty((2, PIXELS), np.float32), np.empty(PIXELS, np.float32)
    best, least_cost = 0, math.inf
    # Forward over every other row, then backward over the two beside the best.
    for forward in (True, False):
        first, last, stride = (0, _LAST_STEP + 1, 2) if forward else (best + 1, best - 2, -2)
        for step in range(first, last, stride):
            draw_lid(mean, eyeball, step / OPENING, drawing)
            cost = _compare(drawing, frame, residual)[0]
            if cost < least_cost:
                best, least_cost = step, cost
    return best / OPENING


@fixed_types
@kernel
def find_lid(
    image: Pixels, axes: Floats, reading: Floats, known: Floats, textures: Floats
) -> tuple[float, float, float]:
    """The gap on a frame, the match (0 to 1), and how far the iris has moved, in millimetres.

    The gap is below 0 when the lashes lie on the cheek.
    """
    mean, frame = textures[0], _prepare(_take_patch(image, axes, known), textures[1])
    trust = min(max(reading[GAP] / _IRIS_SHOWS_MM, 0.0), 1.0)
    column_mm = SPAN * (known[_POINTS + 6] - known[_POINTS]) / (COLUMNS - 1)
    across_mm = trust * (reading[_IRIS] - known[_IRIS])
    down_mm = trust * (reading[_IRIS + 1] - known[_IRIS + 1])
    eyeball = move_iris(mean, across_mm / max(column_mm, 0.1), down_mm * OPENING / known[GAP])
    closure = _search(mean, eyeball, frame)

    # Eq. 19 for the closure, with its Jacobian by differences.
    drawing, residual = np.empty((2, PIXELS), np.float32), np.empty(PIXELS, np.float32)
    slope = np.zeros(PIXELS, np.float32)
    for side in (-0.5, 0.5, 0.0):
        draw_lid(mean, eyeball, closure + side / OPENING, drawing)
        for i in range(PIXELS):
            slope[i] += np.float32(2 * side) * drawing[0, i]
    _, gain, match = _compare(drawing, frame, residual)
    force = stiffness = np.float32(0)
    for i in range(PIXELS):
        residual[i] /= np.float32(gain)
        weight = frame[0, i] * outlier_weight(frame[0, i] * residual[i] * residual[i])
        force += weight * slope[i] * residual[i]
        stiffness += weight * slope[i] * slope[i]
        textures[3, i], textures[4, i] = drawing[0, i] + residual[i], drawing[0, i]
    closure += min(max(float(force / (stiffness + 1)), -0.5), 0.5) / OPENING
    return float(known[GAP] * (1 - closure)), match, math.hypot(across_mm, down_mm)
