import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mien.kernels.lanes import zeros
from mien.networks.layers import Layer, Layers, run_layers
from mien.networks.reader import own_readers
from mien.tracking.expression.outputs import BROW_GRID, MOUTH_GRID
from mien.tracking.eyes.reader import EYE_GRID

ROWS, COLUMNS = 24, 32


@pytest.fixture(scope="module")
def layers():
    """Strides of 2 and 1, a dense layer on oblong maps, and outputs that do not fill a run."""
    rng = np.random.default_rng(0)
    shapes = [(16, 4, 4, 1), (32, 3, 3, 16), (48, 3, 3, 32), (32, 6, 8, 48), (20, 1, 1, 32)]
    return [
        Layer(
            np.float32(rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))),
            np.float32(rng.normal(size=(3, shape[0])) * [[0.2], [number > 0], [number > 0]]),
            stride,
        )
        for number, (shape, stride) in enumerate(zip(shapes, (2, 2, 1, 8, 1), strict=True))
    ]


def in_floats(layers, patch, sight):
    maps = patch[..., None]
    for weights, biases, stride in layers:
        border = max(weights.shape[1] - stride, 0)
        maps = np.pad(maps, [(border // 2, border - border // 2)] * 2 + [(0, 0)])
        windows = sliding_window_view(maps, weights.shape[1:3], (0, 1))[::stride, ::stride]
        sums = np.einsum("rcihw,ohwi->rco", windows, weights) + biases[0] + sight @ biases[1:]
        maps = np.maximum(sums, 0)
    return sums.ravel()


def test_8_bits_give_what_floats_give_whatever_came_before(layers):
    network, outputs = Layers.of(layers, ROWS, COLUMNS, zeros(3072)), np.zeros(20, np.float32)
    rng = np.random.default_rng(1)
    for contrast in (1, 100, 0, 1):
        patch = np.float32(contrast * rng.normal(size=(ROWS, COLUMNS)))
        sight = np.float32(rng.normal(0, 0.3, 2))
        run_layers(network, patch.ravel(), sight, outputs)
        expected = in_floats(layers, patch, sight)
        assert abs(outputs - expected).max() < 0.1 * expected.std()


def test_layers_that_would_overrun_their_memory_are_refused(layers):
    first, second, *rest = layers
    for network, columns, room, cause in [
        (layers, COLUMNS, 3056, "more room"),
        (layers[:3], COLUMNS, 3072, "one pixel"),
        (layers, 24, 3072, "whole runs of columns"),
        ([first._replace(stride=1), second, *rest], COLUMNS, 3072, "first layer"),
        ([first, second._replace(weights=second.weights[:24]), *rest], COLUMNS, 3072, "blocks"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Layers.of(network, ROWS, columns, zeros(room))


def test_the_shipped_readers_take_the_patches_that_the_tracker_writes():
    readers = own_readers()
    grids = EYE_GRID, MOUTH_GRID, BROW_GRID
    for reader, grid in zip((readers.eye, readers.mouth, readers.brow), grids, strict=True):
        assert reader.patches.shape[1] == grid.rows * grid.columns
        assert reader.layers.columns == grid.columns
