"""The eigenspace of what tells classes apart, once what varies within a class is whitened."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.eigenspace import principal_axes

# Beyond these counts, learning takes longer and changes nothing that we can measure.
MOST_ROWS = 1200
_MOST_NUISANCE_AXES = 600
_ALL = 0.999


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
        common: float = np.inf,
    ) -> "Discriminant":
        """Learn from rows that differ between classes, and rows that differ within one.

        The covariance within a class is nuisanceᵀ nuisance + diag(noise²). An axis along which the
        whitened differences add up to more than `common` is scaled down to about that: what many
        classes share says little about any one of them.
        """
        whiten = whitening(nuisance / noise)
        axes, lengths = principal_axes(whiten(differences / noise), cap, _ALL)
        scales = 1 / np.sqrt(1 + (lengths / common) ** 2)
        # A cosine transform keeps every distance and spreads each class over all coordinates. The
        # parallel systems need that: each sees only a few.
        return cls(origin, _cosines(len(axes)) @ (whiten(axes) * scales[:, None] / noise))

    def project(self, features: Floats) -> Floats:
        return (features - self.origin) @ self.axes.T


def whitening(nuisance: Floats) -> Callable[[Floats], Floats]:
    """The map that takes rows with the covariance nuisanceᵀ nuisance + I to rows with I."""
    directions, spreads = principal_axes(nuisance, _MOST_NUISANCE_AXES, _ALL)
    shrinkage = 1 - 1 / np.sqrt(1 + spreads**2)
    return lambda rows: np.asarray(
        rows - (rows @ directions.T * shrinkage) @ directions, np.float32
    )


def _cosines(size: int) -> Floats:
    """The orthonormal matrix of the type IV discrete cosine transform."""
    middles = np.arange(size) + 0.5
    waves: Floats = np.cos(np.pi / size * np.outer(middles, middles)).astype(np.float32)
    return waves * np.float32(np.sqrt(2 / size))


def thinned(rows: Floats, most: int = MOST_ROWS) -> Floats:
    """At most so many of the rows, evenly spread."""
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int), axis=0)
