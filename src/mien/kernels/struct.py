"""State that Python and kernels share, and that reaches a kernel as a single address.

Numba takes a named tuple apart on every call, which for a head model costs as much as the work.
"""

import dataclasses
import zlib
from typing import Any, ClassVar, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array

_WORDS = 4  # of 8 bytes, for each field: a number, or an address and up to three lengths
_NUMBERS: dict[Any, tuple[Any, str]] = {
    float: (types.float64, "d"),
    int: (types.int64, "q"),
    bool: (types.boolean, "?"),
}


@dataclass_transform(eq_default=False)
class Struct:
    """A dataclass of numbers, contiguous arrays and other structs, with the same fields in kernels.

    Both sides may change a number or an array's contents. Only Python may replace an array or a
    struct, and only by one of the same type.
    """

    _kinds: ClassVar[dict[str, Any]]
    _numba_type_: ClassVar[Any] = None
    _views: dict[str, memoryview]
    _address: int

    def __init_subclass__(cls) -> None:
        cls._kinds = {}
        described: Any = dataclasses.dataclass(eq=False)(cls)
        for place, field in enumerate(dataclasses.fields(described)):
            holder = _Number if field.type in _NUMBERS else _Reference
            setattr(cls, field.name, holder(field, place * _WORDS))
            cls._kinds[field.name] = _NUMBERS[field.type][0] if holder is _Number else None

    def __new__(cls, *_: Any, **__: Any) -> Any:
        self, memory = super().__new__(cls), np.zeros(8 * _WORDS * len(cls._kinds), np.uint8)
        self._views = {code: memory.data.cast(code) for code in "dq?"}  # type: ignore[call-overload]
        self._address = memory.ctypes.data
        return self

    def __post_init__(self) -> None:
        cls = type(self)
        cls._numba_type_ = cls._numba_type_ or _StructType(cls.__name__, tuple(cls._kinds.items()))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy needs addresses of its own."""
        return type(self), tuple(getattr(self, name) for name in self._kinds)


class _Number:
    def __init__(self, field: dataclasses.Field[Any], word: int) -> None:
        self._code = _NUMBERS[field.type][1]
        self._place = 8 * word if field.type is bool else word

    def __get__(self, struct: Struct, _: type) -> Any:
        return struct._views[self._code][self._place]

    def __set__(self, struct: Struct, value: Any) -> None:
        struct._views[self._code][self._place] = value


class _Reference:
    """Python reads it from the struct's dictionary, which also keeps it alive."""

    def __init__(self, field: dataclasses.Field[Any], word: int) -> None:
        self._name, self._word = field.name, word
        self._form: object = None

    def __set__(self, struct: Struct, value: Any) -> None:
        form: object
        if isinstance(value, Struct):
            form, words = type(value), [value._address]
        elif value.flags.c_contiguous and value.ndim < _WORDS:
            form, words = (value.dtype, value.ndim), [value.ctypes.data, *value.shape]
        else:
            raise TypeError(f"{self._name} must be contiguous, in at most three dimensions")
        if self._form is None:
            struct._kinds[self._name], self._form = numba.typeof(value), form
        elif form != self._form:
            raise TypeError(f"{self._name} must be {self._form}, not {form}")
        struct.__dict__[self._name], view = value, struct._views["q"]
        for place, word in enumerate(words, self._word):
            view[place] = word


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: tuple[tuple[str, Any], ...]) -> None:
        self.fields = dict(fields)
        # Numba tells compiled functions apart by the names of their types.
        super().__init__(f"{name}_{zlib.crc32(repr(fields).encode()):x}")


extending.register_model(_StructType)(extending.models.OpaqueModel)


@extending.unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox(_: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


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
