"""The part of a frame that the models read: grey, small, and with a camera of its own."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.arrays import Pixels
from mien.mesh.camera import Camera

# The lids need no more rows than this, and skipped rows are never fetched from memory.
_ROWS_PER_MM = 0.7
_SMALLEST_PX = 4


class Crop(NamedTuple):
    """A contiguous grey image, and the camera that would have taken it."""

    image: Pixels
    camera: Camera

    def to_picture(self, camera: Camera) -> tuple[float, float, float]:
        """The first pixel's x and y in a picture from `camera`, and a row's height there."""
        row_px = camera.focal_y / self.camera.focal_y
        top = camera.centre_y - row_px * self.camera.centre_y
        return camera.centre_x - self.camera.centre_x, top, row_px

    def shrunk(self, depth_mm: float, pixel_mm: float) -> "Crop":
        """Halved as often as its pixels stay under `pixel_mm` on an object at that depth."""
        image, (focal_x, focal_y, x, y) = self
        while 2 * depth_mm / focal_y < pixel_mm and min(image.shape) >= _SMALLEST_PX:
            rows, columns = image.shape[0] // 2, image.shape[1] // 2
            even = image[: 2 * rows, : 2 * columns]
            image = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
            focal_x, focal_y, x, y = focal_x / 2, focal_y / 2, (x - 0.5) / 2, (y - 0.5) / 2
        return Crop(image, Camera(focal_x, focal_y, x, y))


def cut_crop(
    image: Pixels, camera: Camera, box: tuple[float, float, float, float], depth_mm: float
) -> Crop:
    """The crop on a grey or RGB image that covers `box`: left, top, right and bottom."""
    height, width = image.shape[:2]
    step = min(max(1, int(camera.focal_y / depth_mm / _ROWS_PER_MM)), height // _SMALLEST_PX)
    # On a fixed lattice, or a still face would flicker as the crop moves.
    top = min(max(int(box[1]), 0), height - _SMALLEST_PX * step) // (2 * step) * (2 * step)
    bottom = max(int(box[3]) + 1, top + _SMALLEST_PX * step)
    left = min(max(int(box[0]), 0), width - _SMALLEST_PX) // 4 * 4
    right = max(int(box[2]) + 1, left + _SMALLEST_PX)
    # Copying first is three times as fast as converting straight from a frame that is not in cache.
    part = image[top:bottom:step, left:right].copy()
    grey = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY) if part.ndim == 3 else part
    focal_x, focal_y, x, y = camera
    return Crop(np.asarray(grey), Camera(focal_x, focal_y / step, x - left, (y - top) / step))
