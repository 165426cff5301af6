"""The sparse 3D eigentracker: a particle filter over the pose (Chugan et al., section 2.1).

A particle is scored on a few points of the face, by how far their intensities lie from the
eigen-template: the subspace of what this face can look like as the light changes.
"""

import cv2
import numpy as np

from mien.arrays import Doubles, Floats
from mien.mesh.camera import POSE, project
from mien.mesh.texture import sample
from mien.mesh.wireframe import Wireframe
from mien.recognition.models.augmented import InferredFace
from mien.recognition.models.eigenspace import normalise
from mien.recognition.models.vectors import intensity_index
from mien.tracking.crop import Crop
from mien.tracking.head.estimator import PoseEstimator
from mien.tracking.head.model import HeadModel

SEED = 0
_PARTICLES = 96
_CELL_MM = 8.0  # a point is taken from each square of this side: about 230
_BLUR_MM = 1.5  # so that a particle a little off still scores
# Annealing: how far each round scatters the particles, as the motion of the points in millimetres.
_SCATTER_MM = (5.0, 2.5, 1.2, 0.6, 0.3)
_STEP_S = 1 / 30  # those are for frames this far apart
_SURVIVING_SHARE = 0.15
_MOMENTUM = 0.7
_STRAY_RAD = 0.08  # a turn this far from the predicted one costs as much as one covered point
_OUTLIER = 0.2  # a residual beyond this share of the brightness counts no more: it is an occluder
_DAMPING = 1e-3
_RESUMED_RAD = 0.01  # the head model was moved by someone else: it was lost, and found again


