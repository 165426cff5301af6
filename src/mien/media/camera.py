"""Cameras, through OpenCV: unlike FFmpeg, it numbers them in the same way on every system."""

import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import av
import cv2
import numpy as np

from mien.errors import InputError
from mien.media.decoded import Damage, Decoded, Source

USUAL_SIZE = (1280, 720)  # at arm's length, 640x480 leaves about 8 pixels between the lids
USUAL_FPS = 60.0  # at 30, a lid shuts within three frames
PERMISSION_WAIT_S = 20.0  # macOS fails every attempt until the user has answered its question
PERMISSION_RETRY_S = 2.0  # OpenCV prints two lines for each attempt


@contextmanager
def open_camera(number: int, size: tuple[int, int] | None, fps: float | None) -> Iterator[Source]:
    """The camera gives the mode that is nearest to `size` and `fps`."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera = _connect(number)

    def frames() -> Generator[Decoded | Damage]:
        while (shot := camera.read())[0]:
            frame = av.VideoFrame.from_ndarray(np.asarray(shot[1], np.uint8), "bgr24")
            yield Decoded(frame, time.perf_counter())
        yield Damage("the camera stopped")

    try:
        width, height = size or USUAL_SIZE
        # Uncompressed, 720p passes through USB 2 at only 10 frames a second.
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        camera.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        camera.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        camera.set(cv2.CAP_PROP_FPS, fps or USUAL_FPS)
        stated_fps = camera.get(cv2.CAP_PROP_FPS)
        yield Source(frames(), stated_fps if stated_fps > 0 else None)
    finally:
        camera.release()


def _connect(number: int) -> cv2.VideoCapture:
    deadline_s = time.monotonic() + PERMISSION_WAIT_S
    while not (camera := cv2.VideoCapture(number)).isOpened():
        if sys.platform != "darwin" or time.monotonic() > deadline_s:
            raise InputError("there is no such camera, it is in use, or the system forbids its use")
        time.sleep(PERMISSION_RETRY_S)
    return camera
