"""How kernels are compiled: once, cached on disk, and run without the GIL."""

import inspect
import threading
import zlib
from collections.abc import Callable
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

_OPTIONS = {
    # Enough freedom to reorder sums, while NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # kernels allocate nothing, and so need not count references
}
_OWN_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_INNER_KERNELS: set[Callable[..., Any]] = set()
_ANY_PICTURE = numba.types.Array(numba.uint8, 3, "A", readonly=True)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function of plain loops over arrays and structs."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(_renamed(function)))


def inner_kernel[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """For a step that only other kernels call. It takes less time to compile."""
    _INNER_KERNELS.add(_renamed(function))
    return cast(Function, register_jitable(**_OPTIONS, **options)(function))


def inlined_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For an inner kernel that is the body of a loop, yet too long for LLVM to put it there."""
    return inner_kernel(function, forceinline=True)


def _renamed[Function: Callable[..., Any]](function: Function) -> Function:
    """Numba checks a cached kernel against its own file only.

    With the module's constants and the kernels that it imports in its name, a change to one of
    those is compiled in too.
    """
    inputs = [_fingerprint(x) for name, x in function.__globals__.items() if name[:2] != "__"]
    function.__qualname__ += f"_{zlib.crc32(b''.join([_OWN_SOURCE, *inputs])):x}"
    return function


def _fingerprint(value: Any) -> bytes:
    """Of a global that Numba would freeze into a kernel; empty for any other."""
    if is_jitted(value) or (inspect.isfunction(value) and value in _INNER_KERNELS):
        return bytes(value.__qualname__.encode() + _source(inspect.getfile(inspect.unwrap(value))))
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value).encode() if isinstance(value, Number | tuple) else b""


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


def fixed_types[Function: Callable[..., Any]](function: Function) -> Function:
    """For a kernel that is called on every frame: it keeps the types of its first call.

    Numbers are converted to those, and other arrays or structs raise. Numba would otherwise compile
    again, and hold a live source up for seconds. A picture (rows, columns, channels) may have any
    strides, and be read-only.
    """
    dispatcher: Any = function
    first_call = threading.Lock()

    def compile_once(*arguments: Any) -> Any:
        with first_call:
            if not dispatcher.signatures:
                dispatcher.compile(tuple(map(_widest_type, arguments)))
            dispatcher.disable_compile()  # also if a full disk cut the first call short
        return dispatcher

    # Numba asks this only when it has nothing to run, so later calls pass through no Python.
    dispatcher._compile_for_args = compile_once
    return function


def _widest_type(value: Any) -> Any:
    is_picture = isinstance(value, np.ndarray) and (value.dtype, value.ndim) == (np.uint8, 3)
    return _ANY_PICTURE if is_picture else numba.typeof(value)
