"""A small network as kernels run it: a convolution in floats, then any layers in 8 bits.

On one channel, bytes would save little. Each layer's outputs are rounded to 255ths of their peak in
this run, so nothing needs calibrating and nothing is clipped.
"""

from collections.abc import Sequence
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
    """For each output pixel, where its filter begins in `inputs`."""
    taps: Indices
    """From there to each tap."""
    weights: NDArray[np.int8]
    terms: Floats
    """(4, outputs): the weights' unit, then `Layer.biases`."""
    values: Floats
    """A layer's outputs, by run of channels and then by pixel."""
    targets: Indices
    """For each such run of each layer, its place in `inputs`."""
    inputs: Pixels
    """Those of all later layers, each within its border of zeros."""
    columns: int
    """Of a patch: a whole number of runs."""

    @classmethod
    def of(cls, layers: Sequence[Layer], rows: int, columns: int) -> "Layers":
        """The first layer must be 4x4, with a stride of 2 and one run of outputs."""
        first, *later = layers
        bordered = np.arange((rows + 2) * (columns + 2), dtype=np.int32).reshape(rows + 2, -1)
        patch_columns, rows, columns = columns, rows // _FIRST_STRIDE, columns // _FIRST_STRIDE
        values = zeros(rows * columns * LANES)
        corners, taps, targets, weights, terms, used = [], [], [], [], [], 0
        for filters, biases, stride in later:
            height, width, channels = filters.shape[1:]
            # An odd pixel of border goes to the far side.
            near, far = ((max(height - stride, 0) + odd) // 2 for odd in range(2))
            shape = rows + near + far, columns + near + far, channels // BLOCK
            blocks = used + BLOCK * np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
            targets.append(blocks[near:, near:][:rows, :columns].transpose(2, 0, 1).ravel())
            taps.append(blocks[:height, :width].ravel() - used)
            origins = blocks[: shape[0] - height + 1 : stride, : shape[1] - width + 1 : stride, 0]
            corners.append(origins.ravel())
            (rows, columns), used = origins.shape, used + BLOCK * blocks.size
            packed, units = pack_weights(padded(filters.reshape(len(filters), -1).T).T)
            weights.append(packed)
            terms.append(np.vstack([units, padded(biases)]).T)
        counts = [[0, *map(len, entries)] for entries in (corners, taps, terms)]
        return cls(
            padded(np.vstack([first.weights.reshape(LANES, -1).T, first.biases[0]])),
            zeros(bordered.size),
            bordered[:_FIRST_SIZE, :_FIRST_SIZE].flatten(),
            np.cumsum(counts, 1, np.int32).T.copy(),
            np.concatenate(corners),
            np.concatenate(taps),
            padded(np.concatenate(weights)),
            padded(np.concatenate(terms).T),
            values,
            np.concatenate(targets),
            zeros(used, dtype=np.uint8),
            patch_columns,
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
    begin, end, terms, inputs = (
        layers.starts[layer],
        layers.starts[layer + 1],
        layers.terms,
        layers.inputs,
    )
    corners, taps = layers.corners[begin[0] : end[0]], layers.taps[begin[1] : end[1]]
    weights, peak, at = layers.weights, lanes(0), 0
    for o in runs(begin[2], end[2]):
        scale = terms[0, o] * unit
        bias = terms[1, o] + terms[2, o] * sight[0] + terms[3, o] * sight[1]
        for pixel in range(len(corners)):
            sums = no_products()
            for tap in range(len(taps)):
                sums = add_products(
                    sums,
                    inputs,
                    corners[pixel] + taps[tap],
                    weights,
                    weights_at + tap * BLOCK_WEIGHTS,
                )
            value = as_floats(sums) * scale + bias
            for i in runs(at, at + LANES):
                layers.values[i] = value
            peak, at = max(value, peak), at + LANES
        weights_at += len(taps) * BLOCK_WEIGHTS
    return at // LANES, -least(0 - peak), weights_at
