"""State that Python and kernels share, and that reaches a kernel as a single address.

Numba takes a named tuple apart on every call, which for a head model costs as much as the work.
"""

import ctypes
import dataclasses
import struct as packing
import zlib
from typing import Any, ClassVar, dataclass_transform

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array

from mien.kernels.memory import address_of

_MOST_FIELDS = 12
_WORDS = 4  # of 8 bytes, for each field: a number, or an address and up to three lengths
_NUMBERS: dict[Any, tuple[Any, str]] = {
    float: (types.float64, "d"),
    int: (types.int64, "q"),
    bool: (types.boolean, "?"),
}
_PACK_WORDS = [packing.Struct(f"{count}q").pack_into for count in range(_WORDS + 1)]
_Memory: Any = ctypes.c_int64 * (_MOST_FIELDS * _WORDS)


@dataclass_transform(eq_default=False)
class Struct(_Memory):  # type: ignore[misc]
    """A dataclass of numbers, contiguous arrays and other structs, with the same fields in kernels.

    Both sides may change a number or an array's contents. Only Python may replace an array or a
    struct, and only by one of the same type.
    """

    _kinds: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls._kinds = {}
        for place, field in enumerate(dataclasses.fields(dataclasses.dataclass(eq=False)(cls))):
            holder = _Number if field.type in _NUMBERS else _Reference
            setattr(cls, field.name, holder(field, 8 * _WORDS * place))
            cls._kinds[field.name] = _NUMBERS[field.type][0] if holder is _Number else None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy needs addresses of its own."""
        return type(self), tuple(getattr(self, name) for name in self._kinds)


class _Number:
    def __init__(self, field: dataclasses.Field[Any], offset: int) -> None:
        self._format, self._offset = packing.Struct(_NUMBERS[field.type][1]), offset

    def __get__(self, struct: Struct, _: type) -> Any:
        return self._format.unpack_from(struct, self._offset)[0]

    def __set__(self, struct: Struct, value: Any) -> None:
        self._format.pack_into(struct, self._offset, value)


class _Reference:
    """Python reads it from the struct's dictionary, which also keeps it alive."""

    def __init__(self, field: dataclasses.Field[Any], offset: int) -> None:
        self._name, self._offset = field.name, offset
        self._form: object = None

    def __set__(self, struct: Struct, value: Any) -> None:
        form: object
        if isinstance(value, Struct):
            form, words = type(value), [ctypes.addressof(value)]
        else:
            form, words = (value.dtype, value.ndim), [address_of(value), *value.shape]
        if self._form is None:
            struct._kinds[self._name], self._form = numba.typeof(value), form
        elif form != self._form:
            raise TypeError(f"{self._name} must be {self._form}, not {form}")
        _PACK_WORDS[len(words)](struct, self._offset, *words)
        struct.__dict__[self._name] = value


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: tuple[tuple[str, Any], ...]) -> None:
        self.fields = dict(fields)
        # Numba tells compiled functions apart by the names of their types.
        super().__init__(f"{name}_{zlib.crc32(repr(fields).encode()):x}")


extending.register_model(_StructType)(extending.models.OpaqueModel)
extending.typeof_impl.register(Struct)(
    lambda struct, _: _StructType(type(struct).__name__, tuple(struct._kinds.items()))
)


@extending.unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox(_: Any, struct: Any, c: Any) -> Any:
    buffer = c.pyapi.alloca_buffer()
    c.pyapi.get_buffer(struct, buffer)
    address = c.builder.load(c.builder.bitcast(buffer, cgutils.voidptr_t.as_pointer()))
    c.pyapi.release_buffer(buffer)
    return extending.NativeValue(address)


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields.get(name)


def _pointer(
    builder: Any, struct: _StructType, address: Any, name: str, to: Any, word: int = 0
) -> Any:
    offset = 8 * (_WORDS * list(struct.fields).index(name) + word)
    return builder.bitcast(builder.gep(address, [ir.IntType(64)(offset)]), to.as_pointer())


@extending.lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    def fixed_word(to: Any, word: int) -> Any:
        value = builder.load(_pointer(builder, struct, address, name, to, word))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # may leave a loop
        return value

    kind = struct.fields[name]
    if isinstance(kind, _StructType):
        return fixed_word(cgutils.voidptr_t, 0)
    if not isinstance(kind, types.Array):
        pointer = _pointer(builder, struct, address, name, context.get_data_type(kind))
        return context.unpack_value(builder, kind, pointer)
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    shape = [fixed_word(cgutils.intp_t, 1 + axis) for axis in range(kind.ndim)]
    strides = [cgutils.intp_t(context.get_abi_sizeof(item))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = fixed_word(item.as_pointer(), 0)
    populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return imputils.impl_ret_untracked(context, builder, kind, array._getvalue())


@extending.lower_setattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, given), (address, value) = signature.args, arguments
    kind = struct.fields[name]
    if not isinstance(kind, types.Number | types.Boolean):
        raise TypeError(f"a kernel cannot replace {name}")
    pointer = _pointer(builder, struct, address, name, context.get_data_type(kind))
    context.pack_value(builder, kind, context.cast(builder, value, given, kind), pointer)
