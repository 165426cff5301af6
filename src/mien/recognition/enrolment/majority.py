"""Keeps a second person, after a cut in a clip, out of someone's enrolment."""

from collections.abc import Sequence

import numpy as np

from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.models.background import same_face_bar
from mien.recognition.models.vectors import descriptor_of
from mien.recognition.threads import one_thread


def of_one_face(portraits: Sequence[Portrait]) -> list[Portrait]:
    """The largest group of portraits that a chain of close likenesses joins."""
    with one_thread():
        vectors = np.array([descriptor_of(portrait.sample().texture) for portrait in portraits])
        likeness = vectors @ vectors.T
        steadiness = float(np.median(likeness.diagonal(min(len(vectors) - 1, 1))))
        links = likeness > same_face_bar(steadiness, steadiness)
        joined = np.linalg.matrix_power(links, len(portraits))
    return [portraits[index] for index in np.flatnonzero(joined[joined.sum(1).argmax()]).tolist()]
