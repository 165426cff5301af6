"""Takes the light out of a texture: a band-pass, then division by the local contrast."""

import math

import cv2
import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import runs, zeros

# Detail fainter than this share of the brightness is mostly noise, and is not amplified.
_FAINT = 0.07
_DARK_LEVEL = 8.0


class BandPassedTexture(Struct):
    """A flat texture, as `grey` = `level` + `contrast` * `detail`."""

    width: int
    start: int
    stop: int
    """The runs between these hold all of its pixels."""
    mask: Floats
    """1 for the pixels that exist. None lies within two pixels of the edge, or three of the end."""
    share: Floats
    """One over the number of existing pixels in each pixel's neighbourhood; 0 off the mask."""
    grey: Floats
    level: Floats
    contrast: Floats
    detail: Floats
    column_sums: Floats

    @classmethod
    def blank(cls, width: int, mask: Floats) -> BandPassedTexture:
        rows = zeros(7, len(mask))
        rows[0] = mask
        neighbours = cv2.boxFilter(mask.reshape(-1, width), -1, (5, 5), normalize=False)
        rows[1] = mask / np.maximum(neighbours.ravel(), 1)
        return cls(width, 2 * width, len(mask) - 3 * width, *rows)


@inner_kernel
def sum_neighbours(texture: BandPassedTexture, values: Floats, sums: Floats) -> None:
    """Sum over 5 x 5 pixels. `values` and `sums` are laid out like the texture, and may be one."""
    row, down = texture.width, texture.column_sums
    for i in runs(texture.start, texture.stop):
        down[i] = (
            values[i - 2 * row]
            + values[i - row]
            + values[i]
            + values[i + row]
            + values[i + 2 * row]
        )
    for i in runs(texture.start, texture.stop):
        sums[i] = down[i - 2] + down[i - 1] + down[i] + down[i + 1] + down[i + 2]


@inner_kernel
def normalise(texture: BandPassedTexture) -> None:
    """Compute `level`, `contrast` and `detail` from `grey`."""
    grey, level, contrast, detail = texture.grey, texture.level, texture.contrast, texture.detail
    sum_neighbours(texture, grey, level)
    for i in runs(texture.start, texture.stop):
        level[i] *= texture.share[i]
        detail[i] = (grey[i] - level[i]) * (grey[i] - level[i])
    sum_neighbours(texture, detail, contrast)
    for i in runs(texture.start, texture.stop):
        faint = _FAINT * (level[i] + _DARK_LEVEL)
        contrast[i] = math.sqrt(contrast[i] * texture.share[i] + faint * faint)
        detail[i] = (grey[i] - level[i]) / contrast[i]
