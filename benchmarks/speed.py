"""`Tracker.update` beside MediaPipe Face Mesh and Face Landmarker, on one core, in one run.

Usage: uv run benchmarks/speed.py DATA
DATA holds `wild/`, `lively/`, `awkward/no_face.mp4` and `models/face_landmarker.task`.
Linux only, since it pins itself to a core. Face Landmarker needs libegl1 and libgles2.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peer
from datasets import clips_in, data_folder

import mien
from mien.media.writer import VideoWriter
from mien.synthesis import Pose, Studio, blink

PASSES = 3
PHOTO_STEP = 4  # of the clips, since photos take long
SIZES = ((176, 144), (640, 480), (1920, 1080), (3840, 2160))


def film(folder: Path, width: int, height: int, faces: int) -> tuple[Path, int]:
    """Five seconds of swaying, blinking faces in rows of four."""
    z_mm = 500 if faces == 1 else 1000

    def script(t):
        sway = Pose(yaw_deg=20 * math.sin(2 * t), z_mm=z_mm).with_lids(blink(t % 2, 1))
        places = (
            [(0, 0)]
            if faces == 1
            else [(x, y) for y in (-170, 110) for x in (-330, -110, 110, 330)]
        )
        return [sway._replace(x_mm=x + 20 * math.sin(t), y_mm=y) for x, y in places[:faces]]

    path = folder / f"{width}x{height}, {faces} synthetic.mp4"
    with VideoWriter(path, 30) as writer:
        for shot in Studio(width, height).film(script, 5):
            writer.write(shot.image, shot.time_s)
    return path, faces


def compare(clips, gallery=None) -> tuple[list[float], list[np.ndarray]]:
    """Print a row for each clip. The sides alternate, and each keeps its best pass."""
    ours, theirs = [], []
    for _ in range(PASSES):
        ours.append(peer.frame_times_ms(lambda faces: mien.Tracker(faces, gallery).update, clips))
        theirs.append(peer.run("times", clips))
    ratios, our_times = [], []
    for index, (path, _) in enumerate(clips):
        (own, own_found), (other, other_found) = (
            min((one_pass[index] for one_pass in side), key=lambda result: sum(result[0]))
            for side in (ours, theirs)
        )
        ratios.append(sum(other) / sum(own))
        our_times.append(np.array([own, other]))
        print(
            f"{path.stem:28} mien {np.mean(own):.3f} ms ({own_found:.2f} faces)   "
            f"MediaPipe {np.mean(other):.3f} ms ({other_found:.2f})   {ratios[-1]:.1f} times"
        )
    return ratios, our_times


def compare_landmarker(clips, model: Path) -> None:
    """On video, and with every frame taken as a photo: each then gets a new tracker."""
    for mode, make_update, chosen in (
        ("VIDEO", lambda _: mien.Tracker().update, clips),
        ("IMAGE", lambda _: lambda image, _: mien.Tracker().update(image, 0), clips[::PHOTO_STEP]),
    ):
        sides = (
            peer.frame_times_ms(make_update, chosen),
            peer.run("landmarker_times", chosen, model, mode, package=peer.FACE_LANDMARKER),
        )
        own, other = (np.exp(np.mean([np.log(np.mean(ms)) for ms, _ in side])) for side in sides)
        print(f"{mode}: mien {own:.3f} ms, Face Landmarker {other:.3f} ms, {other / own:.1f} times")


def main(data: Path, scratch: Path) -> None:
    by_name = {clip.name: clip for name in ("wild", "lively") for clip in clips_in(data / name)}
    clips = [(clip, 1) for clip in by_name.values()]
    ratios, times = compare(clips)
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.1f}, least {min(ratios):.1f}")
    for name, times_ms in zip(("mien", "MediaPipe"), np.hstack(times), strict=True):
        median, slow = np.percentile(times_ms, [50, 99])
        slowest = times_ms[times_ms >= slow].mean()
        print(
            f"{name}: median {median:.2f} ms, 99th percentile {slow:.2f}, mean beyond {slowest:.2f}"
        )

    compare_landmarker(clips, data / "models/face_landmarker.task")

    sizes = [film(scratch, *size, 1) for size in SIZES]
    crowds = [film(scratch, 1280, 720, faces) for faces in (1, 4, 8)]
    compare([(data / "awkward/no_face.mp4", 1), *sizes, *crowds])

    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    began = time.perf_counter()
    words = ["-m", "mien", "track", sizes[0][0], "-o", scratch]
    subprocess.run([sys.executable, *words], env=empty_cache, check=True, capture_output=True)
    print(f"the first run ever, which compiles: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder(__doc__), Path(folder))
