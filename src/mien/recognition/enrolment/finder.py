"""Finds the one face that a photo is of, or everyone in it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mien.arrays import Pixels
from mien.errors import InputError
from mien.networks.detector import SURE_SCORE, TILE_SHARE, Detector, tiles
from mien.networks.landmarks import SURE_PRESENCE, FaceLandmarker
from mien.networks.network import Square
from mien.recognition.enrolment.portrait import Portrait, resized
from mien.recognition.features.occlusion import is_masked

_DOMINANCE = 1.3  # how many times as prominent as the next face
# A face this far from the centre, in picture diagonals, counts as 0.6 times its size.
_OFF_CENTRE = 0.25
_NEAR_SIDE = 0.35  # of the picture: the near detector misses no larger square
_SMALLEST_FACE_PX = 24  # smaller faces all look alike
# The networks sample without smoothing, so they are shown a picture of about their own size.
_SEARCH_PX, _LANDMARK_PX = 384, 288
_TILE_LEVELS = 2  # finer and finer, down to faces of a hundredth of the photo


class NoFaceError(InputError):
    """A readable picture that has no face to recognise, or several alike in prominence."""


class Framed(NamedTuple):
    """A face, and where it was in its photo."""

    portrait: Portrait
    box: tuple[float, float, float, float]
    """Left, top, width and height."""
    masked: bool
    """With half the face hidden, what is left says more of the mask than of the person."""


class FaceFinder:
    """Holds the networks. One for each thread."""

    def __init__(self) -> None:
        self._detectors = (Detector("near"), Detector("far"))
        self._landmarker = FaceLandmarker()

    def cropped_portrait(self, image: Pixels) -> Portrait:
        """Take a whole grey image as the face, unless it plainly shows much more."""
        if min(image.shape) < _SMALLEST_FACE_PX or image.min() == image.max():
            raise NoFaceError("no face")
        portrait = Portrait.cropped(image)
        # Otherwise the backdrop would be learnt, and name whoever stands before it.
        for square, score in self._detectors[0].detect(portrait.pixels):
            if score > SURE_SCORE and square.side < max(portrait.pixels.shape):
                raise NoFaceError("not a tight crop")
        return portrait

    def portrait(self, image: Pixels, pixel_aspect: float = 1.0) -> Portrait:
        """The clearly dominant face of a grey image, by size and nearness to the centre."""
        scale = min(_SEARCH_PX / max(image.shape), 1)
        small = resized(image, scale, pixel_aspect)
        squares = self._squares(small)
        faces: list[tuple[float, Framed]] = []
        for prominence, square in squares:
            if faces and prominence * _DOMINANCE <= faces[0][0]:
                break
            if face := self._confirm(image, _enlarged(square, scale), pixel_aspect):
                faces.append((prominence, face))
            if len(faces) > 1:
                raise NoFaceError("no dominant face")
        if not faces:
            raise NoFaceError("no face")
        if faces[0][1].masked:
            raise NoFaceError("a masked face")
        return faces[0][1].portrait

    def everyone(self, image: Pixels) -> Iterator[Framed]:
        """Every face of a grey image, the largest first."""
        near, far = self._detectors
        squares = []
        for level in range(_TILE_LEVELS + 1):
            scale = min(_SEARCH_PX / TILE_SHARE**level / max(image.shape), 1)
            small = resized(image, scale)
            (height, width), side = small.shape, TILE_SHARE**level * max(small.shape)
            if level:
                found = [d for t in tiles(width, height, side) for d in far.detect(small, t)]
            else:
                found = near.detect(small) + far.detect(small)
            squares += [_enlarged(square, scale) for square, _ in found]
        boxes: list[tuple[float, float, float, float]] = []

        def is_new(x: float, y: float) -> bool:
            return not any(0 < x - left < w and 0 < y - top < h for left, top, w, h in boxes)

        for square in sorted(squares, key=lambda square: -square.side):
            if is_new(square.x, square.y) and (face := self._confirm(image, square, 1.0)):
                left, top, width, height = face.box
                if is_new(left + width / 2, top + height / 2):
                    boxes.append(face.box)
                    yield face

    def _squares(self, image: Pixels) -> list[tuple[float, Square]]:
        """What either detector finds, once each and the most prominent first."""
        height, width = image.shape
        reach = _OFF_CENTRE * math.hypot(width, height)
        found: list[tuple[float, Square]] = []
        for detector in self._detectors:
            for square, _ in detector.detect(image):
                if all(math.dist(square[:2], seen[:2]) > seen.side / 3 for _, seen in found):
                    offset = math.dist(square[:2], (width / 2, height / 2)) / reach
                    found.append((square.side * math.exp(-(offset**2) / 2), square))
            if found and max(found)[0] > _DOMINANCE * _NEAR_SIDE * max(width, height):
                break
        return sorted(found, reverse=True)

    def _confirm(self, image: Pixels, square: Square, pixel_aspect: float) -> Framed | None:
        """The face in a square of the image with square pixels, if the landmark network agrees."""
        left = max(int((square.x - square.side) / pixel_aspect), 0)
        right = max(int((square.x + square.side) / pixel_aspect), 0)
        top, bottom = (max(int(square.y + side), 0) for side in (-square.side, square.side))
        window = image[top:bottom, left:right]
        if min(window.shape) < _SMALLEST_FACE_PX:
            return None
        scale = min(_LANDMARK_PX / square.side, 1)
        window = resized(window, scale, pixel_aspect)
        x, y = (square.x - left * pixel_aspect) * scale, (square.y - top) * scale
        points, presence = self._landmarker.settle(
            window, Square(x, y, square.side * scale, square.angle)
        )
        if presence < SURE_PRESENCE or np.ptp(points[:, :2], axis=0).max() < _SMALLEST_FACE_PX:
            return None
        portrait = Portrait.around(window, points)
        placed = (points[:, :2] + 0.5) / scale - 0.5 + (left * pixel_aspect, top)
        (x, y), (width, height) = placed.min(0).tolist(), np.ptp(placed, axis=0).tolist()
        return Framed(portrait, (x, y, width, height), is_masked(portrait.sample().texture))


def _enlarged(square: Square, scale: float) -> Square:
    """A square of a picture that was shrunk by `scale`, on the picture itself."""
    x, y = (square.x + 0.5) / scale - 0.5, (square.y + 0.5) / scale - 0.5
    return Square(x, y, square.side / scale, square.angle)
