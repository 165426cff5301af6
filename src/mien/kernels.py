"""How kernels are compiled: once, cached on disk, and run without the GIL."""

import inspect
import threading
import zlib
from collections.abc import Callable
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile a function of plain loops over arrays."""
    # Numba checks a cached kernel against its own file only. With the module's constants and the
    # kernels that it imports in its name, a change to one of those is compiled in too.
    inputs = [
        _fingerprint(value)
        for name, value in function.__globals__.items()
        if not name.startswith("__") and getattr(value, "__module__", "") != function.__module__
    ]
    function.__qualname__ += f"_{zlib.crc32(b''.join(inputs)):x}"
    compiler: Any = numba.njit(
        cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True
    )
    return cast(Function, compiler(function))


def _fingerprint(value: Any) -> bytes:
    """Of a global that Numba would freeze into a kernel; empty for any other."""
    if is_jitted(value):
        return bytes(
            value.__qualname__.encode() + Path(inspect.getfile(value.py_func)).read_bytes()
        )
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value).encode() if isinstance(value, Number | tuple) else b""


def fixed_types(function: Function) -> Function:
    """For a kernel that is called on every frame: a call with other types than the first raises.

    Numba would otherwise compile it again, and hold a live source up for seconds.
    """
    dispatcher: Any = function
    is_compiled = False
    first_call = threading.Lock()

    def call(*arguments: Any) -> Any:
        nonlocal is_compiled
        if is_compiled:
            return dispatcher(*arguments)
        with first_call:
            result = dispatcher(*arguments)
            dispatcher.disable_compile()
            is_compiled = True
        return result

    return cast(Function, call)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]

    def on_start(self, event: object) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, event: object) -> None:
        pass


def on_compile(callback: Callable[[], object]) -> None:
    """Call back once, when a kernel that is not in the cache starts to compile."""
    event.register("numba:compile", _FirstCompilation(callback))
