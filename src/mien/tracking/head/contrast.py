"""Takes the light out of a texture: a band-pass, then division by the local contrast."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.kernels import kernel

# Detail fainter than this share of the brightness is mostly noise, and is not amplified.
_FAINT = 0.07
_DARK_LEVEL = 8.0


class BandPassedTexture(NamedTuple):
    """A flat texture, as `grey` = `level` + `contrast` * `detail`."""

    width: int
    mask: Floats
    """1 for the pixels that exist. None lies within two pixels of the edge."""
    share: Floats
    """One over the number of existing pixels in each pixel's neighbourhood; 0 off the mask."""
    grey: Floats
    level: Floats
    contrast: Floats
    detail: Floats

    @classmethod
    def blank(cls, width: int, mask: Floats) -> "BandPassedTexture":
        neighbours = np.zeros_like(mask)
        sum_neighbours(mask, width, neighbours)
        share = np.divide(mask, np.maximum(neighbours, 1), dtype=np.float32)
        return cls(width, mask, share, *np.zeros((4, len(mask)), np.float32))


@kernel
def sum_neighbours(values: Floats, width: int, sums: Floats) -> None:
    """Sum over 5 x 5 pixels of a flat texture, for all but its two outermost rows."""
    count = len(values) - 4
    across = np.empty(count, np.float32)
    for i in range(count):
        across[i] = values[i] + values[i + 1] + values[i + 2] + values[i + 3] + values[i + 4]
    # Unsigned offsets spare the test for negative indices, which would prevent vectorising.
    one, two, three, four = (
        np.uint(width),
        np.uint(2 * width),
        np.uint(3 * width),
        np.uint(4 * width),
    )
    centre = np.uint(2 * width + 2)
    for j in range(np.uint(count - 4 * width)):
        column = across[j] + across[j + one] + across[j + two] + across[j + three]
        sums[j + centre] = column + across[j + four]


@kernel
def normalise(texture: BandPassedTexture) -> None:
    """Compute `level`, `contrast` and `detail` from `grey`."""
    width, mask, share, grey, level, contrast, detail = texture
    sum_neighbours(grey, width, level)
    for i in range(len(grey)):
        level[i] *= share[i]
        detail[i] = (grey[i] - level[i]) * (grey[i] - level[i])
    sum_neighbours(detail, width, contrast)
    for i in range(len(grey)):
        faint = np.float32(_FAINT) * (level[i] + np.float32(_DARK_LEVEL))
        contrast[i] = math.sqrt(contrast[i] * share[i] + faint * faint)
    for i in range(len(grey)):
        detail[i] = mask[i] * (grey[i] - level[i]) / contrast[i]
