"""How kernels are compiled: once, cached on disk, and run without the GIL."""

import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile a function of plain loops over arrays."""
    # Numba checks a cached kernel against its own file only. With the files of the kernels that
    # it imports in its name, a change to one of those is compiled in too.
    imported = sorted(
        (other.__qualname__, other.py_func.__code__.co_filename)
        for other in function.__globals__.values()
        if is_jitted(other) and other.__module__ != function.__module__
    )
    sources = b"".join(name.encode() + Path(file).read_bytes() for name, file in imported)
    function.__qualname__ += f"_{zlib.crc32(sources):x}"
    compiler: Any = numba.njit(
        cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True
    )
    return cast(Function, compiler(function))


def direct(function: Function) -> Function:
    """A faster way into a kernel whose arguments have the same types on every call.

    Numba otherwise looks up the type of each array in each tuple, which takes a sixth of a frame.
    With bounds checks on, as in the tests, a call with other types is refused.
    """
    dispatcher: Any = function
    entry: Any = None
    first_call = threading.Lock()

    def entry_for(arguments: tuple[Any, ...]) -> Any:
        compiled = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        if not numba.config.BOUNDSCHECK:
            return compiled
        dispatcher.disable_compile()
        return dispatcher

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            with first_call:
                entry = entry or entry_for(arguments)
        return entry(*arguments)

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
