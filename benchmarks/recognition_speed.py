"""Enrolling 2,400 pictures, and tracking with them beside MediaPipe Face Mesh, which names nobody.

Usage: uv run benchmarks/recognition_speed.py DATA
DATA holds `tenxten/enrol` and `tenxten/test`. The comparison is that of `speed.py`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from datasets import clips_in, data_folder
from speed import compare

EVERY = 3  # of the clips: four of enrolled people, and a stranger's


def main() -> None:
    data = data_folder(__doc__) / "tenxten"
    with tempfile.TemporaryDirectory() as scratch:
        gallery, began_s = Path(scratch, "gallery.mien"), time.perf_counter()
        enroll = [sys.executable, "-m", "mien", "enroll", data / "enrol", "--gallery", gallery]
        subprocess.run(enroll, check=True)
        print(f"enrolled in {time.perf_counter() - began_s:.1f} s")
        ratios, _ = compare([(clip, 1) for clip in clips_in(data / "test")[::EVERY]], gallery)
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.1f}, least {min(ratios):.1f}")


if __name__ == "__main__":
    main()
