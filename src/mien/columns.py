"""What a table's column is. Files, DataFrames and sidecars all follow from these declarations."""

from typing import Annotated, NamedTuple, get_args, get_origin, get_type_hints

# The ending of a name, its unit, and the decimals that a frame's value is written with.
_UNITS = (
    ("_per_s", "1/s", 3),
    ("_s", "s", 6),
    ("_deg", "deg", 3),
    ("_mm", "mm", 2),
    ("_px", "px", 2),
    ("", None, 3),
)


class Column(NamedTuple):
    """The unit and the format follow from the end of the name."""

    name: str
    type: type
    """`float`, `int`, `bool` or `str`."""
    meaning: str

    @property
    def unit(self) -> str | None:
        return self._ending[1]

    @property
    def format(self) -> str:
        """For `format`. Text has none."""
        return {float: f"z.{self._ending[2]}f", str: ""}.get(self.type, "d")

    @property
    def _ending(self) -> tuple[str, str | None, int]:
        return next(entry for entry in _UNITS if self.name.endswith(entry[0]))


def columns_of(record: type) -> tuple[Column, ...]:
    """A column for each field of `record` that is `Annotated` with its meaning."""
    columns = []
    for name, hint in get_type_hints(record, include_extras=True).items():
        if get_origin(hint) is Annotated:
            optional, meaning = get_args(hint)
            kind = (*get_args(optional), optional)[0]  # or the first value of a `Literal`
            columns.append(Column(name, kind if isinstance(kind, type) else type(kind), meaning))
    return tuple(columns)
