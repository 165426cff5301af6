"""One frame of the head model: predict, register, learn (Orozco et al., section 4.2, ABM 2)."""

import math
from typing import NamedTuple

import numpy as np

from mien.actions import priors_of_all
from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import fixed_types, kernel
from mien.mesh.camera import POSE, Camera, project
from mien.mesh.fitting import STATE
from mien.mesh.texture import TextureLayout, warp
from mien.tracking.appearance import Appearance, learn
from mien.tracking.head.contrast import BandPassedTexture, normalise, sum_neighbours
from mien.tracking.head.registration import (
    add_normal_equations,
    back_substitute,
    eliminate,
    gather_at_vertices,
    visibility,
    weigh_pixels,
)
from mien.tracking.head.surface import Surface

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


class Motion(NamedTuple):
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


class Trial(NamedTuple):
    """A registration of one frame. It changes the model only if it is accepted."""

    state: Doubles
    depth_information: Doubles
    last_view: Doubles
    """These become the fields of `Motion`."""

    @classmethod
    def starting_at(cls, state: Doubles, motion: Motion) -> "Trial":
        return cls(state.copy(), motion.depth_information.copy(), motion.last_view.copy())


class Memory(NamedTuple):
    """What the head looks like."""

    appearance: Appearance
    first_sight: Floats
    known: Floats
    """For each pixel, the best visibility that it has had."""
    interior: Floats
    """1 where a pixel has all four neighbours, and so a slope."""
    seen: Floats
    """Each pixel's visibility in the latest frame."""
    parts: Floats
    """(parts, pixels): 1 where a pixel belongs to a part. The first part is the whole face."""
    scores: Doubles
    """The latest texture's correlation with the model in each part; its mean grey; its detail."""


@fixed_types
@kernel
def predict(
    motion: Motion, surface: Surface, camera: Camera, elapsed_s: float
) -> tuple[float, float, float, float]:
    """Eq. 12, with the velocity so far. Returns the box around the predicted mesh in pixels."""
    state, predicted = motion.state, motion.predicted
    coasted_s = min(elapsed_s, 3 * _STEP_S) * _MOMENTUM ** min(elapsed_s / _STEP_S, 1.0)
    for p in range(len(state)):
        predicted[p] = state[p] + (coasted_s * motion.velocity[p] if p < POSE else 0.0)
    return _box_around(project(surface.rest, surface.units, predicted, camera, surface.units[:0]))


