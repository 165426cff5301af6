"""Sums of products of bytes on lanes: the arithmetic of a network in 8 bits.

A *block* is sixteen neighbouring inputs from 0 to 255. Each lane has sixteen weights for it, from
-127 to 127. Processors multiply bytes fastest into 16 bits, so a lane sums a block in two halves of
eight products, and `pack_weights` scales the weights until no half can overflow. The sums are then
exact, and the same on every processor.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from mien.arrays import Floats
from mien.kernels.lanes import (
    FLOAT_LANES,
    FLOATS,
    INTS,
    LANES,
    WHOLE_LANES,
    call,
    intrinsic,
    pointer_to,
    spread,
)

BLOCK = 16
BLOCK_WEIGHTS = BLOCK * LANES
BRIGHTEST = 255
_STEPS = 4  # of a block: each takes four inputs, two for either half
_MOST_IN_HALF = (2**15 - 1) // BRIGHTEST
_BYTE, _SHORT, _INT = (ir.IntType(bits) for bits in (8, 16, 32))
# The best first: a vector's size, and the instructions that add pairs of products of bytes and of
# 16-bit numbers. Other processors get plain arithmetic.
_INSTRUCTIONS = {
    "+avx512bw": (64, "llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
    "+avx2": (32, "llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
}


def pack_weights(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Weights (outputs, inputs) as bytes, by run of outputs and then by block; each output's unit.

    There must be whole runs of outputs, and whole blocks of inputs.
    """
    # By run, lane, block, step, half, and the place in a pair.
    parts = weights.reshape(-1, LANES, weights.shape[1] // BLOCK, _STEPS, 2, 2)
    signed, unsigned = (np.einsum("rlbshp->rlbh", x) for x in (parts, abs(parts)))
    fullest = (abs(signed) + unsigned).max((2, 3)) / 2  # the greatest sum of one sign in a half
    # Rounding can add a half to each of its eight weights.
    units = np.maximum(fullest, 1e-20) / (_MOST_IN_HALF - 4)
    whole = np.rint(parts / units[..., None, None, None, None])
    return whole.transpose(0, 2, 3, 1, 4, 5).astype(np.int8).ravel(), units.ravel()


@intrinsic
def no_products(_: Any) -> Any:
    """Sums of 0, to begin with."""
    return WHOLE_LANES(), lambda *_: INTS(None)


@intrinsic
def add_products(_: Any, sums: Any, inputs: Any, at: Any, weights: Any, weights_at: Any) -> Any:
    """`sums`, plus the block `at` a place in flat `inputs` times its packed `weights`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        known = (entry for name, entry in _INSTRUCTIONS.items() if name in features)
        size, of_bytes, of_shorts = next(known, (4 * LANES, None, None))
        quads = _address(context, builder, signature, values, 1, BLOCK, _INT)
        vector = ir.VectorType(_BYTE, size)
        rows = _address(context, builder, signature, values, 3, BLOCK_WEIGHTS, vector)
        count, ones = 4 * LANES // size, ir.VectorType(_SHORT, size // 2)([1] * (size // 2))

        def step_of(part: int, step: int) -> Any:
            quad = spread(builder, builder.load(builder.gep(quads, [_INT(step)]), align=1))
            repeated = builder.bitcast(_pick(builder, quad, quad, range(size // 4)), vector)
            row = builder.load(builder.gep(rows, [_INT(step * count + part)]), align=1)
            return _paired_products(builder, of_bytes, builder.lshr, repeated, row)

        parts = []
        for part in range(count):
            halves = reduce(builder.add, (step_of(part, step) for step in range(_STEPS)))
            parts.append(_paired_products(builder, of_shorts, builder.ashr, halves, ones))
        return builder.add(values[0], _pick(builder, parts[0], parts[-1], range(LANES)))

    return WHOLE_LANES(sums, inputs, at, weights, weights_at), build


def _paired_products(
    builder: Any, instruction: str | None, shift_down: Callable[..., Any], inputs: Any, weights: Any
) -> Any:
    """The sum of each two neighbouring products, in numbers of twice the width."""
    count, width = inputs.type.count // 2, inputs.type.element.width
    result = ir.VectorType(ir.IntType(2 * width), count)
    if instruction:
        return call(builder, instruction, result, inputs, weights)
    upper, bits = [builder.bitcast(x, result) for x in (inputs, weights)], result([width] * count)
    lower = [builder.shl(x, bits) for x in upper]
    return builder.add(
        *(builder.mul(shift_down(x, bits), builder.ashr(w, bits)) for x, w in (lower, upper))
    )


def _pick(builder: Any, one: Any, other: Any, places: range) -> Any:
    """These places of two vectors that lie end to end."""
    return builder.shuffle_vector(one, other, ir.VectorType(_INT, len(places))(list(places)))


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    """Sums of products, for the arithmetic of lanes."""
    return FLOAT_LANES(sums), lambda c, builder, s, values: builder.sitofp(values[0], FLOATS)


@intrinsic
def store_block(_: Any, inputs: Any, at: Any, greys: Any) -> Any:
    """Round lanes down to a block. What lies beyond 0 and 255 is cut off."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        whole, block = builder.fptosi(values[2], INTS), ir.VectorType(_BYTE, BLOCK)
        for name, limit in (("smax", 0), ("smin", BRIGHTEST)):
            whole = call(builder, f"llvm.{name}.v{LANES}i32", INTS, whole, INTS([limit] * LANES))
        target = _address(context, builder, signature, values, 0, BLOCK, block)
        builder.store(builder.trunc(whole, block), target, 1)

    return types.void(inputs, at, greys), build


def _address(
    context: Any, builder: Any, signature: Any, values: Any, argument: int, length: int, to: Any
) -> Any:
    """Of `length` bytes in the array at `argument`, from the place that the next argument gives."""
    (kind, place_kind), (array, place) = signature.args[argument:][:2], values[argument:][:2]
    first = context.cast(builder, place, place_kind, types.intp)
    if context.enable_boundscheck:
        pointer_to(context, builder, kind, array, [builder.add(first, first.type(length - 1))])
    return builder.bitcast(pointer_to(context, builder, kind, array, [first]), to.as_pointer())
