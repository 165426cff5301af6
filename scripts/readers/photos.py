"""The model-labelled photos, each with the mesh fitted as the tracker would fit it."""

import csv
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mien.mesh.camera import Camera, to_picture
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.tracking.patch import line_of_sight

HELD_OUT = 1500  # FairFace's last files in name order, which nothing learns from
FOCAL_SIDES = 3.0  # a photo's own lens is unknown
MOST_DISAGREEMENT_MM = 2.5  # between the labels of a photo and of its mirror image


class Photo(NamedTuple):
    """Every photo comes twice, the second time mirrored."""

    name: str
    group: str
    grey: np.ndarray
    landmarks: np.ndarray
    """(478, 3) in pixels."""
    disagreement_mm: np.ndarray
    """(478,)"""
    state: np.ndarray
    rest: np.ndarray
    """(3, vertices): the person's shape on the shipped mesh."""
    camera: Camera

    def axes(self, points: np.ndarray) -> np.ndarray:
        """An origin and the ends of three unit vectors (3, 4), in the photo's pixels."""
        return to_picture(np.ascontiguousarray(points, np.float32), self.state, self.camera)[:2]

    def sight(self) -> np.ndarray:
        """The line of sight in head axes."""
        return np.float32(line_of_sight(self.state))

    @property
    def px_per_mm(self) -> float:
        return self.camera.focal_y / self.state[5]


def load_photos(data: Path, work: Path, held_out: bool = False) -> list[Photo]:
    """Those to learn from, or those that are `held_out`."""
    with np.load(work / "labels.npz") as file:
        names, labels = file["names"].tolist(), file["landmarks"]
    with (data / "fairface/labels.csv").open(newline="", encoding="utf-8") as file:
        groups = {f"fairface/{row['file']}": row["race"] for row in csv.DictReader(file)}
    aside = set(sorted(groups)[-HELD_OUT:])
    # In the mirror image, each landmark lands on its twin.
    plain, mirrored = np.median(labels - labels.mean(2, keepdims=True), 0)
    twins = np.linalg.norm(plain[:, None] - mirrored, axis=2).argmin(1)
    if not np.array_equal(twins[twins], np.arange(len(twins))):
        raise ValueError("the landmarks do not pair up")

    photos = []
    for name, (plain, mirrored) in zip(names, labels, strict=True):
        if (name in aside) != held_out:
            continue
        grey = cv2.imread(str(data / name), cv2.IMREAD_GRAYSCALE)
        points = (plain + mirrored[twins]) / 2
        apart_px = np.linalg.norm((plain - mirrored[twins])[:, :2], axis=1)
        flipped = (points * (-1, 1, 1) + (grey.shape[1] - 1, 0, 0))[twins].astype(np.float32)
        for picture, landmarks, apart in (
            (grey, points, apart_px),
            (np.ascontiguousarray(grey[:, ::-1]), flipped, apart_px[twins]),
        ):
            photo = _fitted(name, groups.get(name, "London"), picture, landmarks, apart)
            if photo.disagreement_mm.mean() < MOST_DISAGREEMENT_MM:
                photos.append(photo)
    return photos


def _fitted(name, group, grey, landmarks, apart_px) -> Photo:
    mesh, focal = shipped_wireframe(), FOCAL_SIDES * len(grey)
    camera = Camera(focal, focal, (grey.shape[1] - 1) / 2, (len(grey) - 1) / 2)
    state, shape, _ = fit_landmarks(mesh, camera, landmarks)
    apart_mm = apart_px * state[5] / focal
    return Photo(name, group, grey, landmarks, apart_mm, state, mesh.vertices(shape), camera)
