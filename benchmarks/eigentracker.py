"""The sparse eigentracker beside the default tracker, and as its means of recovery.

Usage: uv run benchmarks/eigentracker.py DATA
DATA holds `motion/`, clips at 30 fps with their true pose. Fast motion is every nth frame of them.
"""

import csv
import time
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch

import numpy as np
from galleries import data_folder
from scipy.spatial.transform import Rotation

import mien
from mien.media.clip import Clip
from mien.recognition.recogniser import one_thread
from mien.tracking.eigentracker import Eigentracker

FPS = 30
SPEEDS = (1, 5, 10)
ANGLES = ("pitch_deg", "yaw_deg", "roll_deg")


class Rescuer(Eigentracker):
    """Leaves the pose to the default tracker, unless that one's match falls."""

    def pose(self, elapsed_s: float) -> np.ndarray | None:
        head = self._head
        before, motion = head.match, head._motion
        head._motion = deepcopy(motion)  # a trial must teach nothing
        head.find(elapsed_s)
        head._motion = motion
        return super().pose(elapsed_s) if head.match < 0.88 * before else None


def run(frames: list[np.ndarray], truth: np.ndarray, name: str) -> tuple[float, ...]:
    """Mean error and jitter in degrees, frames lost or restarted, and seconds."""
    rescue = patch("mien.tracking.eigentracker.Eigentracker", Rescuer)
    with rescue if name == "recovery" else nullcontext():
        tracker = mien.Tracker(method=mien.Method(tracker=name.replace("recovery", "eigen")))
        began_s = time.perf_counter()
        found = [tracker.update(frame, index / FPS) for index, frame in enumerate(frames)]
        took_s = time.perf_counter() - began_s
    faces, truth = [own[0] for own in found if own], truth[[bool(own) for own in found]]
    angles = [[getattr(face, angle) for angle in ANGLES] for face in faces]
    mine, true = (Rotation.from_euler("XYZ", turns, degrees=True) for turns in (angles, truth))
    errors = (mine * (mine.inv() * true).mean()).as_euler("XYZ", degrees=True) - truth
    lost = len(found) - len(faces) + faces[-1].track
    return abs(errors).mean(), abs(np.diff(errors, axis=0)).mean(), lost, took_s / len(frames)


def read(path: Path) -> tuple[list[np.ndarray], np.ndarray]:
    with Clip(path, threads=1) as clip, path.with_suffix(".csv").open() as table:
        truth = [[float(row[angle]) for angle in ANGLES] for row in csv.DictReader(table)]
        return [picture.grey.copy() for picture in clip], np.array(truth)


def main() -> None:
    paths = sorted((data_folder(__doc__) / "motion").glob("*.mp4"))
    cases = {(speed, name): [] for speed in SPEEDS for name in ("appearance", "eigen", "recovery")}
    for number, path in enumerate(path for path in paths if "240fps" not in path.stem):
        frames, truth = read(path)
        if not number:
            run(frames[:9], truth[:9], "eigen")  # loads the kernels
        for (speed, name), results in cases.items():
            results.append(run(frames[::speed], truth[::speed], name))
    for (speed, name), results in cases.items():
        error, jitter, lost, took_s = np.transpose(results)
        print(
            f"{speed:2}x {name:11} error {error.mean():.2f}°  jitter {jitter.mean():.2f}°  "
            f"lost {lost.sum():3.0f}  {1e3 * took_s.mean():.2f} ms a frame"
        )


if __name__ == "__main__":
    with one_thread():
        main()
