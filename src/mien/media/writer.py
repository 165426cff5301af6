"""Writes pictures as an MP4 that browsers and ordinary players open."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av

from mien.arrays import Pixels
from mien.media.planes import frame_of

TICKS_PER_S = 90_000
ENCODING = {
    "preset": "superfast",  # slower ones would dwarf the tracking
    "tune": "zerolatency",  # looking ahead would hold many frames in memory
    # These spare the encoder a study of each frame, which is a quarter of its work.
    "qp": "20",
    "sc_threshold": "0",
    "weightp": "0",
}


class VideoWriter:
    """H.264 with each frame's own time. The first picture sets the size.

    `threads` is the number of cores for encoding, 0 for all.
    """

    def __init__(self, path: Path, fps: float, pixel_aspect: float = 1.0, threads: int = 0):
        self._container = av.open(f"file:{path.absolute()}", "w", format="mp4")
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, options=ENCODING)
        self._stream.cctx.time_base = Fraction(1, TICKS_PER_S)
        self._stream.cctx.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        # With threads by frame, the next picture is made while this one is encoded.
        self._stream.cctx.thread_type, self._stream.cctx.thread_count = "FRAME", threads
        self._tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, image: Pixels | av.VideoFrame, time_s: float) -> None:
        """Add an RGB or a grey picture, or a frame in `planes.FORMAT` with even sides."""
        frame = image if isinstance(image, av.VideoFrame) else frame_of(image)
        if self._tick < 0:
            self._stream.cctx.width, self._stream.cctx.height = frame.width, frame.height
            self._stream.cctx.colorspace = frame.colorspace
        frame.pts = self._tick = max(self._tick + 1, round(time_s * TICKS_PER_S))
        frame.time_base = Fraction(1, TICKS_PER_S)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._tick >= 0:
                self._tick = -1
                self._container.mux(self._stream.encode(None))
