"""Lets decoding run ahead of tracking, in a thread of its own."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

# Handing over small frames one by one would cost more in thread switches than decoding them.
BATCH_PIXELS = 8_000_000
MAX_BATCH = 32


def prefetched(items: Iterator[Item], pixels_each: int) -> Generator[Item, None, None]:
    """The same items, and then the same error, with one batch being made while another is used."""
    size = min(MAX_BATCH, max(1, BATCH_PIXELS // pixels_each))

    def fill(batch: list[Item]) -> None:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                return

    with ThreadPoolExecutor(1, "mien-decoder") as thread:
        batch: list[Item] = []
        filling = thread.submit(fill, batch)
        while filling.exception() is None and batch:
            ready, batch = batch, []
            filling = thread.submit(fill, batch)
            yield from ready
        yield from batch
        filling.result()
