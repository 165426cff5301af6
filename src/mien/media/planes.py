"""A frame as video stores it: brightness, and two planes of colour at half the size."""

from collections.abc import Sequence
from typing import cast

import av
import cv2
import numpy as np

from mien.arrays import Pixels

FORMAT = "yuv420p"
BLACK = (16, 128, 128)
WHITE_LUMA = 235


def pixels_of(plane: av.video.plane.VideoPlane) -> Pixels:
    """(rows, columns) of one byte each, in the frame's own memory."""
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]


def blank_frame(width: int, height: int, colours_of: av.VideoFrame) -> av.VideoFrame:
    """Its pixels are not set. They will mean what they do in the other frame."""
    frame = av.VideoFrame(width, height, FORMAT)
    frame.colorspace = colours_of.colorspace
    return frame


def fill(planes: Sequence[Pixels], source: Sequence[Pixels]) -> None:
    """Stretches each plane of `source` over its counterpart."""
    for plane, pixels in zip(planes, source, strict=True):
        # Below half the size, plain interpolation skips pixels and flickers.
        shrinks = 2 * max(plane.shape) < max(pixels.shape)
        how = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        cv2.resize(pixels, plane.shape[::-1], plane, interpolation=how)


def frame_of(image: Pixels) -> av.VideoFrame:
    """Of an RGB or a grey picture. An odd side loses its last pixels."""
    height, width = (side - side % 2 for side in image.shape[:2])
    rgb = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    # OpenCV converts several times as fast as FFmpeg, to the same limited-range BT.601.
    planes = cv2.cvtColor(rgb[:height, :width], cv2.COLOR_RGB2YUV_I420)
    return av.VideoFrame.from_numpy_buffer(cast(Pixels, planes), FORMAT)


def rgb_of(frame: av.VideoFrame) -> Pixels:
    """(rows, columns, 3)"""
    return cast(Pixels, frame.to_ndarray(format="rgb24", threads=1))
