"""One frame of the head model: predict, register, learn (Orozco et al., section 4.2, ABM 2)."""

import math

import numpy as np

from mien.actions import priors_of_all
from mien.arrays import Doubles, Floats, Indices, Pixels
from mien.kernels import Struct, fixed_types, inner_kernel, kernel
from mien.kernels.lanes import lanes, least, runs, total
from mien.mesh.camera import NO_DERIVATIVES, POSE, Points, place
from mien.mesh.fitting import STATE
from mien.mesh.texture import warp
from mien.tracking.appearance import Appearance, learn
from mien.tracking.crop import Window, fill_window, frame_window, shrink
from mien.tracking.head.contrast import BandPassedTexture, normalise, sum_neighbours
from mien.tracking.head.registration import (
    Step,
    add_normal_equations,
    back_substitute,
    eliminate,
    gather_at_triangles,
    gather_at_vertices,
    judge_visibility,
    weigh_pixels,
)
from mien.tracking.head.surface import DEPTH_UNITS

_MARGIN_MM = 10.0  # room around the predicted face, for motion that was not predicted
_PIXELS_PER_TEXEL = 0.8  # the picture is shrunk until its pixels approach the texture's
# Neighbouring pixels err together, so each counts as this much of an independent one.
_EVIDENCE = 0.3
# How far pose (radians, millimetres) and actions stray from their prediction in _STEP_S.
_STEP_S = 1 / 30
_STRAY = (0.02, 0.02, 0.02, 5.0, 5.0, 10.0, *priors_of_all("step"))
_ABOVE_REST = priors_of_all("above_rest")
_BELOW_REST = priors_of_all("below_rest")
_ITERATIONS = 4
_SETTLED_PX = 0.2  # a step that moves the vertices less than this, in texture pixels
_MOMENTUM = 0.7  # the share of its velocity that the head is expected to keep for _STEP_S
_NEW_VIEW_RAD = 0.025  # depth is learnt from a frame when the head has turned this far
# β of Eq. 24-25, as the times over which the mean and the variance are remembered.
_MEMORY_S, _VARIANCE_MEMORY_S = 2.0, 1.0
# The mean is also drawn back toward the first sight of each pixel, which bounds drift.
_TETHER_S = 8.0
_FIRST_SIGHT_S = 0.3
COVERED_MATCH = 0.45
"""A part of the face that matches less than this has something over it."""
_COVERED_LEARNING = 0.1  # not none, since the cover may be what the model began with
START_VARIANCE = 0.3
_LEAST_VARIANCE = 0.06
_SMOOTHED_VARIANCE = 0.02


class Motion(Struct):
    """Where the head is, and what is known about its depth."""

    state: Doubles
    """q of Eq. 6, followed by the coefficients of the depth units."""
    predicted: Doubles
    velocity: Doubles
    """Of the pose, per second."""
    depth_information: Doubles
    """The inverse covariance of the depth coefficients (upper triangle), in frames' evidence."""
    last_view: Doubles
    """Pitch and yaw when depth was last learnt."""

    @classmethod
    def at_rest(cls, state: Doubles, depth_information: Doubles) -> Motion:
        return cls(state, state.copy(), np.zeros(POSE), depth_information, state[:2].copy())


class Trial(Struct):
    """A registration of one frame. It changes the model only if it is accepted."""

    start: Motion
    state: Doubles
    depth_information: Doubles
    last_view: Doubles
    """These become the fields of `Motion`."""

    @classmethod
    def starting_at(cls, start: Motion) -> Trial:
        own = start.predicted, start.depth_information, start.last_view
        return cls(start, *(array.copy() for array in own))


class Memory(Struct):
    """What the head looks like."""

    appearance: Appearance
    first_sight: Floats
    known: Floats
    """For each pixel, the best visibility that it has had."""
    seen: Floats
    """Each pixel's visibility in the latest frame."""
    interior: Floats
    """1 where a pixel has all four neighbours, and so a slope."""
    parts: Floats
    """(parts, pixels): 1 where a pixel belongs to a part. The first part is the whole face."""
    part_spans: Indices
    """(parts, 2): the runs between these hold a part."""
    scores: Doubles
    """The latest texture's correlation with the model in each part; its mean grey; its detail."""


class Head(Struct):
    """The head model as kernels see it."""

    camera: Doubles
    """Of the whole picture."""
    mesh: Points
    mm_per_texel: float
    motion: Motion
    memory: Memory
    texture: BandPassedTexture
    fine: Window
    """The latest frame around the face."""
    coarse: Window
    """The same, shrunk for the texture."""
    step: Step
    system: Doubles
    """Room for the normal equations."""
    spare: Floats
    """(4, pixels): room for textures."""


