"""What is known about faces before anyone is enrolled, from `scripts/build_background.py`.

It is computed from FairFace (Kärkkäinen and Joo 2021) and the Face Research Lab London Set
(DeBruine and Jones 2017), both CC BY 4.0. It holds means and principal axes only: nobody's own
coordinates on them.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.eigenspace import Eigenspace, principal_axes

BACKGROUND_FILE = files("mien.recognition.models").joinpath("background.npz")
_COMPLETING_AXES = 30
_SAME_FACE = 0.36  # a cosine of descriptors; two people before one camera reached 0.33
STEADY_SHARE = 0.55
"""A face that hardly varies must be this like itself: steady light makes strangers alike too."""


class Background(NamedTuple):
    """Arrays of rows R stand for a covariance RᵀR."""

    feature_mean: Floats
    noise: Floats
    """The spread of each feature that the rows below do not explain."""
    cell_whitening: Floats
    """(cells, cells): removes what neighbouring cells have in common."""
    channel_whitening: Floats
    """(channels, channels): the same within a cell."""
    common: Floats
    """C, such that I - CᵀC whitens what is left: traits that many share, light, pose and smiles."""
    conditions: Floats
    """What light, pose, glasses and cameras do to one face."""
    smiles: Floats
    """What a smile does."""
    intensity_mean: Floats
    intensities: Floats
    """How the textures of all of those differ."""

    def decorrelate(self, features: Floats) -> Floats:
        """Features (..., n) as offsets from the average face, whitened by cell and by channel."""
        offsets = (features - self.feature_mean) / self.noise
        cells = offsets.reshape(*offsets.shape[:-1], len(self.cell_whitening), -1)
        return (self.cell_whitening @ cells @ self.channel_whitening).reshape(offsets.shape)

    def descriptor(self, features: Floats) -> Floats:
        """Unit vectors (..., n) of what is unusual in faces. Two people's are nearly orthogonal."""
        offsets = self.decorrelate(features)
        return unit(offsets - offsets @ self.common.T @ self.common)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


def same_face_bar(steadiness: float, other_steadiness: float) -> float:
    """The likeness from which two faces are one. A face's steadiness is its likeness to itself."""
    return max(_SAME_FACE, STEADY_SHARE * steadiness * other_steadiness)


@cache
def background() -> Background:
    with BACKGROUND_FILE.open("rb") as file, np.load(file) as arrays:
        return Background(**{name: array.astype(np.float32) for name, array in arrays.items()})


@cache
def feature_eigenspace() -> Eigenspace:
    """Infers hidden features. It knows conditions and no people, so it makes up no likeness."""
    known = background()
    rows = np.vstack([known.conditions[:_COMPLETING_AXES], known.smiles])
    return Eigenspace(known.feature_mean, *principal_axes(rows, _COMPLETING_AXES, 1.0))


@cache
def starting_eigenface() -> Eigenspace:
    """The intensity eigenface of an empty gallery."""
    known = background()
    return Eigenspace(known.intensity_mean, *principal_axes(known.intensities, 1000, 1.0))
