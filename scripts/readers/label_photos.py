# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["mediapipe==0.10.21"]
# ///
"""Model-labels the photos that the readers learn from, with Face Mesh and its attention model.

    uv run scripts/readers/label_photos.py DATA WORK

Each photo is labelled twice, once as its mirror image. The mean of the two has no bias to one side,
and their difference shows where the model is unsure.
"""

import argparse
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np


def landmarks_in(face_mesh, image):
    """(478, 3) in pixels, or `None`."""
    faces = face_mesh.process(np.ascontiguousarray(image)).multi_face_landmarks
    if not faces:
        return None
    height, width = image.shape[:2]
    points = np.array([(p.x, p.y, p.z) for p in faces[0].landmark], np.float32)
    return points * np.float32([width, height, width]) - np.float32([0.5, 0.5, 0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    face_mesh = mp.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True)
    names, labels = [], []
    for folder in ("london_large", "fairface"):
        for path in sorted((arguments.data / folder).glob("*.jpg")):
            image = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
            # FairFace's crops are tighter than the detector expects.
            margin = len(image) // 4
            image = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_CONSTANT)
            plain, mirrored = (landmarks_in(face_mesh, image[:, ::step]) for step in (1, -1))
            if plain is not None and mirrored is not None:
                mirrored[:, 0] = image.shape[1] - 1 - mirrored[:, 0]
                names.append(f"{folder}/{path.name}")
                labels.append(np.array([plain, mirrored]) - np.float32([margin, margin, 0]))
    arguments.work.mkdir(parents=True, exist_ok=True)
    np.savez(arguments.work / "labels.npz", names=names, landmarks=labels)


if __name__ == "__main__":
    main()