@fixed_types
@kernel
def look_ahead(head: Head, trial: Trial, picture: Pixels, elapsed_s: float) -> int:
    """Eq. 12, with the velocity so far: start `trial` there, and cut the picture around it.

    Returns 0, or the pixels that the head's windows need room for before this can be done.
    """
    motion = trial.start
    coasted_s = min(elapsed_s, 3 * _STEP_S) * _MOMENTUM ** min(elapsed_s / _STEP_S, 1.0)
    for p in range(len(motion.state)):
        predicted = motion.state[p] + (coasted_s * motion.velocity[p] if p < POSE else 0.0)
        motion.predicted[p] = trial.state[p] = predicted
    _copy_depth(motion, trial)

    left, top, right, bottom = mesh_box(head, trial.state)
    depth_mm, window = trial.state[5], head.fine
    margin = _MARGIN_MM * head.camera[1] / depth_mm
    box = left - margin, top - margin, right + margin, bottom + margin
    frame_window(window, (picture.shape[0], picture.shape[1]), head.camera, box, depth_mm)
    if window.rows * window.columns > len(window.pixels):
        return window.rows * window.columns
    fill_window(window, picture)
    shrink(window, head.coarse, head.motion.state[5], _PIXELS_PER_TEXEL * head.mm_per_texel)
    return 0


@inner_kernel
def _copy_depth(source: Motion | Trial, target: Motion | Trial) -> None:
    target.last_view[0], target.last_view[1] = source.last_view[0], source.last_view[1]
    for a in range(DEPTH_UNITS):
        for b in range(DEPTH_UNITS):
            target.depth_information[a, b] = source.depth_information[a, b]


