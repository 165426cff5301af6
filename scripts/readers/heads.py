"""ICT-FaceKit's heads, wearing the photos, and a rasteriser that draws them into a patch."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numba
import numpy as np
from photos import Photo

from mien.mesh.camera import rotation_matrix
from mien.mesh.landmark_order import POINTS_68
from mien.mesh.wireframe import shipped_wireframe

SKIN_END, MOUTH_END, TEETH_START, TEETH_END = 9409, 13294, 17039, 21451  # runs of vertices
RIGHT_EYEBALL_MM = (-31.5, 36.1, 80.0)  # its centre, in ICT's axes
# How far the two sets of 68 points differ in meaning: the outline and the brows most.
POINT_ERROR_MM = np.array([6.0] * 17 + [6.0] * 10 + [3.0] * 9 + [1.0] * 32)
PITCH_BIAS_DEG = 2.5  # the tracker takes these heads to be so much lower than they are
WARP_REACH_MM = 9.0


class Rig:
    """The model in head axes and millimetres, turned and scaled onto the shipped mesh."""

    def __init__(self, data: Path):
        with np.load(data / "models/ict_facekit.npz") as file:
            kit = dict(file)
        mesh, self.points = shipped_wireframe(), kit["landmarks68"]
        shared = [i for i in range(27, 68) if POINTS_68[i] in mesh.landmarks]
        ours = mesh.mean.T[[mesh.vertex_at(POINTS_68[i]) for i in shared]]
        theirs = kit["neutral"][self.points[shared]]
        u, _, vt = np.linalg.svd((theirs - theirs.mean(0)).T @ (ours - ours.mean(0)))
        to_ours = np.float32(10 * u @ vt @ rotation_matrix(np.radians([-PITCH_BIAS_DEG, 0, 0])).T)
        origin = kit["neutral"][self.points[[36, 45]]].mean(0)
        self.neutral = (kit["neutral"] - origin) @ to_ours
        self.eyeball = (np.array(RIGHT_EYEBALL_MM) / 10 - origin) @ to_ours
        self.identities = kit["identity_deltas"] @ to_ours
        self.names = kit["expression_names"].tolist()
        self._indices: dict[str, list[int]] = {}
        for i, name in enumerate(self.names):
            for alias in {name.split("_")[0], name.replace("_L", "Left").replace("_R", "Right")}:
                self._indices.setdefault(alias, []).append(i)
        self.expressions = kit["expression_deltas"] @ to_ours
        self.turn = to_ours * np.float32([[0.1], [-0.1], [-0.1]])
        """Takes a direction from the head's own axes to those that the tracker finds for it."""
        self.triangles = kit["triangles"]

    def index(self, shape: str) -> list[int]:
        """The expressions behind an ARKit shape, or behind both sides of one."""
        return self._indices[shape]

    def part(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vertices of a mask, and the triangles among them in their own numbers."""
        renumbered = np.cumsum(chosen) - 1
        triangles = renumbered[self.triangles[chosen[self.triangles].all(1)]]
        return np.flatnonzero(chosen), triangles.astype(np.int32)


class HeadFit(NamedTuple):
    identity: np.ndarray
    expression: np.ndarray
    scale: float
    shift: np.ndarray
    """Scale and shift take the rig to the photo's head axes."""


def points_in_head(photo: Photo) -> np.ndarray:
    """The photo's landmarks (478, 3) in its head axes, about their mean depth."""
    state, camera = photo.state, photo.camera
    depth = photo.landmarks[:, 2] / photo.px_per_mm
    depth = state[5] + depth - depth[[33, 263]].mean()
    rays = (photo.landmarks[:, :2] - camera[2:]) / camera.focal_y
    return (np.column_stack([rays * depth[:, None], depth]) - state[3:6]) @ rotation_matrix(state)


def fit_head(rig: Rig, photo: Photo, moving: list[int], spread: float = 0.3) -> HeadFit:
    """Ridge regression of identity and the `moving` expressions on the 68 points."""
    neutral = rig.neutral[rig.points]
    shifts = np.broadcast_to(np.eye(3)[:, None], (3, 68, 3))
    units = [rig.identities[:, rig.points], rig.expressions[moving][:, rig.points], [neutral]]
    weight = 1 / (POINT_ERROR_MM[:, None] * (1, 1, 3))
    rows = (np.concatenate([*units, shifts]) * weight).reshape(-1, weight.size)
    prior = np.r_[np.ones(len(rig.identities)), np.full(len(moving), spread**-2), 400, 0, 0, 0]
    wanted = ((points_in_head(photo)[list(POINTS_68)] - neutral) * weight).ravel()
    solution = np.linalg.solve(rows @ rows.T + np.diag(prior), rows @ wanted).astype(np.float32)
    identity, amounts, (growth,), shift = np.split(solution, [len(rig.identities), -4, -3])
    expression = np.zeros(len(rig.names), np.float32)
    expression[moving] = amounts
    return HeadFit(identity, expression, 1 + growth, shift)


def texture_coordinates(rig: Rig, photo: Photo, fit: HeadFit, vertices: np.ndarray) -> np.ndarray:
    """Where the photo shows each vertex, (n, 2): bent so that eyes, nose and lips lie exactly."""
    both = np.r_[rig.points, vertices]
    shape = rig.neutral[both] + np.tensordot(fit.identity, rig.identities[:, both], 1)
    moving = np.flatnonzero(fit.expression)
    shape += np.tensordot(fit.expression[moving], rig.expressions[moving][:, both], 1)
    pixels = photo.axes((fit.scale * shape + fit.shift).T).T
    nearness = np.exp(-np.linalg.norm(shape[:, None] - shape[:68], axis=2) / WARP_REACH_MM)
    misses = photo.landmarks[list(POINTS_68), :2] - pixels[:68]
    pulls = np.linalg.solve(nearness[:68] + np.diag((POINT_ERROR_MM / 6) ** 4 * 2), misses)
    return (pixels + nearness @ pulls)[68:].astype(np.float32)


@numba.njit(cache=True, fastmath=True)
def vertex_normals(vertices, triangles):
    normals = np.zeros_like(vertices)
    for a, b, c in triangles:
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, axis] += part
            normals[b, axis] += part
            normals[c, axis] += part
    for normal in normals:
        length = np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2) + 1e-9
        for axis in range(3):
            normal[axis] /= length
    return normals


