"""Computes `src/mien/recognition/models/background.npz`. Run it when mesh or features change.

    uv run --with scipy scripts/build_background.py DATA/london

The photographs are the Face Research Lab London Set (DeBruine and Jones 2017, CC BY 4.0), each
seen under many simulated conditions. Only means and principal axes are kept.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from vary_photo import relief, vary

from mien.arrays import Floats
from mien.media.clip import read_photo
from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.features.local import describe
from mien.recognition.features.texture import Texture
from mien.recognition.models.background import BACKGROUND_FILE, BACKGROUND_PEOPLE, Background
from mien.recognition.models.eigenspace import normalise, principal_axes
from mien.recognition.models.vectors import intensities_of

# The rendered benchmark heads wear these people's photographs.
LEFT_OUT = {3, 7, 11, 16, 20, 25, 30, 34, 39, 44, 63, 68, 69, 82, 83, 91, 97, 102, 107, 114, 119}
LEFT_OUT |= {123, 127, 131, 136, 140}
VIEWS = 24
CONDITION_AXES, SMILE_AXES, INTENSITY_AXES = 260, 20, 60


def views(path: Path, detector: Detector, landmarker: FaceLandmarker) -> Iterator[Texture]:
    image = read_photo(path)
    square = detector.detect(image)[0].square
    landmarks = landmarker.settle(image, square).points
    depth = relief(image, landmarks)
    rng = np.random.default_rng([int(path.stem), *path.parent.name.encode()])
    for picture in [image, *(vary(image, landmarks, depth, rng) for _ in range(VIEWS - 1))]:
        yield Portrait.around(picture, landmarker.settle(picture, square).points).sample().texture


def covariance_rows(offsets: Floats, cap: int) -> Floats:
    offsets = offsets.reshape(-1, offsets.shape[-1])
    axes, norms = principal_axes(offsets, cap, share=1.0)
    return axes * norms[:, None] / np.sqrt(len(offsets))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path)
    london = parser.parse_args().london
    names = [p.name for p in sorted(london.glob("neutral/*.jpg")) if int(p.stem) not in LEFT_OUT]
    assert len(names) == BACKGROUND_PEOPLE
    networks = Detector("near"), FaceLandmarker()
    photos = [london / expression / name for name in names for expression in ("neutral", "smiling")]
    textures = [texture for photo in photos for texture in views(photo, *networks)]

    features = normalise(np.array([describe(texture)[0] for texture in textures]))
    features = features.reshape(len(names), 2, VIEWS, -1)
    by_photo, by_person = features.mean(2, keepdims=True), features.mean((1, 2), keepdims=True)
    mean = features.mean((0, 1, 2))
    # Halfway between each feature's own spread and one for all measured best.
    own_spread = (features - by_person).std((0, 1, 2))
    intensities = normalise(np.array([intensities_of(texture)[0] for texture in textures]))
    background = Background(
        feature_mean=mean,
        noise=np.sqrt(own_spread / own_spread.mean()) * (features - mean).std(),
        people=covariance_rows(by_person - mean, BACKGROUND_PEOPLE - 1),
        conditions=covariance_rows(features - by_photo, CONDITION_AXES),
        smiles=covariance_rows(by_photo - by_person, SMILE_AXES),
        intensity_mean=intensities.mean(0),
        intensities=covariance_rows(intensities - intensities.mean(0), INTENSITY_AXES),
    )
    halved = {name: array.astype(np.float16) for name, array in background._asdict().items()}
    np.savez_compressed(str(BACKGROUND_FILE), **halved)


if __name__ == "__main__":
    main()
