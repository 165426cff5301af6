"""The eigenspace of what tells classes apart, once what varies within a class is whitened."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.eigenspace import principal_axes

# Beyond these counts, learning takes longer and changes nothing that we can measure.
MOST_ROWS = 1200
_MOST_NUISANCE_AXES = 600
_ALL = 0.999
# The gallery's own variation counts for half as much as the background's with so many pictures.
_PICTURES_FOR_HALF = 200


class Discriminant(NamedTuple):
    """An affine map from features (n,) to s (m,)."""

    origin: Floats
    axes: Floats
    """(m, n)"""

    @classmethod
    def fit(
        cls,
        origin: Floats,
        differences: Floats,
        nuisance: Floats,
        noise: Floats,
        cap: int,
    ) -> Discriminant:
        """Learn from rows that differ between classes, and rows that differ within one.

        The covariance within a class is nuisanceᵀ nuisance + diag(noise²).
        """
        whiten = whitening(nuisance / noise)
        axes, _ = principal_axes(whiten(differences / noise), cap, _ALL)
        return cls(origin, whiten(axes) / noise)

    def project(self, features: Floats) -> Floats:
        return (features - self.origin) @ self.axes.T


def whitening(nuisance: Floats) -> Callable[[Floats], Floats]:
    """The map that takes rows with the covariance nuisanceᵀ nuisance + I to rows with I."""
    directions, spreads = principal_axes(nuisance, _MOST_NUISANCE_AXES, _ALL)
    shrinkage = 1 - 1 / np.sqrt(1 + spreads**2)
    return lambda rows: np.asarray(
        rows - (rows @ directions.T * shrinkage) @ directions, np.float32
    )


def cosine_transform(size: int) -> Floats:
    """The orthonormal matrix of the type IV discrete cosine transform.

    It keeps every distance and spreads each class over all coordinates. The parallel systems need
    that: each sees only a few.
    """
    middles = np.arange(size) + 0.5
    waves: Floats = np.cos(np.pi / size * np.outer(middles, middles)).astype(np.float32)
    return waves * np.float32(np.sqrt(2 / size))


def variation_rows(offsets: Sequence[Floats]) -> Floats:
    """Rows for the covariance within classes, from each class's offsets from its mean."""
    varied = [own for own in offsets if len(own) > 1]
    if not varied:
        return offsets[0][:0]
    count = sum(map(len, varied))
    rows = thinned(np.vstack(varied))
    return rows * np.float32(np.sqrt(count / len(rows) / (count + _PICTURES_FOR_HALF)))


def thinned(rows: Floats, most: int = MOST_ROWS) -> Floats:
    """At most so many of the rows, evenly spread."""
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int), axis=0)
