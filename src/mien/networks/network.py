"""Runs one of the packed networks on a square of a picture."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from mien.arrays import Doubles, Floats, Pixels

# Its worker threads wait busily, and at our sizes they save nothing.
cv2.setNumThreads(1)

# A dim picture is brightened for the network, but not so far that noise becomes a picture.
_FAINTEST_WHITE = 48.0


class Square(NamedTuple):
    """A turned square of the scene. Its side is in pixel heights, since pixels may be oblong."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def to_picture(self, size: int, pixel_aspect: float) -> Doubles:
        """The affine map (2, 3) from the pixels of a `size` x `size` crop to the picture's."""
        cos, sin = (self.side / size * turn(self.angle) for turn in (math.cos, math.sin))
        middle = (size - 1) / 2
        a, b, c, d = cos / pixel_aspect, -sin / pixel_aspect, sin, cos
        return np.array([[a, b, self.x - (a + b) * middle], [c, d, self.y - (c + d) * middle]])


def load_interpreter(path: str) -> Any:
    """For a model at `path` within this package."""
    content = files("mien.networks").joinpath(path).read_bytes()
    with _LOADING, _without_native_log():
        interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
    return interpreter


class _Model:
    """A loaded network. It holds no state between runs, but serves one thread only."""

    def __init__(self, name: str) -> None:
        self.interpreter = load_interpreter(f"models/face_{name}.tflite")
        (entry,) = self.interpreter.get_input_details()
        self.rows, self.size = entry["shape"][1:3].tolist()
        self.input = self.interpreter.tensor(entry["index"])
        self.outputs = [output["index"] for output in self.interpreter.get_output_details()]
        self.input()[:] = 0
        self.interpreter.invoke()  # the first run is slow


class _Models(threading.local):
    """Each thread loads a network once, which takes longer than tracking a short clip."""

    def __init__(self) -> None:
        self.get = cache(_Model)


_MODELS = _Models()
_LOADING = threading.Lock()


class Network:
    """A network that sees grey, so that colour, infrared and luma planes give one result."""

    def __init__(self, name: str, black: float, pixel_aspect: float) -> None:
        """`black` is the input value for black; white is 1."""
        self._name, self._black, self._pixel_aspect = name, black, pixel_aspect
        self.size, self.rows = _MODELS.get(name).size, _MODELS.get(name).rows
        """The side of its square in pixels, and how many of the middle rows it sees."""

    def run(self, image: Pixels, square: Square) -> list[Floats]:
        """The flat outputs for a square of a grey or RGB image."""
        affine = square.to_picture(self.size, self._pixel_aspect)
        if self.rows < self.size:
            affine[:, 2] += affine[:, 1] * ((self.size - self.rows) / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, affine, (self.size, self.rows), flags=flags)
        if crop.ndim == 3:
            crop = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        gain = (1 - self._black) / max(float(crop.max()), _FAINTEST_WHITE)
        model = _MODELS.get(self._name)
        cv2.addWeighted(crop, gain, crop, 0, self._black, model.input()[0, ..., 0], cv2.CV_32F)
        model.interpreter.invoke()
        return [model.interpreter.get_tensor(index).ravel() for index in model.outputs]

    def to_picture(self, points: Floats, square: Square) -> Floats:
        """Carry the network's points (n, 2 or 3) to the picture's pixels."""
        affine = square.to_picture(self.size, self._pixel_aspect).astype(np.float32)
        placed = points * np.float32(square.side / self.size)
        # The networks count from the corner of the first pixel, and we from its centre.
        placed[:, :2] = (points[:, :2] - 0.5) @ affine[:, :2].T + affine[:, 2]
        return placed


@contextlib.contextmanager
def _without_native_log() -> Iterator[None]:
    """LiteRT announces itself on standard error, and has no setting against it."""
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(original, 2)
        os.close(original)
