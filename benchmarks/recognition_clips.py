"""Names and expressions over whole clips.

Usage: uv run benchmarks/recognition_clips.py DATA
DATA holds `zju/` and `tenxten/`. Each `zju` gallery is enrolled from the frontal clips without
glasses of some people in a row, starting at each of the ten in turn; all other clips are tried.
"""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from datasets import clips_in, data_folder, rows_of
from galleries import temporary_gallery

import mien

SETTLING_FRAMES = 30


def tally(frames: list[mien.Frame], owner: str | None) -> Counter:
    named = [(frame.time_s, face.person) for frame in frames for face in frame.faces if face.person]
    if owner is None:
        return Counter(strangers=1, strangers_named=bool(named))
    soon = any(time_s <= 1 and person == owner for time_s, person in named)
    return Counter(known=1, soon=soon, misnamed=any(person != owner for _, person in named))


def report(label: str, counts: Counter) -> None:
    print(
        f"{label}: named within 1 s {counts['soon']} of {counts['known']}, ever misnamed "
        f"{counts['misnamed']}; strangers ever named {counts['strangers_named']} of "
        f"{counts['strangers']}"
    )


def zju(folder: Path, size: int) -> None:
    owners = {clip: clip.stem.partition("_")[0] for clip in clips_in(folder)}
    everyone, counts = sorted(set(owners.values())), Counter()
    for first in range(len(everyone)):
        enrolled = {folder / f"{name}_FNN.mp4" for name in (2 * everyone)[first : first + size]}
        with tempfile.TemporaryDirectory() as scratch:
            for clip in enrolled:
                Path(scratch, owners[clip]).mkdir()
                shutil.copy(clip, Path(scratch, owners[clip]))
            with temporary_gallery(Path(scratch)) as gallery:
                names = {owners[clip] for clip in enrolled}
                for clip in owners.keys() - enrolled:
                    frames = list(mien.track(clip, gallery=gallery))
                    counts.update(tally(frames, owners[clip] if owners[clip] in names else None))
    report(f"zju, {size} enrolled", counts)


def tenxten(folder: Path) -> None:
    counts, right = Counter(), []
    with temporary_gallery(folder / "enrol") as gallery:
        names = {person.name for person in gallery.people()}
        for clip in clips_in(folder / "test"):
            frames = list(mien.track(clip, gallery=gallery))
            counts.update(tally(frames, clip.stem if clip.stem in names else None))
            pairs = list(zip(frames, rows_of(clip.with_suffix(".csv")), strict=True))
            for frame, row in pairs[SETTLING_FRAMES:]:
                if row["expression"] and clip.stem in names:
                    right.append([face.expression for face in frame.faces] == [row["expression"]])
    report("tenxten", counts)
    print(f"tenxten: expression right on {np.mean(right):.1%} of {len(right)} labelled frames")


if __name__ == "__main__":
    data = data_folder(__doc__)
    zju(data / "zju", 7)
    zju(data / "zju", 1)
    tenxten(data / "tenxten")
