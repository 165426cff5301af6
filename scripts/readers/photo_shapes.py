"""Rough blend shapes for the photos, so that the mouth reader meets real smiles too."""

import heads
import numpy as np
from photos import Photo

from mien.mesh.landmark_order import POINTS_68

USED = [
    *range(6, 11),
    *range(27, 68),
]  # of the 68 points: the chin, the nose, the eyes and the lips
# Other shapes are too rare in photos to be told from a person's own.
COMMON = ("jawOpen", "mouthPucker", "mouthUpperUp", "mouthLowerDown")
# London's mean smiles, with shut and with parted lips, and that parting alone.
# A fit of single shapes would open the jaw
# for a grin, since the labelling model lowers the chin with the lower lip.
SMILES = (
    {"mouthSmile": 0.5},
    {"mouthSmile": 0.8, "mouthUpperUp": 0.3, "mouthLowerDown": 0.5, "jawOpen": 0.04},
    {"mouthLowerDown": 0.2, "jawOpen": 0.2},
)
PARTED_MM = (2.0, 6.0)  # the lips of the first are nearer than that, and of the second further
FIT_ERROR_MM = 0.8
SPARSENESS = 4.0  # the cost of a whole unit, in halved squares of standard deviations
ROUNDS = 200


def fitted_amounts(rig: heads.Rig, photos: list[Photo]) -> tuple[np.ndarray, np.ndarray]:
    """By a non-negative fit: each photo's expressions, and how far they move its 68 points.

    London's neutral photos say where the points lie at rest, and how that differs between people.
    """
    points = np.array([heads.points_in_head(photo)[list(POINTS_68), :2] for photo in photos])
    parted_mm, points = (
        points[:, 66, 1] - points[:, 62, 1],
        points[:, USED].reshape(len(photos), -1),
    )
    neutral, smiling = (
        np.array([photo.name.endswith(f"{kind}.jpg") for photo in photos])
        for kind in ("neutral", "smiling")
    )
    covariance = np.cov(points[neutral].T) + FIT_ERROR_MM**2 * np.eye(points.shape[1])
    points -= points[neutral].mean(0)

    recipes = np.zeros((len(SMILES) + len(COMMON), len(rig.names)), np.float32)
    for recipe, parts in zip(recipes, [*SMILES, *({shape: 1} for shape in COMMON)], strict=True):
        for shape, amount in parts.items():
            recipe[rig.index(shape)] = amount
    units = recipes @ rig.expressions[:, rig.points[USED], :2].reshape(len(rig.names), -1)
    units[0] = points[smiling & (parted_mm < PARTED_MM[0])].mean(0)
    units[1] = points[smiling & (parted_mm > PARTED_MM[1])].mean(0)

    width = 2 * USED.index(54)
    units[2] = units[1] - units[0] * units[1, width] / units[0, width]

    weighted = np.linalg.solve(covariance, units.T)
    gram = units @ weighted
    pulls = points @ weighted - SPARSENESS * recipes.max(1)
    found = np.zeros_like(pulls)
    for _ in range(ROUNDS):
        for k in range(len(units)):
            found[:, k] = np.maximum(found[:, k] + (pulls[:, k] - found @ gram[k]) / gram[k, k], 0)
    moved_mm = np.zeros((len(photos), 68, 2), np.float32)
    moved_mm[:, USED] = (found @ units).reshape(len(photos), -1, 2)
    return np.float32(found @ recipes).clip(max=1.2), moved_mm
