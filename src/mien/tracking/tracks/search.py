"""Looks for new faces, when and where the picture gives cause."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Pixels
from mien.networks.detector import TILE_SHARE, Detection, Detector, tiles
from mien.networks.network import Square
from mien.tracking.tracks.changes import Snapshot, within

USUAL_PAUSE_S = 0.3
"""Between searches. A frame without a face then costs a sixth of one."""
_FIRST_PAUSE_S = 0.05  # a lost face is likely to be back soon
_BACKING_OFF = 0.1  # so the pause grows from there, by this share of the time since
_FAR_PAUSES = 5  # the far detector takes three times as long, and small faces are rarer
_FAR_PAUSES_WHEN_LOST = 2
_LONGEST_PAUSE_S = 4.0  # with every place taken, the pause doubles up to this while things move
_NEAR_SIZE_SHARE = 0.07  # of the picture: the near detector sees whatever is much larger than this
_HEAD_SIZES = 1.8  # a head with its hair reaches this many eye spans from between the eyes
_PERSON_AREA = 5.0  # of a head and neck, in squared eye spans


class Spot(NamedTuple):
    """Where a followed face is: between its eyes, and the span of their outer corners."""

    x_px: float
    y_px: float
    size_px: float


class FaceSearch:
    """For pictures of one size."""

    def __init__(self, width: int, height: int, pixel_aspect: float) -> None:
        self._near, self._far = Detector("near", pixel_aspect), Detector("far", pixel_aspect)
        self._side_px = max(width * pixel_aspect, height)
        self._tiles = tiles(width, height, TILE_SHARE * self._side_px, pixel_aspect)
        middle = Square((width - 1) / 2, (height - 1) / 2, self._side_px)
        self._turned = [middle._replace(angle=turns * math.pi / 2) for turns in (2, 1, -1)]
        self._tile_needs = np.zeros(len(self._tiles))
        """How long each tile has waited, and how much has moved in it meanwhile."""
        self._is_tiles_turn = False
        self._snapshot: Snapshot | None = None
        self._changes = np.zeros((0, 2))
        self._near_s = self._far_s = -math.inf
        self._full_pause_s = _LONGEST_PAUSE_S / 2

    def sweep(self, image: Pixels, time_s: float) -> Iterator[list[Detection]]:
        """Search at once: near, then far, and on the first frame every tile and every way up."""
        is_first = self._snapshot is None
        self._note_changes(image)
        self._snapshot = Snapshot(image)
        self._near_s = self._far_s = time_s
        yield self._near.detect(image)
        for tile in (None, *(self._tiles if is_first else ())):
            yield self._far.detect(image, tile)
        for turned in self._turned if is_first else ():
            yield self._near.detect(image, turned)

    def for_free_place(
        self, image: Pixels, time_s: float, lost_s: float | None
    ) -> Iterator[list[Detection]]:
        """The searches that are due while there is room. `lost_s` is when a face was last lost."""
        if self._snapshot is None:
            yield from self.sweep(image, time_s)
        pause_s, far_pauses = USUAL_PAUSE_S, _FAR_PAUSES
        if lost_s is not None:
            pause_s = min(_FIRST_PAUSE_S + _BACKING_OFF * (time_s - lost_s), pause_s)
            far_pauses = _FAR_PAUSES_WHEN_LOST
        if time_s >= self._far_s + far_pauses * pause_s:
            self._far_s, tile = time_s, None
            if self._tiles and self._is_tiles_turn and lost_s is None:
                neediest = int(self._tile_needs.argmax())
                tile, self._tile_needs[neediest] = self._tiles[neediest], 0
            self._is_tiles_turn = tile is None
            yield self._far.detect(image, tile)
        if time_s >= self._near_s + pause_s:
            self._note_changes(image)
            self._near_s = time_s
            if len(self._changes) or lost_s is not None:  # or the answer would be the same
                self._snapshot = Snapshot(image)
                yield self._near.detect(image)

    def is_due_when_full(self, time_s: float, keen: bool) -> bool:
        return time_s >= self._near_s + (USUAL_PAUSE_S if keen else self._full_pause_s)

    def for_rivals(
        self, image: Pixels, time_s: float, spots: Sequence[Spot], keen: bool
    ) -> Iterator[list[Detection]]:
        """Search a picture whose places are all taken, if something moved beside the faces.

        That must be as large as a head, unless one is `keen` to find a rival.
        """
        assert self._snapshot is not None
        self._near_s, beside = time_s, self._snapshot.changes(image)
        for x, y, size in spots:
            beside = beside[~within(beside, x, y, _HEAD_SIZES * size)]
        size = min(spot.size_px for spot in spots)
        if len(beside) <= (1 if keen else _PERSON_AREA * size**2 / self._snapshot.cell_px2):
            self._full_pause_s = max(self._full_pause_s / 2, 2 * USUAL_PAUSE_S)
            return
        self._full_pause_s = min(2 * self._full_pause_s, _LONGEST_PAUSE_S)
        self._note_changes(image)
        self._snapshot = Snapshot(image)
        is_small = size < _NEAR_SIZE_SHARE * self._side_px * (1 + keen)
        yield (self._far if is_small else self._near).detect(image)

    def has_moved(self, spot: Spot) -> bool:
        """Whether anything around a face changed between the last two searches."""
        return bool(within(self._changes, spot.x_px, spot.y_px, _HEAD_SIZES * spot.size_px).any())

    def _note_changes(self, image: Pixels) -> None:
        if self._snapshot is not None:
            self._changes = self._snapshot.changes(image)
            for index, (x, y, side, *_) in enumerate(self._tiles):
                self._tile_needs[index] += 1 + within(self._changes, x, y, side / 2).sum()
