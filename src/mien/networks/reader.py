"""Runs mien's own small networks, which `scripts/readers/` trains."""

import threading
from functools import cache

from mien.arrays import Floats
from mien.networks.network import load_interpreter


class _LoadedReader:
    def __init__(self, name: str) -> None:
        self.interpreter = interpreter = load_interpreter(f"readers/{name}.tflite")
        self.patches, self.sights = (
            interpreter.tensor(entry["index"]) for entry in interpreter.get_input_details()
        )
        self.output = interpreter.get_output_details()[0]["index"]


class _LoadedReaders(threading.local):
    """An interpreter serves one thread."""

    def __init__(self) -> None:
        self.get = cache(_LoadedReader)


_LOADED = _LoadedReaders()


def run_reader(name: str, patches: Floats, sights: Floats) -> Floats:
    """The outputs (n, k) for patches (n, rows, columns, 1), seen along `sights` (n, 2)."""
    reader = _LOADED.get(name)
    reader.patches()[:] = patches
    reader.sights()[:] = sights
    reader.interpreter.invoke()
    outputs: Floats = reader.interpreter.get_tensor(reader.output)
    return outputs
