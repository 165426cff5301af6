"""OpenFace 2's CSV: its pose, gaze, 2D landmarks, and all its action units' columns."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mien.analysis.events import Event
from mien.analysis.findings import BLINKS
from mien.face import Face, Frame
from mien.output.gaze import gaze_ray
from mien.output.tables.cells import encode_row
from mien.output.tables.faces import POINT_COLUMNS, amounts_of, coordinates_of, encode_numbers
from mien.shapes import SHAPE_NAMES

FULL_INTENSITY = 5.0
PRESENT_INTENSITY = 1.0  # FACS's "trace"
FULL_LIP_GAP_MM = 15.0  # lips part this far with the jaw hardly open
# The units that follow from the table's columns, with their signs.
_BY_COLUMN = {
    "AU01": ("brow_raise", 1),
    "AU02": ("brow_raise", 1),
    "AU04": ("brow_lower", 1),
    "AU10": ("lip_raise", 1),
    "AU12": ("smile", 1),
    "AU15": ("smile", -1),
    "AU20": ("lip_stretch", 1),
    "AU26": ("jaw_open", 1),
}
# Where a face has blend shapes, these units are the mean of the shapes that begin so.
_BY_SHAPE = {
    "AU01": "browInnerUp",
    "AU02": "browOuterUp",
    "AU05": "eyeWide",
    "AU09": "noseSneer",
    "AU28": "mouthRoll",
}
_SHAPE_PLACES = {
    unit: [place for place, name in enumerate(SHAPE_NAMES) if name.startswith(start)]
    for unit, start in _BY_SHAPE.items()
}
_LATER_UNITS = ("AU05", "AU06", "AU07", "AU09", "AU14", "AU17", "AU23", "AU25")
_PRESENCES = sorted([*_BY_COLUMN, *_LATER_UNITS, "AU28"])
_MEASURES = (
    *(f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"),
    *(f"{unit}_r" for unit in _BY_COLUMN),
    *("AU45_r", "AU45_c"),
    *(f"{unit}_r" for unit in _LATER_UNITS),
    *(f"{unit}_c" for unit in _PRESENCES),
    *(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"),
    *("gaze_angle_x", "gaze_angle_y"),
    *POINT_COLUMNS,
)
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
            cells = encode_row([*start, *_measures(face, blinks.cover(face.track, frame.time_s))])
            yield f"{cells.rstrip()}{encode_numbers(coordinates_of(face), 2)}\n"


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
    units = _intensities(face)
    yield from map(units.get, _BY_COLUMN)
    yield from (units["AU45"], blinking) if "AU45" in units else (None, None)
    yield from map(units.get, _LATER_UNITS)
    yield from (units[unit] >= PRESENT_INTENSITY if unit in units else None for unit in _PRESENCES)
    yield from _gaze(face)


def _intensities(face: Face) -> dict[str, float]:
    """Of the units that were seen."""
    seen = {"AU45": [lid for lid in (face.lid_left, face.lid_right) if lid is not None]}
    for unit, (column, sign) in _BY_COLUMN.items():
        seen[unit] = [] if (value := getattr(face, column)) is None else [sign * value]
    if face.lip_gap_mm is not None:
        seen["AU25"] = [face.lip_gap_mm / FULL_LIP_GAP_MM]
    if face.shapes:
        amounts = amounts_of(face)
        for unit, places in _SHAPE_PLACES.items():
            seen[unit] = [amounts[place] for place in places if not math.isnan(amounts[place])]
    means = {unit: sum(values) / len(values) for unit, values in seen.items() if values}
    return {unit: FULL_INTENSITY * min(1.0, max(0.0, mean)) for unit, mean in means.items()}


def _gaze(face: Face) -> Iterator[float | None]:
    """Eye 0 is on the picture's left. The angles are those of `GazeAnalysis::GetGazeAngle`."""
    ray = gaze_ray(face)
    for iris_x_px in (face.iris_right_x_px, face.iris_left_x_px):
        yield from ray if ray and iris_x_px is not None else [None] * 3
    yield from (math.atan2(side, -ray[2]) for side in ray[:2]) if ray else [None] * 2
