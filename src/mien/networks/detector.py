"""Finds faces in a picture."""

import math
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from mien.arrays import Pixels
from mien.networks.network import Network, Square

# The model, and (stride, anchors a cell) for each of its grids.
_MODELS = {
    "near": ("face_detection_short_range", ((8, 2), (16, 6))),
    "far": ("face_detection_full_range_sparse", ((4, 1),)),
}
_LEAST_LOGIT = 0.0
SURE_SCORE = 0.75
"""What is not a face has reached 0.6."""
_SAME_FACE = 0.5  # boxes whose centres are closer than this share of their side
_LANDMARK_MARGIN = 1.5  # the landmark network was trained with this much room around a face
TILE_SHARE = 0.4
"""A tile's side as a share of the picture's. It then overlaps the next by a face or so."""
_TILE_STEP = 0.9
_LEAST_TILE_PX = 240  # the faces in a smaller one have too few pixels


class Detection(NamedTuple):
    """A probable face, as the square to show to the landmark network."""

    square: Square
    score: float


class Detector:
    """`near` sees faces from about a sixth of the searched square; `far` from a twentieth."""

    def __init__(self, reach: Literal["near", "far"], pixel_aspect: float = 1.0) -> None:
        name, grids = _MODELS[reach]
        self._network = Network(name, -1.0, pixel_aspect)
        self._pixel_aspect = pixel_aspect
        cells = [np.indices((self._network.size // stride,) * 2) for stride, _ in grids]
        self._anchors = np.concatenate(
            [
                np.repeat((cell[::-1].reshape(2, -1).T + 0.5) * stride, count, axis=0)
                for cell, (stride, count) in zip(cells, grids, strict=True)
            ],
            dtype=np.float32,
        )

    def detect(self, image: Pixels, within: Square | None = None) -> list[Detection]:
        """The faces in a grey or RGB image, or in a square of it, largest first."""
        height, width = image.shape[:2]
        side = max(width * self._pixel_aspect, height)
        within = within or Square((width - 1) / 2, (height - 1) / 2, side)
        boxes, logits = self._network.run(image, within)
        found = np.flatnonzero(logits > _LEAST_LOGIT)
        found = found[np.argsort(-logits[found])]
        # Rows: centre, size, right eye, left eye, and four more key points.
        boxes = boxes.reshape(-1, 8, 2)[found]
        boxes[:, [0, 2, 3]] += self._anchors[found, None]
        scores = 1 / (1 + np.exp(-logits[found]))

        detections = []
        while len(boxes):
            same = np.abs(boxes[:, 0] - boxes[0, 0]).max(1) <= _SAME_FACE * abs(boxes[0, 1, 0])
            box = (boxes[same] * scores[same, None, None]).sum(0) / scores[same].sum()
            x, y = self._network.to_picture(box[:1], within)[0].tolist()
            side = _LANDMARK_MARGIN * float(box[1].max()) * within.side / self._network.size
            angle = within.angle + math.atan2(*(box[3] - box[2])[::-1])
            detections.append(Detection(Square(x, y, side, angle), float(scores[0])))
            boxes, scores = boxes[~same], scores[~same]
        return sorted(detections, key=lambda detection: -detection.square.side)


def tiles(width: int, height: int, side: float, pixel_aspect: float = 1.0) -> list[Square]:
    """Overlapping squares that cover a picture, for faces too small to be found in the whole."""

    def centres(length: float, tile: float) -> list[float]:
        count = int(length / (_TILE_STEP * tile)) + 1
        return [tile / 2 + (length - tile) * i / max(count - 1, 1) for i in range(count)]

    grid = product(centres(height, side), centres(width, side / pixel_aspect))
    return [Square(x, y, side) for y, x in grid] if side >= _LEAST_TILE_PX else []
