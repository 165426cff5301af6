"""Remembers recent pictures of a face's eyes, until the events among them are known."""

import base64
import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.events import Event
from mien.arrays import Pixels
from mien.face import Face
from mien.networks.network import Square

_WIDTH_PX, _HEIGHT_PX = 144, 56
_WIDTH_IN_EYE_SPANS = 1.35
_STRIP_LENGTH = 8
_JPEG_QUALITY = 80
_MARGIN_S = 0.05  # so that a strip starts and ends with the eyes at rest
# Moving lids are pictured often and resting ones seldom, which makes this many pictures (8 MB)
# last for at least the ten seconds that an event can take to become certain.
_MOVING_STEP_S, _RESTING_STEP_S, _MOVEMENT = 1 / 80, 0.1, 0.04
_CAPACITY = 1000


class _Snapshot(NamedTuple):
    time_s: float
    closure: float
    """Of both lids together."""
    image: Pixels


class EyeAlbum:
    """The latest pictures of one face's eyes."""

    def __init__(self, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._snapshots: deque[_Snapshot] = deque(maxlen=_CAPACITY)

    def add(self, time_s: float, face: Face, grey: Pixels) -> None:
        closure = (face.lid_left or 0) + (face.lid_right or 0)
        if self._snapshots:
            last = self._snapshots[-1]
            moved = abs(closure - last.closure) > _MOVEMENT
            if time_s - last.time_s < (_MOVING_STEP_S if moved else _RESTING_STEP_S):
                return
        self._snapshots.append(_Snapshot(time_s, closure, self._crop(face, grey)))

    def strip(self, event: Event) -> list[dict[str, object]]:
        """JPEG pictures spread over an event, with its deepest closure among them."""
        snapshots = list(self._snapshots)
        times_s = np.array([snapshot.time_s for snapshot in snapshots])
        end_s = event.onset_s + event.duration_s
        wanted_s = np.linspace(event.onset_s - _MARGIN_S, end_s + _MARGIN_S, _STRIP_LENGTH)
        chosen = np.abs(times_s - wanted_s[:, None]).argmin(1)
        if during := np.flatnonzero((event.onset_s <= times_s) & (times_s <= end_s)).tolist():
            deepest = max(during, key=lambda number: snapshots[number].closure)
            chosen[np.abs(wanted_s - times_s[deepest]).argmin()] = deepest
        return [_encode(snapshots[number]) for number in np.unique(chosen)]

    def _crop(self, face: Face, grey: Pixels) -> Pixels:
        side = _WIDTH_IN_EYE_SPANS * face.size_px
        square = Square(face.x_px, face.y_px, side, math.radians(face.roll_deg))
        affine = square.to_picture(_WIDTH_PX, self._pixel_aspect)
        affine[:, 2] += affine[:, 1] * (_WIDTH_PX - _HEIGHT_PX) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(grey, affine, (_WIDTH_PX, _HEIGHT_PX), flags=flags))


def _encode(snapshot: _Snapshot) -> dict[str, object]:
    _, jpeg = cv2.imencode(".jpg", snapshot.image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return {"time_s": snapshot.time_s, "jpeg": base64.b64encode(jpeg.tobytes()).decode()}
