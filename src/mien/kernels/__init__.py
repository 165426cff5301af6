"""Numba as mien uses it: how kernels are compiled, their structs, and their vector arithmetic."""

from mien.kernels.compiler import fixed_types, inlined_kernel, inner_kernel, kernel
from mien.kernels.struct import Struct

__all__ = ["Struct", "fixed_types", "inlined_kernel", "inner_kernel", "kernel"]
