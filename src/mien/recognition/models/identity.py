"""Who a face is most like (Chugan et al., Eq. 2-12), and whether that match is safe.

Weights sum to 1, so they always pick someone. What keeps a stranger unnamed is the score: the
cosine between a face and the chosen person, in a space that the background shares with the gallery,
less the mean cosine with everyone else.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Indices, Mask
from mien.recognition.features.local import Description, sub_images
from mien.recognition.models.background import BACKGROUND_PEOPLE, background
from mien.recognition.models.discriminant import Discriminant, thinned
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.models.vectors import completed_features
from mien.recognition.models.weights import weigh
from mien.settings import Solver

MOST_DIMENSIONS = 224
LIGHTING_RANK = 3
# The gallery's own variation counts for half as much as the background's with so many pictures.
_PICTURES_FOR_HALF = 200
CONDITIONS_WEIGHT = 2.0
"""Enrolled pictures show little of the poses and light to come, so the background's count more."""
_BACKGROUND_WEIGHT = 0.3  # of one of its people against one enrolled
_COMMON = 15.0  # see `Discriminant.fit`: about the length of one person's whitened difference
# Scores just above what strangers reach. Faces from one camera or one family resemble each other,
# and only more people from there show the gallery what they have in common. Many varied pictures
# average a person's accidents away, which raises everyone's score, their own most.
_SAFE_SCORES = (
    # people, with few pictures, with many
    (1, 0.71, 0.82),
    (2, 0.60, 0.69),
    (4, 0.55, 0.63),
    (7, 0.47, 0.57),
    (30, 0.46, 0.54),
    (80, 0.43, 0.50),
)
_FEW_PICTURES, _MANY_PICTURES = 5, 16  # counted as if each were taken on another day
_UNSEEN_RISK = 0.2  # added in proportion to what was never seen: tight crops are more alike
_DUPLICATE_SHARE = 0.7  # of the safe score: whole people are compared, not single pictures
_LEAST_PART_SEEN = 0.25
_ROWS_AT_ONCE = 512

LEAST_SEEN = 0.5
"""The share of its features that a face must show to be named."""


class Descriptor(NamedTuple):
    """A face in the identity space."""

    features: Floats
    """Whole: those that were hidden have been inferred."""
    asymmetry: Floats
    seen: float
    """The share of the features."""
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
    def fit(cls, people: Sequence[Sequence[Floats]], seen: Sequence[float]) -> "Identities":
        """Learn from the features (pictures, n) of each entry of each person.

        `seen` is the share of each person's features that their pictures showed.
        """
        known = background()
        means = np.array([np.mean([entry.mean(0) for entry in own], axis=0) for own in people])
        origin = means.sum(0) + BACKGROUND_PEOPLE * known.feature_mean
        origin /= len(people) + BACKGROUND_PEOPLE
        others = np.vstack([_BACKGROUND_WEIGHT * known.people, known.feature_mean - origin])
        others *= BACKGROUND_PEOPLE**0.5
        offsets = [np.vstack(own) - mean for own, mean in zip(people, means, strict=True)]
        nuisance = np.vstack(
            [CONDITIONS_WEIGHT * known.conditions, known.smiles, variation_rows(offsets)]
        )
        differences = np.vstack([thinned(means) - origin, others])
        space = Discriminant.fit(
            origin, differences, nuisance, known.noise, MOST_DIMENSIONS, _COMMON
        )

        projected = [unit(space.project(entry)) for own in people for entry in own]
        pictures = [np.square(own).sum() / np.square(known.conditions).sum() for own in offsets]
        centres = space.project(means)
        return cls(
            space,
            LightingSubspaces.fit(projected, LIGHTING_RANK),
            np.cumsum([0, *map(len, people)], dtype=np.int32),
            unit(centres),
            np.minimum(np.square(centres / _COMMON).sum(1), 0.999),
            _safe_scores(pictures) + _UNSEEN_RISK * (1 - np.array(seen)),
        )

    def project(self, description: Description) -> Descriptor:
        features, seen, asymmetry = description

        def project(visible: Mask) -> tuple[Floats, Floats]:
            completed = completed_features(features, visible)
            return completed, unit(self.space.project(completed))

        parts = [] if seen.mean() > 1 - _LEAST_PART_SEEN / 2 else list(sub_images())
        parts = [seen & part for part in parts if seen[part].mean() > _LEAST_PART_SEEN]
        completed, whole = project(seen)
        by_part = tuple((project(part)[1], float(part.mean())) for part in parts)
        return Descriptor(completed, asymmetry, float(seen.mean()), whole, by_part)

    def scores(self, s: Floats) -> Floats:
        """The likeness of s (..., m) to each person, less its likeness to the others on average."""
        cosines = s @ self.directions.T
        others = cosines.sum(-1, keepdims=True) - cosines
        return np.asarray(np.minimum(cosines - others / len(self.directions), 1), np.float32)

    def weights(self, descriptor: Descriptor, solver: Solver) -> Doubles:
        """A weight for each entry. Sub-images get weights of their own (section 3.1)."""
        voters = [(descriptor.whole, 1.0), *descriptor.parts]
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
            alike = scores > _DUPLICATE_SHARE * self.safe_scores
            for a, b in np.argwhere(np.triu(alike, first + 1)).tolist():
                yield first + a, b


def _safe_scores(pictures: Sequence[float]) -> Doubles:
    sizes, *columns = np.transpose(_SAFE_SCORES)
    scores = [np.interp(np.log(len(pictures)), np.log(sizes), column) for column in columns]
    return np.asarray(np.interp(pictures, (_FEW_PICTURES, _MANY_PICTURES), scores))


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
