"""The sparse eigentracker beside the default tracker, and as its means of recovery.

Usage: uv run benchmarks/eigentracker.py DATA
DATA holds `motion/`, clips at 30 fps with their true pose. Fast motion is every nth frame of them.
"""

import time
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from datasets import data_folder, labels_of, pose_error_deg, table_of

import mien
from mien.media.clip import Clip
from mien.recognition.threads import one_thread
from mien.tracking.head.eigentracker import Eigentracker
from mien.tracking.head.kernels import Trial

FPS = 30
SPEEDS = (1, 5, 10)


class Rescuer(Eigentracker):
    """Leaves the pose to the default tracker, unless that one's match falls."""

    def pose(self, elapsed_s: float) -> np.ndarray | None:
        head = self._head
        before, untried = head.match, Trial.starting_at(head._motion)
        head.find(elapsed_s)
        head._trial = untried
        return super().pose(elapsed_s) if head.match < 0.88 * before else None


def run(frames: list[np.ndarray], truth: dict[str, np.ndarray], name: str) -> tuple[float, ...]:
    """Mean error and jitter in degrees, frames lost or tracks begun anew, and seconds a frame."""
    rescue = patch("mien.tracking.head.eigentracker.Eigentracker", Rescuer)
    with rescue if name == "recovery" else nullcontext():
        tracker = mien.Tracker(method=mien.Method(tracker=name.replace("recovery", "eigen")))
        began_s = time.perf_counter()
        found = [tracker.update(frame, index / FPS) for index, frame in enumerate(frames)]
        took_s = time.perf_counter() - began_s
    table = table_of(mien.Frame(index, index / FPS, faces) for index, faces in enumerate(found))
    errors = pose_error_deg(table, truth)
    lost = np.isnan(table["track"]).sum() + np.nanmax(table["track"])
    jitter = np.nanmean(abs(np.diff(errors, axis=0)))
    return np.nanmean(abs(errors)), jitter, lost, took_s / len(frames)


def main() -> None:
    paths = sorted((data_folder(__doc__) / "motion").glob("*.mp4"))
    cases = {(speed, name): [] for speed in SPEEDS for name in ("appearance", "eigen", "recovery")}
    for number, path in enumerate(path for path in paths if "240fps" not in path.stem):
        with Clip(path, threads=1) as clip:
            frames = [picture.grey.copy() for picture in clip]
        truth = labels_of(path, len(frames))
        if not number:
            run(frames, truth, "eigen")  # loads the kernels
        for (speed, name), results in cases.items():
            thinned = {key: column[::speed] for key, column in truth.items()}
            results.append(run(frames[::speed], thinned, name))
    for (speed, name), results in cases.items():
        error, jitter, lost, took_s = np.transpose(results)
        print(
            f"{speed:2}x {name:11} error {error.mean():.2f}°  jitter {jitter.mean():.2f}°  "
            f"lost {lost.sum():3.0f}  {1e3 * took_s.mean():.2f} ms a frame"
        )


if __name__ == "__main__":
    with one_thread():
        main()
