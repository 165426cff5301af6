"""When a face is worth a look: recognising costs as much as tracking several frames."""

import math
from typing import NamedTuple

from mien.arrays import Floats
from mien.face import Face
from mien.mesh.camera import POSE
from mien.mesh.fitting import STATE
from mien.tracking.head.model import HeadModel

# The waits between looks: while a name is near; while the face changes or is in doubt; otherwise.
_EAGER_WAIT_S, BUSY_WAIT_S, CALM_WAIT_S = 0.025, 0.12, 0.6
_EAGER_S = 1.0
# Two people's textures in the head model correlate by up to 0.8. So a fall below this from one
# frame to the next may be a cut, unless the frame before was about as unsteady: that is noise.
_JUMP, _SUDDEN_SHARE = 0.87, 0.95
# The expression may be new after the first change since the last look, if the face has just
# stirred; turns and light change it slowly, and must add up to the second.
_QUICK_CHANGE, _SLOW_CHANGE = 0.33, 0.8
_STIRRING_PER_S, _PACE_S, _STIRRED_S = 0.75, 0.06, 0.2
_MOVEMENT_WEIGHT = 2.0  # of actions and lids, against a fall in correlation


class _Signature(NamedTuple):
    time_s: float
    detail: Floats
    """The head model's texture, of unit length."""
    movement: list[float]

    def correlation(self, other: "_Signature") -> float:
        return float(self.detail @ other.detail)

    def change(self, other: "_Signature") -> float:
        moved = math.dist(self.movement, other.movement)
        return 1 - self.correlation(other) + _MOVEMENT_WEIGHT * moved


class RecognitionSchedule:
    """For one face. Call `see` on every frame, and `note_recognition` after each look."""

    def __init__(self, head: HeadModel, face: Face, time_s: float) -> None:
        self._now = self._paced = _signature(head, face, time_s)
        self._recognised = self._now._replace(time_s=-math.inf)
        self._steadiness, self._stirred_s = 1.0, time_s
        self.jumped = False
        """Whether there may have been a cut just before this frame."""
        self.be_eager()

    @property
    def waited_s(self) -> float:
        return self._now.time_s - self._recognised.time_s

    def see(self, head: HeadModel, face: Face, time_s: float) -> None:
        now = _signature(head, face, time_s)
        steadiness = now.correlation(self._now)
        self.jumped = steadiness < min(_JUMP, _SUDDEN_SHARE * self._steadiness)
        self._now, self._steadiness = now, steadiness
        if (elapsed_s := time_s - self._paced.time_s) >= _PACE_S:
            if now.change(self._paced) > _STIRRING_PER_S * elapsed_s:
                self._stirred_s = time_s
            self._paced = now

    def note_recognition(self) -> None:
        self._recognised = self._now

    def be_eager(self) -> None:
        """For a while, look at nearly every frame on which the face has no name."""
        self._eager_until_s = self._now.time_s + _EAGER_S

    def is_due_unnamed(self) -> bool:
        eager = self._now.time_s <= self._eager_until_s
        return self.waited_s >= (_EAGER_WAIT_S if eager else CALM_WAIT_S)

    def is_due_named(self, in_doubt: bool, follows_expression: bool) -> bool:
        if self.jumped or self.waited_s >= CALM_WAIT_S:
            return True
        if self.waited_s < BUSY_WAIT_S:
            return False
        if not follows_expression:
            return in_doubt or self._now.correlation(self._recognised) < _JUMP
        stirred = self._now.time_s - self._stirred_s <= _STIRRED_S
        enough = _QUICK_CHANGE if stirred else _SLOW_CHANGE
        return in_doubt or self._now.change(self._recognised) > enough


def _signature(head: HeadModel, face: Face, time_s: float) -> _Signature:
    detail = head.texture.detail * head.memory.seen
    detail /= math.sqrt(detail @ detail + 1e-9)
    lids = face.lid_left or 0.0, face.lid_right or 0.0
    return _Signature(time_s, detail, [*lids, *head.state[POSE:STATE].tolist()])
