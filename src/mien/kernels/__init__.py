"""Numba as mien uses it: how kernels are compiled, their structs, and their vector arithmetic."""

from mien.kernels.compiler import fixed_types, inner_kernel, kernel, on_compile
from mien.kernels.struct import Struct

__all__ = ["Struct", "fixed_types", "inner_kernel", "kernel", "on_compile"]
