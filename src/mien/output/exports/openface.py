"""OpenFace 2's CSV: its pose, gaze, 2D landmarks, and all its action units' columns."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from mien.analysis.episode_finder import ray_of
from mien.analysis.events import Event
from mien.analysis.findings import BLINKS
from mien.analysis.rows import Rows
from mien.arrays import Doubles
from mien.output.tables.cells import FIGURE_DIGITS, encode_row
from mien.output.tables.faces import POINT_COLUMNS, Block
from mien.output.tables.numbers import encode_numbers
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
HEADER = encode_row(COLUMNS)


class Blinks:
    """When each track blinks."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._spans_s: dict[int, list[tuple[float, float]]] = defaultdict(list)
        for event in sorted(events, key=lambda event: event.onset_s):
            if event.kind in BLINKS:
                self._spans_s[event.track].append((event.onset_s, event.onset_s + event.duration_s))

    def cover(self, track: int, time_s: float) -> bool:
        spans_s = self._spans_s[track]
        begun = bisect_right(spans_s, (time_s, math.inf))
        return begun > 0 and time_s <= spans_s[begun - 1][1]


def encode_openface(blinks: Blinks, block: Block) -> str:
    """A frame without a face has `success` 0 and no measures."""
    rows, units = block.rows, _intensities(block)
    tracks, unseen = np.nan_to_num(rows["track"]).astype(int), np.full(len(rows), np.nan)
    has_face = np.isfinite(rows["track"])
    places_mm = [rows[f"{axis}_mm"] for axis in "xyz"]
    angles = np.radians([rows[f"{axis}_deg"] for axis in ("pitch", "yaw", "roll")])
    blinking = list(map(blinks.cover, tracks.tolist(), rows["time_s"].tolist(), strict=True))
    levels = np.array([units.get(unit, unseen) for unit in _PRESENCES])
    return encode_numbers(
        ([rows["frame"] + 1, tracks], 0),
        ([rows["time_s"], np.where(has_face, rows["confidence"], 0)], FIGURE_DIGITS),
        ([has_face], 0),
        ([*places_mm, *angles, *(units[unit] for unit in (*_BY_COLUMN, "AU45"))], FIGURE_DIGITS),
        ([np.where(np.isnan(units["AU45"]), np.nan, blinking)], 0),
        ([units.get(unit, unseen) for unit in _LATER_UNITS], FIGURE_DIGITS),
        (np.where(np.isnan(levels), np.nan, levels >= PRESENT_INTENSITY), 0),
        (_gaze(rows), FIGURE_DIGITS),
        (block.coordinates, 2),
    )


def revise_openface(lines: Iterator[str], events: Iterable[Event]) -> Iterator[str]:
    """A saved file's lines with other blinks. The table lacks what the rest is made from."""
    blinks, header = Blinks(events), next(lines)
    yield header
    names = header.rstrip().split(",")
    track, time_s, blink = map(names.index, ("face_id", "timestamp", "AU45_c"))
    for cells in (line.split(",", blink + 1) for line in lines):
        if cells[blink].strip():  # the line's end may follow it
            is_blinking = blinks.cover(int(cells[track]), float(cells[time_s]))
            cells[blink] = f"{is_blinking:d}{cells[blink][1:]}"
        yield ",".join(cells)


def _intensities(block: Block) -> dict[str, Doubles]:
    """Of the units that mien measures."""
    rows = block.rows
    amounts = {unit: sign * rows[column] for unit, (column, sign) in _BY_COLUMN.items()}
    amounts["AU25"] = rows["lip_gap_mm"] / FULL_LIP_GAP_MM
    amounts["AU45"] = _mean_of_seen(np.array([rows["lid_left"], rows["lid_right"]]))
    has_shapes = np.array([bool(face and face.shapes) for face in block.faces])
    for unit, places in _SHAPE_PLACES.items():
        by_shape = _mean_of_seen(block.amounts[places])
        amounts[unit] = np.where(has_shapes, by_shape, amounts.get(unit, np.nan))
    return {unit: FULL_INTENSITY * np.clip(amount, 0, 1) for unit, amount in amounts.items()}


def _mean_of_seen(values: Doubles) -> Doubles:
    counts = np.isfinite(values).sum(axis=0)
    mean: Doubles = np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
    return mean


def _gaze(rows: Rows) -> Doubles:
    """Eye 0 is on the picture's left. The angles are those of `GazeAnalysis::GetGazeAngle`."""
    ray = ray_of(rows["gaze_pitch_deg"], rows["gaze_yaw_deg"])
    eyes = (np.where(np.isnan(rows[f"iris_{eye}_x_px"]), np.nan, ray) for eye in ("right", "left"))
    return np.vstack([*eyes, np.arctan2(ray[:2], -ray[2])])
