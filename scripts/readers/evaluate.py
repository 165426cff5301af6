"""The shipped readers' errors on people whom they have not learnt from.

    uv run scripts/readers/evaluate.py DATA WORK

Points and gaps are compared with the model labels of FairFace's held-out photos, group by group.
Shapes are compared with the truth, on rendered heads that wear those photos.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from random import Random

import cv2
import eye_samples
import heads
import numba
import numpy as np
from face_samples import BrowStudio, FaceStudio, MouthStudio
from photos import Photo, load_photos

from mien.networks.layers import run_layers
from mien.networks.reader import own_readers
from mien.tracking.expression import outputs
from mien.tracking.expression.blend import Decoder, decode
from mien.tracking.eyes import reader as eye
from mien.tracking.patch import standardise

SITTINGS = 1500
PLAINLY_OPEN_MM = 6.0  # the labels of narrower eyes are themselves unsure


def read(part: str, sample, grid) -> np.ndarray:
    patch = cv2.resize(
        np.float32(sample.image), (grid.columns, grid.rows), interpolation=cv2.INTER_AREA
    )
    standardise(patch.reshape(-1))
    reader = getattr(own_readers(), part)
    run_layers(reader.layers, patch.ravel(), np.float32(sample.sight[:2]), reader.outputs[0])
    return reader.outputs[0].copy()


def distance_mm(points: np.ndarray, labels: np.ndarray) -> float:
    return float(np.linalg.norm(points.reshape(-1, 2) - labels, axis=1).mean())


def eye_errors(photo: Photo) -> dict[str, float]:
    if eye_samples.brightness(photo) < eye_samples.SHADED:
        return {}
    sample = eye_samples.from_photo(Random(0), photo, 0)
    reading = read("eye", sample, eye.EYE_GRID)
    errors = {"eye called covered %": 100 * (reading[eye.COVERED_LOGIT] > 0)}
    if sample.gap_mm < PLAINLY_OPEN_MM:
        return errors
    return errors | {
        "gap mm": abs(reading[eye.GAP] - sample.gap_mm),
        "iris mm": distance_mm(reading[eye.IRIS], sample.iris),
        "open eye read under 2 mm %": 100 * (reading[eye.GAP] < 2),
    }


def face_errors(part: str, studio: FaceStudio, index: int) -> dict[str, float]:
    sample = studio.from_photo(index, exact=True)
    reading, last = read(part, sample, studio.canvas.grid), 20 if part == "mouth" else 5
    errors = {f"{part} points mm": distance_mm(reading[-2 * last :], sample.points[-last:])}
    if part == "mouth":
        errors["lip gap mm"] = abs(reading[outputs.LIP_GAP] - sample.lip_gap_mm)
    return errors


def print_shapes(part: str, studio: FaceStudio, names: tuple[str, ...]) -> None:
    """Each sitting's first take is its rest."""
    studio.photo_share = studio.covered_share = 0
    studio.large_heads = studio.heads = [
        h for h in studio.heads if not any(h is x for x in studio.large_heads)
    ]
    own = slice(outputs.FIRST_FEATURE, outputs.FIRST_FEATURE + len(names))
    decoder, decode_in_place, found, wanted = Decoder.of(part), numba.njit(decode), [], []
    for _ in range(SITTINGS):
        takes = studio.takes()
        rest, *others = (read(part, take, studio.canvas.grid)[own] for take in takes)
        for features, take in zip(others, takes[1:], strict=True):
            found.append(features - rest)
            decode_in_place(decoder, found[-1])
            wanted.append(take.movements)
    for name, ours, true in zip(names, np.transpose(found), np.transpose(wanted), strict=True):
        error, shown = abs(ours - true), true > 0.3
        figures = np.corrcoef(ours, true)[0, 1], error[shown].mean(), error[true == 0].mean()
        print(f"{name:20} correlation %.2f   error when shown %.2f, when not %.2f" % figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    held_out, rig = load_photos(arguments.data, arguments.work, True), heads.Rig(arguments.data)
    # The studios take the face at rest from London's photos. No figure is of those.
    london = [p for p in load_photos(arguments.data, arguments.work) if p.group == "London"]
    rows = [(photo.group, eye_errors(photo)) for photo in held_out]
    for part, kind, names in (
        ("mouth", MouthStudio, outputs.MOUTH_MOVEMENTS),
        ("brow", BrowStudio, outputs.BROW_MOVEMENTS),
    ):
        studio = kind(rig, london + held_out, seed=0)
        rows += [(p.group, face_errors(part, studio, i)) for i, p in enumerate(studio.photos)]
        print_shapes(part, studio, names)
    groups = defaultdict(lambda: defaultdict(list))
    for group, errors in rows:
        for name, error in errors.items():
            groups[group][name].append(error)
    for group in sorted(set(groups) - {"London"}):
        means = [f"{name} {np.mean(errors):.2f}" for name, errors in groups[group].items()]
        print(f"{group}, {len(groups[group]['gap mm'])} open eyes:", ", ".join(means))


if __name__ == "__main__":
    main()
