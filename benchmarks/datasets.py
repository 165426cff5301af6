"""Labelled clips as arrays, and the errors that the accuracy benchmarks share.

A table is a dict of columns with a value for each frame, and NaN where there is none.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import mien
from mien.columns import columns_of
from mien.media.clip import Clip
from mien.mesh.camera import rotation_matrix
from mien.shapes import SHAPE_NAMES

ANGLES = ("pitch_deg", "yaw_deg", "roll_deg")
LIDS = ("lid_left", "lid_right")
FACING_DEG = 30  # beyond this yaw the far eye may rightly be empty
EMPTY_LID_ERROR = 0.5
# The people on whom nothing of the readers was tuned: a third of `lively` and of `zju`.
SET_ASIDE = (
    "film",
    "happy",
    "slow_12fps",
    "speech_2",
    "speech_4",
    "squinting",
    "000007M",
    "000013F",
    "000019F",
)
EYE_LABELS = {"": np.nan, "open": 0.0, "low": 1.0}


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    return parser.parse_args().data


def clips_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix != ".csv")


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labels_of(clip: Path, frames: int) -> dict[str, np.ndarray]:
    rows = [row for row in rows_of(clip.with_suffix(".csv")) if int(row["frame"]) < frames]
    table = {name: np.full(frames, np.nan) for name in rows[0]}
    for name, column in table.items():
        column[[int(row["frame"]) for row in rows]] = [
            float(EYE_LABELS.get(row[name], row[name])) for row in rows
        ]
    return table


def table_of(frames) -> dict[str, np.ndarray]:
    """The first face of each `mien.Frame`: its columns, its shapes, and `x_0` to `y_67`."""
    columns = [column.name for column in columns_of(mien.Face) if column.type is not str]
    names = ["time_s", *columns, *SHAPE_NAMES, *(f"{axis}_{i}" for i in range(68) for axis in "xy")]
    rows = []
    for frame in frames:
        rows.append([frame.time_s, *[None] * (len(names) - 1)])
        for face in frame.faces[:1]:
            own = [getattr(face, name) for name in columns]
            rows[-1][1:] = [*own, *face.shapes.in_order(), *np.ravel(face.landmarks)]
    return dict(zip(names, np.array(rows, float).T, strict=True))


def both_passes(clip: Path, method: mien.Method | None = None, edit=lambda grey: grey):
    """A clip's frames as `mien track` writes them. `edit` may change each picture first."""
    tracker, frames = mien.Tracker(method=method), []
    with Clip(clip) as pictures:
        for picture in pictures:
            faces = tracker.update(edit(picture.grey), picture.time_s)
            frames.append(mien.Frame(picture.index, picture.time_s, tuple(faces)))
    return list(map(tracker.revise, frames))


def tracked(folder: Path, method: mien.Method | None = None) -> dict[Path, dict[str, np.ndarray]]:
    return {clip: table_of(both_passes(clip, method)) for clip in clips_in(folder)}


def set_aside(tables):
    return {clip: table for clip, table in tables.items() if clip.name.startswith(SET_ASIDE)}


def by_tuning(tables):
    """The tables of the people who were set aside, and those of the others, each with a title."""
    aside = set_aside(tables)
    yield "set aside", aside
    yield "tuned on", {clip: table for clip, table in tables.items() if clip not in aside}


def print_figures(title: str, figures: dict[str, float]) -> None:
    print(f"{title}: " + "; ".join(f"{name} {value:.3f}" for name, value in figures.items()))


def with_labels(tables):
    """(clip, measured, labels) for each clip."""
    return [(clip, table, labels_of(clip, len(table["time_s"]))) for clip, table in tables.items()]


def stack(table, *names) -> np.ndarray:
    return np.column_stack([table[name] for name in names])


def pose_error_deg(measured, truth) -> np.ndarray:
    """(frames, 3), after the one constant turn of the head's own axes that fits best."""
    ours, true = (
        np.array([rotation_matrix(q) for q in np.radians(stack(t, *ANGLES))], float)
        for t in (measured, truth)
    )
    u, _, vt = np.linalg.svd(np.nanmean(ours.transpose(0, 2, 1) @ true, axis=0))
    r = ours @ u @ vt
    angles = [
        np.arctan2(-r[:, 1, 2], r[:, 2, 2]),
        np.arcsin(r[:, 0, 2]),
        np.arctan2(-r[:, 0, 1], r[:, 0, 0]),
    ]
    return np.degrees(angles).T - stack(truth, *ANGLES)


def lid_error(measured, truth) -> np.ndarray:
    """(frames, 2); NaN while the head is turned away."""
    error = np.nan_to_num(abs(stack(measured, *LIDS) - stack(truth, *LIDS)), nan=EMPTY_LID_ERROR)
    return np.where(abs(truth["yaw_deg"][:, None]) <= FACING_DEG, error, np.nan)


def blink_spans(labels) -> list[tuple[int, int]]:
    """The first and last frame of each labelled blink."""
    numbers = labels["blink_id"]
    return [tuple(np.flatnonzero(numbers == n)[[0, -1]]) for n in np.unique(numbers[numbers >= 0])]


def kicks(column: np.ndarray, labels) -> list[float]:
    """For each blink, how far a column strays from the line between the frames around it."""
    stretches = [
        column[a - 1 : b + 2] for a, b in blink_spans(labels) if a > 0 and b < len(column) - 1
    ]
    return [abs(part - np.linspace(part[0], part[-1], len(part))).max() for part in stretches]
