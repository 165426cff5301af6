"""What is known about faces before anyone is enrolled, from `scripts/build_background.py`.

It is computed from the Face Research Lab London Set (DeBruine and Jones 2017, CC BY 4.0), and holds
means and principal axes only: nobody's own coordinates on them.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.eigenspace import Eigenspace, principal_axes

BACKGROUND_FILE = files("mien.recognition.models").joinpath("background.npz")


class Background(NamedTuple):
    """Arrays of rows R stand for a covariance RᵀR."""

    feature_mean: Floats
    noise: Floats
    """The spread of each feature that the rows below do not explain."""
    people: Floats
    """How faces differ, in features."""
    conditions: Floats
    """What light, pose, glasses and cameras do to one face."""
    smiles: Floats
    """What a smile does."""
    intensity_mean: Floats
    intensities: Floats
    """How the textures of all of those differ."""


BACKGROUND_PEOPLE = 76
_COMPLETING_AXES = 30


@cache
def background() -> Background:
    with BACKGROUND_FILE.open("rb") as file, np.load(file) as arrays:
        return Background(**{name: array.astype(np.float32) for name, array in arrays.items()})


@cache
def feature_eigenspace() -> Eigenspace:
    """Infers hidden features. It knows conditions and no people, so it makes up no evidence."""
    known = background()
    rows = np.vstack([known.conditions[:_COMPLETING_AXES], known.smiles])
    return Eigenspace(known.feature_mean, *principal_axes(rows, _COMPLETING_AXES, 1.0))


@cache
def starting_eigenface() -> Eigenspace:
    """The intensity eigenface of an empty gallery."""
    known = background()
    return Eigenspace(known.intensity_mean, *principal_axes(known.intensities, 1000, 1.0))