@inner_kernel
def mesh_box(head: Head, q: Doubles) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the mesh in state `q`, in pixels."""
    place(head.mesh, q, head.camera, NO_DERIVATIVES)
    points = head.mesh.placed
    left = top = lanes(math.inf)
    right = bottom = lanes(-math.inf)
    for i in runs(0, points.shape[1]):
        left, right = min(points[0, i], left), max(points[0, i], right)
        top, bottom = min(points[1, i], top), max(points[1, i], bottom)
    return least(left), least(top), -least(0 - right), -least(0 - bottom)


@fixed_types
@kernel
def register(
    head: Head, trial: Trial, elapsed_s: float, pose_freedom: float, smoothed: bool
) -> float:
    """Eq. 13-19: improve `trial` in place, and return the match of texture and model (-1 to 1).

    `smoothed` compares blurred textures, which find their way from further off. A `pose_freedom`
    near 0 holds the pose at its prediction; 1 is normal.
    """
    texture, memory, step, system, window = (
        head.texture,
        head.memory,
        head.step,
        head.system,
        head.coarse,
    )
    detail, mean, variance = texture.detail, memory.appearance.mean, memory.appearance.variance
    trust = head.spare[0]
    for i in runs(texture.start, texture.stop):
        trust[i] = memory.interior[i] * memory.known[i]
    if smoothed:
        detail, mean, variance = head.spare[1], head.spare[2], head.spare[3]
        sum_neighbours(texture, memory.appearance.mean, mean)
        for i in runs(texture.start, texture.stop):
            variance[i] = _SMOOTHED_VARIANCE * 25**2

    q, last_view, camera = trial.state, trial.start.last_view, window.camera
    new_view = math.hypot(q[0] - last_view[0], q[1] - last_view[1]) > _NEW_VIEW_RAD and not smoothed
    count = len(q) if new_view else STATE
    rows, columns, bundles = window.rows, window.columns, step.bundles
    for _ in range(_ITERATIONS):
        place(head.mesh, q, camera, count)
        warp(window.pixels, rows, columns, head.mesh.placed, bundles, step.outlines, texture.grey)
        judge_visibility(step, camera[0] * camera[1] / (q[5] * q[5]), rows, columns)
        normalise(texture)
        if smoothed:
            sum_neighbours(texture, texture.detail, detail)
        weigh_pixels(step, texture, detail, mean, variance, trust)
        gather_at_triangles(step)
        gather_at_vertices(step)
        _set_priors(system, trial, count, elapsed_s, pose_freedom)
        add_normal_equations(step, head.mesh.jacobian, count, _EVIDENCE, system)
        eliminate(system, count, 0, STATE)
        for a in range(STATE, count):
            for b in range(a, count):
                trial.depth_information[a - STATE, b - STATE] = system[a, b]
        eliminate(system, count, STATE, count)
        back_substitute(system, count)
        for p in range(count):
            q[p] -= system[p, count]
        if _vertex_motion(head, count) * q[5] < _SETTLED_PX * head.mm_per_texel:
            break

    if new_view:
        trial.last_view[0], trial.last_view[1] = q[0], q[1]
    seen = memory.seen
    for bundle, t in enumerate(runs(0, len(step.visible))):
        for j in runs(bundles.starts[bundle], bundles.starts[bundle + 1]):
            seen[bundles.pixels[j]] = step.visible[t]
    seen[0] = 0
    _compare(texture, memory)
    return float(memory.scores[0])


@inner_kernel
def _set_priors(
    system: Doubles, trial: Trial, count: int, elapsed_s: float, pose_freedom: float
) -> None:
    """The normal equations, (count, count + 1), of all that is known before the picture."""
    q, motion = trial.state, trial.start
    for a in range(count):
        for b in range(a, count + 1):
            system[a, b] = 0
    for p in range(STATE):
        stiffness = _STEP_S / (elapsed_s * (_STRAY[p] * (pose_freedom if p < POSE else 1.0)) ** 2)
        spreads = _ABOVE_REST if q[p] > 0 else _BELOW_REST
        pull = 0.0 if p < POSE else spreads[p - POSE] ** -2
        system[p, p] = stiffness + pull
        system[p, count] = stiffness * (q[p] - motion.predicted[p]) + pull * q[p]
    for a in range(STATE, count):
        for b in range(STATE, count):
            system[a, b] = motion.depth_information[min(a, b) - STATE, max(a, b) - STATE]
            system[a, count] += system[a, b] * (q[b] - motion.predicted[b])


@inner_kernel
def _vertex_motion(head: Head, count: int) -> float:
    """The root mean square motion of the vertices in the last step, as an angle from the camera."""
    jacobian, camera, squares = head.mesh.jacobian, head.coarse.camera, lanes(0)
    for i in runs(0, jacobian.shape[2]):
        x = y = lanes(0)
        for p in range(count):
            amount = head.system[p, count]
            x, y = x + amount * jacobian[p, 0, i], y + amount * jacobian[p, 1, i]
        squares += x * x * camera[0] ** -2 + y * y * camera[1] ** -2
    return math.sqrt(total(squares) / jacobian.shape[2])


@inner_kernel
def _compare(texture: BandPassedTexture, memory: Memory) -> None:
    """Fill `memory.scores`."""
    mean, seen, known, parts = memory.appearance.mean, memory.seen, memory.known, memory.parts
    detail, scores = texture.detail, memory.scores
    for part in range(len(parts)):
        both = own = model = lanes(0)
        for i in runs(memory.part_spans[part, 0], memory.part_spans[part, 1]):
            weight = seen[i] * known[i] * parts[part, i]
            both += weight * detail[i] * mean[i]
            own += weight * detail[i] * detail[i]
            model += weight * mean[i] * mean[i]
        scores[part] = total(both) / math.sqrt(total(own) * total(model) + 1.0)
    grey = area = energy = lanes(0)
    for i in runs(texture.start, texture.stop):
        grey, area = grey + seen[i] * texture.grey[i], area + seen[i]
        energy += seen[i] * detail[i] * detail[i]
    scores[len(parts)] = total(grey) / (total(area) + 1e-3)
    scores[len(parts) + 1] = math.sqrt(total(energy) / (total(area) + 1e-3))


@fixed_types
@kernel
def accept(head: Head, trial: Trial, elapsed_s: float, learning: float) -> None:
    """Move on to a registered `trial`, and learn its texture at a share of the usual rate."""
    q, motion, memory, detail = trial.state, head.motion, head.memory, head.texture.detail
    learning, renewal = min(max(learning, 0.0), 1.0), min(elapsed_s / _STEP_S, 1.0)
    for p in range(len(q)):
        if p < POSE:
            motion.velocity[p] += renewal * (
                (q[p] - motion.state[p]) / elapsed_s - motion.velocity[p]
            )
        motion.state[p] = q[p]
    _copy_depth(trial, motion)

    mean, first_sight, known = memory.appearance.mean, memory.first_sight, memory.known
    elapsed_s, weight = min(elapsed_s, _FIRST_SIGHT_S), head.spare[0]
    for i in runs(head.texture.start, head.texture.stop):
        gain = max(memory.seen[i] - known[i], 0) * (elapsed_s * learning / _FIRST_SIGHT_S)
        known[i] += gain
        novelty = gain / (known[i] + 1e-6)
        first_sight[i] += novelty * (detail[i] - first_sight[i])
        mean[i] += novelty * (detail[i] - mean[i])
        mean[i] += (elapsed_s * learning / _TETHER_S) * (first_sight[i] - mean[i])
        weight[i] = memory.seen[i] * learning
    for part in range(1, len(memory.parts)):
        if memory.scores[part] < COVERED_MATCH:
            for i in runs(memory.part_spans[part, 0], memory.part_spans[part, 1]):
                weight[i] *= 1 - (1 - _COVERED_LEARNING) * memory.parts[part, i]
    slowly = elapsed_s / _VARIANCE_MEMORY_S
    learn(memory.appearance, detail, weight, elapsed_s / _MEMORY_S, slowly, _LEAST_VARIANCE)
