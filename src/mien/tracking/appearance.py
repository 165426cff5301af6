"""The online appearance model: a Gaussian for each pixel (Orozco et al., Eq. 9-11 and 18)."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Floats
from mien.kernels import kernel

OUTLIER_SIGMAS = 3.0
"""c in Eq. 18."""


class Appearance(NamedTuple):
    """Eq. 9: independent Gaussians over the pixels of a flat texture."""

    mean: Floats
    variance: Floats
    frames: Floats
    """t: how many frames each pixel has been learnt from."""

    @classmethod
    def from_texture(cls, texture: Floats, variance: float) -> "Appearance":
        """The model after its first frame."""
        return cls(texture.copy(), np.full_like(texture, variance), np.ones_like(texture))


@kernel
def outlier_weight(squared_sigmas: float) -> np.float32:
    """ξ of Eq. 18, for the square of a pixel's normalised residual."""
    return min(np.float32(1), np.float32(OUTLIER_SIGMAS) / np.float32(math.sqrt(squared_sigmas)))


@kernel
def learn(
    model: Appearance,
    texture: Floats,
    seen: Floats,
    forgetting: float,
    variance_forgetting: float,
    least_variance: float,
) -> None:
    """Eq. 10-11, with ω = 1 - `forgetting`, or 1 - 1/t for as long as that is smaller.

    Each pixel counts as far as it is `seen` (0 to 1) and is no outlier.
    """
    mean, variance, frames = model
    for i in range(len(mean)):
        residual = texture[i] - mean[i]
        weight = seen[i] * outlier_weight(residual * residual / variance[i])
        frames[i] += weight
        start = np.float32(1) / frames[i]
        mean[i] += weight * max(np.float32(forgetting), start) * residual
        rate = weight * max(np.float32(variance_forgetting), start)
        spread = variance[i] + rate * (residual * residual - variance[i])
        variance[i] = max(spread, np.float32(least_variance))
