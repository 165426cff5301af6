"""OpenFace 2's CSV, with only the blocks and action units that mien measures."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from mien.actions import ACTIONS
from mien.analysis.events import Event
from mien.face import Face, Frame
from mien.output.tables.cells import encode_row

FULL_INTENSITY = 5.0
# Action unit: our action, and its sign.
_UNITS = dict(
    sorted(
        (f"{unit}_r", (action.name, sign))
        for action in ACTIONS
        for sign, exports in action.directions
        for unit in exports.action_units
    )
)
_POSE = [f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"]
_MEASURES = (*_POSE, *_UNITS, "AU45_r", "AU45_c")
COLUMNS = ("frame", "face_id", "timestamp", "confidence", "success", *_MEASURES)


def encode_openface(frames: Iterable[Frame], events: Iterable[Event]) -> Iterator[str]:
    """The file's lines. A frame without a face has `success` 0 and no measures."""
    blinks: dict[int, list[tuple[float, float]]] = {}
    for event in sorted(events, key=lambda event: event.onset_s):
        if event.kind in ("blink", "partial"):
            span_s = (event.onset_s, event.onset_s + event.duration_s)
            blinks.setdefault(event.track, []).append(span_s)
    yield encode_row(COLUMNS)
    for frame in frames:
        if not frame.faces:
            yield encode_row([frame.index + 1, 0, frame.time_s, 0.0, 0, *[None] * len(_MEASURES)])
        for face in frame.faces:
            spans_s = blinks.get(face.track, [])
            begun = bisect_right(spans_s, (frame.time_s, math.inf))
            blinking = begun > 0 and frame.time_s <= spans_s[begun - 1][1]
            start = (frame.index + 1, face.track, frame.time_s, face.confidence, 1)
            yield encode_row([*start, *_measures(face, blinking)])


def _measures(face: Face, blinking: bool) -> Iterator[object]:
    yield from (face.x_mm, face.y_mm, face.z_mm)
    for angle_deg in (face.pitch_deg, face.yaw_deg, face.roll_deg):
        yield angle_deg and math.radians(angle_deg)  # a saved table may have no pose
    for action, sign in _UNITS.values():
        value = getattr(face, action)
        yield None if value is None else _intensity(sign * value)
    lids = [lid for lid in (face.lid_left, face.lid_right) if lid is not None]
    yield from (_intensity(sum(lids) / len(lids)), blinking) if lids else (None, None)


def _intensity(value: float) -> float:
    return FULL_INTENSITY * min(1.0, max(0.0, value))
