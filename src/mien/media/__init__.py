"""Files, streams and cameras in; upright, timed pictures out."""

import os
import sys
from importlib import import_module


def _load_decoders_quietly() -> None:
    """PyAV and OpenCV each bring a libavdevice, and macOS warns of the twin classes on loading.

    They are FFmpeg's camera input, which mien does not use.
    """
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        import_module("av")
        import_module("cv2")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


if sys.platform == "darwin":
    _load_decoders_quietly()
