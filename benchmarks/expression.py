"""Eyes, gaze, points and blend shapes, beside MediaPipe Face Landmarker.

Usage: uv run benchmarks/expression.py DATA face_landmarker.task
DATA holds `lively/` and `acting/`. The peer needs Debian's libegl1 and libgles2.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import peer
from datasets import LIDS, by_tuning, print_figures, stack, tracked, with_labels

from mien.shapes import SHAPE_NAMES

IRISES = [f"iris_{side}_{axis}_px" for side in ("left", "right") for axis in "xy"]
POINTS = [f"{axis}_{i}" for i in range(17, 68) for axis in "xy"]
GAZE = ("gaze_pitch_deg", "gaze_yaw_deg")
ONE_SIDED = ("mouthSmile", "browOuterUp")
# A column must vary by this much to be compared: a shape, a look, and a rendered shape.
MOVING_SHAPE, MOVING_LOOK, MOVING_TRUTH = 0.08, 0.12, 0.03
SHOWN = 0.3
# What an empty cell counts as.
EMPTY_POINT_ERROR, EMPTY_GAP_ERROR_MM, EMPTY_GAZE_ERROR_DEG = 0.2, 5.0, 20.0


def agreement(ours, theirs, least_spread) -> list[float]:
    """The correlation, if the labels move. An empty cell counts as rest."""
    known = np.isfinite(theirs)
    ours, theirs = np.nan_to_num(ours[known]), theirs[known]
    if len(theirs) <= 20 or theirs.std() <= least_spread:
        return []
    return [np.corrcoef(ours, theirs)[0, 1] if ours.std() else 0.0]


def lively_figures(tables):
    values = defaultdict(list)
    for _, table, labels in with_labels(tables):
        lid, low = stack(table, *LIDS), stack(labels, "eye_left", "eye_right")
        labelled, both_open = np.isfinite(labels["size_px"]), (low == 0).all(1)
        values["open eyes that read 0.4 or less"] += list(lid[low == 0] <= 0.4)
        values["low eyes that read 0.6 or more"] += list(lid[low == 1] >= 0.6)
        for name, columns, counted in (("iris", IRISES, low == 0), ("landmark", POINTS, labelled)):
            offsets = (stack(table, *columns) - stack(labels, *columns)).reshape(len(lid), -1, 2)
            error = np.linalg.norm(offsets, axis=2) / labels["size_px"][:, None]
            values[f"{name} error"].append(
                np.nan_to_num(error, nan=EMPTY_POINT_ERROR)[counted].mean()
            )
        for ours, theirs in (("eye_yaw_deg", "look_right"), ("eye_pitch_deg", "look_down")):
            values[theirs] += agreement(
                table[ours][both_open], labels[theirs][both_open], MOVING_LOOK
            )
        error_mm = np.nan_to_num(
            abs(table["lip_gap_mm"] - labels["lip_gap_mm"]), nan=EMPTY_GAP_ERROR_MM
        )
        values["lip gap error, mm"].append(error_mm[labelled].mean())
        for name in set(SHAPE_NAMES) & set(labels):
            values["shapes"] += agreement(table[name], labels[name], MOVING_SHAPE)
    return {name: np.mean(column) for name, column in values.items() if column}


def acting_figures(tables):
    """Figures over all shapes; then each shape's correlation, and its error while it is shown."""
    values, by_shape = defaultdict(list), defaultdict(list)
    for _, table, truth in with_labels(tables):
        truth["browInnerUp"] = truth["browInnerUpLeft"]
        names = [name for name in SHAPE_NAMES if name in truth and truth[name].max() > SHOWN]
        read, true = np.nan_to_num(stack(table, *names)), stack(truth, *names)
        for name, ours, wanted in zip(names, read.T, true.T, strict=True):
            shown, correlations = wanted > SHOWN, agreement(ours, wanted, MOVING_TRUTH)
            size = ours[shown].mean() / wanted[shown].mean() + 1e-9
            values["correlation"] += correlations
            values["size"].append(min(size, 1 / size))
            error = abs(ours - wanted)[shown].mean()
            by_shape[name.removesuffix("Left").removesuffix("Right")] += [
                (r, error) for r in correlations
            ]
        for shape in ONE_SIDED:
            for moving, still in (
                (f"{shape}Left", f"{shape}Right"),
                (f"{shape}Right", f"{shape}Left"),
            ):
                alone = (truth[moving] > 0.5) & (truth[still] == 0)
                values["still side"].append(
                    min(table[still][alone].mean() / table[moving][alone].mean(), 1)
                )
        values["at rest"].append(read[true.max(1) == 0].mean())
        if GAZE[0] in table:
            error = np.nan_to_num(
                abs(stack(table, *GAZE) - stack(truth, *GAZE)), nan=EMPTY_GAZE_ERROR_DEG
            )
            values["gaze error, degrees"].append(error[truth["lid_left"] < 0.5].mean())
    return {n: np.nanmean(x) for n, x in values.items()}, {
        n: np.mean(x, 0) for n, x in by_shape.items()
    }


def main(data: Path, model: Path) -> None:
    for title, tables in by_tuning(tracked(data / "lively")):
        print_figures(f"lively, {title}", lively_figures(tables))
    ours = tracked(data / "acting")
    answers = peer.run("shapes", list(ours), model, package=peer.FACE_LANDMARKER)
    theirs = {
        clip: {"time_s": table["time_s"]}
        | {n: np.array([row.get(n, 0.0) for row in rows]) for n in SHAPE_NAMES}
        for (clip, table), rows in zip(ours.items(), answers, strict=True)
    }
    (own, own_shapes), (other, other_shapes) = acting_figures(ours), acting_figures(theirs)
    print_figures("acting, mien", own)
    print_figures("acting, Face Landmarker", other)
    for name, figures in own_shapes.items():
        print(f"{name:16} r and error: mien {figures.round(2)}, peer {other_shapes[name].round(2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    main(arguments.data, arguments.model)
