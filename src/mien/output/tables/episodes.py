"""`<stem>.episodes.csv`: a row per smile, yawn, look away or nod."""

from collections.abc import Iterable, Iterator

from mien.analysis.episodes import Episode
from mien.columns import columns_of
from mien.output.tables.cells import encode_row

SUFFIX = ".episodes.csv"
COLUMNS = columns_of(Episode)


def encode_episodes(episodes: Iterable[Episode]) -> Iterator[str]:
    yield encode_row(column.name for column in COLUMNS)
    yield from map(encode_row, episodes)
