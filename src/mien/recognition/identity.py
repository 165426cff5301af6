"""Who a face is most like (Chugan et al., Eq. 2-12), and whether that match is safe.

Weights sum to 1, so they always pick someone. What keeps a stranger unnamed is the score: the
cosine between a face and the chosen person, in a space that the background shares with the gallery.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Indices, Mask
from mien.recognition.background import BACKGROUND_PEOPLE, background
from mien.recognition.discriminant import Discriminant, thinned
from mien.recognition.evidence import completed_features
from mien.recognition.features import sub_images
from mien.recognition.lighting import LightingSubspaces
from mien.recognition.weights import weigh
from mien.settings import Solver

MOST_DIMENSIONS = 224
LIGHTING_RANK = 3
# The gallery's own variation counts for half as much as the background's with so many pictures.
_PICTURES_FOR_HALF = 200
_COMMON = 6.4  # see `Discriminant.fit`: about half the median length of the background's axes
# (people, score): just above what strangers reach. Faces from one camera or one family resemble
# each other, and only more people from there show the gallery what they have in common.
_SAFE_SCORES = ((1, 0.80), (2, 0.74), (4, 0.64), (7, 0.54), (30, 0.50), (80, 0.45))
# The mean of a few similar pictures keeps their accidents, which nobody else shares. So strangers
# score lower: under the first figure for one picture, and the second for everyday variety.
_SAFE_CEILINGS = (0.65, 0.85)
_DUPLICATE_SCORE = 0.32  # different people reached 0.27
_LEAST_PART_SEEN = 0.25
_ROWS_AT_ONCE = 512


class Probe(NamedTuple):
    """A face in the identity space."""

    features: Floats
    """Whole: those that were hidden have been inferred."""
    whole: Floats
    """s, (m,)"""
    parts: tuple[tuple[Floats, float], ...]
    """If something is hidden: s from each sub-image alone, and the share of the face in it."""


class Identities(NamedTuple):
    """Entries are grouped by person, and people are numbered from 0."""

    space: Discriminant
    entries: LightingSubspaces
    starts: Indices
    """The entries of person p are `starts[p]` to `starts[p + 1]`."""
    directions: Floats
    """(people, m), unit vectors."""
    leverages: Floats
    """From 0 to 1: how much of each person's direction their own pictures put into the space."""
    safe_scores: Doubles

    @classmethod
    def fit(cls, people: Sequence[Sequence[Floats]]) -> "Identities":
        """Learn from the features (pictures, n) of each entry of each person."""
        known = background()
        means = np.array([np.mean([entry.mean(0) for entry in own], axis=0) for own in people])
        origin = means.sum(0) + BACKGROUND_PEOPLE * known.feature_mean
        origin /= len(people) + BACKGROUND_PEOPLE
        others = np.vstack([known.people, known.feature_mean - origin]) * BACKGROUND_PEOPLE**0.5
        offsets = [np.vstack(own) - mean for own, mean in zip(people, means, strict=True)]
        conditions = np.vstack([known.conditions, known.smiles])
        nuisance = np.vstack([conditions, variation_rows(offsets)])
        differences = np.vstack([thinned(means) - origin, others])
        space = Discriminant.fit(
            origin, differences, nuisance, known.noise, MOST_DIMENSIONS, _COMMON
        )

        projected = [unit(space.project(entry)) for own in people for entry in own]
        variety = [np.square(own).sum(1).mean() / np.square(conditions).sum() for own in offsets]
        sizes, scores = np.transpose(_SAFE_SCORES)
        safe = np.interp(np.log(len(people)), np.log(sizes), scores)
        centres = space.project(means)
        return cls(
            space,
            LightingSubspaces.fit(projected, LIGHTING_RANK),
            np.cumsum([0, *map(len, people)], dtype=np.int32),
            unit(centres),
            np.minimum(np.square(centres / _COMMON).sum(1), 0.999),
            np.minimum(safe, np.interp(np.sqrt(variety), (0, 1), _SAFE_CEILINGS)),
        )

    def probe(self, features: Floats, seen: Mask) -> Probe:
        def project(visible: Mask) -> tuple[Floats, Floats]:
            completed = completed_features(features, visible)
            return completed, unit(self.space.project(completed))

        parts = [] if seen.mean() > 1 - _LEAST_PART_SEEN / 2 else list(sub_images())
        parts = [seen & part for part in parts if seen[part].mean() > _LEAST_PART_SEEN]
        return Probe(
            *project(seen), tuple((project(part)[1], float(part.mean())) for part in parts)
        )

    def weights(self, probe: Probe, solver: Solver) -> Doubles:
        """A weight for each entry. Sub-images get weights of their own (section 3.1)."""
        voters = [(probe.whole, 1.0), *probe.parts]
        votes = [share * weigh(self.entries.adjust(s), s, solver) for s, share in voters]
        weights: Doubles = np.sum(votes, axis=0) / sum(share for _, share in voters)
        return weights

    def person_weights(self, weights: Doubles, solver: Solver) -> Doubles:
        """A person weighs what their entries do together. A nearest neighbour is one entry."""
        combine = np.maximum if solver == Solver.NEAREST else np.add
        combined: Doubles = combine.reduceat(weights, self.starts[:-1])
        return combined

    def duplicates(self) -> Iterator[tuple[int, int]]:
        """Pairs of people who look like one."""
        # The space was made to part everyone. This scaling undoes that: it gives the partial
        # correlation of two people, which is about what one would score if they were not enrolled.
        apart = np.sqrt(np.maximum(self.leverages / (1 - self.leverages), 1))
        vectors = self.directions * apart[:, None]
        for first in range(0, len(vectors), _ROWS_AT_ONCE):
            scores = vectors[first : first + _ROWS_AT_ONCE] @ vectors.T
            for a, b in np.argwhere(np.triu(scores > _DUPLICATE_SCORE, first + 1)).tolist():
                yield first + a, b


def variation_rows(offsets: Sequence[Floats]) -> Floats:
    """Rows for the covariance within classes, from each class's offsets from its mean."""
    varied = [own for own in offsets if len(own) > 1]
    if not varied:
        return offsets[0][:0]
    count = sum(map(len, varied))
    rows = thinned(np.vstack(varied))
    return rows * np.float32(np.sqrt(count / len(rows) / (count + _PICTURES_FOR_HALF)))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
