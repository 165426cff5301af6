"""Good, effective and ineffective frames, and the rules that name a sequence (section 4.2)."""

from collections import deque
from enum import Enum, auto

from mien.recognition.models.identity import LEAST_SEEN

MOST_TURN_DEG = 40.0  # r. The paper's 30 is too strict for features that use the better half.
_GOOD_CORRELATION, _EFFECTIVE_CORRELATION = 0.97, 0.95  # c
# θ1 and θ2, as margins over the score that is safe for one photo. One frame of many needs more
# than a photo does, and three that agree need less.
_GOOD_MARGIN, _EFFECTIVE_MARGIN = 0.05, -0.05
_AGREEING_FRAMES = 3
# A stranger who stays gets more and more chances, so θ2 rises to 0 over this time.
_LENIENT_S = 4.0
# A name outlasts frames below θ2, as a hard turn gives them: down to this margin, for so long.
_KEEPING_MARGIN, _MOST_DOUBT_S = -0.14, 0.45
_SCORE_OF_WHOLE_FACE = 0.7  # covering a share of a face takes about that share of this away


class Quality(Enum):
    GOOD = auto()
    EFFECTIVE = auto()
    INEFFECTIVE = auto()


def is_usable(turn_deg: float, seen: float) -> bool:
    """Whether a frame can tell anything about who this is. `seen` is a share of the face."""
    return turn_deg <= MOST_TURN_DEG and seen >= LEAST_SEEN


class Decision:
    """Who one sequence of frames shows. People are numbers."""

    def __init__(self) -> None:
        self.person: int | None = None
        self._effective: deque[int] = deque(maxlen=_AGREEING_FRAMES)
        self._unnamed_s = self._doubt_s = 0.0

    @property
    def is_in_doubt(self) -> bool:
        return self._doubt_s > 0

    def classify(self, margin: float, correlation: float) -> Quality:
        """The class of a usable frame, from its candidate's margin and its c."""
        if margin >= _GOOD_MARGIN and correlation >= _GOOD_CORRELATION:
            return Quality.GOOD
        needed = _EFFECTIVE_MARGIN * max(1 - self._unnamed_s / _LENIENT_S, 0)
        if margin >= needed and correlation >= _EFFECTIVE_CORRELATION:
            return Quality.EFFECTIVE
        return Quality.INEFFECTIVE

    def vote(self, candidate: int, quality: Quality, elapsed_s: float) -> None:
        """The two rules: one good frame decides, and so do three effective ones that agree."""
        self._unnamed_s += elapsed_s
        if quality is Quality.EFFECTIVE:
            self._effective.append(candidate)
        agreed = self._effective.count(candidate) == _AGREEING_FRAMES
        if quality is Quality.GOOD or (quality is Quality.EFFECTIVE and agreed):
            self.person, self._unnamed_s, self._doubt_s = candidate, 0.0, 0.0
            self._effective.clear()

    def confirm(self, margin: float, seen: float, elapsed_s: float) -> None:
        """Weigh a usable frame's margin for the named person: one face can fade into another."""
        margin += _SCORE_OF_WHOLE_FACE * (1 - seen)
        self._doubt_s = self._doubt_s + elapsed_s if margin < _EFFECTIVE_MARGIN else 0.0
        if margin < _KEEPING_MARGIN or self._doubt_s >= _MOST_DOUBT_S:
            self.person, self._doubt_s = None, 0.0

    def confirm_at_once(self, margin: float) -> None:
        """After what may have been a cut, this one frame must bear the name out."""
        if margin < _EFFECTIVE_MARGIN:
            self.person, self._doubt_s = None, 0.0
