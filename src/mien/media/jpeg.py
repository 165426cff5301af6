"""Tells a photo from JPEG frames that were joined into one file, as network cameras save them."""

import io
import re
from pathlib import Path

from PIL import Image

_START = b"\xff\xd8\xff"
_SEAM = re.compile(rb"\xff\xd9\0*(?=\xff\xd8\xff)")
_SEARCHED_BYTES = 2**25  # the first of many frames is far smaller than this


def is_joined_jpegs(path: Path) -> bool:
    """Phones append previews and depth maps to a photo, but smaller, or listed as MPO."""
    if not path.is_file():  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        if file.read(len(_START)) != _START:
            return False
        data = _START + file.read(_SEARCHED_BYTES)
    if not (seam := _SEAM.search(data)):
        return False
    try:
        first, second = (Image.open(io.BytesIO(data[at:])) for at in (0, seam.end()))
    except OSError, Image.DecompressionBombError:  # the decoder will name the fault
        return False
    return "mp" not in first.info and first.size == second.size
