"""The online appearance model: a Gaussian for each pixel (Orozco et al., Eq. 9-11 and 18)."""

import math

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import runs, zeros

OUTLIER_SIGMAS = 3.0
"""c in Eq. 18."""


class Appearance(Struct):
    """Eq. 9: independent Gaussians over the pixels of a flat texture."""

    mean: Floats
    variance: Floats
    frames: Floats
    """t: how many frames each pixel has been learnt from."""

    @classmethod
    def blank(cls, pixels: int, variance: float) -> Appearance:
        """It is the model after one frame as soon as `mean` holds that frame's texture."""
        rows = zeros(3, pixels)
        rows[1], rows[2] = variance, 1
        return cls(*rows)


@inner_kernel
def outlier_weight(sigmas: float) -> float:
    """ξ of Eq. 18, for a pixel's normalised residual."""
    return OUTLIER_SIGMAS / max(abs(sigmas), OUTLIER_SIGMAS)


@inner_kernel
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
    mean, variance, frames = model.mean, model.variance, model.frames
    for i in runs(0, len(mean)):
        residual = texture[i] - mean[i]
        weight = seen[i] * outlier_weight(residual / math.sqrt(variance[i]))
        frames[i] += weight
        start = 1 / frames[i]
        mean[i] += weight * max(start, forgetting) * residual
        rate = weight * max(start, variance_forgetting)
        variance[i] = max(variance[i] + rate * (residual * residual - variance[i]), least_variance)
