"""Sixteen `float32` at once, in kernels.

    for i in runs(0, len(values)):
        scaled[i] = max(2 * values[i + 1], 0)

A *run* is sixteen neighbouring places along an array's last axis, which must be padded to hold it.
Indexing with one gives *lanes*, which have a number's arithmetic; a comparison gives 0 or 1. Lanes
of whole numbers are an index or sums of products. LLVM maps them to the processor's vectors.

Numba can vectorise plain loops, but makes several versions of each, for lengths and overlaps that
never occur here. Those take long to compile, and leave our short loops half scalar.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numpy.typing import NDArray

from mien.kernels.memory import address_of

LANES = 16
_FLOAT, _INT, _WORD = ir.FloatType(), ir.IntType(32), cgutils.intp_t
FLOATS, INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_PAIR = ir.IntType(16)  # of neighbouring pixels, the left one in its low byte
_FLAGS = ("reassoc", "contract", "nsz")
_CACHE_LINE = 64
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


def zeros(*shape: int, dtype: Any = np.float32) -> NDArray[Any]:
    """An array whose last axis is padded to whole runs, each of which lies in one cache line."""
    shape = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    memory = np.zeros(np.dtype(dtype).itemsize * math.prod(shape) + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -address_of(memory) % _CACHE_LINE)


def padded(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in such an array."""
    wider = zeros(*array.shape, dtype=array.dtype)
    wider[..., : array.shape[-1]] = array
    return wider


def runs(start: int, stop: int) -> Iterator[Any]:
    """The runs that cover these places. A number can be added to a run, or taken from it."""
    raise TypeError("for kernels only")


class _Lanes(types.Type):  # type: ignore[misc]
    pass


class _Run(types.Type):  # type: ignore[misc]
    pass


class _Runs(types.SimpleIteratorType):  # type: ignore[misc]
    pass


FLOAT_LANES, WHOLE_LANES, _run = _Lanes("FloatLanes"), _Lanes("WholeLanes"), _Run("Run")
_runs = _Runs("Runs", _run)
_models = extending.models
extending.register_model(_Run)(lambda manager, kind: _models.PrimitiveModel(manager, kind, _WORD))
extending.register_model(_Lanes)(
    lambda manager, kind: _models.PrimitiveModel(
        manager, kind, FLOATS if kind == FLOAT_LANES else INTS
    )
)
extending.register_model(_Runs)(
    lambda manager, kind: _models.StructModel(
        manager, kind, [("start", types.EphemeralPointer(types.intp)), ("stop", types.intp)]
    )
)
extending.type_callable(runs)(lambda _: lambda start, stop: _runs)
extending.lower_builtin("getiter", _Runs)(lambda context, builder, signature, values: values[0])


@extending.lower_builtin(runs, types.Integer, types.Integer)  # type: ignore[untyped-decorator]
def _begin_runs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    state = context.make_helper(builder, _runs)
    start, state.stop = (
        context.cast(builder, *pair, types.intp)
        for pair in zip(values, signature.args, strict=True)
    )
    state.start = cgutils.alloca_once_value(builder, start)
    return state._getvalue()


@extending.lower_builtin("iternext", _Runs)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_run(context: Any, builder: Any, _: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, _runs, values[0])
    start = builder.load(state.start)
    result.set_valid(builder.icmp_signed("<", start, state.stop))
    result.yield_(start)
    builder.store(builder.add(start, _WORD(LANES)), state.start)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def spread(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(ir.Undefined)
    return builder.shuffle_vector(builder.insert_element(empty, number, _INT(0)), empty, INTS(None))


def _as_floats(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == FLOAT_LANES:
        return value
    return spread(builder, context.cast(builder, value, kind, types.float32))


def _define(function: Any, build: Callable[..., Any], operands: int) -> None:
    """Let `function` take lanes, or lanes and a number."""

    def result(one: Any, other: Any = FLOAT_LANES) -> Any:
        are_numbers = all(k == FLOAT_LANES or isinstance(k, types.Number) for k in (one, other))
        return FLOAT_LANES if are_numbers and FLOAT_LANES in (one, other)[:operands] else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_floats(context, builder, *pair) for pair in pairs))

    extending.type_callable(function)(
        lambda _: result if operands == 2 else lambda one: result(one)
    )
    mixed = [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]
    for kinds in mixed if operands == 2 else [(_Lanes,)]:
        extending.lower_builtin(function, *kinds)(lower)


def _define_arithmetic(name: str, instruction: str) -> None:
    for function in (getattr(operator, name), getattr(operator, f"i{name}")):
        _define(function, lambda b, x, y: getattr(b, instruction)(x, y, flags=_FLAGS), 2)


def _define_order(comparison: Any, extreme: Any, sign: str) -> None:
    """`min` and `max` give their second operand in place of NaN."""
    _define(comparison, lambda b, x, y: b.uitofp(b.fcmp_ordered(sign, x, y), FLOATS), 2)
    _define(extreme, lambda b, x, y: b.select(b.fcmp_ordered(sign, x, y), x, y), 2)


def _define_function(function: Any, name: str) -> None:
    _define(function, lambda b, x: call(b, f"llvm.{name}.v{LANES}f32", FLOATS, x), 1)


