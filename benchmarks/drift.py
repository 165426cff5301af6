"""Accuracy in the first and the last of 20 minutes: each clip plays forward and backward.

Usage: uv run benchmarks/drift.py DATA
DATA holds `motion/`, whose clips at 30 fps are used.
"""

from pathlib import Path

import av
import numpy as np
from datasets import clips_in, data_folder, labels_of, lid_error, pose_error_deg, table_of

import mien

FPS, MINUTES = 30, 20
LAPS = 2  # there and back twice is 56 s, and so both stretches show the same frames


def first_and_last(clip: Path) -> list[float] | None:
    with av.open(clip) as container:
        if container.streams.video[0].guessed_rate != FPS:
            return None
        images = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    lap = [*range(len(images)), *reversed(range(len(images)))]
    order = lap * -(-MINUTES * 60 * FPS // len(lap))
    tracker = mien.Tracker()
    table = table_of(
        mien.Frame(i, i / FPS, tracker.update(images[shown], i / FPS))
        for i, shown in enumerate(order)
    )
    truth = {name: column[order] for name, column in labels_of(clip, len(images)).items()}
    errors = []
    for part in (slice(LAPS * len(lap)), slice(-LAPS * len(lap), None)):
        pair = [{name: column[part] for name, column in t.items()} for t in (table, truth)]
        errors += [np.nanmean(abs(pose_error_deg(*pair))), np.nanmean(lid_error(*pair))]
    return errors


def show(name: str, errors) -> None:
    print(
        "{:6} first: pose {:.2f}, lid {:.3f}   last: pose {:.2f}, lid {:.3f}".format(name, *errors)
    )


if __name__ == "__main__":
    results = []
    for path in clips_in(data_folder(__doc__) / "motion"):
        if result := first_and_last(path):
            results.append(result)
            show(path.stem, result)
    show("mean", np.mean(results, axis=0))
