"""Lets decoding run ahead of tracking, in a thread of its own."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager

# Handing over small frames one by one would cost more in thread switches than decoding them.
BATCH_PIXELS = 8_000_000
MAX_BATCH = 32


@contextmanager
def prefetched[Item](items: Iterator[Item], pixels_each: int) -> Iterator[Iterator[Item]]:
    """The same items, and then the same error, with one batch being made while another is used.

    The first is begun at once, while the caller is still loading its models.
    """
    size = min(MAX_BATCH, max(1, BATCH_PIXELS // pixels_each))

    def fill(batch: list[Item]) -> None:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                return

    def drain(batch: list[Item], filling: Future[None]) -> Generator[Item]:
        while filling.exception() is None and batch:
            ready, batch = batch, []
            filling = thread.submit(fill, batch)
            yield from ready
        yield from batch
        filling.result()

    with ThreadPoolExecutor(1, "mien-decoder") as thread:
        first: list[Item] = []
        with closing(drain(first, thread.submit(fill, first))) as drained:
            del first  # or its frames would stay in memory to the end
            yield drained
