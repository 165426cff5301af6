"""A small network as kernels run it: a convolution in floats, then any layers in 8 bits.

On one channel, bytes would save little. Each layer's outputs are rounded to 255ths of their peak in
this run, so nothing needs calibrating and nothing is clipped.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mien.arrays import Floats, Indices, Pixels
from mien.kernels import Struct, inner_kernel, kernel
from mien.kernels.lanes import LANES, lanes, least, padded, runs, zeros
from mien.kernels.products import (
    BLOCK,
    BLOCK_WEIGHTS,
    BRIGHTEST,
    add_products,
    as_floats,
    no_products,
    pack_weights,
    store_block,
)

_FIRST_SIZE, _FIRST_STRIDE = 4, 2
_FAINTEST_PEAK = 1e-2


class Layer(NamedTuple):
    """A convolution, with ReLU unless it is the last. A dense one is as large as its input."""

    weights: Floats
    """(outputs, rows, columns, inputs)"""
    biases: Floats
    """(3, outputs): a constant, and the factors of the line of sight's x and y."""
    stride: int


class Layers(Struct):
    """Pixels come in rows, each with all its channels. A *tap* is one block of a filter."""

    first_weights: Floats
    """(17, lanes): the first convolution's filter, and its bias."""
    bordered: Floats
    """Flat room for a patch, within a border of zeros."""
    first_taps: Indices
    """From that filter's corner to each of its pixels there."""
    starts: Indices
    """(layers + 1, 3): each later layer's first entry in `corners`, `taps` and `terms`."""
    corners: Indices
    """(pixels, 3): where an output's filter begins in `inputs`, and the range of its taps that lie
    neither above nor below the picture."""
    taps: Indices
    """From a filter's corner to each tap."""
    weights: NDArray[np.int8]
    terms: Floats
    """(4, outputs): the weights' unit, then `Layer.biases`."""
    values: Floats
    """Room for a layer's outputs, by run of channels and then by pixel."""
    targets: Indices
    """For each such run of each layer, its place in `inputs`."""
    inputs: Pixels
    """Those of all later layers, each within its border of zeros."""
    columns: int
    """Of a patch: a whole number of runs."""

    @classmethod
    def of(cls, layers: Sequence[Layer], rows: int, columns: int, room: Floats) -> Layers:
        """For patches of this size. Networks that take turns may share `room` for `values`."""
        require_runnable(layers, rows, columns)
        first, *later = layers
        bordered = np.arange((rows + 2) * (columns + 2), dtype=np.int32).reshape(rows + 2, -1)
        size, used = (rows // _FIRST_STRIDE, columns // _FIRST_STRIDE), 0
        reaches, weights, terms = [], [], []
        for layer in later:
            reaches.append(reach := _reach(layer, *size, used))
            size, used = reach.size, reach.end
            packed, units = pack_weights(padded(layer.weights.reshape(len(layer.weights), -1).T).T)
            weights.append(packed)
            terms.append(np.vstack([units, padded(layer.biases)]).T)
        corners, taps, targets, *_ = zip(*reaches, strict=True)
        if max(BLOCK * max(map(len, targets)), len(terms[-1])) > len(room) or size != (1, 1):
            raise ValueError("the layers need more room, or do not end in one pixel")
        counts = [[0, *map(len, entries)] for entries in (corners, taps, terms)]
        return cls(
            padded(np.vstack([first.weights.reshape(LANES, -1).T, first.biases[0]])),
            zeros(bordered.size),
            bordered[:_FIRST_SIZE, :_FIRST_SIZE].flatten(),
            np.cumsum(counts, 1, np.int32).T.copy(),
            np.concatenate(corners, dtype=np.int32),
            np.concatenate(taps),
            padded(np.concatenate(weights)),
            padded(np.concatenate(terms).T),
            room,
            np.concatenate(targets),
            zeros(used, dtype=np.uint8),
            columns,
        )


def require_runnable(layers: Sequence[Layer], rows: int, columns: int) -> None:
    """The kernels check no bounds, so any other network would overrun its memory."""
    first = layers[0]
    if rows % _FIRST_STRIDE or columns % LANES:
        raise ValueError("a patch must have an even number of rows, and whole runs of columns")
    form = first.weights.shape, first.stride, bool(first.biases[1:].any())
    if form != ((LANES, _FIRST_SIZE, _FIRST_SIZE, 1), _FIRST_STRIDE, False):
        raise ValueError("the first layer must be 4x4 with a stride of 2, one run and no sight")
    for before, layer in pairwise(layers):
        outputs, *_, inputs = layer.weights.shape
        if inputs != len(before.weights) or inputs % BLOCK or outputs <= LANES:
            raise ValueError("a later layer must take whole blocks, and give more than one run")


class _Reach(NamedTuple):
    """One layer's part of these fields of `Layers`."""

    corners: Indices
    taps: Indices
    targets: Indices
    size: tuple[int, int]
    """The rows and columns of its outputs."""
    end: int
    """Of its inputs."""


def _reach(layer: Layer, rows: int, columns: int, start: int) -> _Reach:
    """For inputs of this size, which lie from `start` on."""
    (height, width, channels), stride = layer.weights.shape[1:], layer.stride
    # An odd pixel of border goes to the far side.
    near, far = ((max(height - stride, 0) + odd) // 2 for odd in range(2))
    shape = rows + near + far, columns + near + far, channels // BLOCK
    blocks = start + BLOCK * np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    targets = blocks[near:, near:][:rows, :columns].transpose(2, 0, 1).ravel()
    taps = blocks[:height, :width].ravel() - start
    origins = blocks[: shape[0] - height + 1 : stride, : shape[1] - width + 1 : stride, 0]
    tops = np.repeat(stride * np.arange(len(origins)), origins.shape[1]) - near
    inside = np.clip([-tops, rows - tops], 0, height) * len(taps) // height
    corners = np.column_stack([origins.ravel(), *inside])
    return _Reach(
        corners, taps, targets, (len(origins), origins.shape[1]), start + BLOCK * blocks.size
    )


@kernel
def run_layers(layers: Layers, patch: Floats, sight: Floats, outputs: Floats) -> None:
    """`patch` is flat."""
    count, peak = _convolve_floats(layers, patch)
    stored = weights_at = 0
    for layer in range(len(layers.starts) - 1):
        unit = max(peak, _FAINTEST_PEAK) / BRIGHTEST
        for number, i in enumerate(runs(0, count * LANES)):
            greys = layers.values[i] * (1 / unit) + 0.5
            store_block(layers.inputs, layers.targets[stored + number], greys)
        stored += count
        count, peak, weights_at = _convolve_bytes(layers, layer, weights_at, unit, sight)
    for i in range(len(outputs)):
        outputs[i] = layers.values[i]


@inner_kernel
def _convolve_floats(layers: Layers, patch: Floats) -> tuple[int, float]:
    """Returns how many runs of `values` it has filled, and their peak."""
    bordered, weights, values = layers.bordered, layers.first_weights, layers.values
    rows, columns, width = len(patch) // layers.columns, layers.columns, layers.columns + 2
    for row in range(rows):
        for i in runs(0, columns):
            bordered[i + ((row + 1) * width + 1)] = patch[i + row * columns]
    peak, at, step, taps = lanes(0), 0, _FIRST_STRIDE, layers.first_taps
    for run in runs(0, LANES):
        for top in range(0, rows, step):
            for left in range(0, columns, 4 * step):
                # Four pixels share each fetch of a weight. Unsigned places need no test.
                a = b = c = d = weights[len(taps), run]
                greys = bordered[top * width + left :]
                for tap in range(len(taps)):
                    weight, i = weights[tap, run], np.uintp(np.uint32(taps[tap]))
                    a += weight * greys[i]
                    b += weight * greys[i + np.uintp(step)]
                    c += weight * greys[i + np.uintp(2 * step)]
                    d += weight * greys[i + np.uintp(3 * step)]
                values[run + at], values[run + (at + LANES)] = a, b
                values[run + (at + 2 * LANES)], values[run + (at + 3 * LANES)] = c, d
                peak, at = max(max(max(a, b), max(c, d)), peak), at + 4 * LANES
    return at // LANES, -least(0 - peak)


@inner_kernel
def _convolve_bytes(
    layers: Layers, layer: int, weights_at: int, unit: float, sight: Floats
) -> tuple[int, float, int]:
    """The same, and where the next layer's weights begin. `unit` is that of the inputs."""
    begin, end = layers.starts[layer], layers.starts[layer + 1]
    corners, taps = layers.corners[begin[0] : end[0]], layers.taps[begin[1] : end[1]]
    weights, terms, inputs, peak = layers.weights, layers.terms, layers.inputs, lanes(0)
    count, span = (end[2] - begin[2]) // LANES, len(taps) * BLOCK_WEIGHTS
    # Two runs of outputs share each fetch of an input. Of an odd number, one is done twice.
    for pair in range(0, count, 2):
        run = min(pair, count - 2)
        own = weights_at + run * span
        for i in runs(0, LANES):
            scale, bias = _terms(terms, i + (begin[2] + run * LANES), unit, sight)
            other_scale, other_bias = _terms(terms, i + (begin[2] + (run + 1) * LANES), unit, sight)
            for pixel in range(len(corners)):
                sums = other_sums = no_products()
                for tap in range(np.uint32(corners[pixel, 1]), np.uint32(corners[pixel, 2])):
                    at, tap_at = corners[pixel, 0] + taps[tap], own + tap * BLOCK_WEIGHTS
                    sums = add_products(sums, inputs, at, weights, tap_at)
                    other_sums = add_products(other_sums, inputs, at, weights, tap_at + span)
                one = as_floats(sums) * scale + bias
                other = as_floats(other_sums) * other_scale + other_bias
                layers.values[i + (run * len(corners) + pixel) * LANES] = one
                layers.values[i + ((run + 1) * len(corners) + pixel) * LANES] = other
                peak = max(max(one, other), peak)
    return count * len(corners), -least(0 - peak), weights_at + count * span


@inner_kernel
def _terms(terms: Floats, run: int, unit: float, sight: Floats) -> tuple[float, float]:
    """The factor and the bias that turn a run of sums into outputs."""
    return terms[0, run] * unit, terms[1, run] + terms[2, run] * sight[0] + terms[3, run] * sight[1]
