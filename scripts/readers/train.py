"""Trains one reader, and writes it into `src/mien/networks/readers/`.

    uv run scripts/readers/label_photos.py DATA WORK
    uv run --with torch scripts/readers/train.py eye DATA WORK

DATA holds `fairface/`, `london_large/` and `models/ict_facekit.npz`. All is seeded, so one kind of
processor gives the same weights each time.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import heads
import torch
from eye_network import EyeNetwork
from eye_samples import EyeStudio
from face_network import FaceNetwork
from face_samples import GROUP, BrowStudio, MouthStudio
from photos import load_photos
from threadpoolctl import threadpool_limits
from training import as_tensors, stacked, train

FOLDER = Path(__file__).parents[2] / "src/mien/networks/readers"


class Recipe(NamedTuple):
    studio: type
    seed: int
    takes: int
    steps: int


RECIPES = {
    "eye": Recipe(EyeStudio, seed=4, takes=180_000, steps=26_000),
    "mouth": Recipe(MouthStudio, seed=2, takes=50_000, steps=14_000),
    "brow": Recipe(BrowStudio, seed=2, takes=45_000, steps=14_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=RECIPES)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    part, recipe = arguments.part, RECIPES[arguments.part]
    # Sums on several threads come out in any order.
    threadpool_limits(1)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)

    photos = load_photos(arguments.data, arguments.work)
    studio = recipe.studio(heads.Rig(arguments.data), photos, recipe.seed)
    samples = as_tensors(stacked([x for _ in range(recipe.takes) for x in studio.takes()]))
    torch.manual_seed(0)
    network = EyeNetwork() if part == "eye" else FaceNetwork(part, samples)
    train(network, samples, network.losses, recipe.steps, 1 if part == "eye" else GROUP)
    network.export(FOLDER / f"{part}.npz")


if __name__ == "__main__":
    main()
