"""Whether subjects keep two people apart, and one person together.

Usage: uv run benchmarks/recognition_subjects.py DATA
DATA holds `zju/`. Heads are cut out and put in one place on grey, so only the face differs.
"""

from collections import Counter
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from datasets import clips_in, data_folder

import mien
from mien.media.clip import Clip

FRAMES, EYE_SPAN_PX = 110, 55
WALL = np.full((240, 320), 150, np.uint8)
OVAL = cv2.GaussianBlur(
    cv2.ellipse(np.zeros(WALL.shape, "f4"), (160, 114), (58, 80), 0, 0, 360, 1, -1), (0, 0), 1.2
)


def head_of(path: Path) -> list[np.ndarray]:
    with Clip(path) as clip:
        frames = [picture.grey.copy() for picture in clip]
    (face,) = mien.Tracker().update(frames[0], 0)
    scale = EYE_SPAN_PX / face.size_px
    placing = np.float32([[scale, 0, 160 - scale * face.x_px], [0, scale, 100 - scale * face.y_px]])
    return [
        cv2.blendLinear(
            cv2.warpAffine(f, placing, WALL.shape[::-1], borderMode=1), WALL, OVAL, 1 - OVAL
        )
        for f in (frames + frames[::-1])[:FRAMES]
    ]


def is_one_subject(frames: list[np.ndarray]) -> bool:
    tracker = mien.Tracker()
    found = [mien.Frame(i, i / 30, tuple(tracker.update(f, i / 30))) for i, f in enumerate(frames)]
    first, last = (tracker.revise(frame).faces[0].subject for frame in (found[0], found[-1]))
    return first == last


def scenes(one: list[np.ndarray], other: list[np.ndarray]) -> dict[str, list[np.ndarray]]:
    shares = np.clip((np.arange(FRAMES) - 45) / 15, 0, 1)
    return {
        "cut": one[:45] + other[45:],
        "dissolve": [
            cv2.addWeighted(a, 1 - s, b, s, 0) for a, b, s in zip(one, other, shares, strict=True)
        ],
        "absence": one[:45] + [WALL] * 120 + other[45:],
    }


def main() -> None:
    heads = {tuple(p.stem.split("_")): head_of(p) for p in clips_in(data_folder(__doc__) / "zju")}
    joined, tried = Counter(), Counter()
    for one, other in combinations(heads, 2):
        if one[0] == other[0] or one[1] == other[1]:
            who = "one person in another clip" if one[0] == other[0] else "two people"
            for scene, frames in scenes(heads[one], heads[other]).items():
                joined[who, scene] += is_one_subject(frames)
                tried[who, scene] += 1
    for case in sorted(tried):
        print(*case, f"one subject in {joined[case]} of {tried[case]}", sep=", ")


if __name__ == "__main__":
    main()
