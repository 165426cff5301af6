"""What the reader and the lid model each add; poor copies; and whether `quality` finds errors.

Usage: uv run benchmarks/lids.py DATA
DATA holds `zju/` and `motion/`.
"""

from pathlib import Path

import cv2
import numpy as np
from accuracy import blink_figures, judge_blinks, motion_figures
from datasets import (
    both_passes,
    by_tuning,
    clips_in,
    data_folder,
    labels_of,
    print_figures,
    set_aside,
    table_of,
    tracked,
)

import mien

NOISE = np.random.default_rng(0)
COPIES = {
    "dim": lambda grey: grey // 5,
    "noisy": lambda grey: np.uint8(np.clip(grey + NOISE.normal(0, 10, grey.shape), 0, 255)),
    "flipped": lambda grey: grey[:, ::-1],
    "shrunk": lambda grey: cv2.resize(grey, None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA),
}
LID_FIGURES = ("lid error", "lid error while lowered", "events of the right kind")


def judged_events(clip: Path, frames) -> list[tuple[float, bool]]:
    """Each event's quality, and whether it is right."""
    analysis = mien.Analysis()
    events = [event for frame in frames for event in analysis.add(frame)] + analysis.finish()
    spans = [(e.onset_s, e.onset_s + e.duration_s, e.kind) for e in events]
    verdicts, _ = judge_blinks(labels_of(clip, len(frames)), spans)
    return [
        (e.quality, right) for e, right in zip(events, verdicts, strict=True) if right is not None
    ]


def main(data: Path) -> None:
    for lids in ("reader", "model", "joined"):
        method = mien.Method(lids=lids)
        for title, tables in by_tuning(tracked(data / "zju", method)):
            print_figures(f"{lids}, zju {title}", blink_figures(tables))
        figures = motion_figures(tracked(data / "motion", method))
        print_figures(f"{lids}, motion", {name: figures[name] for name in LID_FIGURES})

    judged = []
    for name, edit in COPIES.items():
        frames = {clip: both_passes(clip, edit=edit) for clip in clips_in(data / "zju")}
        tables = {clip: table_of(own) for clip, own in set_aside(frames).items()}
        print_figures(f"{name} zju, set aside", blink_figures(tables))
        judged += [pair for clip, own in frames.items() for pair in judged_events(clip, own)]
    right, wrong = (np.array([q for q, verdict in judged if verdict is x]) for x in (True, False))
    print(
        f"quality in those copies: median {np.median(right):.2f} of {len(right)} right events, "
        f"{np.median(wrong):.2f} of {len(wrong)} wrong ones; "
        f"a wrong one is the lower in {np.mean(wrong[:, None] < right):.0%} of pairs"
    )


if __name__ == "__main__":
    main(data_folder(__doc__))
