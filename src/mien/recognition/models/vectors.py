"""Turns a face's texture into the vectors that the eigenspaces take."""

from functools import cache

import cv2
import numpy as np

from mien.arrays import Floats, Mask
from mien.recognition.features.local import describe
from mien.recognition.features.texture import (
    HEIGHT,
    WIDTH,
    Texture,
    face_mask,
    layout,
    sample_texture,
    to_texture_px,
)
from mien.recognition.models.background import background, feature_eigenspace
from mien.recognition.models.eigenspace import normalise

INTENSITY_SHAPE = (HEIGHT // 2, WIDTH // 2)
"""The intensity eigenface works at half the texture's resolution."""
_LEAST_VISIBILITY = 0.1


def completed_features(features: Floats, seen: Mask) -> Floats:
    """Normalised features, those that were not seen being inferred by Eq. 1."""
    return normalise(features if seen.all() else feature_eigenspace().complete(features, seen))


def descriptor_of(texture: Texture) -> Floats:
    """A unit vector, whose cosine with another is the likeness of two faces."""
    return background().descriptor(completed_features(*describe(texture)[:2]))


@cache
def prepare() -> None:
    """Load and compute all that `descriptor_of` needs, so that no frame has to wait for it."""
    feature_eigenspace()
    descriptor_of(sample_texture(np.zeros((HEIGHT, WIDTH), np.uint8), layout().vertices))


def intensities_of(texture: Texture) -> tuple[Floats, Mask]:
    """The paper's image V and the diagonal of its P, both flat. V is 0 off the face."""
    grey, visibility, face = (
        np.asarray(cv2.resize(plane, INTENSITY_SHAPE[::-1], interpolation=cv2.INTER_AREA)).ravel()
        for plane in (*texture, face_mask())
    )
    on_face = face == 1
    return grey * on_face, (visibility > _LEAST_VISIBILITY) | ~on_face


def intensity_index(points_mm: Floats) -> np.ndarray:
    """Where points (2+, n) on the standard shape lie in an image V."""
    columns, rows = ((to_texture_px(points_mm) + 0.5) // 2).astype(int)
    return np.asarray(np.ravel_multi_index((rows, columns), INTENSITY_SHAPE, mode="clip"))
