"""Finds faces in a picture."""

import math
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from mien.arrays import Floats, Pixels
from mien.networks.network import Network, Square

_GRIDS = {"near": ((8, 2), (16, 6)), "far": ((4, 1),)}  # the stride, and the anchors in a cell
_RIM_PX = 16  # black rows: without them, a face that the edge cuts off is often missed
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
        self._square, self._wide = (Network(reach + x, -1.0, pixel_aspect) for x in ("", "_wide"))
        self._reach, self._pixel_aspect = reach, pixel_aspect

    def detect(self, image: Pixels, within: Square | None = None) -> list[Detection]:
        """The faces in a grey or RGB image, or in a square of it, largest first."""
        height, width = image.shape[:2]
        side = max(width * self._pixel_aspect, height)
        is_wide = within is None and height / side * self._wide.size <= self._wide.rows - _RIM_PX
        network = self._wide if is_wide else self._square
        within = within or Square((width - 1) / 2, (height - 1) / 2, side)
        outputs, grids = network.run(image, within), len(_GRIDS[self._reach])
        logits = np.concatenate(outputs[:grids])
        found = (logits > _LEAST_LOGIT).nonzero()[0]
        if not len(found):
            return []
        found = found[(-logits[found]).argsort()]
        # Rows: centre, size, right eye, left eye, and four more key points.
        boxes = np.concatenate(outputs[grids:]).reshape(-1, 8, 2)[found]
        boxes[:, 0] += _anchors(self._reach, network.size, network.rows)[found]
        boxes[:, 3] -= boxes[:, 2]
        scores = 1 / (1 + np.exp(-logits[found]))

        detections = []
        while len(boxes):
            same = abs(boxes[:, 0] - boxes[0, 0]).max(1) <= _SAME_FACE * abs(boxes[0, 1, 0])
            weights = scores * same
            box = (weights / weights.sum() @ boxes.reshape(len(boxes), -1)).reshape(-1, 2)
            x, y = network.to_picture(box[:1], within)[0].tolist()
            _, size, _, (across, down) = box[:4].tolist()
            side = _LANDMARK_MARGIN * max(size) * within.side / network.size
            square = Square(x, y, side, within.angle + math.atan2(down, across))
            detections.append(Detection(square, float(scores[0])))
            boxes, scores = boxes[~same], scores[~same]
        return sorted(detections, key=lambda detection: -detection.square.side)


@cache
def _anchors(reach: str, size: int, rows: int) -> Floats:
    """x and y (n, 2) in the square of a network that sees its middle `rows`."""
    anchors = []
    for stride, count in _GRIDS[reach]:
        cells = np.indices((rows // stride, size // stride))[::-1].reshape(2, -1).T
        anchors.append(np.repeat((cells + 0.5) * stride + (0, (size - rows) / 2), count, axis=0))
    return np.concatenate(anchors, dtype=np.float32)


def tiles(width: int, height: int, side: float, pixel_aspect: float = 1.0) -> list[Square]:
    """Overlapping squares that cover a picture, for faces too small to be found in the whole."""

    def centres(length: float, tile: float) -> list[float]:
        count = int(length / (_TILE_STEP * tile)) + 1
        return [tile / 2 + (length - tile) * i / max(count - 1, 1) for i in range(count)]

    grid = product(centres(height, side), centres(width, side / pixel_aspect))
    return [Square(x, y, side) for y, x in grid] if side >= _LEAST_TILE_PX else []
