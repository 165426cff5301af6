"""The two experiments of Orozco et al., "Eyelids and Face Tracking in Real-Time".

Usage: uv run benchmarks/experiments.py DATA
DATA holds `zju/` and `motion/`.
"""

from pathlib import Path

import numpy as np
from datasets import (
    LIDS,
    data_folder,
    kicks,
    lid_error,
    pose_error_deg,
    stack,
    tracked,
    with_labels,
)

import mien


def main(data: Path) -> None:
    print("Section 4.1: how far a real blink moves the head; median and 90th percentile")
    for eye_pixels in (False, True):
        clips = with_labels(tracked(data / "zju", mien.Method(eye_pixels=eye_pixels)))
        pitch = [k for _, table, labels in clips for k in kicks(table["pitch_deg"], labels)]
        scale = [k for _, t, labels in clips for k in kicks(100 * np.log(t["size_px"]), labels)]
        pitch, scale = (np.nanpercentile(column, [50, 90]).round(2) for column in (pitch, scale))
        print(f"  eye pixels {eye_pixels!s:5}  pitch {pitch} degrees, scale {scale} %")

    print("Section 4.2: the lids with and without the head model placing the eyes")
    for placed in (True, False):
        clips = with_labels(tracked(data / "motion", mien.Method(head_places_eyes=placed)))
        error = np.nanmean([np.nanmean(lid_error(table, truth)) for _, table, truth in clips])
        empty = np.mean([np.isnan(stack(table, *LIDS)).mean() for _, table, _ in clips])
        print(f"  placed {placed!s:5}  lid error {error:.3f}, empty {empty:.1%}")

    print("The texture's resolution")
    for width in (32, 48, 84):
        clips = with_labels(tracked(data / "motion", mien.Method(texture_px=width)))
        error = np.mean([np.nanmean(abs(pose_error_deg(t, truth))) for _, t, truth in clips])
        print(f"  {width} pixels wide: pose error {error:.2f} degrees")


if __name__ == "__main__":
    main(data_folder(__doc__))
