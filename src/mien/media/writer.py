"""Writes pictures as an MP4 that browsers and ordinary players open."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from mien.arrays import Pixels

TICKS_PER_S = 90_000
# Slower presets would dwarf the tracking, and looking ahead would hold many frames in memory.
ENCODING = {"crf": "20", "preset": "superfast", "tune": "zerolatency"}


class VideoWriter:
    """H.264 with each frame's own time. The first picture sets the size."""

    def __init__(self, path: Path, fps: float, pixel_aspect: float = 1.0) -> None:
        self._container = av.open(f"file:{path.absolute()}", "w", format="mp4")
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, options=ENCODING)
        self._stream.codec_context.time_base = Fraction(1, TICKS_PER_S)
        self._stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(
            1000
        )
        self._tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, image: Pixels, time_s: float) -> None:
        """Add an RGB (rows, columns, 3) or a grey (rows, columns) picture."""
        height, width = (side - side % 2 or 2 for side in image.shape[:2])  # H.264 needs even sides
        if self._tick < 0:
            self._stream.width, self._stream.height = width, height
        rgb = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
        # OpenCV converts several times as fast as FFmpeg, to the same limited-range BT.601.
        planes = cv2.cvtColor(rgb[:height, :width], cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(np.asarray(planes, np.uint8), "yuv420p")
        frame.pts = self._tick = max(self._tick + 1, round(time_s * TICKS_PER_S))
        frame.time_base = Fraction(1, TICKS_PER_S)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._tick >= 0:
                self._tick = -1
                self._container.mux(self._stream.encode(None))