@fixed_types
@kernel
def mesh_box(
    rest: Floats, units: Floats, q: Doubles, camera: Camera
) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the mesh in state `q`, in pixels."""
    return _box_around(project(rest, units, q, camera, units[:0]))


@kernel
def _box_around(points: Floats) -> tuple[float, float, float, float]:
    left = top = math.inf
    right = bottom = -math.inf
    for i in range(points.shape[1]):
        left, right = min(left, points[0, i]), max(right, points[0, i])
        top, bottom = min(top, points[1, i]), max(bottom, points[1, i])
    return left, top, right, bottom


@fixed_types
@kernel
def register(
    image: Pixels,
    camera: Camera,
    surface: Surface,
    layout: TextureLayout,
    texture: BandPassedTexture,
    memory: Memory,
    motion: Motion,
    trial: Trial,
    elapsed_s: float,
    pose_freedom: float,
    smoothed: bool,
) -> float:
    """Eq. 13-19: improve `trial` in place, and return the match of texture and model (-1 to 1).

    `smoothed` compares blurred textures, which find their way from further off. A `pose_freedom`
    near 0 holds the pose at its prediction; 1 is normal.
    """
    width, trust = texture.width, np.empty(len(texture.mask), np.float32)
    for i in range(len(trust)):
        trust[i] = memory.interior[i] * memory.known[i]
    detail, mean, variance = texture.detail, memory.appearance.mean, memory.appearance.variance
    if smoothed:
        detail, mean = np.zeros(len(trust), np.float32), np.zeros(len(trust), np.float32)
        variance = np.empty(len(trust), np.float32)
        for i in range(len(trust)):
            variance[i] = _SMOOTHED_VARIANCE * 25**2
        sum_neighbours(memory.appearance.mean, width, mean)

    q = trial.state
    turn = math.hypot(q[0] - motion.last_view[0], q[1] - motion.last_view[1])
    new_view = turn > _NEW_VIEW_RAD and not smoothed
    count = len(q) if new_view else STATE
    jacobian = np.empty((count, 3, surface.rest.shape[1]), np.float32)
    for iteration in range(_ITERATIONS):
        points = project(surface.rest, surface.units, q, camera, jacobian)
        px2_per_mm2 = camera.focal_x * camera.focal_y / (q[5] * q[5])
        visible = visibility(points, layout, surface.areas, px2_per_mm2, image.shape)
        warp(image, points, layout, texture.grey)
        normalise(texture)
        if smoothed:
            sum_neighbours(texture.detail, width, detail)
        terms = weigh_pixels(detail, mean, variance, trust, width)
        loads = gather_at_vertices(terms, points, layout, visible)
        system = _priors(motion, q, count, elapsed_s, pose_freedom)
        add_normal_equations(loads, jacobian, _EVIDENCE, system)
        eliminate(system, 0, STATE)
        information = system[STATE:, STATE:].copy()
        eliminate(system, STATE, count)
        step = back_substitute(system)
        for p in range(count):
            q[p] -= step[p]
        moved_mm = _vertex_motion(jacobian, step, camera) * q[5]
        if moved_mm < _SETTLED_PX * layout.mm_per_px or iteration == _ITERATIONS - 1:
            break

    if new_view:
        trial.last_view[0], trial.last_view[1] = q[0], q[1]
        for a in range(count - STATE):
            for b in range(a, count - STATE):
                trial.depth_information[a, b] = information[a, b]
    for t in range(len(visible)):
        for j in range(np.uint32(layout.starts[t]), np.uint32(layout.starts[t + 1])):
            memory.seen[np.uint32(layout.pixels[j])] = visible[t]
    _compare(texture, memory)
    return float(memory.scores[0])


@kernel
def _priors(
    motion: Motion, q: Doubles, count: int, elapsed_s: float, pose_freedom: float
) -> Doubles:
    """The normal equations, (count, count + 1), of all that is known before the picture."""
    system = np.zeros((count, count + 1))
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
    return system


@kernel
def _vertex_motion(jacobian: Floats, step: Doubles, camera: Camera) -> float:
    """The root mean square motion of the vertices under a step, as an angle seen by the camera."""
    n, total = jacobian.shape[2], np.float32(0)
    for axis in range(2):
        motion = np.zeros(n, np.float32)
        for p in range(len(step)):
            amount = np.float32(step[p] / camera[axis])
            for i in range(n):
                motion[i] += amount * jacobian[p, axis, i]
        for i in range(n):
            total += motion[i] * motion[i]
    return math.sqrt(total / n)


@kernel
def _compare(texture: BandPassedTexture, memory: Memory) -> None:
    """Fill `memory.scores`."""
    mean, seen, known, parts = memory.appearance.mean, memory.seen, memory.known, memory.parts
    detail, scores = texture.detail, memory.scores
    for part in range(len(parts)):
        both = own = model = np.float32(0)
        for i in range(len(mean)):
            weight = seen[i] * known[i] * parts[part, i]
            both += weight * detail[i] * mean[i]
            own += weight * detail[i] * detail[i]
            model += weight * mean[i] * mean[i]
        scores[part] = both / math.sqrt(own * model + 1.0)
    grey = area = energy = np.float32(0)
    for i in range(len(mean)):
        grey, area = grey + seen[i] * texture.grey[i], area + seen[i]
        energy += seen[i] * detail[i] * detail[i]
    scores[len(parts)] = grey / (area + 1e-3)
    scores[len(parts) + 1] = math.sqrt(energy / (area + 1e-3))


@fixed_types
@kernel
def between_eyes(
    corners: Surface, q: Doubles, camera: Camera
) -> tuple[float, float, float, float, float, float]:
    """The outer eye corners' midpoint and distance in pixels, and the midpoint in millimetres."""
    points = project(corners.rest, corners.units, q, camera, corners.units[:0])
    x = (points[0, 0] * points[2, 0] + points[0, 1] * points[2, 1]) / (points[2, 0] + points[2, 1])
    y = (points[1, 0] * points[2, 0] + points[1, 1] * points[2, 1]) / (points[2, 0] + points[2, 1])
    z, squared_mm = (points[2, 0] + points[2, 1]) / 2, 0.0
    for axis in range(3):
        squared_mm += (corners.rest[axis, 0] - corners.rest[axis, 1]) ** 2
    x_mm, y_mm = (
        (x - camera.centre_x) * z / camera.focal_x,
        (y - camera.centre_y) * z / camera.focal_y,
    )
    return x, y, math.sqrt(squared_mm) * camera.focal_y / z, x_mm, y_mm, z


@fixed_types
@kernel
def accept(
    detail: Floats, memory: Memory, motion: Motion, trial: Trial, elapsed_s: float, learning: float
) -> None:
    """Move on to a registered `trial`, and learn its texture at `learning` times the rate."""
    q = trial.state
    renewal = min(elapsed_s / _STEP_S, 1.0)
    for p in range(POSE):
        motion.velocity[p] += renewal * ((q[p] - motion.state[p]) / elapsed_s - motion.velocity[p])
    for p in range(len(q)):
        motion.state[p] = q[p]
    motion.last_view[0], motion.last_view[1] = trial.last_view[0], trial.last_view[1]
    for a in range(len(trial.depth_information)):
        for b in range(len(trial.depth_information)):
            motion.depth_information[a, b] = trial.depth_information[a, b]

    mean, first_sight, known, seen = (
        memory.appearance.mean,
        memory.first_sight,
        memory.known,
        memory.seen,
    )
    learnt_s = min(elapsed_s, _FIRST_SIGHT_S) * learning
    weight = np.empty(len(mean), np.float32)
    for i in range(len(mean)):
        gain = max(seen[i] - known[i], np.float32(0)) * np.float32(learnt_s / _FIRST_SIGHT_S)
        known[i] += gain
        weight[i] = gain / (known[i] + np.float32(1e-6))
    for i in range(len(mean)):
        first_sight[i] += weight[i] * (detail[i] - first_sight[i])
        mean[i] += weight[i] * (detail[i] - mean[i])
        mean[i] += np.float32(learnt_s / _TETHER_S) * (first_sight[i] - mean[i])
    for i in range(len(mean)):
        weight[i] = seen[i] * np.float32(learning)
    for part in range(1, len(memory.parts)):
        if memory.scores[part] < COVERED_MATCH:
            for i in range(len(mean)):
                weight[i] *= 1 - np.float32(1 - _COVERED_LEARNING) * memory.parts[part, i]
    elapsed_s = min(elapsed_s, _FIRST_SIGHT_S)
    learn(
        memory.appearance,
        detail,
        weight,
        elapsed_s / _MEMORY_S,
        elapsed_s / _VARIANCE_MEMORY_S,
        _LEAST_VARIANCE,
    )
