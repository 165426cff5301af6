"""Keeps recognition's arithmetic on one thread."""

from contextlib import AbstractContextManager
from typing import cast

import numpy as np  # noqa: F401  (its BLAS must be loaded for the controller to find it)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """A context for arithmetic. Idle BLAS threads spin, and their number changes the rounding."""
    return cast(AbstractContextManager[object], _POOLS.limit(limits=1, user_api="blas"))
