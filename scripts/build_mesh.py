"""Computes the shipped wireframe, `src/mien/mesh/face.npz`.

    uv run --with scipy scripts/build_mesh.py DATA/london

The standard shape and the shape units are the mean and the principal components of the landmark
network's points on the neutral photographs of the Face Research Lab London Set (DeBruine and
Jones 2017, CC BY 4.0). The action units are written out below.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import Delaunay

from mien.actions import ACTION_NAMES
from mien.arrays import Doubles, Indices
from mien.mesh.wireframe import wind_clockwise
from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker

MIDLINE = [10, 151, 9, 168, 197, 4, 2, 0, 13, 14, 17, 200, 152]
# Landmarks on the subject's right, each with its twin on the left.
OUTLINE = {67: 297, 54: 284, 162: 389, 234: 454, 132: 361, 172: 397, 150: 379, 176: 400}
FOREHEAD = {108: 337, 104: 333}
BROW = {107: 336, 105: 334, 70: 300, 55: 285, 52: 282, 46: 276}
EYE = {33: 263, 160: 387, 158: 385, 133: 362, 153: 380, 144: 373}
SOCKET = {223: 443, 245: 465, 230: 450, 143: 372}
NOSE = {217: 437, 51: 281, 115: 344, 129: 358, 98: 327, 97: 326}
CHEEK = {117: 346, 101: 330, 123: 352, 205: 425, 192: 416, 216: 436, 165: 391}
LIPS = {61: 291, 39: 269, 81: 311, 178: 402, 181: 405}
CHIN = {212: 432, 106: 335, 210: 430, 32: 262}
TWINS = OUTLINE | FOREHEAD | BROW | EYE | SOCKET | NOSE | CHEEK | LIPS | CHIN
LANDMARKS = [*MIDLINE, *TWINS, *TWINS.values()]
MIRROR = [LANDMARKS.index(twin) for twin in (*MIDLINE, *TWINS.values(), *TWINS)]
UPPER_LIP = [0, 13, 39, 81]
LOWER_LIP = [14, 17, 178, 181]

SHAPE_UNITS = 20
PUPIL_DISTANCE_MM = 63.0  # an average adult's
FLIP = np.array([-1, 1, 1])


def at(landmarks: int | list[int]) -> Indices:
    return np.vectorize(LANDMARKS.index)(landmarks)


def read_faces(folder: Path) -> Doubles:
    """Each face and its mirror image, (faces, vertices, 3)."""
    detector, landmarker = Detector("near"), FaceLandmarker()
    faces = []
    for path in sorted(folder.glob("*.jpg")):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        face = landmarker.settle(image, detector.detect(image)[0].square).points[LANDMARKS]
        faces += [face, face[MIRROR] * FLIP]
    return np.array(faces, float)


def align(faces: Doubles) -> Doubles:
    """Procrustes analysis, then head axes and millimetres. The mean pose counts as frontal."""
    faces = faces - faces.mean(1, keepdims=True)
    faces /= np.linalg.norm(faces, axis=(1, 2), keepdims=True)
    u, _, vt = np.linalg.svd(faces.transpose(0, 2, 1) @ faces.mean(0))
    faces = faces @ u @ vt
    faces *= PUPIL_DISTANCE_MM / abs(2 * faces[:, at([33, 133]), 0].mean())
    return faces - faces[:, at([33, 263])].mean(1, keepdims=True)


def action_units(mean: Doubles) -> Doubles:
    """Displacements in millimetres, written for the right half and mirrored."""
    x, y, z = mean.T

    def near(landmark: int, across_mm: float, up_mm: float, down_mm: float) -> Doubles:
        dx, dy, _ = (mean - mean[at(landmark)]).T
        return np.exp(-0.5 * ((dx / across_mm) ** 2 + (dy / np.where(dy < 0, up_mm, down_mm)) ** 2))

    def move(weight: Doubles, *millimetres: float) -> Doubles:
        return np.outer(weight, millimetres)

    # The jaw swings about a hinge before the ears. At the lips the skin parts; beside them it
    # stretches, over a band that widens toward the cheek.
    corner_x, mouth_y, _ = mean[at(61)]
    band = 7 + 0.3 * np.maximum(corner_x - x, 0)
    on_jaw = 1 / (1 + np.exp(-(y - mouth_y - 3) / band))
    on_jaw *= np.clip(1.35 + x / 60, 0.25, 1)
    for landmark, share in {0: 0.06, 13: 0.06, 39: 0.1, 81: 0.1, 165: 0.08, 178: 0.85}.items():
        on_jaw[at(landmark)] = share
    on_jaw[at([14, 17, 200, 152, 181, 106, 32, 176])] = [1, 1, 1, 0.95, 0.85, 0.75, 0.9, 0.85]
    swing = 0.3 * np.column_stack([0 * x, 80 - z, y - 5])
    jaw_open = on_jaw[:, None] * swing + move(near(61, 10, 10, 10), 3, 0, 0)

    above_mouth = (y < mouth_y - 4) | np.isin(LANDMARKS, UPPER_LIP)
    above_mouth[at(LOWER_LIP)] = False
    lower_lip = np.isin(LANDMARKS, LOWER_LIP)
    corner = near(61, 17, 20, 17)
    on_brow = y < -9
    units = {
        "jaw_open": jaw_open,
        "lip_raise": move(near(39, 20, 16, 10) * above_mouth, 0, -6, -1),
        "lip_stretch": move(corner, -8, 1, 5) + move(lower_lip, 0, 1, 2),
        "smile": move(corner, -7, -10, 9) + move(near(205, 16, 18, 16), -1, -3, -3),
        "brow_raise": move(near(52, 34, 20, 12) * on_brow, -1, -9, 0),
        "brow_lower": move(near(55, 24, 16, 9) * on_brow, 4, 6, -1),
    }
    half = np.array([units[name] for name in ACTION_NAMES])
    half[:, : len(MIDLINE), 0] = 0
    on_left = np.arange(len(LANDMARKS)) >= len(MIDLINE) + len(TWINS)
    return np.where(on_left[:, None], half[:, MIRROR] * FLIP, half)


def triangulate(mean: Doubles, jaw_open: Doubles) -> Indices:
    """Delaunay on one half, with the lips a little apart so that the gap has its own triangles."""
    half = (mean + 0.15 * jaw_open)[: len(MIDLINE) + len(TWINS), :2]
    triangles = Delaunay(half).simplices
    on_face = (triangles >= len(MIDLINE)).any(1)
    return np.concatenate([triangles[on_face], np.array(MIRROR)[triangles[on_face]]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path)
    faces = align(read_faces(parser.parse_args().london / "neutral"))
    mean = faces.mean(0)
    _, spreads, modes = np.linalg.svd((faces - mean).reshape(len(faces), -1), full_matrices=False)
    shapes = (spreads[:, None] * modes / np.sqrt(len(faces)))[:SHAPE_UNITS].reshape(-1, *mean.shape)
    actions = action_units(mean)

    def by_coordinate(vertices: Doubles) -> np.ndarray:
        return np.ascontiguousarray(np.swapaxes(vertices, -1, -2), np.float32)

    np.savez_compressed(
        Path(__file__).parents[1] / "src/mien/mesh/face.npz",
        mean=by_coordinate(mean),
        shape_units=by_coordinate(shapes),
        action_units=by_coordinate(actions),
        triangles=wind_clockwise(by_coordinate(mean), triangulate(mean, actions[0])),
        landmarks=np.array(LANDMARKS, np.int32),
    )


if __name__ == "__main__":
    main()
