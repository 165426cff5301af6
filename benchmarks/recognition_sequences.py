"""Figure 3 of Chugan et al.: the identification rate against frames since detection.

Usage: uv run --with matplotlib benchmarks/recognition_sequences.py DATA
DATA holds `tenxten/enrol` and `tenxten/test`. The plot goes to `docs/images/figure-3.png`.
"""

import math
from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
from datasets import data_folder
from galleries import temporary_gallery
from matplotlib.figure import Figure

import mien
from mien.media.clip import Clip
from mien.settings import Solver

FPS, FRAMES = 30, 90
STARTS, STRANGER_STARTS = 40, 8
PAPER = {30: 60, 90: 86}  # per cent named rightly by its parallel solver, after so many frames
PLOT = Path(__file__).parents[1] / "docs/images/figure-3.png"
clock = count()


def first_name(tracker: mien.Tracker, frames: list[np.ndarray]) -> tuple[str | None, float]:
    """The first name given, and after how many frames with a face."""
    tracker.update(np.zeros((32, 32), np.uint8), next(clock) / FPS)  # another size starts afresh
    seen = 0
    for frame in frames:
        faces = tracker.update(frame, next(clock) / FPS)
        seen += bool(seen or faces)
        if faces and faces[0].person:
            return faces[0].person, seen
    return None, math.inf


def plot(right_after: dict[Solver, np.ndarray]) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, frames = figure.subplots(), np.arange(1, FRAMES + 1)
    for (solver, after), style in zip(right_after.items(), ("-", "--", "-.", ":"), strict=True):
        axes.plot(frames, 100 * (after <= frames[:, None]).mean(1), style, label=solver)
    axes.plot(*zip(*PAPER.items(), strict=True), "ko", label="the paper, on its own recordings")
    axes.set(xlabel="frames since detection, at 30 a second", ylabel="named rightly, %")
    axes.set(xlim=(0, FRAMES + 2), ylim=(50, 101))
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
    figure.savefig(PLOT, dpi=110)


def main() -> None:
    data, rng = data_folder(__doc__) / "tenxten", np.random.default_rng(0)
    with temporary_gallery(data / "enrol") as gallery:
        people = {person.name for person in gallery.people()}
        trackers = {s: mien.Tracker(gallery=gallery, method=mien.Method(solver=s)) for s in Solver}
    known, strangers = defaultdict(list), defaultdict(list)
    for path in sorted((data / "test").glob("*.mp4")):
        with Clip(path, threads=1) as clip:
            frames = [picture.grey.copy() for picture in clip]
        enrolled = path.stem in people
        for start in rng.integers(
            len(frames) - FRAMES, size=STARTS if enrolled else STRANGER_STARTS
        ):
            for solver, tracker in trackers.items():
                name, after = first_name(tracker, frames[start : start + FRAMES])
                (known if enrolled else strangers)[solver].append((name == path.stem, after))

    right_after = {}
    for solver in Solver:
        right, after = np.transpose(known[solver])
        right_after[solver] = np.where(right, after, math.inf)
        rates = "  ".join(f"{n}: {np.mean(right_after[solver] <= n):6.1%}" for n in (1, 3, 30, 90))
        named = sum(math.isfinite(after) for _, after in strangers[solver])
        print(
            f"{solver:15} right by frame {rates}  false {np.mean(np.isfinite(after) > right):.1%}  "
            f"rejected {np.isinf(after).mean():.1%}  of {len(after)};  "
            f"strangers named {named} of {len(strangers[solver])}"
        )
    plot(right_after)


if __name__ == "__main__":
    main()
