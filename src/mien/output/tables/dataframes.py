"""The tables as Parquet and as pandas DataFrames. Both libraries are extras."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from mien.analysis.episodes import Episode
from mien.analysis.events import Event
from mien.errors import MienError
from mien.face import Frame
from mien.output.tables import episodes, events
from mien.output.tables import frames as table
from mien.output.tables.faces import Block

ROWS_PER_GROUP = 20_000  # keeps memory flat, and is plenty for Parquet's compression
_ARROW_TYPES = {str: "string", int: "int64", float: "double", bool: "bool"}
_PANDAS_TYPES = {str: "string", int: "Int64", float: "float64", bool: "boolean"}


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise MienError(f"{module} is missing: install mien with its `{extra}` extra") from None


@contextmanager
def open_parquet(path: Path) -> Iterator[Callable[[Block], None]]:
    """Gives the function that adds a block."""
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    schema = arrow.schema([(column.name, _ARROW_TYPES[column.type]) for column in table.COLUMNS])
    texts = [column.name for column in table.COLUMNS if column.type is str]
    batches: list[Any] = []

    def add(block: Block) -> None:
        rows = chain.from_iterable(map(table.rows_of, block.frames))
        batches.append(arrow.record_batch(list(zip(*rows, strict=True)), schema=schema))
        if sum(map(len, batches)) >= ROWS_PER_GROUP:
            write_group()

    def write_group() -> None:
        if batches:
            writer.write_table(arrow.Table.from_batches(batches))
            batches.clear()

    with (
        path.open("wb") as file,
        parquet.ParquetWriter(file, schema, use_dictionary=texts) as writer,
    ):
        yield add
        write_group()


def to_dataframe(results: Iterable[Frame] | Iterable[Event] | Iterable[Episode]) -> Any:
    """Frames, events or episodes as a pandas DataFrame with their file's columns."""
    pandas = import_extra("pandas", "pandas")
    rows: list[tuple[object, ...]] = []
    columns = events.COLUMNS  # only events can number none
    for result in results:
        if isinstance(result, Frame):
            columns = table.COLUMNS
            rows += table.rows_of(result)
        elif isinstance(result, Episode):
            columns = episodes.COLUMNS
            rows.append(result)
        else:
            rows.append(events.row_of(result))
    types = {column.name: _PANDAS_TYPES[column.type] for column in columns}
    return pandas.DataFrame(rows, columns=list(types)).astype(types)
