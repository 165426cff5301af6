"""Who a face is (Chugan et al., Eq. 2-12), and from what weight that is safe."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Indices
from mien.recognition.models.background import background, unit
from mien.recognition.models.discriminant import cosine_transform, thinned, variation_rows
from mien.recognition.models.eigenspace import principal_axes
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.models.weights import open_inverse, weigh
from mien.settings import Method, Solver

MOST_DIMENSIONS = 1024  # fewer lose people in large galleries; more cost time and memory
LIGHTING_RANK = 3
_VARIATION_AXES = 128  # more measured no better
_VARIATION_WEIGHT = 2.0  # enrolled pictures show only some of the variation to come
_ALL = 0.9999

# Weights just above what strangers reach. A small gallery cannot tell what its people share with
# others, and a large one gives a stranger many chances.
_SAFE_WEIGHTS = (
    # people; for pictures from many days, for one clip, for one picture
    (1, 0.26, 0.30, 0.48),
    (2, 0.20, 0.27, 0.36),
    (7, 0.16, 0.22, 0.27),
    (80, 0.14, 0.21, 0.225),
    (1000, 0.17, 0.22, 0.235),
    (20_000, 0.24, 0.26, 0.28),
)
# The length of a person's mean descriptor in those three cases. A long one still holds one day's
# light and camera, which a stranger may share.
_MEAN_LENGTHS = (0.62, 0.9, 1.0)
_ALIKE_RISK = 0.5  # of the likeness between the gallery's own people, as in a family or a studio
_UNSEEN_RISK = 0.2  # of the share of the face that was never seen: tight crops are more alike
_DUPLICATE_LIKENESS = 0.45  # beyond what everyone shares; different people reached 0.36
_ROWS_AT_ONCE = 512

LEAST_SEEN = 0.5
"""The share of its features that a face must show to be named."""


class IdentitySpace(NamedTuple):
    """The universal eigenface: it spans the entries, with what varies within a person whitened."""

    axes: Floats
    """(m, n)"""
    losses: Floats
    """(axes of variation, m): gives the part of a descriptor that the whitening took away."""

    @classmethod
    def fit(cls, means: Floats, offsets: Sequence[Floats]) -> IdentitySpace:
        """Learn from each entry's mean descriptor, and each person's offsets from their own."""
        rows = variation_rows(offsets) * np.float32(_VARIATION_WEIGHT * np.sqrt(means.shape[1]))
        varying, spreads = principal_axes(rows, _VARIATION_AXES, _ALL)
        rest = thinned(means)
        rest = rest - rest @ varying.T @ varying
        steady, _ = principal_axes(rest, MOST_DIMENSIONS - len(varying), _ALL)
        axes = np.vstack([varying / np.sqrt(1 + spreads**2)[:, None], steady])
        mixing = cosine_transform(len(axes))
        return cls(mixing @ axes, spreads[:, None] * mixing.T[: len(varying)])

    def project(self, descriptors: Floats) -> Floats:
        """s (..., m). It is shorter than 1 by what no entry can explain."""
        s = descriptors @ self.axes.T
        kept = 1 - np.square(s @ self.losses.T).sum(-1, keepdims=True)
        return np.asarray(s / np.sqrt(np.maximum(kept, 1e-6)), np.float32)


class Identities(NamedTuple):
    """Entries are grouped by person, and people are numbered from 0."""

    space: IdentitySpace
    entries: LightingSubspaces
    """Scaled so that the mean of each person's entries has the length 1."""
    starts: Indices
    """The entries of person p are `starts[p]` to `starts[p + 1]`."""
    inverse: Floats
    """(K, m): Ŝ⁺ of Eq. 3, solved once, since without Eq. 2 the entries never change."""
    safe_weights: Doubles
    """θ for each person."""

    @classmethod
    def fit(cls, people: Sequence[Sequence[Floats]], seen: Sequence[float]) -> Identities:
        """Learn from the features (pictures, n) of each entry of each person.

        `seen` is the share of each person's features that their pictures showed.
        """
        counts = np.array([len(own) for own in people])
        starts = np.cumsum([0, *counts], dtype=np.int32)
        entries = [background().descriptor(entry) for own in people for entry in own]
        means = np.array([entry.mean(0) for entry in entries])
        centres = _mean_by_person(means, starts)
        offsets = [
            np.vstack(entries[first:last]) - centre
            for first, last, centre in zip(starts, starts[1:], centres, strict=False)
        ]
        space = IdentitySpace.fit(means, offsets)

        subspaces = LightingSubspaces.fit([space.project(e) for e in entries], LIGHTING_RANK)
        lengths = np.linalg.norm(_mean_by_person(subspaces.means, starts), axis=1, keepdims=True)
        scaled = subspaces._replace(means=subspaces.means / lengths.repeat(counts, 0))
        inverse = open_inverse(scaled.means, counts.repeat(counts))
        if (beyond := 1 - MOST_DIMENSIONS / len(means)) > 0:
            # Entries that outnumber the dimensions lose length and crowd each other: make that up.
            kept = np.median(lengths[:, 0] / np.linalg.norm(centres, axis=1))
            own = np.add.reduceat(np.vecdot(inverse, scaled.means), starts[:-1])
            inverse /= (np.median(own) * np.sqrt(np.minimum(kept, 1))) ** beyond
        return cls(space, scaled, starts, inverse, _safe_weights(centres, 1 - np.array(seen)))

    def weights(self, s: Floats, method: Method) -> tuple[Doubles, Doubles]:
        """Each person's weight by the method's solver, and by Eq. 3 with the average face.

        Only the second can be small for everyone, so it alone can tell a stranger.
        """
        entries, inverse = self.entries.means, self.inverse
        if method.photometric_adjustment:
            counts = np.diff(self.starts)
            entries = self.entries.adjust(s)
            inverse = open_inverse(entries, counts.repeat(counts))
        # The weight of one face spreads over that person's entries. A nearest neighbour is one.
        open_set = np.add.reduceat(inverse @ s, self.starts[:-1], dtype=np.float64)
        if method.solver == Solver.OVERDETERMINED:
            return open_set, open_set
        combine = np.maximum if method.solver == Solver.NEAREST else np.add
        weights = weigh(entries, unit(s), method.solver)
        return combine.reduceat(weights, self.starts[:-1]), open_set

    def duplicates(self) -> Iterator[tuple[int, int]]:
        """Pairs of people who look like one."""
        centres = _mean_by_person(self.entries.means, self.starts)
        # Among very few people, a duplicate would be most of what everyone shares.
        shared = _mean_likeness(centres) * max(1 - 2 / len(centres), 0)
        least = shared + _DUPLICATE_LIKENESS * (1 - shared)
        for first in range(0, len(centres), _ROWS_AT_ONCE):
            alike = centres[first : first + _ROWS_AT_ONCE] @ centres.T > least
            for a, b in np.argwhere(np.triu(alike, first + 1)).tolist():
                yield first + a, b


def _mean_by_person(rows: Floats, starts: Indices) -> Floats:
    return np.asarray(np.add.reduceat(rows, starts[:-1]) / np.diff(starts)[:, None], np.float32)


def _mean_likeness(centres: Floats) -> float:
    """The mean cosine between two different people; 0 for one."""
    count, total = len(centres), unit(centres).sum(0)
    return max(float(total @ total - count) / max(count * (count - 1), 1), 0.0)


def _safe_weights(centres: Floats, unseen: Doubles) -> Doubles:
    """From each person's mean descriptor, and the share of their face that it lacks."""
    sizes, *columns = np.transpose(_SAFE_WEIGHTS)
    row = [np.interp(np.log(len(centres)), np.log(sizes), column) for column in columns]
    usual = np.interp(np.linalg.norm(centres, axis=1), _MEAN_LENGTHS, row)
    # What all have in common is shared out among them, so it matters less the more they are.
    alike = np.maximum(_mean_likeness(centres), unseen) / np.sqrt(len(centres))
    return np.asarray(usual + _ALIKE_RISK * alike + _UNSEEN_RISK * unseen)
