"""Computes `src/mien/recognition/models/background.npz`. Run it when mesh or features change.

    uv run --with scipy scripts/build_background.py DATA

DATA holds `fairface/` (Kärkkäinen and Joo 2021) and `london/` (the Face Research Lab London Set,
DeBruine and Jones 2017), both CC BY 4.0. FairFace shows how people differ. London, and some of
FairFace, seen under many simulated conditions, show how one face varies. Only means and principal
axes are kept.
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from vary_photo import relief, vary

from mien.arrays import Floats
from mien.media.clip import read_photo
from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker
from mien.recognition.enrolment.finder import FaceFinder, NoFaceError
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.features.local import CHANNELS, describe
from mien.recognition.features.texture import FaceSample
from mien.recognition.models.background import BACKGROUND_FILE, Background
from mien.recognition.models.eigenspace import normalise, principal_axes
from mien.recognition.models.vectors import intensities_of

# The rendered benchmark heads wear these people's photographs.
LEFT_OUT = {3, 7, 11, 16, 20, 25, 30, 34, 39, 44, 63, 68, 69, 82, 83, 91, 97, 102, 107, 114, 119}
LEFT_OUT |= {123, 127, 131, 136, 140}
FAIRFACE_KEPT_FOR_TESTS = 1500  # the last in name order
LONDON_VIEWS = 12
FAIRFACE_VIEWS = 3
FAIRFACE_VARIED = 800
COMMON_AXES = 200  # more measured no better, and each costs time on every recognition
CONDITION_AXES = 160
SMILE_AXES = 20
INTENSITY_AXES = 60
LOCAL_DAMPING = 1.0  # of the mean variance: whitening any further only amplifies noise
# How strongly each kind of variation is whitened, against what is left of a feature.
PEOPLE_WEIGHT = 0.7
CONDITIONS_WEIGHT = 1.5
ACTIONS_WEIGHT = 4.0

Photos = list[list[FaceSample]]


def views(path: Path, count: int) -> list[FaceSample]:
    """The photo as it is, and then under simulated conditions."""
    image, landmarker = read_photo(path), FaceLandmarker()
    square = Detector("near").detect(image)[0].square
    landmarks = landmarker.settle(image, square).points
    depth = relief(image, landmarks)
    rng = np.random.default_rng([int(path.stem), *path.parent.name.encode()])
    pictures = [image, *(vary(image, landmarks, depth, rng) for _ in range(count - 1))]
    return [Portrait.around(p, landmarker.settle(p, square).points).sample() for p in pictures]


def faces_in(paths: list[Path]) -> Iterator[tuple[Path, FaceSample]]:
    finder = FaceFinder()
    for path in paths:
        with suppress(NoFaceError):
            yield path, finder.portrait(read_photo(path)).sample()


def read(data: Path) -> tuple[list[FaceSample], Photos, Photos]:
    """FairFace's faces; views of some of them; views of each Londoner, neutral and then smiling."""
    fairface = dict(faces_in(sorted(data.glob("fairface/*.jpg"))[:-FAIRFACE_KEPT_FOR_TESTS]))
    near = Detector("near")
    varied = [path for path in list(fairface)[:FAIRFACE_VARIED] if near.detect(read_photo(path))]
    london = [
        data / "london" / expression / path.name
        for path in sorted(data.glob("london/neutral/*.jpg"))
        if int(path.stem) not in LEFT_OUT
        for expression in ("neutral", "smiling")
    ]
    return (
        list(fairface.values()),
        [views(path, FAIRFACE_VIEWS) for path in varied],
        [views(path, LONDON_VIEWS) for path in london],
    )


def features_of(photos: Photos) -> Floats:
    return normalise(np.array([[describe(face.texture)[0] for face in own] for own in photos]))


def covariance_rows(offsets: Floats, cap: int) -> Floats:
    offsets = offsets.reshape(-1, offsets.shape[-1])
    axes, norms = principal_axes(offsets, cap, share=1.0)
    return axes * norms[:, None] / np.float32(np.sqrt(len(offsets)))


def local_whitening(rows: Floats) -> Floats:
    """For the last axis of `rows`."""
    rows = rows.reshape(-1, rows.shape[-1])
    variances, axes = np.linalg.eigh(rows.T @ rows)
    return (axes / np.sqrt(variances / variances.mean() + LOCAL_DAMPING)) @ axes.T


def action_rows(offsets: Floats, faces: list[FaceSample]) -> Floats:
    """What goes with an open jaw, a smile or raised brows, over many people."""
    actions = np.array([face.actions for face in faces], np.float32)
    terms = np.hstack([actions, actions**2])
    return np.linalg.qr(terms - terms.mean(0))[0].T @ offsets / np.float32(np.sqrt(len(faces)))


def learn(fairface: list[FaceSample], varied: Photos, london: Photos) -> Background:
    people = features_of([fairface])[0]
    mean, spread = people.mean(0), people.std(0)
    # Halfway between each feature's own spread and one for all measured best.
    band = np.tile(spread.reshape(-1, CHANNELS).mean(0), len(spread) // CHANNELS)
    noise = np.sqrt(spread * band)
    cells = ((people - mean) / noise).reshape(len(people), -1, CHANNELS)
    by_channel = local_whitening(cells)
    by_cell = local_whitening((cells @ by_channel).mT)
    by_cell /= (by_cell @ cells @ by_channel).std()

    studio = features_of(london)
    within = [own - own.mean(1, keepdims=True) for own in (studio, features_of(varied))]
    conditions = covariance_rows(np.vstack([np.vstack(own) for own in within]), CONDITION_AXES)
    smiles = covariance_rows((studio[1::2].mean(1) - studio[::2].mean(1)) / 2, SMILE_AXES)
    faces = [*fairface[::2], *(face for own in london for face in own)]
    intensities = normalise(np.array([intensities_of(face.texture)[0] for face in faces]))
    known = Background(
        feature_mean=mean,
        noise=noise,
        cell_whitening=by_cell,
        channel_whitening=by_channel,
        common=conditions[:0],
        conditions=conditions,
        smiles=smiles,
        intensity_mean=intensities.mean(0),
        intensities=covariance_rows(intensities - intensities.mean(0), INTENSITY_AXES),
    )

    offsets = known.decorrelate(people)
    rows = [
        PEOPLE_WEIGHT * covariance_rows(offsets, 2 * COMMON_AXES),
        CONDITIONS_WEIGHT * known.decorrelate(mean + np.vstack([conditions, smiles])),
        ACTIONS_WEIGHT * action_rows(offsets, fairface),
    ]
    axes, spreads = principal_axes(np.vstack(rows), COMMON_AXES, share=1.0)
    return known._replace(common=axes * np.sqrt(1 - 1 / np.sqrt(1 + spreads**2))[:, None])


def save(known: Background) -> None:
    halved = {name: array.astype(np.float16) for name, array in known._asdict().items()}
    np.savez(str(BACKGROUND_FILE), **halved)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    save(learn(*read(parser.parse_args().data)))
