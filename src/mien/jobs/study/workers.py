"""Executors for a batch: this machine's cores, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.synchronize import Semaphore
from typing import Any

from mien.errors import MienError
from mien.output.tables.dataframes import import_extra

Prepare = Callable[[Callable[[], bool]], object]
CONNECT_TIMEOUT_S = 10
WATCH_EVERY_S = 5  # a batch takes minutes, so asking more often would gain nothing


class Workers(Executor):
    """Processes that each have a pool of their own, so that a crash fails only one task.

    `prepare` runs in each before its first task. It gets a function that is true once among them.
    """

    def __init__(self, count: int, prepare: Prepare | None = None) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        # Forking a process that has decoder threads can deadlock.
        self._context = multiprocessing.get_context("spawn")
        self._start = prepare, self._context.Semaphore(1)

    def submit[Result](
        self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> Future[Result]:
        return self._threads.submit(self._run, partial(fn, *args, **kwargs))

    def __exit__(self, error_type: object, *_: object) -> None:
        self._threads.shutdown(wait=error_type is None, cancel_futures=error_type is not None)
        if error_type:  # nobody wants to sit out the running clips after Ctrl-C
            for process in multiprocessing.active_children():
                process.terminate()
        for pool in list(self._pools.values()):
            pool.shutdown()

    def _run[Result](self, task: Callable[[], Result]) -> Result:
        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = ProcessPoolExecutor(1, self._context, _start_worker, self._start)
        try:
            return self._pools[thread].submit(task).result()
        except BrokenProcessPool:
            del self._pools[thread]
            raise MienError("the process crashed or was killed") from None


def _start_worker(prepare: Prepare | None, once: Semaphore) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if prepare:
        prepare(partial(once.acquire, block=False))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def dask_executor(address: str, notify: Callable[[str], object]) -> Iterator[Executor]:
    """Dask itself gives a dead worker's clips to another."""
    distributed = import_extra("distributed", "dask")
    try:
        distributed.comm.get_address_host_port(address)  # a client hangs on a malformed one
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except OSError, ValueError:
        raise MienError(f"{address}: no Dask scheduler answers there") from None
    with client:
        ended = threading.Event()
        watch = partial(_watch_workers, client, ended, lambda text: notify(f"{address}: {text}"))
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield client.get_executor(pure=False)
        finally:
            ended.set()


def _watch_workers(client: Any, ended: threading.Event, notify: Callable[[str], object]) -> None:
    """Says so each time that a cluster is left without workers. More may yet join it."""
    had_workers = True
    with suppress(Exception):  # a scheduler that stops is reported with each clip
        while not ended.is_set():
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                notify("the scheduler has no workers; waiting for one")
            had_workers = has_workers
            ended.wait(WATCH_EVERY_S)
