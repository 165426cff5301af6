"""When the landmark network checks a head model, and what follows from its verdict."""

import math
from enum import Enum, auto

from mien.arrays import Floats
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.history import unit_detail
from mien.tracking.tracks.verification import Verdict

# The network checks every so often. After an alarm it checks at once, and then at growing
# intervals, because a model soon learns whatever has come over the face and matches well again.
_CHECK_S, _RECHECK_S, _LEAST_WAIT_S = 5.0, 0.3, 0.1
_BACKING_OFF = 4
_ALARMING_FALL = 0.22
GOOD_MATCH = 0.7
"""A model that matches this well is not overruled by the network's first objections."""
_MOST_OBJECTIONS = 2
# A model begun on a turned head is begun again when a view this much more frontal comes.
_BETTER_VIEW_RAD = math.radians(20)
NETWORK_FAILS_RAD = math.radians(40)
"""Turned further, a face may be there that the network does not see."""
_PROVEN_S = 0.5
_COVERED_EYE_S = 0.7


class Remedy(Enum):
    """What a check calls for."""

    NONE = auto()
    RESTART = auto()
    """Begin the models again, with the person's shape as it is."""
    REFIT = auto()
    """Begin again from nothing, since the face can now be seen better."""
    GIVE_UP = auto()


class Supervisor:
    """Watches one head model from the frame on which it began."""

    def __init__(self, head: HeadModel, time_s: float) -> None:
        self._head, self._first_turn = head, head.turn()
        self.begun_s = self._checked_s = self._whole_s = time_s
        self._wait_s, self._checked_match, self._objections = _CHECK_S, 0.0, 0
        self._approved = [unit_detail(head)]
        """The first and the latest texture that the network approved, well after any alarm."""

    def suspect(self, time_s: float) -> None:
        """Check again soon, as after a recovery."""
        self._checked_s, self._wait_s, self._approved = time_s, _RECHECK_S, []

    def vouch(self, detail: Floats, time_s: float) -> None:
        """A texture like one that the network has approved is as good as checked."""
        is_whole = min(self._head.part_matches) > GOOD_MATCH
        if is_whole and any(detail.dot(approved) > GOOD_MATCH for approved in self._approved):
            self._checked_s, self._wait_s, self._objections = time_s, _CHECK_S, 0

    def is_due(self, time_s: float) -> bool:
        """Note how the model matched the latest frame, and say whether to check it."""
        head = self._head
        if min(head.part_matches) > COVERED_MATCH:
            self._whole_s = time_s
        if head.usual_match > self._checked_match:
            self._checked_match = head.usual_match
        wait_s = self._wait_s
        if head.match < self._checked_match - _ALARMING_FALL and not self._is_held():
            wait_s = _LEAST_WAIT_S
        elif self._began_covered(time_s) or self._has_better_view():
            wait_s = _RECHECK_S
        elif self.has_long_been_covered(time_s) and min(head.part_matches[:2]) < COVERED_MATCH:
            wait_s = min(wait_s, _COVERED_EYE_S)
        if time_s - self._checked_s < wait_s:
            return False
        self._checked_s, self._checked_match = time_s, head.match
        self._wait_s = min(max(_BACKING_OFF * wait_s, _RECHECK_S), _CHECK_S)
        return True

    def judge(self, verdict: Verdict, time_s: float) -> Remedy:
        """Weigh the network's verdict against the model's own match."""
        head = self._head
        head.usual_match = min(head.usual_match, head.match)
        # The network only guesses at a covered part, and a new model would be of the cover.
        covered = self._whole_s < time_s
        if verdict.agrees and not covered and self._wait_s > _BACKING_OFF * _RECHECK_S:
            self._approved[1:] = [unit_detail(head)]
        if verdict.agrees or (covered and verdict.landmarks is not None and self._is_held()):
            self._objections = 0
        else:
            self._objections, self._wait_s = self._objections + 1, _RECHECK_S
        overruled = self._objections > (_MOST_OBJECTIONS if head.match > GOOD_MATCH else 0)
        if verdict.landmarks is None:
            return Remedy.GIVE_UP if overruled or head.turn() < NETWORK_FAILS_RAD else Remedy.NONE
        if self._began_covered(time_s) or self._has_better_view():
            return Remedy.REFIT
        return Remedy.RESTART if overruled and not covered else Remedy.NONE

    def has_long_been_covered(self, time_s: float) -> bool:
        """Whether some part has failed to match for longer than a grimace lasts."""
        return time_s - self._whole_s > _PROVEN_S

    def _is_held(self) -> bool:
        """While one part matches well, the head is where the model has it."""
        return max(self._head.part_matches) > GOOD_MATCH

    def _began_covered(self, time_s: float) -> bool:
        """If a part never matched for long, the cover is what the model began with."""
        return self._whole_s - self.begun_s < _PROVEN_S and self.has_long_been_covered(time_s)

    def _has_better_view(self) -> bool:
        gain = self._first_turn - _BETTER_VIEW_RAD
        return (
            gain > 0 and self._head.turn() < gain and min(self._head.part_matches) > COVERED_MATCH
        )
