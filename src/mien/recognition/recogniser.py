"""Everything learnt from a gallery's pictures, and what it makes of a face."""

from collections.abc import Iterable
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Mask
from mien.recognition.features.local import Description, describe, sub_images
from mien.recognition.features.texture import FaceSample
from mien.recognition.models.augmented import AugmentedEigenface
from mien.recognition.models.background import background
from mien.recognition.models.expression import Expressions, expression_vector
from mien.recognition.models.identity import Identities
from mien.recognition.models.vectors import completed_features, intensities_of
from mien.settings import Method

_RIVAL_SHARE = 0.75  # a second person with this much of the best's weight makes a match ambiguous
_LEAST_PART_SEEN = 0.25  # a sub-image that shows less of itself gets no weights


class Entry(NamedTuple):
    """One person with one expression, which is empty for pictures that were given none."""

    person: str
    expression: str


class Learnt(NamedTuple):
    """Arrays only. Names are kept apart, so that renaming someone learns nothing anew."""

    identities: Identities
    expressions: Expressions
    augmented: AugmentedEigenface

    @classmethod
    def fit(cls, samples: Iterable[tuple[Entry, FaceSample]]) -> Learnt:
        """Learn from samples that come grouped by person, and within a person by expression."""
        people: dict[str, list[Floats]] = {}
        seen: dict[str, list[float]] = {}
        intensities, units = [], []
        for entry, group in groupby(samples, key=lambda pair: pair[0]):
            vectors, shares, images, meshes = zip(
                *(_digest(sample) for _, sample in group), strict=True
            )
            people.setdefault(entry.person, []).append(np.array(vectors))
            seen.setdefault(entry.person, []).extend(shares)
            intensities.append(np.array(images))
            units.append(np.array(meshes, np.float32))
        count = len(background().feature_mean)
        features = [[entry[:, :count] for entry in own] for own in people.values()]
        return cls(
            Identities.fit(features, [fmean(shares) for shares in seen.values()]),
            Expressions.fit(list(people.values())),
            AugmentedEigenface.fit(intensities, units),
        )


def _digest(sample: FaceSample) -> tuple[Floats, float, Floats, Doubles]:
    features, seen, asymmetry = describe(sample.texture)
    vector = expression_vector(completed_features(features, seen), asymmetry, sample.actions)
    return (
        vector,
        seen.mean(),
        intensities_of(sample.texture)[0],
        np.append(sample.actions, sample.shape),
    )


class Candidate(NamedTuple):
    """The person whose weight is greatest (Eq. 4), or one who was asked about."""

    number: int
    score: float
    """Their weight."""
    margin: float
    """By how much that is safe; negative if it is not."""
    descriptor: Floats
    """Of the face that was weighed."""


class Recogniser:
    """Never changes, so tracks and threads can share one."""

    def __init__(self, entries: Iterable[Entry], learnt: Learnt) -> None:
        self.entries, self.learnt = tuple(entries), learnt
        self.people = tuple(self.entries[first].person for first in learnt.identities.starts[:-1])

    def candidate(self, face: Description, method: Method, person: int | None = None) -> Candidate:
        """Weigh a face among everyone. The answer is about `person`, or else the heaviest."""
        identities = self.learnt.identities

        def descriptor(visible: Mask) -> Floats:
            return background().descriptor(completed_features(face.features, visible))

        def weights(descriptor: Floats) -> tuple[Doubles, Doubles]:
            return identities.weights(identities.space.project(descriptor), method)

        choice, scores = weights(whole := descriptor(face.seen))
        if method.sub_images:  # section 3.1
            parts = [face.seen & p for p in sub_images() if face.seen[p].mean() > _LEAST_PART_SEEN]
            choice = np.sum([weights(descriptor(part))[0] for part in parts] or [choice], axis=0)
        number = int(choice.argmax()) if person is None else person
        score, rival = float(scores[number]), np.delete(scores, number).max(initial=0)
        needed = max(identities.safe_weights[number], rival / _RIVAL_SHARE)
        return Candidate(number, min(score, 1.0), score - float(needed), whole)

    def entries_of(self, person: int) -> slice:
        return slice(*self.learnt.identities.starts[person : person + 2].tolist())

    def has_expressions(self, person: int) -> bool:
        """Whether there is any choice. With one entry, nothing tells it from another face."""
        return len(self.entries[self.entries_of(person)]) > 1

    def expression(
        self, person: int, method: Method, face: Description, actions: Doubles
    ) -> tuple[str | None, Doubles]:
        """The name of a known person's expression, and a weight for each entry of the gallery."""
        own, weights = self.entries_of(person), np.zeros(len(self.entries))
        if not self.has_expressions(person):
            weights[own] = 1
            return None, weights
        vector = expression_vector(completed_features(*face[:2]), face.asymmetry, actions)
        weights[own] = self.learnt.expressions.weights(vector, own, method.photometric_adjustment)
        return self.entries[int(weights.argmax())].expression or None, weights
