"""Finds where a face's picture stood still, as in a video call, and so showed nothing of it."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from mien.arrays import Pixels
from mien.face import Face, Frame

SAME_LEVELS = 0.05  # mean difference in grey levels: a camera's noise passes this within 0.15 s
MIN_FREEZE_S = 0.4  # repeated frames and coarse compression hold a living face for less
MOVED_LEVELS = 0.5  # a face that changes by less may be a still one, seen through compression
MIN_QUIET_FREEZE_S = 1.5  # compression holds such a face for less than this
SETTLING_S = 0.35  # an encoder goes on refining a frozen picture for this long
NOISY_SHARE = 0.25  # of the face's pixels: noise changes more of them, and a blink alone fewer
NOISY_STEP_S = 0.15  # noise adds up to that within this, also under compression and repeats
NOISY_RUN_S = 0.5  # longer than an encoder takes to settle after a key frame
HALF_WIDTH = 0.6  # in eye spans: the compared square runs from the brows to the mouth

_ROWS_COMPARED = 100  # of a large face
_IDENTITY_AND_PLACE = {"person", "expression", "subject", "landmarks", "box"}
_UNSEEN: dict[str, Any] = dict.fromkeys(
    set(Face._fields[Face._fields.index("lid_left") :]) - _IDENTITY_AND_PLACE
)


_Patch = tuple[tuple[slice, slice], Pixels]


@dataclass
class _Watch:
    """One track's picture: since when it has been the same, and the freezes so far."""

    still_since_s: float = -math.inf
    needed_s: float = MIN_FREEZE_S
    """To take that for a freeze."""
    moved_s: float = -math.inf
    noisy_since_s: float = -math.inf
    sampled_s: float = -math.inf
    spans_s: list[tuple[float, float]] = field(default_factory=list)


class FreezeDetector:
    """Empties the eyes and the expression of a frozen face. Its place and its name stay.

    A person who keeps still differs from frame to frame by the camera's noise. A source that has
    shown no noise, such as an animation, cannot freeze: there a still picture is a still face.
    """

    def __init__(self) -> None:
        self._watches: dict[int, _Watch] = {}
        self._references: dict[int, _Patch] = {}
        self._samples: dict[int, _Patch] = {}
        self._has_noise = False

    def update(self, frame: Frame, grey: Pixels) -> Frame:
        """The frame as far as is known now. `grey` is kept, so it must not be written to."""
        before, self._references = self._references, {}
        self._samples = {track: self._samples[track] for track in before.keys() & self._samples}
        for face in frame.faces:
            if (watch := self._watches.get(face.track)) is None:
                watch = self._watches[face.track] = _Watch()
            if not self._has_noise and frame.time_s - watch.sampled_s >= NOISY_STEP_S:
                self._sample_noise(watch, frame.time_s, face, grey)
            reference = before.get(face.track)
            change = _change(grey[reference[0]], reference[1]) if reference else math.inf
            if reference and change <= SAME_LEVELS:
                _extend(watch, frame.time_s)
            else:
                reference = _patch_of(face, grey)
                _restart(watch, frame.time_s, change)
            self._references[face.track] = reference
        return self.revise(frame)

    def revise(self, frame: Frame) -> Frame:
        """An earlier frame: a freeze is certain only some time after it began."""
        frozen = [self._is_frozen(face.track, frame.time_s) for face in frame.faces]
        if not any(frozen):
            return frame
        pairs = zip(frame.faces, frozen, strict=True)
        return frame._replace(faces=tuple(f._replace(**_UNSEEN) if z else f for f, z in pairs))

    @property
    def longest_total_s(self) -> float:
        """The frozen time of the track that has most."""
        totals_s = (sum(end - start for start, end in w.spans_s) for w in self._watches.values())
        return max(totals_s, default=0.0) if self._has_noise else 0.0

    def _sample_noise(self, watch: _Watch, time_s: float, face: Face, grey: Pixels) -> None:
        square, then = self._samples.get(face.track) or _patch_of(face, grey)
        now = grey[square]
        if now.shape != then.shape or np.count_nonzero(now != then) <= NOISY_SHARE * now.size:
            watch.noisy_since_s = time_s
        self._samples[face.track], watch.sampled_s = _patch_of(face, grey), time_s
        self._has_noise |= time_s - watch.noisy_since_s >= NOISY_RUN_S

    def _is_frozen(self, track: int, time_s: float) -> bool:
        if not (self._has_noise and (spans_s := self._watches[track].spans_s)):
            return False
        begun = bisect_right(spans_s, (time_s, math.inf))
        return begun > 0 and time_s <= spans_s[begun - 1][1]


def _restart(watch: _Watch, time_s: float, change: float) -> None:
    """A freeze stops a face at once, while a person comes to rest and then drifts."""
    if change > MOVED_LEVELS or time_s - watch.still_since_s >= MIN_QUIET_FREEZE_S:
        watch.moved_s = time_s
    is_sudden = time_s - watch.moved_s <= SETTLING_S
    watch.still_since_s, watch.needed_s = time_s, MIN_FREEZE_S if is_sudden else MIN_QUIET_FREEZE_S


def _extend(watch: _Watch, time_s: float) -> None:
    if time_s - watch.still_since_s >= watch.needed_s:
        start_s = watch.still_since_s - SETTLING_S
        if watch.spans_s and start_s <= watch.spans_s[-1][1] + SETTLING_S:  # across a key frame
            start_s = watch.spans_s.pop()[0]
        watch.spans_s.append((start_s, time_s))


def _change(now: Pixels, then: Pixels) -> float:
    """The mean difference in grey levels, on rows enough to hold the eyes many times over."""
    if not now.size or now.shape != then.shape:
        return math.inf
    rows = slice(None, None, 1 + len(now) // _ROWS_COMPARED)
    return cv2.norm(now[rows], then[rows], cv2.NORM_L1) / now[rows].size


def _patch_of(face: Face, grey: Pixels) -> _Patch:
    half = HALF_WIDTH * face.size_px
    left, top = round(face.x_px - half), round(face.y_px - half / 2)
    side = round(2 * half)
    square = slice(max(0, top), max(0, top + side)), slice(max(0, left), max(0, left + side))
    return square, grey[square]
