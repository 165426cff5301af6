"""Local features of a texture, which light changes far less than it changes intensity.

Histograms of edge directions and the energy of Gabor filters are pooled over small cells. A face
is close to symmetric, so each cell is merged with its mirror image, in proportion to how well each
is seen: a head that turns, or a hand over one eye, then leaves no gap.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mien.arrays import Doubles, Floats, Mask
from mien.kernels import kernel
from mien.recognition.features.banded import Banded
from mien.recognition.features.texture import HEIGHT, WIDTH, Texture, face_mask

CELL_PX = 4
ROWS, COLUMNS = HEIGHT // CELL_PX, WIDTH // CELL_PX
DIRECTIONS = 8
_CELL_BLUR = 0.38  # in cells: neighbours overlap a little, so that a small shift changes little
_DARK = 8.0  # grey levels added before the logarithm, to keep noise in shadows small
_FAINT_EDGE = 0.01  # in log intensity: contrast below this is not stretched
_FINE_WAVE_PX = 5.0
_COARSE_WAVE_PX = 4.0  # in a texture of half the size, which is far cheaper to filter
_GABOR_WEIGHT = 0.6  # against the histograms
_LEAST_VISIBILITY = 0.2  # of a cell and its mirror image together
_PART_BORDERS = (0.41, 0.62)  # shares of the height: below the eyes, and below the nose

_TURNS = np.arange(DIRECTIONS)
# The channel that each becomes in a mirror: edges have a full turn of directions, waves half.
_MIRRORED_WAVES = -_TURNS % DIRECTIONS
_MIRRORED = np.concatenate(
    [
        (DIRECTIONS // 2 - _TURNS) % DIRECTIONS,
        DIRECTIONS + _MIRRORED_WAVES,
        2 * DIRECTIONS + _MIRRORED_WAVES,
    ]
)
CHANNELS = len(_MIRRORED)
"""The features of one cell: edges, fine waves and coarse waves."""


class Description(NamedTuple):
    """What is read from a texture."""

    features: Floats
    """Cell after cell, from brow to chin."""
    seen: Mask
    asymmetry: Floats
    """The fine waves less their mirror image: what tells a left wink from a right one."""


def _windows(size: int, count: int, blur_px: float) -> tuple[Floats, Floats]:
    """`count` Gaussian windows (count, size) spread over a side, and the offsets from each."""
    offsets = np.arange(size) + 0.5 - (np.arange(count)[:, None] + 0.5) * size / count
    windows = np.exp(-0.5 * (offsets / blur_px) ** 2)
    # Tails would underflow to denormal numbers, which are slow.
    windows[windows < 1e-4] = 0
    return (windows / windows.sum(1, keepdims=True)).astype(np.float32), offsets.astype(np.float32)


@cache
def _smoothing(rows: int, columns: int, blur_px: float, step_px: int) -> tuple[Banded, Banded]:
    """The matrices on the left and the right that blur a map and keep every `step_px`th value."""
    left, right = (_windows(size, size // step_px, blur_px)[0] for size in (rows, columns))
    return Banded(left), Banded(right.T)


def _pool(maps: Floats) -> Floats:
    """(..., rows, columns) to (..., ROWS, COLUMNS)."""
    rows, columns = maps.shape[-2:]
    left, right = _smoothing(rows, columns, _CELL_BLUR * rows / ROWS, rows // ROWS)
    return left @ maps @ right


@cache
def _gabor_bank(height: int, width: int, wavelength_px: float) -> tuple[Banded, Banded]:
    """A round Gabor filter is separable: a matrix on either side filters and halves a texture.

    For the angles up to a quarter turn, the left is (angles x 2 x half the height, height) and the
    right (angles, width, 2 x half the width). The 2 is for cosine and sine.
    """

    def side(size: int, slopes: Doubles) -> Floats:
        windows, offsets = _windows(size, size // 2, wavelength_px / 2)
        phases = 2 * np.pi / wavelength_px * slopes[:, None, None] * offsets
        return np.asarray(windows * np.stack([np.cos(phases), np.sin(phases)], 1), np.float32)

    angles = np.pi * np.arange(DIRECTIONS // 2 + 1) / DIRECTIONS
    right = side(width, np.cos(angles)).reshape(len(angles), width, width)
    return Banded(side(height, np.sin(angles)).reshape(-1, height)), Banded(right.mT)


def _surround(values: Floats, blur_px: float) -> Floats:
    left, right = _smoothing(*values.shape, blur_px, 1)
    return left @ values @ right


def _edge_histograms(log: Floats) -> Floats:
    across, down = np.zeros((2, *log.shape), np.float32)
    np.subtract(log[:, 2:], log[:, :-2], out=across[:, 1:-1])
    np.subtract(log[2:], log[:-2], out=down[1:-1])
    strength, angle = (np.asarray(part, np.float32) for part in cv2.cartToPolar(across, down))
    strength /= _surround(strength, 4) + _FAINT_EDGE
    votes = np.zeros((DIRECTIONS, *log.shape), np.float32)
    _vote(strength, angle, votes)
    return _pool(votes)


@kernel
def _vote(strength: Floats, angle: Floats, votes: Floats) -> None:
    """Share each edge between the two directions on either side of its angle."""
    for row in range(strength.shape[0]):
        for column in range(strength.shape[1]):
            position = angle[row, column] * np.float32(DIRECTIONS / (2 * np.pi))
            lower = np.uint32(position)
            upper_share = strength[row, column] * (position - np.float32(lower))
            votes[lower % DIRECTIONS, row, column] = strength[row, column] - upper_share
            votes[(lower + 1) % DIRECTIONS, row, column] = upper_share


def _gabor_energies(log: Floats, wavelength_px: float) -> Floats:
    height, width = log.shape
    left, right = _gabor_bank(height, width, wavelength_px)
    halved = left @ (log - _surround(log, 0.6 * wavelength_px))
    energy = np.empty((DIRECTIONS, height // 2, width // 2), np.float32)
    _magnitudes(halved.reshape(-1, height, width) @ right, energy)
    energy /= _surround(energy.sum(0) / DIRECTIONS, 2) + _FAINT_EDGE / 10
    return _pool(energy)


@kernel
def _magnitudes(products: Floats, energy: Floats) -> None:
    """The four quarters of each product give the response at an angle, and at its mirror image."""
    _, rows, columns = energy.shape
    for direction in range(DIRECTIONS):
        angle = min(direction, DIRECTIONS - direction)
        sign = np.float32(1 if angle == direction else -1)
        for row in range(rows):
            cosine, sine = products[angle, row], products[angle, rows + row]
            for i in range(columns):
                j = np.uint(columns) + np.uint(i)
                real, imaginary = cosine[i] - sign * sine[j], sine[i] + sign * cosine[j]
                energy[direction, row, i] = np.sqrt(real * real + imaginary * imaginary)


@cache
def face_cells() -> Mask:
    """(ROWS, COLUMNS / 2): the cells of the picture's left half that lie on the face."""
    return _pool(face_mask())[:, : COLUMNS // 2] > 0.5


@cache
def _cell_indices() -> NDArray[np.intp]:
    """(2, CHANNELS, cells): where the face's cells and their mirror images lie among all."""
    every = np.arange(CHANNELS * ROWS * COLUMNS).reshape(CHANNELS, ROWS, COLUMNS)
    both = np.array([every, every[_MIRRORED, :, ::-1]])
    return np.ascontiguousarray(both[..., : COLUMNS // 2][..., face_cells()])


def describe(texture: Texture) -> Description:
    log = np.log(texture.grey + np.float32(_DARK))
    half_size = WIDTH // 2, HEIGHT // 2
    halved = np.asarray(cv2.resize(log, half_size, interpolation=cv2.INTER_AREA), np.float32)
    waves = _gabor_energies(log, _FINE_WAVE_PX), _gabor_energies(halved, _COARSE_WAVE_PX)
    channels = np.sqrt(np.concatenate([_edge_histograms(log), *waves]))
    channels[DIRECTIONS:] *= _GABOR_WEIGHT
    visibility = _pool(texture.visibility) + np.float32(1e-3)
    own, mirrored = channels.take(_cell_indices())
    own_seen, mirrored_seen = visibility.take(_cell_indices()[:, 0] % visibility.size)
    seen = own_seen + mirrored_seen
    merged = (own * own_seen + mirrored * mirrored_seen) / seen
    asymmetry = (own - mirrored)[DIRECTIONS : 2 * DIRECTIONS] * np.minimum(own_seen, mirrored_seen)
    flags = np.repeat(seen > _LEAST_VISIBILITY, len(channels))
    return Description(merged.T.ravel(), flags, asymmetry.ravel())


@cache
def sub_images() -> Mask:
    """(3, features): the forehead and eyes, the nose and cheeks, the mouth and chin."""
    rows = np.repeat(np.nonzero(face_cells())[0], CHANNELS)
    parts: Mask = np.digitize(rows / ROWS, _PART_BORDERS) == np.arange(3)[:, None]
    return parts
