"""The part of a frame that the models read: grey, small, and with a camera of its own."""

from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Pixels
from mien.kernels import Struct, inlined_kernel, inner_kernel
from mien.kernels.memory import byte_pointer, prefetch
from mien.mesh.camera import Camera
from mien.mesh.texture import interpolate

# The lids need no more rows than this, and skipped rows are never fetched from memory.
_ROWS_PER_MM = 0.7
_SMALLEST_PX = 4
_BLOCK_PX = 32  # whole blocks of a row are converted with vector instructions
_AHEAD_BYTES = 8192  # so much is on its way from memory while a row is converted


class Crop(NamedTuple):
    """A contiguous grey image, and the camera that would have taken it."""

    image: Pixels
    camera: Camera


class Window(Struct):
    """A crop as kernels write and read it, in memory that the next frames use again."""

    pixels: Pixels
    """Flat, and longer than the crop needs."""
    camera: Doubles
    rows: int = 0
    columns: int = 0
    left: int = 0
    top: int = 0
    row_step: int = 1
    """Where its first pixel is in the picture, and how many rows there make one here."""

    @classmethod
    def empty(cls) -> Window:
        return cls(np.empty(0, np.uint8), np.zeros(4))

    def make_room(self, size: int) -> None:
        """For a crop of `size` pixels, and for a head that then comes nearer."""
        self.pixels = np.empty(2 * size, np.uint8)

    def crop(self) -> Crop:
        """A copy to keep."""
        rows, columns = self.rows, self.columns
        image = self.pixels[: rows * columns].reshape(rows, columns)
        return Crop(image.copy(), Camera._make(self.camera.tolist()))


@inlined_kernel
def grey_at(window: Window, x: float, y: float) -> float:
    """For lanes of x and y."""
    return interpolate(window.pixels, window.rows, window.columns, x, y)


@inner_kernel
def frame_window(
    window: Window,
    size: tuple[int, int],
    camera: Doubles,
    box: tuple[float, float, float, float],
    depth_mm: float,
) -> None:
    """Set `window` over a `box` (left, top, right and bottom) of a picture of `size`."""
    height, width = size
    step = _within(camera[1] / depth_mm / _ROWS_PER_MM, 1, height // _SMALLEST_PX)
    # On a fixed lattice, or a still face would flicker as the crop moves.
    top = _within(box[1], 0, height - _SMALLEST_PX * step) // (2 * step) * (2 * step)
    bottom = _within(box[3] + 1, top + _SMALLEST_PX * step, height)
    left = _within(box[0], 0, width - _SMALLEST_PX) // 4 * 4
    right = _within(box[2] + 1, left + _SMALLEST_PX, width)
    window.left, window.top, window.row_step = left, top, step
    window.rows, window.columns = (bottom - top + step - 1) // step, right - left
    own = window.camera
    own[0], own[1], own[2], own[3] = (
        camera[0],
        camera[1] / step,
        camera[2] - left,
        (camera[3] - top) / step,
    )


@inner_kernel
def _within(value: float, low: int, high: int) -> int:
    """NaN gives `low`."""
    return high if value > high else int(value) if value > low else low


@inner_kernel
def _grey(red: int, green: int, blue: int) -> int:
    """BT.601 in 256ths, which 16-bit lanes can hold."""
    return (77 * red + 150 * green + 29 * blue + 128) >> 8


@inner_kernel
def fill_window(window: Window, picture: Pixels) -> None:
    """From a picture (rows, columns, 1 or 3 channels)."""
    rows, columns, left, step = window.rows, window.columns, window.left, window.row_step
    channels, (row_bytes, pixel_bytes, channel_bytes) = picture.shape[2], picture.strides
    if pixel_bytes != channels or (channels > 1 and channel_bytes != 1) or columns < _BLOCK_PX:
        for row in range(rows):
            for column in range(columns):
                y, x = window.top + row * step, left + column
                red, green, blue = picture[y, x, 0], picture[y, x, channels // 2], picture[y, x, -1]
                window.pixels[row * columns + column] = _grey(red, green, blue)
        return
    first = np.intp(picture.ctypes.data) + window.top * row_bytes + left * channels
    ahead = 1 + _AHEAD_BYTES // (columns * channels)
    for row in range(-ahead, rows):
        if row + ahead < rows:
            for offset in range(0, columns * channels + 63, 64):
                prefetch(first + (row + ahead) * step * row_bytes + offset)
        for block in range(0, columns if row >= 0 else 0, _BLOCK_PX):
            start = min(block, columns - _BLOCK_PX)
            address = first + row * step * row_bytes + start * channels
            source = byte_pointer(address)
            grey = window.pixels[row * columns + start :]
            if channels == 1:
                for x in range(_BLOCK_PX):
                    grey[x] = source[x]
            else:
                for x in range(_BLOCK_PX):
                    grey[x] = _grey(source[3 * x], source[3 * x + 1], source[3 * x + 2])


@inner_kernel
def shrink(fine: Window, coarse: Window, depth_mm: float, pixel_mm: float) -> None:
    """Copy `fine` to `coarse`, halved while its pixels stay under `pixel_mm` at that depth."""
    window, is_halved = fine, False
    while (
        2 * depth_mm / window.camera[1] < pixel_mm
        and min(window.rows, window.columns) >= _SMALLEST_PX
    ):
        width, rows, columns = window.columns, window.rows // 2, window.columns // 2
        for row in range(rows):
            upper, lower = window.pixels[2 * row * width :], window.pixels[(2 * row + 1) * width :]
            half = coarse.pixels[row * columns :]
            for x in range(columns):
                half[x] = (
                    upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2
                ) >> 2
        for axis in range(2):
            coarse.camera[axis] = window.camera[axis] / 2
            coarse.camera[2 + axis] = (window.camera[2 + axis] - 0.5) / 2
        window, is_halved, coarse.rows, coarse.columns = coarse, True, rows, columns
    if not is_halved:
        coarse.rows, coarse.columns = fine.rows, fine.columns
        for i in range(4):
            coarse.camera[i] = fine.camera[i]
        source, copy = fine.pixels, coarse.pixels
        for i in range(fine.rows * fine.columns):
            copy[i] = source[i]
