"""Individual eigenfaces and photometric adjustment (Chugan et al., section 2.2 and Eq. 2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.eigenspace import principal_axes


class LightingSubspaces(NamedTuple):
    """⟨s̄_k, Θ_k⟩ for K entries, an entry being one person with one expression."""

    means: Floats
    """(K, m)"""
    axes: Floats
    """(K, rank, m). An entry with too few pictures has rows of zeros."""

    @classmethod
    def fit(cls, entries: Sequence[Floats], rank: int) -> LightingSubspaces:
        """Learn from each entry's projected pictures S_k, (pictures, m)."""
        means = np.array([pictures.mean(0) for pictures in entries])
        axes = np.zeros((len(means), rank, means.shape[1]), np.float32)
        for k, pictures in enumerate(entries):
            own, _ = principal_axes(pictures - means[k], min(rank, len(pictures) - 1))
            axes[k, : len(own)] = own
        return cls(means, axes)

    def select(self, entries: slice | list[int]) -> LightingSubspaces:
        return LightingSubspaces(*(field[entries] for field in self))

    def adjust(self, s: Floats) -> Floats:
        """Eq. 2: each entry as it would look in the light of s, (K, m)."""
        along = self.axes @ (s - self.means)[..., None]
        return np.asarray(self.means + (along.mT @ self.axes)[:, 0], np.float32)
