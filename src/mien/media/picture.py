"""A decoded frame, turned upright and converted only as far as someone asks."""

import threading
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from mien.arrays import Pixels
from mien.media import planes


class _Scalers(threading.local):
    """By target format. One is slow to set up, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.to = {name: VideoReformatter() for name in ("gray", "rgb24", planes.FORMAT)}


_SCALERS = _Scalers()


class Layout(NamedTuple):
    """How a clip's stored pixels become upright ones. Its first frame settles this."""

    width: int
    height: int
    """As stored."""
    transpose: bool
    flip_x: bool
    flip_y: bool
    """After transposing."""

    @classmethod
    def of(cls, frame: av.VideoFrame, mirrored: bool) -> Self:
        """FFmpeg gives both a phone's rotation and EXIF orientation as a display matrix."""
        stored = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5] if stored else (1, 0, 0, 0, 1)
        transpose = bool(abs(b) > abs(a))
        to_x, to_y = (c, b) if transpose else (a, d)
        return cls(frame.width, frame.height, transpose, bool(to_x < 0) != mirrored, bool(to_y < 0))

    def convert(self, frame: av.VideoFrame, to_format: str) -> Pixels:
        """A frame of another size is fitted into the first one's, to keep coordinates alike."""
        scale = min(self.width / frame.width, self.height / frame.height)
        width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
        if to_format == "gray" and scale == 1 and _starts_with_luma(frame.format):
            pixels = planes.pixels_of(frame.planes[0])
        else:
            converted = _SCALERS.to[to_format].reformat(frame, width, height, to_format, threads=1)
            pixels = cast(Pixels, converted.to_ndarray())
        if spare := (self.height - height) + (self.width - width):
            margins = [(0, 0)] * pixels.ndim
            margins[height == self.height] = (spare // 2, spare - spare // 2)
            pixels = np.pad(pixels, margins)
        return self._turn(pixels)

    def to_yuv(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Most clips are stored as this needs them, and their frames come back as they are."""
        if (frame.width, frame.height) != (self.width, self.height):
            return planes.frame_of(self.convert(frame, "rgb24"))
        frame = _SCALERS.to[planes.FORMAT].reformat(
            frame,
            format=planes.FORMAT,
            dst_colorspace=None if _starts_with_luma(frame.format) else Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        if not (self.transpose or self.flip_x or self.flip_y):
            return frame
        turned = [self._turn(planes.pixels_of(plane)) for plane in frame.planes]
        upright = planes.blank_frame(turned[0].shape[1], turned[0].shape[0], frame)
        planes.fill(list(map(planes.pixels_of, upright.planes)), turned)
        return upright

    def _turn(self, pixels: Pixels) -> Pixels:
        if self.transpose:
            pixels = cast(Pixels, cv2.transpose(pixels))
        if self.flip_x or self.flip_y:
            axes = -1 if self.flip_x and self.flip_y else int(self.flip_x)
            pixels = cast(Pixels, cv2.flip(pixels, axes))
        return pixels


def _starts_with_luma(pixel_format: av.VideoFormat) -> bool:
    return pixel_format.name.startswith(("yuv", "nv")) and pixel_format.components[0].bits == 8


@dataclass(frozen=True, slots=True)
class Picture:
    """One frame. `index` and `time_s` count from the clip's first frame."""

    index: int
    time_s: float
    grey: Pixels
    """(rows, columns). Usually the decoder's own memory: do not write to it."""
    _frame: av.VideoFrame
    _layout: Layout

    def rgb(self) -> Pixels:
        """A new (rows, columns, 3) array."""
        pixels = self._layout.convert(self._frame, "rgb24")
        shared = self._frame.format.name == "rgb24"
        return pixels.copy() if shared else np.ascontiguousarray(pixels)

    def yuv(self) -> av.VideoFrame:
        """In `planes.FORMAT`. Usually the decoder's own frame: do not write to it."""
        return self._layout.to_yuv(self._frame)
