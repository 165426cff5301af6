"""Which of a known person's own expressions a face wears (Chugan et al., section 4.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.recognition.models.background import background
from mien.recognition.models.discriminant import Discriminant, thinned, variation_rows
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.models.weights import weigh
from mien.settings import Solver

_MOST_DIMENSIONS = 96
_LIGHTING_RANK = 3
_CONDITIONS_WEIGHT = 2.0  # enrolled pictures show little of the poses and light to come
_DIMENSIONS_PER_RANK = 20  # in a small space, adjustment would make every entry fit
_OWN_WEIGHT = 4.0  # and the variation that they do show is no expression
_ASYMMETRY_NOISE = 0.4  # how far it strays within one expression
_ACTION_NOISE = 0.03  # less than they stray, since light and pose leave them alone


def expression_vector(features: Floats, asymmetry: Floats, actions: Doubles) -> Floats:
    """The features, and what mirroring and the warp took out of them."""
    extras = asymmetry / _ASYMMETRY_NOISE, actions / _ACTION_NOISE
    return np.concatenate([features, *extras], dtype=np.float32)


class Expressions(NamedTuple):
    """Entries are numbered as in `Identities`."""

    space: Discriminant
    entries: LightingSubspaces

    @classmethod
    def fit(cls, people: Sequence[Sequence[Floats]]) -> Expressions:
        """Learn from the expression vectors (pictures, n) of each entry of each person."""
        known = background()
        extra = (0, people[0][0].shape[1] - len(known.noise))
        noise = np.pad(known.noise, extra, constant_values=1)
        origin = np.pad(known.feature_mean, extra)
        space = Discriminant(origin, np.zeros((1, len(origin)), np.float32))
        if expressive := [own for own in people if len(own) > 1]:
            means = [np.array([entry.mean(0) for entry in own]) for own in expressive]
            differences = thinned(np.vstack([own - own.mean(0) for own in means]))
            offsets = [entry - entry.mean(0) for own in expressive for entry in own]
            conditions = np.pad(known.conditions, ((0, 0), extra))
            nuisance = np.vstack(
                [_CONDITIONS_WEIGHT * conditions, _OWN_WEIGHT * variation_rows(offsets)]
            )
            space = Discriminant.fit(origin, differences, nuisance, noise, _MOST_DIMENSIONS)
        projected = [space.project(entry) for own in people for entry in own]
        rank = min(_LIGHTING_RANK, len(space.axes) // _DIMENSIONS_PER_RANK)
        return cls(space, LightingSubspaces.fit(projected, rank))

    def weights(self, vector: Floats, entries: slice, adjusted: bool) -> Doubles:
        """The weights of one person's entries, by Eq. 12, and if `adjusted` after Eq. 2."""
        s, own = self.space.project(vector), self.entries.select(entries)
        return weigh(own.adjust(s) if adjusted else own.means, s, Solver.NEAREST)
