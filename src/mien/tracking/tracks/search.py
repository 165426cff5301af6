"""Looks for new faces, a little on each frame."""

from collections.abc import Iterator
from itertools import cycle, product

from mien.arrays import Pixels
from mien.networks.detector import Detection, Detector
from mien.networks.network import Square

# Pauses after a look with the near detector: for a face that was just lost, while there is none,
# and while there is room for more.
EAGER_PAUSE_S, EMPTY_PAUSE_S, ROOM_PAUSE_S = 0.03, 0.07, 0.2
_FAR_COST = 3  # the far detector takes so many times as long, and so does the pause after it
# The far detector misses faces under a twentieth of what it is shown, so it is also shown tiles.
_TILE_SHARE, _LEAST_TILE_PX = 0.4, 240


class FaceSearch:
    """Takes turns with the detectors, so that a frame without a face stays cheap."""

    def __init__(self, pixel_aspect: float) -> None:
        self._near, self._far = Detector("near", pixel_aspect), Detector("far", pixel_aspect)
        self._pixel_aspect = pixel_aspect
        self.restart(1, 1)

    def restart(self, width: int, height: int) -> None:
        """Begin on pictures of a new size."""
        self._tiles = _tiles(width, height, self._pixel_aspect)
        far_looks = [look for tile in self._tiles for look in (None, tile)] or [None]
        near = (self._near, None)
        self._turns = cycle([turn for at in far_looks for turn in (near, near, (self._far, at))])
        self._due_s: float | None = None

    def sweep(self, image: Pixels, time_s: float, thorough: bool) -> Iterator[list[Detection]]:
        """Look at once, as after a loss: near, then far, then if `thorough` at every tile."""
        self._due_s = time_s
        yield self._near.detect(image)
        for tile in (None, *(self._tiles if thorough else ())):
            yield self._far.detect(image, tile)

    def glance(self, image: Pixels, time_s: float, pause_s: float) -> Iterator[list[Detection]]:
        """Take the next look if it is due. The first frame gets a thorough sweep."""
        if self._due_s is None:
            yield from self.sweep(image, time_s, thorough=True)
        elif time_s >= self._due_s:
            detector, tile = next(self._turns)
            self._due_s = time_s + pause_s * (_FAR_COST if detector is self._far else 1)
            yield detector.detect(image, tile)


def _tiles(width: int, height: int, pixel_aspect: float) -> list[Square]:
    """Overlapping squares that cover a picture, or none if it is too small to gain from them."""
    side = _TILE_SHARE * max(width * pixel_aspect, height)
    if side < _LEAST_TILE_PX:
        return []

    def centres(length: float, tile: float) -> list[float]:
        count = int(length / (0.9 * tile)) + 1
        return [tile / 2 + (length - tile) * i / max(count - 1, 1) for i in range(count)]

    grid = product(centres(height, side), centres(width, side / pixel_aspect))
    return [Square(x, y, side) for y, x in grid]
