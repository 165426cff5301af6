"""OpenFace 2's CSV, with only the blocks and action units that mien measures."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mien.actions import ACTIONS
from mien.analysis.events import Event
from mien.analysis.findings import BLINKS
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


class _Blinks:
    def __init__(self, events: Iterable[Event]) -> None:
        self._spans_s: dict[int, list[tuple[float, float]]] = defaultdict(list)
        for event in sorted(events, key=lambda event: event.onset_s):
            if event.kind in BLINKS:
                self._spans_s[event.track].append((event.onset_s, event.onset_s + event.duration_s))

    def cover(self, track: int, time_s: float) -> bool:
        spans_s = self._spans_s[track]
        begun = bisect_right(spans_s, (time_s, math.inf))
        return begun > 0 and time_s <= spans_s[begun - 1][1]


def encode_openface(frames: Iterable[Frame], events: Iterable[Event]) -> Iterator[str]:
    """The file's lines. A frame without a face has `success` 0 and no measures."""
    blinks = _Blinks(events)
    yield encode_row(COLUMNS)
    for frame in frames:
        if not frame.faces:
            yield encode_row([frame.index + 1, 0, frame.time_s, 0.0, 0, *[None] * len(_MEASURES)])
        for face in frame.faces:
            start = (frame.index + 1, face.track, frame.time_s, face.confidence, 1)
            yield encode_row([*start, *_measures(face, blinks.cover(face.track, frame.time_s))])


def revise_openface(lines: Iterator[str], events: Iterable[Event]) -> Iterator[str]:
    """A saved file's lines with other blinks. The table lacks what the rest is made from."""
    blinks, header = _Blinks(events), next(lines)
    yield header
    names = header.rstrip().split(",")
    track, time_s, blink = map(names.index, ("face_id", "timestamp", "AU45_c"))
    for cells in (line.rstrip().split(",") for line in lines):
        if cells[blink]:
            cells[blink] = f"{blinks.cover(int(cells[track]), float(cells[time_s])):d}"
        yield ",".join(cells) + "\n"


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
