"""Finds dark glasses and masks in a still, where no tracker says what is covered.

Learnt as part of a face, they would give its name to any stranger who wears the same.
"""

import numpy as np

from mien.recognition.features.texture import Texture, pixels_in
from mien.regions import EYE_REGIONS, Region

_CHEEK_TOP_MM, _CHEEK_BOTTOM_MM = 26, 44
# In 199 of 200 news photos, the brightest tenth of an eye has 0.55 of its cheek's brightness or
# more, and the rows across the lips differ by 0.18 of theirs or more.
_DARK_GLASSES, _NO_LIPS = 0.4, 0.1
_DARK_GREY = 8.0


def has_dark_glasses(texture: Texture) -> bool:
    """Whether both eyes are far darker than the cheeks below them."""
    return all(
        np.percentile(texture.grey[pixels_in(eye)], 90)
        < _DARK_GLASSES
        * np.median(
            texture.grey[pixels_in(eye._replace(top=_CHEEK_TOP_MM, bottom=_CHEEK_BOTTOM_MM))]
        )
        for eye in (region.value.feature for region in EYE_REGIONS)
    )


def is_masked(texture: Texture) -> bool:
    """Whether no line of the lips shows."""
    rows = texture.grey[pixels_in(Region.MOUTH.value.feature)].mean(1)
    return bool(np.ptp(rows) < _NO_LIPS * (rows.mean() + _DARK_GREY))