class Eigentracker(PoseEstimator):
    """Estimates the pose of one head model, whose surface and actions it reads."""

    def __init__(self, mesh: Wireframe, head: HeadModel) -> None:
        self._head = head
        self._random = np.random.default_rng(SEED)
        self._velocity, self._last_pose = np.zeros(POSE), head.state[:POSE].copy()
        self._spread = np.zeros((_PARTICLES, POSE))
        """The particles, as offsets from the pose that was last reported."""
        layout = head.layout
        chosen = _salient_pixels(head)
        self._pixels = layout.pixels[chosen]
        corners = layout.triangles[np.searchsorted(layout.starts, chosen, "right") - 1].T
        shares = layout.barycentric[:, chosen]
        self._blend = np.zeros((layout.vertices.shape[1], len(chosen)), np.float32)
        self._blend[corners, np.arange(len(chosen))] = np.vstack([1 - shares.sum(0), shares])
        self._in_eigenface = intensity_index(mesh.mean @ self._blend)

        rest = head.surface.rest
        a, b, c = rest.T[corners]
        normals = np.cross(b - a, c - a).T
        normals /= np.linalg.norm(normals, axis=0) + 1e-6
        x, y, _ = (rest - rest.mean(1, keepdims=True)) @ self._blend / np.ptp(rest[0])
        self._shadings = np.array([x**0, *normals, x, y, x * x, x * y, y * y, abs(x)], np.float32)
        crop = self._smoothed()
        first = _intensities(crop, self._linearise(head.state, crop)[0][None])[0]
        self._own_template = self._template = first * self._shadings

    def take_up(self, inferred: InferredFace) -> None:
        """Widen the template by what the gallery knows of this face in other light."""
        known = inferred.template[:, self._in_eigenface]
        known /= np.sqrt(np.square(known).mean(1, keepdims=True)) + 1e-6
        self._template = np.vstack([self._own_template, known])

    def pose(self, elapsed_s: float) -> Doubles:
        """The pose in the crop that the head model has just cut out."""
        head, steps = self._head, min(elapsed_s / _STEP_S, 3.0)
        state, crop = head.state.copy(), self._smoothed()
        if not np.allclose(state[:3], self._last_pose[:3], atol=_RESUMED_RAD):
            self._velocity = np.zeros(POSE)
        before = state[:POSE].copy()
        state[:POSE] += self._velocity * _MOMENTUM * steps
        predicted = state[:POSE].copy()
        seen = head.memory.seen[self._pixels]
        # Eq. 1 for every particle at once: P picks the visible points.
        basis = self._template * seen
        gram = basis @ basis.T + _DAMPING * len(seen) * np.eye(len(basis), dtype=np.float32)
        inverse = np.linalg.solve(gram, basis).T
        for scatter_mm in _SCATTER_MM:
            points, jacobian = self._linearise(state, crop)
            scatter_px = scatter_mm * max(steps, 0.25) ** 0.5 * crop.camera.focal_y / state[5]
            particles = self._spread + scatter_px * self._scatter(jacobian)
            moved = points + np.tensordot(particles.astype(np.float32), jacobian, 1)
            values = _intensities(crop, moved) * seen
            residuals = np.square(values - values @ inverse @ basis)
            turned = np.square((state[:POSE] + particles - predicted)[:, :3]).sum(1)
            errors = (residuals / (residuals + _OUTLIER**2)).sum(1)
            weights = _weights(errors + turned / (steps * _STRAY_RAD**2))
            mean = weights @ particles
            state[:POSE] += mean
            self._spread = particles[self._resample(weights)] - mean
        self._velocity = (state[:POSE] - before) / steps
        self._last_pose = state[:POSE]
        return self._last_pose

    def _smoothed(self) -> Crop:
        depth_mm = self._head.state[5]
        image, camera = self._head.struct.coarse.crop()
        blur_x, blur_y = (_BLUR_MM * focal / depth_mm for focal in camera[:2])
        return Crop(np.asarray(cv2.GaussianBlur(image, (0, 0), blur_x, sigmaY=blur_y)), camera)

    def _linearise(self, state: Doubles, crop: Crop) -> tuple[Floats, Floats]:
        """The points (2, n) in pixels, and their derivatives (6, 2, n) by the pose."""
        rest, units, _ = self._head.surface
        jacobian = np.empty((POSE, *rest.shape), np.float32)
        vertices = project(rest, units, state, crop.camera, jacobian)
        return vertices[:2] @ self._blend, jacobian[:, :2] @ self._blend

    def _scatter(self, jacobian: Floats) -> Doubles:
        """Random poses that move the points by about a pixel, in whichever way."""
        rows = jacobian.reshape(POSE, -1).astype(np.float64)
        root = np.linalg.cholesky(rows @ rows.T * POSE / jacobian.shape[2] + 1e-9 * np.eye(POSE))
        half = self._random.standard_normal((_PARTICLES // 2, POSE)) @ np.linalg.inv(root)
        return np.vstack([half, -half])

    def _resample(self, weights: Doubles) -> np.ndarray:
        """Systematic resampling."""
        marks = (np.arange(_PARTICLES) + self._random.random()) / _PARTICLES
        return np.searchsorted(np.cumsum(weights)[:-1], marks)


def _salient_pixels(head: HeadModel) -> np.ndarray:
    """Positions in the layout's `pixels`: where the texture is steepest, in each cell."""
    layout = head.layout
    slopes = np.hypot(*np.gradient(head.texture.grey.reshape(-1, layout.width))).ravel()
    slopes = (slopes * head.memory.interior)[layout.pixels]
    rows, columns = np.array(np.divmod(layout.pixels, layout.width)) * layout.mm_per_px // _CELL_MM
    steepest_first = np.argsort(-slopes, kind="stable")
    _, firsts = np.unique((rows * layout.width + columns)[steepest_first], return_index=True)
    return steepest_first[firsts]


def _intensities(crop: Crop, points: Floats) -> Floats:
    """The picture at `points` (particles, 2, n), each particle's values averaging 1."""
    values = sample(crop.image, points[:, 0].ravel(), points[:, 1].ravel())
    return normalise(values.reshape(len(points), -1))


def _weights(errors: Floats) -> Doubles:
    """A likelihood whose temperature lets about a fixed share of the particles survive."""
    excess = errors.astype(np.float64) - errors.min()
    temperature = np.sort(excess)[int(_SURVIVING_SHARE * len(excess))] / 2 + 1e-9
    weights: Doubles = np.exp(-excess / temperature)
    weights /= weights.sum()
    return weights
