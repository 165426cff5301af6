"""Accuracy on labelled clips, beside MediaPipe Face Mesh with its iris model.

Usage: uv run benchmarks/accuracy.py DATA [--mesh candide3.wfm]
DATA holds `zju/`, `motion/` and `wild/`; docs/benchmarks.md describes them.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
import peer
from datasets import (
    ANGLES,
    FACING_DEG,
    LIDS,
    blink_spans,
    kicks,
    lid_error,
    pose_error_deg,
    rows_of,
    set_aside,
    stack,
    tracked,
    with_labels,
)

import mien
from mien.mesh.camera import Camera
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import shipped_wireframe

LID_LANDMARKS = {"left": (386, 374, 263, 362), "right": (159, 145, 33, 133)}
ACTIONS = ("jaw_open", "smile", "brow_raise")
APERTURES = ("aperture_left_mm", "aperture_right_mm")
EDGE_BLINK_FRAMES, SPARE_FRAMES = 20, 15


def peer_tables(ours, folder: Path):
    """MediaPipe gives landmarks only. Its pose is our mesh's fit to them, and its lid is the gap
    over the eye's width, rescaled with hindsight from each clip's usual to its narrowest."""
    peer.run("landmarks", list(ours), folder)
    tables = {}
    for clip, table in ours.items():
        points = np.load(folder / f"{clip.stem}.npy")
        with av.open(clip) as container:
            camera = Camera.for_picture(
                *(getattr(container.streams.video[0].cctx, n) for n in ("width", "height"))
            )
        states, shape = np.full((len(points), 3), np.nan), None
        for index in np.flatnonzero(np.isfinite(points[:, 0, 0])):
            state, shape, _ = fit_landmarks(shipped_wireframe(), camera, points[index], shape)
            states[index] = np.degrees(state[:3])
        tables[clip] = {"time_s": table["time_s"], **dict(zip(ANGLES, states.T, strict=True))}
        for eye, marks in LID_LANDMARKS.items():
            upper, lower, outer, inner = points[:, marks].transpose(1, 0, 2)
            gap = np.linalg.norm(upper - lower, axis=1) / np.linalg.norm(outer - inner, axis=1)
            usual, least = np.nanpercentile(gap, [70, 0.5])
            tables[clip][f"lid_{eye}"] = np.clip((usual - gap) / (usual - least), 0, 1)
    return tables


def events_of(table):
    found = mien.find_events(table["time_s"], *stack(table, *LIDS).T)
    return [(event.onset_s, event.onset_s + event.duration_s, event.kind) for event in found]


def judge_blinks(labels, events) -> tuple[list[bool | None], int]:
    """Whether each event (start, end, kind) of a `zju` clip is right, and how many were missed.

    A blink that the clip's edge cuts has no label, and is `None`.
    """
    unmatched, verdicts = blink_spans(labels), []
    first, last = np.flatnonzero(np.isfinite(labels["shut"]))[[0, -1]]
    for start_s, end_s, kind in events:
        start, end = 30 * start_s, 30 * end_s
        fits = [
            (a, b)
            for a, b in unmatched
            if start <= b and end >= a and end - start <= b - a + SPARE_FRAMES
        ]
        if fits and "wink" not in kind:
            unmatched.remove(fits[0])
            verdicts.append(True)
        else:
            at_edge = start <= max(first, 1) or end >= last
            verdicts.append(None if at_edge and end - start < EDGE_BLINK_FRAMES else False)
    return verdicts, len(unmatched)


def blink_figures(tables):
    values, hits, errors = defaultdict(list), 0, 0
    for _, table, labels in with_labels(tables):
        lid = stack(table, *LIDS).mean(1)
        values["shut eyes that read 0.8 or more"] += list(lid[labels["shut"] == 1] >= 0.8)
        values["open eyes that read 0.25 or less"] += list(lid[labels["blink_id"] == -1] <= 0.25)
        values["pitch"] += kicks(table["pitch_deg"], labels)
        verdicts, missed = judge_blinks(labels, events_of(table))
        hits, errors = hits + verdicts.count(True), errors + verdicts.count(False) + missed
    pitch = np.nanmedian(values.pop("pitch"))
    means = {name: np.mean(column) for name, column in values.items()}
    return {"blink F1": 2 * hits / (2 * hits + errors), **means, "pitch in a blink, degrees": pitch}


def motion_figures(tables):
    values, false_events = defaultdict(list), 0
    for clip, table, truth in with_labels(tables):
        pose, lid, true_lid = (
            pose_error_deg(table, truth),
            lid_error(table, truth),
            stack(truth, *LIDS),
        )
        values["frames tracked"].append(np.isfinite(pose).mean())
        values["pose error, degrees"].append(np.nanmean(abs(pose)))
        values["jitter, degrees"].append(np.nanmean(abs(np.diff(pose, axis=0))))
        values["constant offset, degrees"].append(
            abs(np.nanmean(stack(table, *ANGLES) - stack(truth, *ANGLES), 0)).max()
        )
        values["lid error"].append(np.nanmean(lid))
        values["lid error while lowered"] += list(lid[true_lid > 0.2])
        values["other lid in a wink"] += list(lid[(true_lid < 0.05) & (true_lid[:, ::-1] > 0.8)])
        unexplained = events_of(table)
        for label in rows_of(clip.with_suffix(".events.csv")):
            start_s = float(label["onset_s"])
            end_s = start_s + float(label["duration_s"])
            during = [e for e in unexplained if e[0] <= end_s and e[1] >= start_s]
            unexplained = [e for e in unexplained if e not in during]
            wanted = [] if label["kind"] == "glance_down" else [label["kind"]]
            values["events of the right kind"].append([e[2] for e in during] == wanted)
            if wanted:
                values["event timing, s"] += [
                    (abs(a - start_s) + abs(b - end_s)) / 2 for a, b, _ in during
                ]
        false_events += len(unexplained)
        if "z_mm" in table:
            for name in ACTIONS:
                action = np.nan_to_num(table[name])
                values["action error"].append(abs(action - truth[name]).mean())
                if truth[name].std() > 0.05:
                    values["action correlation"].append(np.corrcoef(action, truth[name])[0, 1])
            gaps = abs(stack(table, *APERTURES) - stack(truth, *APERTURES))
            values["aperture error, mm"].append(
                np.nanmean(gaps[abs(truth["yaw_deg"]) <= FACING_DEG])
            )
            values["depth error, share"].append(np.nanmean(abs(table["z_mm"] / truth["z_mm"] - 1)))
    return {name: np.nanmean(column) for name, column in values.items()} | {
        "false events": false_events
    }


def wild_figures(tables):
    shares = []
    for _, table, labels in with_labels(tables):
        offsets = stack(table, "x_px", "y_px") - stack(labels, "x_px", "y_px")
        distance = np.hypot(*offsets.T) / labels["size_px"]
        size = abs(table["size_px"] / labels["size_px"] - 1)
        pose = abs(pose_error_deg(table, labels)).max(1)
        tests = np.array([distance <= 0.15, distance > 0.3, size <= 0.15, pose <= 10])
        shares.append(tests[:, np.isfinite(labels["x_px"])].mean(1))
    names = ("on the face", "off the face", "size within 15%", "pose within 10 degrees")
    return dict(zip(names, np.mean(shares, axis=0), strict=True))


def main(data: Path, mesh: Path | None, scratch: Path) -> None:
    for name, figures in (
        ("zju", blink_figures),
        ("motion", motion_figures),
        ("wild", wild_figures),
    ):
        tables = tracked(data / name, mien.Method(mesh=mesh))
        tables = set_aside(tables) if name == "zju" else tables
        theirs = {} if mesh or name == "wild" else figures(peer_tables(tables, scratch))
        for figure, value in figures(tables).items():
            other = f"MediaPipe {theirs[figure]:.3f}" if figure in theirs else ""
            print(f"{name:7} {figure:34} mien {value:.3f}   {other}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mesh", type=Path, help="measure with Candide-3, and without the peer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.data, arguments.mesh, Path(folder))
