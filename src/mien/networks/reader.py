"""Runs mien's own small networks, which `scripts/readers/` trains."""

import ctypes
import threading
from typing import Any, cast

import numpy as np

from mien.arrays import Floats
from mien.kernels import Struct
from mien.networks.network import load_interpreter


class Tensors(Struct):
    """The inputs and outputs of one network, in its own memory."""

    patches: Floats
    """(n, pixels)"""
    sights: Floats
    """(n, 2): x and y of the line of sight to each patch."""
    outputs: Floats
    """(n, outputs)"""


class ReaderTensors(Struct):
    eye: Tensors
    mouth: Tensors
    brow: Tensors


class Readers:
    """Write patches and sights into `tensors`, `run`, and find the outputs there."""

    def __init__(self) -> None:
        names = "eye", "mouth", "brow"
        self._interpreters = [load_interpreter(f"readers/{name}.tflite") for name in names]
        self.tensors = ReaderTensors(*map(_tensors_of, self._interpreters))

    def run(self) -> None:
        for interpreter in self._interpreters:
            interpreter.invoke()


def _tensors_of(interpreter: Any) -> Tensors:
    entries = *interpreter.get_input_details(), *interpreter.get_output_details()
    return Tensors(*(_lasting_view(interpreter, entry["index"]) for entry in entries))


def _lasting_view(interpreter: Any, index: int) -> Floats:
    """LiteRT will not run while its own views exist. Tensors move only if allocated again."""
    tensor = interpreter.tensor(index)()
    memory = (ctypes.c_float * tensor.size).from_address(tensor.ctypes.data)
    return np.ctypeslib.as_array(memory).reshape(len(tensor), -1)


_LOADED = threading.local()


def own_readers() -> Readers:
    """Those of this thread, since an interpreter serves only one."""
    if not hasattr(_LOADED, "readers"):
        _LOADED.readers = Readers()
    return cast(Readers, _LOADED.readers)
