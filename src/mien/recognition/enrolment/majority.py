"""Keeps a second person, after a cut in a clip, out of someone's enrolment."""

from collections.abc import Sequence

import numpy as np

from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.models.background import background
from mien.recognition.models.discriminant import whitening
from mien.recognition.models.identity import CONDITIONS_WEIGHT, unit
from mien.recognition.models.vectors import features_of
from mien.recognition.recogniser import one_thread

_SAME_FACE = 0.6  # two people before one camera reached 0.58


def of_one_face(portraits: Sequence[Portrait]) -> list[Portrait]:
    """The largest group of portraits that a chain of close likenesses joins."""
    known = background()
    with one_thread():
        features = np.array([features_of(portrait.sample().texture) for portrait in portraits])
        whiten = whitening(CONDITIONS_WEIGHT * known.conditions / known.noise)
        vectors = unit(whiten((features.astype(np.float32) - known.feature_mean) / known.noise))
        joined = np.linalg.matrix_power(vectors @ vectors.T > _SAME_FACE, len(portraits))
    return [portraits[index] for index in np.flatnonzero(joined[joined.sum(1).argmax()]).tolist()]