@numba.njit(cache=True, fastmath=True)
def rasterise(points, triangles, values, rows, columns):
    """The nearest surface's `values` (vertices, k) at each pixel, then its depth: (k + 1, ...)."""
    count = values.shape[1]
    maps = np.zeros((count + 1, rows, columns), np.float32)
    maps[count] = 1e3
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        x, y = points[a, 0], points[a, 1]
        xb, yb, xc, yc = points[b, 0] - x, points[b, 1] - y, points[c, 0] - x, points[c, 1] - y
        area = xb * yc - xc * yb
        if abs(area) < 1e-6:
            continue
        top, bottom = int(np.ceil(y + min(0, yb, yc))), int(np.floor(y + max(0, yb, yc)))
        left, right = int(np.ceil(x + min(0, xb, xc))), int(np.floor(x + max(0, xb, xc)))
        for row in range(max(top, 0), min(bottom + 1, rows)):
            for column in range(max(left, 0), min(right + 1, columns)):
                second = ((column - x) * yc - (row - y) * xc) / area
                third = ((row - y) * xb - (column - x) * yb) / area
                first = 1 - second - third
                depth = first * points[a, 2] + second * points[b, 2] + third * points[c, 2]
                if min(first, second, third) > -1e-4 and depth < maps[count, row, column]:
                    maps[count, row, column] = depth
                    for k in range(count):
                        mixed = first * values[a, k] + second * values[b, k] + third * values[c, k]
                        maps[k, row, column] = mixed
    return maps


def textured(grey: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    drawn = cv2.remap(grey, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return drawn.astype(np.float32)


def shading(random, normals: np.ndarray) -> np.ndarray:
    """One lamp, mostly from the front and above, over the light that the photo came with."""
    lamp = np.array([random.gauss(0, 0.7), random.gauss(-0.5, 0.6), -1], np.float32)
    lit = np.maximum(normals @ (lamp / np.linalg.norm(lamp)), 0)
    share = random.uniform(0.1, 0.8)
    return 1 - share + 1.25 * share * lit + random.uniform(0, 0.5) ** 2 * lit**16
