"""Finds dark glasses and masks in a still, where no tracker says what is covered.

Learnt as part of a face, they would give its name to any stranger who wears the same.
"""

import numpy as np

from mien.recognition.features.texture import Texture, pixels_in

# Left, right, top and bottom in head millimetres.
_EYES_AND_CHEEKS = (
    ((18, 46, -10, 12), (18, 46, 26, 44)),
    ((-46, -18, -10, 12), (-46, -18, 26, 44)),
)
_LIPS = (-22, 22, 52, 82)
# In 199 of 200 news photos, the brightest tenth of an eye has 0.55 of its cheek's brightness or
# more, and the rows across the lips differ by 0.18 of theirs or more.
_DARK_GLASSES, _NO_LIPS = 0.4, 0.1
_DARK_GREY = 8.0


def has_dark_glasses(texture: Texture) -> bool:
    """Whether both eyes are far darker than the cheeks below them."""
    return all(
        np.percentile(texture.grey[pixels_in(eye)], 90)
        < _DARK_GLASSES * np.median(texture.grey[pixels_in(cheek)])
        for eye, cheek in _EYES_AND_CHEEKS
    )


def is_masked(texture: Texture) -> bool:
    """Whether no line of the lips shows."""
    rows = texture.grey[pixels_in(_LIPS)].mean(1)
    return bool(np.ptp(rows) < _NO_LIPS * (rows.mean() + _DARK_GREY))
