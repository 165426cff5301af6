"""The landmark network's opinion of a head model."""

import math
from typing import NamedTuple

import numpy as np

from mien.actions import priors_of_all
from mien.arrays import Floats, Pixels
from mien.mesh.camera import POSE, rotation_matrix, sideways_mm
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.wireframe import NO_LANDMARK, Wireframe
from mien.networks.landmarks import LEAST_PRESENCE, FaceLandmarker, Landmarks
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import HeadModel

_CLOSE_MM = 3.7  # landmarks this near the vertices need no closer look
# The network's own errors, which a model may differ by. They grow as the head turns away.
_ANGLE_RAD, _SHIFT_MM, _DEPTH_SHARE = math.radians(7), 6.0, 0.1
_ACTION_ERRORS = np.array(priors_of_all("network_error"))
_DOUBLED_AT_TURN_RAD = math.radians(40)


class Verdict(NamedTuple):
    """The landmarks (468, 3), or `None` if there is no face; and whether the model fits them."""

    landmarks: Floats | None
    agrees: bool


def landmarks_at(
    points: Floats, mesh: Wireframe, landmarker: FaceLandmarker, image: Pixels
) -> Landmarks:
    """What the network sees where the mesh lies, at `points` (2+, vertices)."""
    left, right = points[:2, mesh.eye_corners[:, 0]].T
    marked = points[:, mesh.landmarks != NO_LANDMARK]
    return landmarker.locate(image, landmarker.square_around(marked.T, left - right))


def examine(head: HeadModel, mesh: Wireframe, landmarker: FaceLandmarker, image: Pixels) -> Verdict:
    """Compare the model with what the network sees in its place."""
    points = head.points()[:2]
    landmarks, presence = landmarks_at(points, mesh, landmarker, image)
    if presence < LEAST_PRESENCE:
        return Verdict(None, False)

    state, camera = head.state, head.camera
    marked = mesh.landmarks != NO_LANDMARK
    offsets = (landmarks[mesh.landmarks, :2] - points.T)[marked] / camera[:2]
    if math.sqrt((offsets**2).sum() / len(offsets)) * state[5] < _CLOSE_MM:
        return Verdict(landmarks, True)

    fitted = fit_landmarks(mesh, camera, landmarks, head.shape).state
    cosine = ((rotation_matrix(fitted) * rotation_matrix(state)).sum() - 1) / 2
    actions = abs(fitted[POSE:] - head.rest_actions - state[POSE:STATE])
    excess = max(
        math.acos(min(max(cosine, -1), 1)) / _ANGLE_RAD,
        sideways_mm(fitted, state) / _SHIFT_MM,
        abs(state[5] / fitted[5] - 1) / _DEPTH_SHARE,
        # The network draws lips on a hand, too.
        (actions / _ACTION_ERRORS).max() if min(head.part_matches) > COVERED_MATCH else 0,
    )
    return Verdict(landmarks, excess < 1 + head.turn() / _DOUBLED_AT_TURN_RAD)
