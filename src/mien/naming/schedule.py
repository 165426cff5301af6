"""When a face is worth recognising, which costs as much as tracking several frames."""

import math
from typing import NamedTuple

from mien.arrays import Floats
from mien.face import Face
from mien.mesh.camera import POSE
from mien.mesh.fitting import STATE
from mien.shapes import SHAPE_NAMES
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.history import unit_detail

_PACE_S = 0.06  # between comparisons of the face with what it was
_BUSY_WAIT_S = 0.12  # between recognitions, while a name is near or the expression changes
_OTHER_WAIT_S = 0.3  # before a name is checked on a face that may be another
_UNSURE_WAIT_S = 0.5  # after an answer that was not clear
_CHANGED_WAIT_S = 1.0  # before a name is checked on a face that has changed
_CALM_WAIT_S = 2.0  # and on one that has not
_BACKING_OFF = 0.4  # an unnamed face waits for this share of its age, up to a second
_CHANGED = 0.92  # a correlation of the head model's textures
_OTHER = 0.75  # nine in ten pairs of people have less
# The expression may be new after the first change since it was last read, if the face has just
# stirred; turns and light change it slowly, and must add up to the second.
_QUICK_CHANGE = 0.33
_SLOW_CHANGE = 0.8
_STIRRING_PER_S = 2.0
_STIRRED_S = 0.2
_MOVEMENT_WEIGHT = 2.0  # of actions, shapes and lids, against a fall in correlation
# What the head model's actions cannot show.
_SHAPES = ("mouthPucker", "mouthFunnel", "mouthLeft", "mouthRight", "mouthRollLower", "cheekPuff")
_SHAPE_PLACES = tuple(map(SHAPE_NAMES.index, _SHAPES))


class _Signature(NamedTuple):
    time_s: float
    detail: Floats
    """The head model's texture, of unit length."""
    movement: list[float]

    def correlation(self, other: _Signature) -> float:
        return float(self.detail @ other.detail)

    def change(self, other: _Signature) -> float:
        moved = math.dist(self.movement, other.movement)
        return 1 - self.correlation(other) + _MOVEMENT_WEIGHT * moved


class RecognitionSchedule:
    """For one face. Call `see` on every frame, and note what was done on it."""

    def __init__(self, head: HeadModel, face: Face, time_s: float) -> None:
        self._now = _signature(head, face, time_s)
        self._identified = self._read = self._now._replace(time_s=-math.inf)
        self._stirred_s = self._time_s = time_s
        self._speed, self._is_settling = 0.0, True
        """An expression that is still gathering speed would only have to be read again."""
        self._correlation = 1.0
        """With the face as it was last identified."""

    def see(self, head: HeadModel, face: Face, time_s: float) -> None:
        self._time_s = time_s
        if (elapsed_s := time_s - self._now.time_s) >= _PACE_S:
            before, self._now = self._now, _signature(head, face, time_s)
            self._correlation = self._now.correlation(self._identified)
            speed, self._speed = self._speed, self._now.change(before) / elapsed_s
            self._is_settling = self._speed < max(speed, _STIRRING_PER_S)
            if self._speed > _STIRRING_PER_S:
                self._stirred_s = time_s

    def note_identity(self) -> None:
        self._identified = self._now._replace(time_s=self._time_s)
        self._correlation = 1.0

    def note_expression(self) -> None:
        self._read = self._now._replace(time_s=self._time_s)

    def is_name_due(self, age_s: float, is_near: bool) -> bool:
        """For an unnamed face, which has been followed without a jump for `age_s`."""
        wait_s = min(_BACKING_OFF * age_s, _BUSY_WAIT_S if is_near else _CHANGED_WAIT_S)
        return self._time_s - self._identified.time_s >= wait_s

    def is_check_due(self, is_contradicted: bool, is_unsure: bool) -> bool:
        """For a named face."""
        waited_s = self._time_s - self._identified.time_s
        if is_contradicted:
            return waited_s >= _BUSY_WAIT_S
        if self._correlation < _OTHER:
            return waited_s >= _OTHER_WAIT_S
        if is_unsure:
            return waited_s >= _UNSURE_WAIT_S
        return waited_s >= (_CHANGED_WAIT_S if self._correlation < _CHANGED else _CALM_WAIT_S)

    def is_expression_due(self, is_unclear: bool) -> bool:
        waited_s = self._time_s - self._read.time_s
        if waited_s < _BUSY_WAIT_S or self._now.time_s < self._time_s:
            return False
        is_stale = waited_s >= (_UNSURE_WAIT_S if is_unclear else _CALM_WAIT_S)
        enough = _QUICK_CHANGE if self._time_s - self._stirred_s <= _STIRRED_S else _SLOW_CHANGE
        return is_stale or (self._is_settling and self._now.change(self._read) > enough)


def _signature(head: HeadModel, face: Face, time_s: float) -> _Signature:
    lids = face.lid_left or 0.0, face.lid_right or 0.0
    amounts = face.shapes.in_order() if face.shapes is not None else []
    shapes = [amounts[i] if amounts and amounts[i] > 0 else 0.0 for i in _SHAPE_PLACES]
    return _Signature(time_s, unit_detail(head), [*lids, *shapes, *head.state[POSE:STATE].tolist()])