def _define_shift(name: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offset = context.cast(builder, values[1], signature.args[1], types.intp)
        return getattr(builder, name)(values[0], offset)

    function = getattr(operator, name)
    extending.type_callable(function)(lambda _: lambda run, offset: _run if run == _run else None)
    extending.lower_builtin(function, _Run, types.Integer)(lower)


for _names in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_arithmetic(*_names)
_define_order(operator.lt, min, "<")
_define_order(operator.gt, max, ">")
_define_function(abs, "fabs")
_define_function(math.sqrt, "sqrt")
_define_function(math.floor, "floor")
_define_shift("add")
_define_shift("sub")


@intrinsic
def lanes(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return FLOAT_LANES(number), lambda c, builder, s, values: _as_floats(
        c, builder, values[0], number
    )


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        result = call(builder, name, _FLOAT, _FLOAT(-0.0), values[0])
        result.fastmath.add("reassoc")
        return result

    return types.float32(FLOAT_LANES), build


@intrinsic
def least(_: Any, values: Any) -> Any:
    """The least of the lanes."""
    name = f"llvm.vector.reduce.fmin.v{LANES}f32"
    return types.float32(FLOAT_LANES), lambda c, builder, s, values: call(
        builder, name, _FLOAT, *values
    )


def pointer_to(context: Any, builder: Any, kind: Any, array: Any, places: list[Any]) -> Any:
    array, is_checked = (
        context.make_array(kind)(context, builder, array),
        context.enable_boundscheck,
    )
    return cgutils.get_item_pointer(context, builder, kind, array, places, boundscheck=is_checked)


def _run_pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """To the lanes at `array[..., run]`."""
    (kind, index_kind), (array, index) = signature.args[:2], values[:2]
    *rows, start = [index] if index_kind == _run else cgutils.unpack_tuple(builder, index)
    rows = [context.cast(builder, row, index_kind[i], types.intp) for i, row in enumerate(rows)]
    if context.enable_boundscheck:
        pointer_to(context, builder, kind, array, [*rows, builder.add(start, _WORD(LANES - 1))])
    first = pointer_to(context, builder, kind, array, [*rows, start])
    return builder.bitcast(first, vector.as_pointer())


def _lane_pointers(context: Any, builder: Any, kind: Any, array: Any, places: Any) -> Iterator[Any]:
    """To each of the `places` in a flat array."""
    flat = context.make_array(kind)(context, builder, array)
    for lane in range(LANES):
        place = builder.zext(builder.extract_element(places, _INT(lane)), _WORD)
        if context.enable_boundscheck:
            pointer_to(context, builder, kind, array, [place])
        yield builder.gep(flat.data, [place])


def _lanes_of(builder: Any, numbers: Iterator[Any], vector: Any) -> Any:
    """Fetching them one by one is faster than the processor's own gather."""
    values = vector(ir.Undefined)
    for lane, number in enumerate(numbers):
        values = builder.insert_element(values, number, _INT(lane))
    return values


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if index == WHOLE_LANES:
            pointers = _lane_pointers(context, builder, array, *values)
            return _lanes_of(builder, map(builder.load, pointers), FLOATS)
        vector = context.get_value_type(signature.return_type)
        return builder.load(_run_pointer(context, builder, signature, values, vector), align=4)

    return {types.float32: FLOAT_LANES, types.int32: WHOLE_LANES}[array.dtype](array, index), build


@intrinsic
def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        floats = _as_floats(context, builder, values[2], value)
        if index == WHOLE_LANES:
            for lane, pointer in enumerate(_lane_pointers(context, builder, array, *values[:2])):
                builder.store(builder.extract_element(floats, _INT(lane)), pointer)
        else:
            builder.store(floats, _run_pointer(context, builder, signature, values, FLOATS), 4)

    return (types.void(array, index, value), build) if array.dtype == types.float32 else None


def _names_lanes(array: Any, index: Any) -> bool:
    places = list(index) if isinstance(index, types.BaseTuple) else [index]
    is_whole = isinstance(array, types.Array) and array.layout == "C" and array.ndim == len(places)
    return is_whole and (places == [WHOLE_LANES] or places[-1] == _run)


def _get(array: Any, index: Any) -> Any:
    return (lambda array, index: _load(array, index)) if _names_lanes(array, index) else None


def _set(array: Any, index: Any, value: Any) -> Any:
    is_ours = _names_lanes(array, index)
    return (lambda array, index, value: _store(array, index, value)) if is_ours else None


extending.overload(operator.getitem, jit_options={"_nrt": False}, strict=False)(_get)
extending.overload(operator.setitem, jit_options={"_nrt": False}, strict=False)(_set)


@intrinsic
def four_pixels(_: Any, pixels: Any, columns: Any, row: Any, column: Any) -> Any:
    """The greys at a whole `row` and `column` of a flat image, to the right, below, and both."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = context.cast(builder, values[1], columns, types.int32)
        down, across = (builder.fptosi(value, INTS) for value in values[2:])
        places = builder.add(builder.mul(down, spread(builder, width)), across)
        if context.enable_boundscheck:
            last = builder.add(places, spread(builder, builder.add(width, _INT(1))))
            list(_lane_pointers(context, builder, pixels, values[0], last))

        above = list(_lane_pointers(context, builder, pixels, values[0], places))
        floats = []
        for pointers in (above, [builder.gep(pointer, [width]) for pointer in above]):
            loaded = (
                builder.load(builder.bitcast(p, _PAIR.as_pointer()), align=1) for p in pointers
            )
            pairs = builder.zext(_lanes_of(builder, loaded, ir.VectorType(_PAIR, LANES)), INTS)
            greys = builder.and_(pairs, INTS([255] * LANES)), builder.lshr(pairs, INTS([8] * LANES))
            floats += [builder.sitofp(grey, FLOATS) for grey in greys]
        return context.make_tuple(builder, signature.return_type, floats)

    return types.UniTuple(FLOAT_LANES, 4)(pixels, columns, row, column), build
