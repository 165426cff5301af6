"""Names for the array types in signatures, and the check of an image from outside."""

import numpy as np
from numpy.typing import NDArray

from mien.errors import InputError
from mien.settings import MAX_SIDE_PX, require_within

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]


def require_image(image: object) -> None:
    """Refuse anything but a grey or RGB uint8 array within the size limit."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        found = getattr(image, "dtype", type(image).__name__)
        raise InputError(f"the image must be a NumPy array of uint8, not {found}")
    shape = image.shape
    if len(shape) < 2 or shape[2:] not in ((), (3,)) or 0 in shape:
        raise InputError(f"the image must be (height, width) or (height, width, 3), not {shape}")
    require_within("the image's longer side in pixels", max(shape[:2]), 1, MAX_SIDE_PX)
