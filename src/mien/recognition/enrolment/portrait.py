"""A face cut out of a picture. Galleries store these, since they outlast any mesh or feature."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Floats, Pixels
from mien.mesh.camera import POSE, Camera
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.recognition.features.occlusion import has_dark_glasses
from mien.recognition.features.texture import FaceSample, sample_texture
from mien.regions import Region

LANDMARKS = 468
_SIDE_PX = 160  # at most. The face then has somewhat more pixels than its texture.
_MARGIN = 0.1  # of the face's size, on each side
_FOCAL_SIDES = 3.0  # the picture's own lens is unknown
# What a tight crop shows, in head millimetres: left, top, width and height. From brows to lower
# lip, with the outer eye corners just inside.
_CROP_MM = (-50.0, -24.0, 100.0, 114.0)


class Portrait(NamedTuple):
    """A small grey picture with square pixels."""

    pixels: Pixels
    landmarks: Floats | None
    """(468, 3) in those pixels, or `None` for a tight, aligned crop."""

    @classmethod
    def around(cls, image: Pixels, landmarks: Floats) -> Portrait:
        """Cut out the face at `landmarks` (468, 3) of a grey image."""
        low, high = landmarks[:, :2].min(0), landmarks[:, :2].max(0)
        margin, size = _MARGIN * (high - low).max(), np.array(image.shape[::-1])
        left, top = np.clip(low - margin, 0, size - 1).astype(int)
        right, bottom = np.clip(high + margin + 1, (left + 1, top + 1), size).astype(int)
        pixels = _shrunk(image[top:bottom, left:right])
        x_scale, y_scale = pixels.shape[1] / (right - left), pixels.shape[0] / (bottom - top)
        moved = (landmarks - (left - 0.5, top - 0.5, 0)) * (x_scale, y_scale, y_scale)
        return cls(pixels, (moved - (0.5, 0.5, 0)).astype(np.float32))

    @classmethod
    def cropped(cls, image: Pixels) -> Portrait:
        """Take a whole grey image as the face."""
        return cls(_shrunk(image), None)

    def sample(self) -> FaceSample:
        mesh = shipped_wireframe()
        height, width = self.pixels.shape
        if self.landmarks is None:
            corner, extent = np.reshape(_CROP_MM, (2, 2, 1))
            points = (mesh.mean[:2] - corner) / extent * [[width], [height]] - 0.5
            texture = sample_texture(self.pixels, points)
            return FaceSample(texture, np.zeros(len(ACTIONS)), np.zeros(len(mesh.shape_units)))
        focal = _FOCAL_SIDES * float(np.ptp(self.landmarks[:, :2], axis=0).max())
        fit = fit_landmarks(mesh, Camera(focal, focal, width / 2, height / 2), self.landmarks)
        texture = sample_texture(self.pixels, fit.points)
        if has_dark_glasses(texture):
            texture = texture.without([Region.LEFT_EYE, Region.RIGHT_EYE])
        return FaceSample(texture, fit.state[POSE:], fit.shape)


def _shrunk(image: Pixels) -> Pixels:
    return resized(image, min(_SIDE_PX / max(image.shape), 1))


def resized(image: Pixels, scale: float, pixel_aspect: float = 1.0) -> Pixels:
    """The image at another scale, with square pixels and at least two of them a side."""
    height, width = image.shape
    size = [max(round(side * scale), 2) for side in (width * pixel_aspect, height)]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
