"""Takes pictures of each face and its eyes, and keeps the eyes until their events are known."""

import base64
import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.events import Event
from mien.arrays import Pixels
from mien.face import Face, Frame
from mien.networks.network import Square

_WIDTH_PX, _HEIGHT_PX = 144, 56
_WIDTH_IN_EYE_SPANS = 1.35
_STRIP_LENGTH = 8
_JPEG_QUALITY = 80
_MARGIN_S = 0.05  # so that a strip starts and ends with the eyes at rest
# Moving lids are pictured often and resting ones seldom, which makes this many pictures (2 MB)
# last for at least the ten seconds that an event can take to become certain.
_MOVING_STEP_S, _RESTING_STEP_S, _MOVEMENT = 1 / 80, 0.1, 0.04
_CAPACITY = 1000
_REACH_S = 0.2  # a picture from further off says nothing about an event
_PORTRAIT_PX = 96
_PORTRAIT_IN_EYE_SPANS = 2.4
_PORTRAIT_STEP_S = 1.0  # the report keeps the best one


class Cutout(NamedTuple):
    """JPEG pictures of one face on one frame."""

    eyes: bytes | None = None
    portrait: bytes | None = None


class _Snapshot(NamedTuple):
    time_s: float
    closure: float
    """Of both lids together."""
    jpeg: bytes


class Cropper:
    """Cuts out the pictures that a report may need."""

    def __init__(self, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._latest: dict[int, tuple[_Snapshot, float]] = {}  # with the last portrait's time

    def crop(self, frame: Frame, grey: Pixels) -> dict[int, Cutout]:
        """By track, for the faces that are due a picture."""
        before, self._latest, taken = self._latest, {}, {}
        for face in frame.faces:
            snapshot, portrait_s = before.get(face.track, (None, -math.inf))
            if snapshot is None or _is_outdated(snapshot, frame.time_s, face):
                eyes = self._jpeg(face, grey, _WIDTH_IN_EYE_SPANS, _WIDTH_PX, _HEIGHT_PX)
                snapshot, portrait = _Snapshot(frame.time_s, _closure(face), eyes), None
                if frame.time_s - portrait_s >= _PORTRAIT_STEP_S:
                    portrait_s = frame.time_s
                    portrait = self._jpeg(face, grey, _PORTRAIT_IN_EYE_SPANS, *[_PORTRAIT_PX] * 2)
                taken[face.track] = Cutout(eyes, portrait)
            self._latest[face.track] = snapshot, portrait_s
        return taken

    def _jpeg(self, face: Face, grey: Pixels, spans: float, width: int, height: int) -> bytes:
        square = Square(face.x_px, face.y_px, spans * face.size_px, math.radians(face.roll_deg))
        affine = square.to_picture(width, self._pixel_aspect)
        affine[:, 2] += affine[:, 1] * (width - height) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(grey, affine, (width, height), flags=flags)
        return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


class EyeAlbum:
    """The latest pictures of one face's eyes."""

    def __init__(self) -> None:
        self._snapshots: deque[_Snapshot] = deque(maxlen=_CAPACITY)

    def add(self, time_s: float, face: Face, jpeg: bytes) -> None:
        self._snapshots.append(_Snapshot(time_s, _closure(face), jpeg))

    def strip(self, event: Event) -> list[dict[str, object]]:
        """JPEG pictures spread over an event, with its deepest closure among them."""
        if not (snapshots := list(self._snapshots)):
            return []
        times_s = np.array([snapshot.time_s for snapshot in snapshots])
        end_s = event.onset_s + event.duration_s
        wanted_s = np.linspace(event.onset_s - _MARGIN_S, end_s + _MARGIN_S, _STRIP_LENGTH)
        chosen = np.abs(times_s - wanted_s[:, None]).argmin(1)
        if during := np.flatnonzero((event.onset_s <= times_s) & (times_s <= end_s)).tolist():
            deepest = max(during, key=lambda number: snapshots[number].closure)
            chosen[np.abs(wanted_s - times_s[deepest]).argmin()] = deepest
        near = (event.onset_s - _REACH_S <= times_s) & (times_s <= end_s + _REACH_S)
        kept = (snapshots[number] for number in np.unique(chosen) if near[number])
        return [encode_picture(snapshot.time_s, snapshot.jpeg) for snapshot in kept]


def _closure(face: Face) -> float:
    return (face.lid_left or 0) + (face.lid_right or 0)


def _is_outdated(snapshot: _Snapshot, time_s: float, face: Face) -> bool:
    moved = abs(_closure(face) - snapshot.closure) > _MOVEMENT
    return time_s - snapshot.time_s >= (_MOVING_STEP_S if moved else _RESTING_STEP_S)


def encode_picture(time_s: float, jpeg: bytes) -> dict[str, object]:
    return {"time_s": time_s, "jpeg": base64.b64encode(jpeg).decode()}
