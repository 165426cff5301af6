"""Local features of a texture, which light changes far less than it changes intensity.

Histograms of edge directions and the energy of Gabor filters are pooled over small cells. A face
is close to symmetric, so each cell is merged with its mirror image, in proportion to how well each
is seen: a head that turns, or a hand over one eye, then leaves no gap.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from mien.arrays import Doubles, Floats, Mask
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
def _pooling(size: int, cells: int) -> Floats:
    return _windows(size, cells, _CELL_BLUR * size / cells)[0]


def _pool(maps: Floats) -> Floats:
    """(..., rows, columns) to (..., ROWS, COLUMNS)."""
    return _pooling(maps.shape[-2], ROWS) @ maps @ _pooling(maps.shape[-1], COLUMNS).T


@cache
def _gabor_bank(height: int, width: int, wavelength_px: float) -> tuple[Floats, Floats]:
    """A round Gabor filter is separable: a matrix on either side filters and halves a texture.

    Each side is (angles, cosine and sine, half the size, size), for angles up to a quarter turn.
    """

    def side(size: int, slopes: Doubles) -> Floats:
        windows, offsets = _windows(size, size // 2, wavelength_px / 2)
        phases = 2 * np.pi / wavelength_px * slopes[:, None, None] * offsets
        return np.asarray(windows * np.stack([np.cos(phases), np.sin(phases)], 1), np.float32)

    angles = np.pi * np.arange(DIRECTIONS // 2 + 1) / DIRECTIONS
    return side(height, np.sin(angles)), side(width, np.cos(angles)).swapaxes(2, 3).copy()


def _surround(values: Floats, blur_px: float) -> Floats:
    rows, columns = values.shape
    return _blurring(rows, blur_px) @ values @ _blurring(columns, blur_px).T


@cache
def _blurring(size: int, blur_px: float) -> Floats:
    return _windows(size, size, blur_px)[0]


def _edge_histograms(log: Floats) -> Floats:
    across, down = (cv2.Sobel(log, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = (np.asarray(part, np.float32) for part in cv2.cartToPolar(across, down))
    strength = (strength / (_surround(strength, 4) + _FAINT_EDGE)).ravel()
    position = angle.ravel() * np.float32(DIRECTIONS / (2 * np.pi))
    lower = np.floor(position)
    upper_share = strength * (position - lower)
    votes = np.zeros((DIRECTIONS + 2) * log.size, np.float32)
    index = lower.astype(np.intp) * log.size + np.arange(log.size)
    votes[index], votes[index + log.size] = strength - upper_share, upper_share
    pooled = _pool(votes.reshape(-1, *log.shape))
    pooled[:2] += pooled[DIRECTIONS:]  # the turn closes
    return pooled[:DIRECTIONS]


def _gabor_energies(log: Floats, wavelength_px: float) -> Floats:
    left, right = _gabor_bank(*log.shape, wavelength_px)
    halved = left @ (log - _surround(log, 0.6 * wavelength_px))
    (cc, cs), (sc, ss) = (halved[:, :, None] @ right[:, None]).transpose(1, 2, 0, 3, 4)
    # The same four products give an angle and its mirror image.
    mirrored = np.s_[-2:0:-1]
    real = np.concatenate([cc - ss, cc[mirrored] + ss[mirrored]])
    imaginary = np.concatenate([sc + cs, sc[mirrored] - cs[mirrored]])
    energy = np.sqrt(real * real + imaginary * imaginary)
    return _pool(energy / (_surround(energy.mean(0), 2) + _FAINT_EDGE / 10))


@cache
def face_cells() -> Mask:
    """(ROWS, COLUMNS / 2): the cells of the picture's left half that lie on the face."""
    return _pool(face_mask())[:, : COLUMNS // 2] > 0.5


def describe(texture: Texture) -> Description:
    log = np.log(texture.grey + np.float32(_DARK))
    halved = np.asarray(cv2.resize(log, (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA))
    waves = _gabor_energies(log, _FINE_WAVE_PX), _gabor_energies(halved, _COARSE_WAVE_PX)
    channels = np.sqrt(np.concatenate([_edge_histograms(log), *waves]))
    channels[DIRECTIONS:] *= _GABOR_WEIGHT
    visibility = _pool(texture.visibility) + np.float32(1e-3)
    cells = face_cells()
    half = np.s_[..., : COLUMNS // 2]
    own, mirrored = channels[half][:, cells], channels[_MIRRORED, :, ::-1][half][:, cells]
    own_seen, mirrored_seen = visibility[half][cells], visibility[:, ::-1][half][cells]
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
