"""Fits pose, shape and actions of the wireframe to the landmark network's points."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from mien.actions import ACTIONS, priors_of_all
from mien.arrays import Doubles, Floats
from mien.kernels.lanes import padded, zeros
from mien.mesh.camera import POSE, Camera, Points, place
from mien.mesh.wireframe import LEFT_EYE_CORNERS, NO_LANDMARK, RIGHT_EYE_CORNERS, Wireframe

STATE = POSE + len(ACTIONS)
"""The length of a state: pose and actions (Eq. 6)."""
# Neighbouring landmarks err together, so each counts for less than its own error suggests.
_LANDMARK_ERROR_MM = np.array([[2.0], [2.0], [5.0]], np.float32)
_ACTION_SPREAD = np.array(priors_of_all("in_photo"))
_ITERATIONS = 3


class Fit(NamedTuple):
    """The wireframe on one picture."""

    state: Doubles
    """Pose and actions."""
    shape: Doubles
    """ϑ, a coefficient for each shape unit."""
    points: Floats
    """(3, vertices): the fitted vertices in pixels, and their depth in millimetres."""


def fit_landmarks(
    mesh: Wireframe, camera: Camera, landmarks: Floats, shape: Doubles | None = None
) -> Fit:
    """The most probable face for `landmarks` (468, 3) in pixels, by Gauss-Newton.

    With the person's `shape`, only pose and actions are fitted.
    """
    q = np.zeros(POSE + len(mesh.units))
    q[:POSE] = _rough_pose(mesh, camera, landmarks)
    if shape is not None:
        q[STATE:] = shape
    free = q if shape is None else q[:STATE]
    base, units, mean_of_present, trust, prior = _constants(mesh, len(free))
    target, lens = padded(landmarks[mesh.landmarks].T), np.array(camera, float)
    depths_px = target[2].copy()
    # The derivatives, and in the last row the residual.
    rows, placed = zeros(len(free) + 1, *base.shape), zeros(*base.shape)
    points = Points(base, units, placed, rows)
    flat, depths = rows.reshape(len(rows), -1), rows[:, 2]

    for _ in range(_ITERATIONS):
        place(points, q, lens, len(free))
        across_mm, down_mm = float(q[5]) / camera.focal_x, float(q[5]) / camera.focal_y
        target[2] = depths_px * down_mm
        rows[-1] = target - placed
        depths -= (depths @ mean_of_present)[:, None]  # the network's depth has no origin
        rows *= trust * np.array([[across_mm], [down_mm], [1]], np.float32)
        products = flat @ flat.T
        normal, gradient = products[:-1, :-1] + prior, products[-1, :-1] - prior @ free
        free += cv2.solve(normal, gradient[:, None], flags=cv2.DECOMP_CHOLESKY)[1].ravel()
    place(points, q, lens, 0)
    return Fit(q[:STATE], q[STATE:], placed[:, : len(mesh.landmarks)].copy())


@lru_cache(maxsize=16)
def _constants(mesh: Wireframe, unknowns: int) -> tuple[Floats, Floats, Floats, Floats, Doubles]:
    """Shape and units; each vertex's share of the landmarks and its precision; the prior's."""
    present = padded((mesh.landmarks != NO_LANDMARK).astype(np.float32))
    prior = np.concatenate([np.zeros(POSE), _ACTION_SPREAD**-2, np.ones(len(mesh.shape_units))])
    weights = present / present.sum(), present / _LANDMARK_ERROR_MM
    return padded(mesh.mean), padded(mesh.units), *weights, np.diag(prior[:unknowns] + 1e-9)


def _rough_pose(mesh: Wireframe, camera: Camera, landmarks: Floats) -> list[float]:
    """The pose from the line between the eyes alone."""
    left, right = landmarks[[LEFT_EYE_CORNERS[0], RIGHT_EYE_CORNERS[0]]].tolist()
    x, y, z = (a - b for a, b in zip(left, right, strict=True))
    x *= camera.focal_y / camera.focal_x
    width_mm = float(np.subtract(*mesh.mean[0, mesh.eye_corners[:, 0]]))
    depth = camera.focal_y * width_mm / max(math.hypot(x, y, z), 1.0)
    ray_x = ((left[0] + right[0]) / 2 - camera.centre_x) / camera.focal_x
    ray_y = ((left[1] + right[1]) / 2 - camera.centre_y) / camera.focal_y
    yaw = -math.atan2(z, math.hypot(x, y)) * math.copysign(1, x)
    return [-ray_y, yaw + ray_x, math.atan2(y, x), ray_x * depth, ray_y * depth, depth]
