"""Keeps recognition's arithmetic on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np  # noqa: F401  (its BLAS must be loaded for the controller to find it)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_thread() -> Iterator[None]:
    """A context for arithmetic. Idle BLAS threads spin, and their number changes the rounding."""
    # The controller's own `limit` takes five times as long.
    busy = [(pool, count) for pool in _POOLS if (count := pool.get_num_threads()) != 1]
    for pool, _ in busy:
        pool.set_num_threads(1)
    try:
        yield
    finally:
        for pool, count in busy:
            pool.set_num_threads(count)
