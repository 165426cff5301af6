"""Everything learnt from a gallery's pictures, and what it makes of a face."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import groupby
from statistics import fmean
from typing import NamedTuple, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from mien.arrays import Doubles, Floats
from mien.recognition.features.local import describe
from mien.recognition.features.texture import FaceSample
from mien.recognition.models.augmented import AugmentedEigenface
from mien.recognition.models.background import background
from mien.recognition.models.expression import Expressions, expression_vector
from mien.recognition.models.identity import Descriptor, Identities
from mien.recognition.models.vectors import completed_features, intensities_of
from mien.settings import Solver

_POOLS = ThreadpoolController()
# A second person who scores within this much of the best makes the match ambiguous.
_LEAST_LEAD = 0.15


def one_thread() -> AbstractContextManager[object]:
    """A context for arithmetic. Idle BLAS threads spin, and their number changes the rounding."""
    return cast(AbstractContextManager[object], _POOLS.limit(limits=1, user_api="blas"))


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
    def fit(cls, samples: Iterable[tuple[Entry, FaceSample]]) -> "Learnt":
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
    """The person whose weight is greatest (Eq. 4)."""

    number: int
    score: float
    margin: float
    """By how much the match is safe; negative if it is not."""


class Recogniser:
    """Never changes, so tracks and threads can share one."""

    def __init__(self, entries: Iterable[Entry], learnt: Learnt) -> None:
        self.entries, self.learnt = tuple(entries), learnt
        self.people = tuple(self.entries[first].person for first in learnt.identities.starts[:-1])

    def candidate(self, descriptor: Descriptor, solver: Solver) -> Candidate:
        identities = self.learnt.identities
        weights = identities.weights(descriptor, solver)
        number = int(identities.person_weights(weights, solver).argmax())
        return Candidate(number, *self.margin(descriptor, number))

    def margin(self, descriptor: Descriptor, person: int) -> tuple[float, float]:
        """A person's score, and by how much it is safe."""
        identities = self.learnt.identities
        scores = identities.scores(descriptor.whole)
        score, scores[person] = float(scores[person]), -1
        needed = max(identities.safe_scores[person], scores.max() + _LEAST_LEAD)
        return score, score - float(needed)

    def entries_of(self, person: int) -> slice:
        return slice(*self.learnt.identities.starts[person : person + 2].tolist())

    def has_expressions(self, person: int) -> bool:
        """Whether there is any choice. With one entry, nothing tells it from another face."""
        return len(self.entries[self.entries_of(person)]) > 1

    def expression(
        self, person: int, descriptor: Descriptor, actions: Doubles
    ) -> tuple[str | None, Doubles]:
        """The name of a known person's expression, and a weight for each entry of the gallery."""
        own, weights = self.entries_of(person), np.zeros(len(self.entries))
        if not self.has_expressions(person):
            weights[own] = 1
            return None, weights
        vector = expression_vector(descriptor.features, descriptor.asymmetry, actions)
        weights[own] = self.learnt.expressions.weights(vector, own)
        return self.entries[int(weights.argmax())].expression or None, weights
