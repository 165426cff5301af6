"""Takes pictures of each face and its eyes, and keeps the eyes until their events are known."""

import base64
import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.events import Event
from mien.analysis.rows import BLOCK_FRAMES, Rows
from mien.arrays import Doubles, Pixels
from mien.face import Face, Frame
from mien.networks.network import Square

_WIDTH_PX, _HEIGHT_PX = 144, 56
_WIDTH_IN_EYE_SPANS = 1.35
_STRIP_LENGTH = 8
_JPEG_QUALITY = 80
_MARGIN_S = 0.05  # so that a strip starts and ends with the eyes at rest
# Moving lids are pictured often and resting ones seldom, which makes a thousand pictures (2 MB)
# last for at least the ten seconds that an event can take to become certain.
_MOVING_STEP_S, _RESTING_STEP_S, _MOVEMENT = 1 / 80, 0.1, 0.04
_CAPACITY = 1000 + BLOCK_FRAMES
_REACH_S = 0.2  # a picture from further off says nothing about an event
_PORTRAIT_PX = 96
_PORTRAIT_IN_EYE_SPANS = 2.4
_PORTRAIT_STEP_S = 1.0  # the report keeps the best one


class Cutout(NamedTuple):
    """JPEG pictures of one face on one frame."""

    eyes: bytes | None = None
    portrait: bytes | None = None


class FaceSpot(NamedTuple):
    """The fields of a `Face` that say where it is."""

    x_px: float
    y_px: float
    size_px: float
    roll_deg: float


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
                eyes = cut_eyes(grey, face, self._pixel_aspect)
                snapshot, portrait = _Snapshot(frame.time_s, _closure(face), eyes), None
                if frame.time_s - portrait_s >= _PORTRAIT_STEP_S:
                    portrait_s = frame.time_s
                    portrait = cut_portrait(grey, face, self._pixel_aspect)
                taken[face.track] = Cutout(eyes, portrait)
            self._latest[face.track] = snapshot, portrait_s
        return taken


def cut_eyes(grey: Pixels, face: Face | FaceSpot, pixel_aspect: float) -> bytes:
    return _cut(grey, face, pixel_aspect, _WIDTH_IN_EYE_SPANS, (_WIDTH_PX, _HEIGHT_PX))


def cut_portrait(grey: Pixels, face: Face | FaceSpot, pixel_aspect: float) -> bytes:
    return _cut(grey, face, pixel_aspect, _PORTRAIT_IN_EYE_SPANS, (_PORTRAIT_PX, _PORTRAIT_PX))


def _cut(
    grey: Pixels, face: Face | FaceSpot, pixel_aspect: float, spans: float, size: tuple[int, int]
) -> bytes:
    square = Square(face.x_px, face.y_px, spans * face.size_px, math.radians(face.roll_deg))
    affine = square.to_picture(size[0], pixel_aspect)
    affine[:, 2] += affine[:, 1] * (size[0] - size[1]) / 2
    image = cv2.warpAffine(grey, affine, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


class EyeAlbum:
    """The latest pictures of one face's eyes."""

    def __init__(self) -> None:
        self._snapshots: deque[_Snapshot] = deque(maxlen=_CAPACITY)

    def add(self, time_s: float, closure: float, jpeg: bytes) -> None:
        self._snapshots.append(_Snapshot(time_s, closure, jpeg))

    def strip(self, event: Event) -> list[dict[str, object]]:
        snapshots = list(self._snapshots)
        times_s, closures = (np.array([each[at] for each in snapshots]) for at in (0, 1))
        chosen = choose_strip(times_s, closures, event.onset_s, event.duration_s)
        return [encode_picture(snapshots[n].time_s, snapshots[n].jpeg) for n in chosen]


def choose_strip(
    times_s: Doubles, closures: Doubles, onset_s: float, duration_s: float
) -> list[int]:
    """Of the moments at hand, some spread over an event, with its deepest closure among them."""
    end_s = onset_s + duration_s
    near = np.flatnonzero((onset_s - _REACH_S <= times_s) & (times_s <= end_s + _REACH_S))
    if not near.size:
        return []
    wanted_s = np.linspace(onset_s - _MARGIN_S, end_s + _MARGIN_S, _STRIP_LENGTH)
    chosen = near[np.abs(times_s[near] - wanted_s[:, None]).argmin(1)]
    if (during := near[(onset_s <= times_s[near]) & (times_s[near] <= end_s)]).size:
        deepest = during[closures[during].argmax()]
        chosen[np.abs(wanted_s - times_s[deepest]).argmin()] = deepest
    return sorted(set(chosen.tolist()))


def spots_of(rows: Rows) -> list[FaceSpot]:
    return list(map(FaceSpot, *(rows[name].tolist() for name in FaceSpot._fields), strict=True))


def closures_in(rows: Rows) -> Doubles:
    """Of both lids together."""
    closures: Doubles = np.nansum([rows["lid_left"], rows["lid_right"]], axis=0)
    return closures


def _closure(face: Face) -> float:
    return (face.lid_left or 0) + (face.lid_right or 0)


def _is_outdated(snapshot: _Snapshot, time_s: float, face: Face) -> bool:
    moved = abs(_closure(face) - snapshot.closure) > _MOVEMENT
    return time_s - snapshot.time_s >= (_MOVING_STEP_S if moved else _RESTING_STEP_S)


def encode_picture(time_s: float, jpeg: bytes) -> dict[str, object]:
    return {"time_s": time_s, "jpeg": base64.b64encode(jpeg).decode()}
