"""Picture files of which FFmpeg would give one page, one tile or nothing. Pillow reads these."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np
import pi_heif
from PIL import Image, ImageOps

from mien.errors import InputError
from mien.media.decoded import Damage, Decoded, Source, require_size

_FORMATS = ("AVIF", "HEIF", "TIFF", "WEBP")
_SUBFILE_TYPE_TAG = 254  # in TIFF, odd for a thumbnail of another page
_FAILURES = (OSError, ValueError, EOFError, SyntaxError, RuntimeError, TypeError)

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns from 89 megapixels on. `require_size` has our own limit.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_stills(path: Path) -> Iterator[Source]:
    """Animations carry their timing. Pages do not, and so need a rate unless there is only one."""
    try:
        image = Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise InputError("its pictures are over the limit") from None
    except _FAILURES:
        raise InputError("the data cannot be decoded") from None
    with image, closing(_decode(image)) as frames:
        yield Source(frames, None)


def _decode(image: Image.Image) -> Generator[Decoded | Damage]:
    time_s = 0.0
    try:
        for number in range(getattr(image, "n_frames", 1)):
            image.seek(number)
            if number and image.getexif().get(_SUBFILE_TYPE_TAG, 0) % 2:
                continue
            require_size(*image.size)
            frame = _to_frame(ImageOps.exif_transpose(image))
            duration_ms = image.info.get("duration")
            yield Decoded(frame, time_s if duration_ms else None)
            time_s += (duration_ms or 0) / 1000
    except InputError as error:
        yield Damage(str(error))
    except _FAILURES:
        yield Damage("the data cannot be decoded")


def _to_frame(image: Image.Image) -> av.VideoFrame:
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips, and does not scale
        return av.VideoFrame.from_ndarray(np.asarray(image).astype("<u2"), "gray16le")
    if image.mode in ("I", "F"):
        raise InputError("it has 32 bits a pixel, with no set white: save it with 8 or 16")
    return av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), "rgb24")
