"""Good, effective and ineffective frames, and the rules that name a sequence (section 4.2)."""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from mien.recognition.models.identity import LEAST_SEEN

_MOST_TURN_DEG = 40.0  # r. The paper's 30 is too strict for features that use the better half.
_GOOD_CORRELATION = 0.92  # c: webcam faces have more, and covered or misfitted ones less
_EFFECTIVE_CORRELATION = 0.87
# θ1 and θ2, as margins over the weight that is safe for one photo. A clip gives a stranger many
# chances, so both ask for more.
_GOOD_MARGIN = 0.05
_EFFECTIVE_MARGIN = 0.02
_AGREEING_FRAMES = 3


class Quality(Enum):
    GOOD = auto()
    EFFECTIVE = auto()
    INEFFECTIVE = auto()


class Span(NamedTuple):
    """The time in which a track shows one person."""

    person: int
    first_s: float
    last_s: float


def is_usable(turn_deg: float, seen: float) -> bool:
    """Whether a frame can tell anything about who this is. `seen` is a share of the face."""
    return turn_deg <= _MOST_TURN_DEG and seen >= LEAST_SEEN


def classify(margin: float, correlation: float) -> Quality:
    """The class of a usable frame, from its candidate's margin and its c."""
    if margin >= _GOOD_MARGIN and correlation >= _GOOD_CORRELATION:
        return Quality.GOOD
    if margin >= _EFFECTIVE_MARGIN and correlation >= _EFFECTIVE_CORRELATION:
        return Quality.EFFECTIVE
    return Quality.INEFFECTIVE


class Decision:
    """Who one track shows, now and in hindsight. People are numbers."""

    def __init__(self) -> None:
        self.person: int | None = None
        self._spans: list[Span] = []
        self._effective: deque[int] = deque(maxlen=_AGREEING_FRAMES)
        self._contradicted_s: float | None = None

    @property
    def is_contradicted(self) -> bool:
        return self._contradicted_s is not None

    def person_at(self, time_s: float) -> int | None:
        return next((s.person for s in self._spans if s.first_s < time_s < s.last_s), None)

    def vote(self, candidate: int, quality: Quality, since_s: float = -math.inf) -> None:
        """The two rules: one good frame decides, and so do three effective ones that agree.

        In hindsight the name holds from `since_s`, or from the end of the name before.
        """
        if quality is Quality.EFFECTIVE:
            self._effective.append(candidate)
        agreed = self._effective.count(candidate) == _AGREEING_FRAMES
        if quality is Quality.GOOD or (quality is Quality.EFFECTIVE and agreed):
            if self._spans and self._spans[-1].person == candidate:
                since_s = self._spans.pop().first_s
            elif self._spans:
                since_s = max(since_s, self._spans[-1].last_s)
            self.person = candidate
            self._spans.append(Span(candidate, since_s, math.inf))
            self._effective.clear()

    def confirm(self, contradicts: bool, time_s: float, patience_s: float) -> None:
        """Take a later frame's word on the name, which outlasts contradiction for `patience_s`."""
        if not contradicts:
            self._contradicted_s = None
            return
        first_s = time_s if self._contradicted_s is None else self._contradicted_s
        self._contradicted_s = first_s
        if time_s - first_s >= patience_s:
            self._spans[-1] = self._spans[-1]._replace(last_s=first_s)
            self.person = self._contradicted_s = None
