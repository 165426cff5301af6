"""Tells a cut from a change within the shot."""

import numpy as np

from mien.arrays import Pixels

_SAMPLES = 6  # across and down
# The shot goes on if half the picture stays as it was, or the whole keeps its pattern.
_SAME_SHOT_GREYS, _SAME_SHOT_CORRELATION = 8.0, 0.6


class CutDetector:
    """Keeps a few pixels of the last two frames, and compares them when asked."""

    def __init__(self) -> None:
        self._before = self._latest = np.zeros(0, np.uint8)

    def see(self, image: Pixels) -> None:
        """Take the next frame, which is at least `_SAMPLES` pixels each way."""
        down, across = image.shape[0] // _SAMPLES, image.shape[1] // _SAMPLES
        samples = image[down // 2 :: down, across // 2 :: across]
        self._before, self._latest = self._latest, samples.flatten()

    def has_cut(self) -> bool:
        """Whether the latest frame begins another shot. A change of exposure does not."""
        if len(self._before) != len(self._latest):
            return False
        before, latest = self._before.astype(float), self._latest.astype(float)
        if np.median(abs(latest - before)) < _SAME_SHOT_GREYS:
            return False
        before, latest = before - before.mean(), latest - latest.mean()
        lengths = np.sqrt((before @ before) * (latest @ latest))
        return bool(before @ latest < _SAME_SHOT_CORRELATION * lengths)
