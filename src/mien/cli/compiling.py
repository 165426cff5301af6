"""Tells the user why a first run is slow. Importing this loads Numba."""

import time
from collections.abc import Callable

from numba.core import event

MESSAGE = "Compiling, as this is the first run. Later runs start at once."
_NOTICEABLE_S = 2.0  # a first gallery or option adds a kernel or two, which take less


class LongCompilation(event.Listener):  # type: ignore[misc]
    """Calls back once, when kernels that were not in the cache have taken a noticeable time."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]
        self._depth, self._spent_s, self._since_s = 0, 0.0, 0.0

    def listen(self) -> None:
        event.register("numba:compile", self)

    def on_start(self, _: object) -> None:
        self._count(1)

    def on_end(self, _: object) -> None:
        self._count(-1)

    def _count(self, step: int) -> None:
        """A kernel compiles those that it calls, so the events nest. They come from one thread."""
        now_s = time.thread_time()
        self._spent_s += now_s - self._since_s if self._depth else 0
        self._depth, self._since_s = self._depth + step, now_s
        while self._pending and self._spent_s >= _NOTICEABLE_S:
            self._pending.pop()()
