"""Which of a known person's own expressions a face wears (Chugan et al., section 4.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.mesh.wireframe import ACTIONS
from mien.recognition.background import background
from mien.recognition.discriminant import Discriminant, thinned
from mien.recognition.identity import CONDITIONS_WEIGHT, variation_rows
from mien.recognition.lighting import LightingSubspaces
from mien.recognition.weights import weigh
from mien.settings import Solver

_MOST_DIMENSIONS = 96
_LIGHTING_RANK = 1
_ACTION_NOISE = 0.06


def expression_vector(features: Floats, actions: Doubles) -> Floats:
    """The features (..., n), followed by the actions that the warp took out of them."""
    return np.concatenate([features, actions], axis=-1, dtype=np.float32)


class Expressions(NamedTuple):
    """Entries are numbered as in `Identities`."""

    space: Discriminant
    entries: LightingSubspaces

    @classmethod
    def fit(cls, people: Sequence[Sequence[Floats]]) -> "Expressions":
        """Learn from the expression vectors (pictures, n) of each entry of each person."""
        known = background()
        noise = np.append(known.noise, np.full(len(ACTIONS), _ACTION_NOISE, np.float32))
        origin = np.pad(known.feature_mean, (0, len(ACTIONS)))
        space = Discriminant(origin, np.zeros((1, len(origin)), np.float32))
        if expressive := [own for own in people if len(own) > 1]:
            means = [np.array([entry.mean(0) for entry in own]) for own in expressive]
            differences = thinned(np.vstack([own - own.mean(0) for own in means]))
            offsets = [entry - entry.mean(0) for own in expressive for entry in own]
            conditions = np.pad(known.conditions, ((0, 0), (0, len(ACTIONS))))
            nuisance = np.vstack([CONDITIONS_WEIGHT * conditions, variation_rows(offsets)])
            space = Discriminant.fit(origin, differences, nuisance, noise, _MOST_DIMENSIONS)
        projected = [space.project(entry) for own in people for entry in own]
        return cls(space, LightingSubspaces.fit(projected, _LIGHTING_RANK))

    def weights(self, vector: Floats, entries: slice) -> Doubles:
        """The weights of one person's entries, by Eq. 12."""
        s = self.space.project(vector)
        return weigh(self.entries.select(entries).adjust(s), s, Solver.NEAREST)
