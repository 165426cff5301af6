"""mien's own small networks, which `scripts/readers/` trains."""

import threading
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct, inner_kernel
from mien.kernels.lanes import zeros
from mien.networks.layers import Layer, Layers, require_runnable, run_layers

_PATCHES = {"eye": 2, "mouth": 1, "brow": 2}  # on a frame
_MOST_VALUES = 24 * 24 * 16  # the mouth's, after its first layer


class Reader(Struct):
    """Write patches and sights into it, `read`, and find the outputs there."""

    layers: Layers
    patches: Floats
    """(n, pixels)"""
    sights: Floats
    """(n, 2): x and y of the line of sight to each patch."""
    outputs: Floats
    """(n, outputs)"""

    @classmethod
    def load(cls, part: str, count: int, room: Floats) -> Reader:
        """For `count` patches on a frame."""
        with files("mien.networks").joinpath(f"readers/{part}.npz").open("rb") as file:
            arrays = dict(np.load(file))
        layers = [
            Layer(arrays[f"weights_{i}"].astype(np.float32), arrays[f"biases_{i}"], stride)
            for i, stride in enumerate(arrays["strides"].tolist())
        ]
        rows, columns = arrays["patch_size"].tolist()
        sights, outputs = (np.zeros((count, n), np.float32) for n in (2, len(layers[-1].weights)))
        patches = zeros(count, rows * columns)
        return cls(Layers.of(layers, rows, columns, room), patches, sights, outputs)


def save_reader(path: Path, layers: Sequence[Layer], rows: int, columns: int) -> None:
    """Write what `Reader.load` reads."""
    require_runnable(layers, rows, columns)
    arrays = {"strides": np.array([layer.stride for layer in layers])}
    for i, (weights, biases, _) in enumerate(layers):
        arrays |= {f"weights_{i}": weights.astype(np.float16), f"biases_{i}": biases}
    np.savez(path, allow_pickle=False, patch_size=(rows, columns), **arrays)


@inner_kernel
def read(reader: Reader) -> None:
    for i in range(len(reader.patches)):
        run_layers(reader.layers, reader.patches[i], reader.sights[i], reader.outputs[i])


class Readers(Struct):
    eye: Reader
    mouth: Reader
    brow: Reader


_LOADED = threading.local()


def own_readers() -> Readers:
    """Those of this thread, since they hold their room to work."""
    if not hasattr(_LOADED, "readers"):
        room = zeros(_MOST_VALUES)  # one for all takes less of the processor's cache
        _LOADED.readers = Readers(*(Reader.load(*entry, room) for entry in _PATCHES.items()))
    readers: Readers = _LOADED.readers
    return readers
