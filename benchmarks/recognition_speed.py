"""Enrolling 2,400 pictures, and tracking with them beside MediaPipe Face Mesh, which names nobody.

Usage: uv run benchmarks/recognition_speed.py DATA
DATA holds `tenxten/enrol` and `tenxten/test`. Frames are decoded to RGB beforehand. The two sides
take turns on one core, and each clip's best pass counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

PASSES = 2
EVERY = 2  # of the clips
PEER = ["uv", "run", "-q", "--no-project", "--isolated", "--python", "3.11"]
PEER += ["--with", "mediapipe==0.10.21", "--with", "av", "python"]


def updater(gallery: str):
    if gallery:
        import mien

        return mien.Tracker(gallery=gallery).update
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh()
    time.sleep(0.3)  # it finishes loading in the background
    return lambda image, _: mesh.process(image)


def time_clips(gallery: str, *clips: str) -> None:
    """Prints milliseconds a frame for each clip. Without a gallery, the peer runs."""
    for number, clip in enumerate([clips[0], *clips]):  # once more at first, to warm up
        with av.open(clip) as container:
            frames = [
                frame.to_ndarray(format="rgb24").copy() for frame in container.decode(video=0)
            ]
        update, began_s = updater(gallery), time.perf_counter()
        for index, frame in enumerate(frames):
            update(frame, index / 30)
        if number:
            print(1e3 * (time.perf_counter() - began_s) / len(frames))


def main() -> None:
    from galleries import data_folder

    data = data_folder(__doc__) / "tenxten"
    clips = sorted((data / "test").glob("*.mp4"))[::EVERY]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        gallery, began_s = Path(scratch, "gallery.mien"), time.perf_counter()
        enroll = [sys.executable, "-m", "mien", "enroll", data / "enrol", "--gallery", gallery]
        subprocess.run(enroll, check=True)
        print(f"enrolled in {time.perf_counter() - began_s:.1f} s")
        sides = [[sys.executable, __file__, "--time", gallery], [*PEER, __file__, "--time", ""]]
        runs = [
            subprocess.run([*s, *clips], capture_output=True, check=True) for s in sides * PASSES
        ]
    passes = np.array([run.stdout.split() for run in runs], float).reshape(PASSES, len(sides), -1)
    mine, peer = passes.min(0)
    for clip, own_ms, peer_ms in zip(clips, mine, peer, strict=True):
        print(
            f"{clip.stem:12} mien {own_ms:.3f} ms  peer {peer_ms:.3f} ms  {peer_ms / own_ms:.1f}x"
        )
    print(f"{np.exp(np.log(peer / mine).mean()):.1f}x (geometric mean)")


if __name__ == "__main__":
    time_clips(*sys.argv[2:]) if sys.argv[1:2] == ["--time"] else main()
