"""What has changed in the picture, from a few of its pixels."""

import math
from functools import lru_cache

import numpy as np

from mien.arrays import Doubles, Pixels

_CUT_SAMPLES = 6  # across and down: these are fetched on every frame
_MOTION_SAMPLES = 16  # fine enough for one to fall on anyone who is worth a search
_SAME_GREYS = 8  # a pixel that changed by less shows noise
_SAME_SHOT_CORRELATION = 0.6  # a change of exposure keeps the picture's pattern


def _grid(image: Pixels, count: int) -> Pixels:
    """Of an image of at least `count` pixels each way; a colour image gives its green."""
    return image[_grid_index(image.shape, count)].copy()


@lru_cache(maxsize=16)
def _grid_index(shape: tuple[int, ...], count: int) -> tuple[slice | int, ...]:
    steps = [length // count for length in shape[:2]]
    return (*(slice(step // 2, None, step) for step in steps), *[1] * (len(shape) - 2))


class CutDetector:
    """Keeps a few pixels of the last two frames, and compares them when asked."""

    def __init__(self) -> None:
        self._before = self._latest = np.zeros(0, np.uint8)

    def see(self, image: Pixels) -> None:
        self._before, self._latest = self._latest, _grid(image, _CUT_SAMPLES)

    def has_cut(self) -> bool:
        """Whether the latest frame begins another shot: most of it changed, and so its pattern."""
        if self._before.shape != self._latest.shape:
            return False
        before, latest = self._before.ravel().astype(float), self._latest.ravel().astype(float)
        if 2 * np.count_nonzero(abs(latest - before) > _SAME_GREYS) < len(latest):
            return False
        before, latest = before - before.mean(), latest - latest.mean()
        lengths = math.sqrt((before @ before) * (latest @ latest))
        return bool(before @ latest <= _SAME_SHOT_CORRELATION * lengths)


class Snapshot:
    """A coarse copy of one frame, to tell later where something has moved."""

    def __init__(self, image: Pixels) -> None:
        self._samples = _grid(image, _MOTION_SAMPLES).astype(np.int16)
        self._step = np.array(image.shape[1::-1]) // _MOTION_SAMPLES
        self.cell_px2 = float(self._step.prod())
        """The area that one sample stands for."""

    def changes(self, image: Pixels) -> Doubles:
        """x and y (n, 2) of the samples that differ in a later frame."""
        rows, columns = np.nonzero(abs(_grid(image, _MOTION_SAMPLES) - self._samples) > _SAME_GREYS)
        return np.asarray((np.column_stack([columns, rows]) + 0.5) * self._step)


def within(points: Doubles, x: float, y: float, reach: float) -> np.ndarray:
    """Which of the points (n, 2) lie in the square that reaches so far from x and y."""
    return np.asarray(abs(points - (x, y)).max(1) <= reach)
