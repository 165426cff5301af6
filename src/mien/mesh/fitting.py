"""Fits pose, shape and actions of the wireframe to the landmark network's points."""

import math
from typing import NamedTuple

import numpy as np

from mien.actions import ACTIONS, priors_of_all
from mien.arrays import Doubles, Floats
from mien.mesh.camera import POSE, Camera, project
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
    present = mesh.landmarks != NO_LANDMARK
    target = landmarks[mesh.landmarks].T
    q = np.zeros(POSE + len(mesh.units))
    q[:POSE] = _rough_pose(mesh, camera, landmarks)
    prior = np.concatenate([np.zeros(POSE), _ACTION_SPREAD**-2, np.ones(len(mesh.shape_units))])
    if shape is not None:
        q[STATE:], prior = shape, prior[:STATE]
    free = q[: len(prior)]
    jacobian = np.empty((len(free), *mesh.mean.shape), np.float32)
    mean_of_present = (present / present.sum()).astype(np.float32)

    for _ in range(_ITERATIONS):
        points = project(mesh.mean, mesh.units, q, camera, jacobian)
        mm_per_px = (q[5] / np.array([[camera.focal_x], [camera.focal_y]])).astype(np.float32)
        residual = target - points
        residual[2] = target[2] * mm_per_px[1] - points[2]
        # The network's depth has no origin.
        residual[2] -= residual[2] @ mean_of_present
        jacobian[:, 2] -= (jacobian[:, 2] @ mean_of_present)[:, None]
        weight = present / _LANDMARK_ERROR_MM
        weight[:2] *= mm_per_px
        rows = (jacobian * weight).reshape(len(free), -1)
        gradient = rows @ (residual * weight).ravel() - prior * free
        free += np.linalg.solve(rows @ rows.T + np.diag(prior + 1e-9), gradient)
    points = project(mesh.mean, mesh.units, q, camera, jacobian[:0])
    return Fit(q[:STATE], q[STATE:], points)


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
