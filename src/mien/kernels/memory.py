"""Addresses: of arrays, and of a picture that is not in the processor's cache."""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

_intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


def address_of(array: NDArray[Any]) -> int:
    """Of the first element. An array that is read-only or not contiguous raises a `TypeError`."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data)) if array.size else 0


@_intrinsic
def byte_pointer(_: Any, address: Any) -> Any:
    """It can be indexed, and nothing checks where."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.uint8)(address), build


@_intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the cache line at an address, without waiting for it. Any address is harmless."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, used_once, is_data = number(0), number(0), number(1)
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        builder.call(function, [pointer, to_read, used_once, is_data])

    return types.void(types.intp), build
