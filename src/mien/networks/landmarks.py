"""Places landmarks on a face."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats, Pixels
from mien.mesh.wireframe import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from mien.networks.network import Network, Square

_FACE_MARGIN = 1.5  # the room around the face that the network was trained with
# On average the landmarks' own square is this much larger and higher than the detector's.
_OVER_DETECTION, _ABOVE_DETECTION = 1.09, 0.04
_WELL_AIMED = 0.08  # in shares of the side, and radians
LEAST_PRESENCE = 0.0
"""The log odds from which there is a face."""
CLEAR_PRESENCE = 15.0
"""A mesh that is misplaced or the wrong way up has reached 11. One real face in 20 stays below."""
_TURNING_SCORE = 0.6  # the detector's, for what is worth turning though no face was seen in it
SURE_PRESENCE = 6.0
"""Lettering on a wall has reached 5.4. One real face in 200 stays below."""


class Landmarks(NamedTuple):
    """What the landmark network saw."""

    points: Floats
    """(468, 3) in pixels. Depth grows away from the camera and has no origin."""
    presence: float
    """The log odds that this is a face."""


class FaceLandmarker:
    """MediaPipe's 468 landmarks."""

    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self._network = Network("points", 0.0, pixel_aspect)
        self._pixel_aspect = pixel_aspect

    def locate(self, image: Pixels, square: Square) -> Landmarks:
        """The landmarks of the face in a square of a grey or RGB image."""
        presence, points = self._network.run(image, square)
        return Landmarks(
            self._network.to_picture(points.reshape(-1, 3), square), float(presence[0])
        )

    def start(self, image: Pixels, detected: Square) -> Landmarks:
        """Like `settle` for a detector's square, but one run is enough if it was well aimed."""
        rise = _ABOVE_DETECTION * detected.side
        square = detected._replace(
            x=detected.x + rise * math.sin(detected.angle) / self._pixel_aspect,
            y=detected.y - rise * math.cos(detected.angle),
            side=_OVER_DETECTION * detected.side,
        )
        return self.settle(image, square, _WELL_AIMED)

    def start_upright(self, image: Pixels, detected: Square, score: float) -> Landmarks:
        """Like `start`, for a face any way up. The detector takes nearly all for upright."""
        best = self.start(image, detected)
        if best.presence < LEAST_PRESENCE and score < _TURNING_SCORE:
            return best
        for turn in (math.pi, math.pi / 2, -math.pi / 2):
            if best.presence > CLEAR_PRESENCE:
                break
            turned = self.start(image, detected._replace(angle=detected.angle + turn))
            if turned.presence > max(best.presence, SURE_PRESENCE):
                best = turned
        return best

    def settle(self, image: Pixels, square: Square, tolerance: float = 0.0) -> Landmarks:
        """`locate`, and again if the square that those landmarks ask for is `tolerance` off."""
        rough = self.locate(image, square)
        if rough.presence < LEAST_PRESENCE:
            return rough
        left, right = rough.points[[LEFT_EYE_CORNERS[0], RIGHT_EYE_CORNERS[0]]]
        wanted = self.square_around(rough.points, left - right)
        miss = max(
            2 * math.dist(wanted[:2], square[:2]) / wanted.side,
            abs(square.side / wanted.side - 1),
            abs(math.remainder(square.angle - wanted.angle, math.tau)),
        )
        return rough if miss < tolerance else self.locate(image, wanted)

    def square_around(self, points: Floats, right_to_left_eye: Floats) -> Square:
        """The square for a face whose points (n, 2+) are known."""
        angle = math.atan2(right_to_left_eye[1], right_to_left_eye[0] * self._pixel_aspect)
        cos, sin, aspect = math.cos(angle), math.sin(angle), self._pixel_aspect
        upright = np.array([[cos * aspect, sin], [-sin * aspect, cos]]) @ points[:, :2].T
        low, high = upright.min(1), upright.max(1)
        u, v = ((low + high) / 2).tolist()
        side = _FACE_MARGIN * float((high - low).max())
        return Square((cos * u - sin * v) / aspect, sin * u + cos * v, side, angle)
