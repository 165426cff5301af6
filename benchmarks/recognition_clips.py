"""Names and expressions over whole clips.

Usage: uv run benchmarks/recognition_clips.py DATA
DATA holds `zju/` and `tenxten/`. Each `zju` gallery is enrolled from the frontal clips without
glasses of some people in a row, starting at each of the ten in turn; all other clips are tried.
"""

import shutil
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from datasets import ANGLES, clips_in, data_folder, pose_error_deg, rows_of, table_of
from galleries import temporary_gallery

import mien
from mien.media.clip import Clip

SETTLING_FRAMES = 30
STEPS = {
    "default": mien.Method(),
    "with Eq. 2": mien.Method(photometric_adjustment=True),
    "with c": mien.Method(correlation_check=True),
    "without the hand-over": mien.Method(hand_over=False),
    "eigentracker": mien.Method(tracker="eigen", hand_over=False),
    "eigentracker with hand-over": mien.Method(tracker="eigen", hand_over=True),
}


def tally(frames: list[mien.Frame], owner: str | None) -> Counter:
    named = [(frame.time_s, face.person) for frame in frames for face in frame.faces if face.person]
    if owner is None:
        return Counter(strangers=1, strangers_named=bool(named))
    soon = any(time_s <= 1 and person == owner for time_s, person in named)
    names = [face.person for frame in frames for face in frame.faces]
    lapses = sum(bool(before and not after) for before, after in pairwise(names))
    misnamed = any(person != owner for _, person in named)
    return Counter(known=1, soon=soon, misnamed=misnamed, lapses=lapses)


def report(label: str, counts: Counter) -> None:
    print(
        f"{label}: named within 1 s {counts['soon']} of {counts['known']}, ever misnamed "
        f"{counts['misnamed']}; strangers ever named {counts['strangers_named']} of "
        f"{counts['strangers']}; names lost again {counts['lapses']}"
    )


def zju(folder: Path, size: int) -> None:
    owners = {clip: clip.stem.partition("_")[0] for clip in clips_in(folder)}
    everyone, counts = sorted(set(owners.values())), Counter()
    for first in range(len(everyone)):
        enrolled = {folder / f"{name}_FNN.mp4" for name in (2 * everyone)[first : first + size]}
        with tempfile.TemporaryDirectory() as scratch:
            for clip in enrolled:
                Path(scratch, owners[clip]).mkdir()
                shutil.copy(clip, Path(scratch, owners[clip]))
            with temporary_gallery(Path(scratch)) as gallery:
                names = {owners[clip] for clip in enrolled}
                for clip in owners.keys() - enrolled:
                    frames = list(mien.track(clip, gallery=gallery))
                    counts.update(tally(frames, owners[clip] if owners[clip] in names else None))
    report(f"zju, {size} enrolled", counts)


def tenxten(folder: Path) -> None:
    """Without the second pass, so that the names are those that a live user sees."""
    counts, right, errors = ({step: kind() for step in STEPS} for kind in (Counter, list, list))
    with temporary_gallery(folder / "enrol") as gallery:
        names = {person.name for person in gallery.people()}
        for path in clips_in(folder / "test"):
            with Clip(path) as clip:
                pictures = [(p.index, p.time_s, p.grey.copy()) for p in clip]
            truth = [row["expression"] for row in rows_of(path.with_suffix(".csv"))]
            for step, method in STEPS.items():
                update = mien.Tracker(gallery=gallery, method=method).update
                frames = [mien.Frame(i, t, tuple(update(grey, t))) for i, t, grey in pictures]
                counts[step].update(tally(frames, path.stem if path.stem in names else None))
                if path.stem in names:
                    errors[step] += list(abs(pose_error_deg(table_of(frames), poses_of(path))))
                    right[step] += [
                        [face.expression for face in frame.faces] == [truth[frame.index]]
                        for frame in frames[SETTLING_FRAMES:]
                        if truth[frame.index]
                    ]
    for step in STEPS:
        report(f"tenxten, {step}", counts[step])
        print(
            f"  expression right on {np.mean(right[step]):.1%} of {len(right[step])} frames", end=""
        )
        print(f"; pose error {np.nanmean(errors[step]):.2f}°")


def poses_of(clip: Path) -> dict[str, np.ndarray]:
    rows = rows_of(clip.with_suffix(".csv"))
    return {name: np.array([float(row[name]) for row in rows]) for name in ANGLES}


if __name__ == "__main__":
    data = data_folder(__doc__)
    zju(data / "zju", 7)
    zju(data / "zju", 1)
    tenxten(data / "tenxten")
