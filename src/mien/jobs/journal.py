"""Keeps the first pass over a clip on disk, so that the second needs no decoding."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from mien.face import Frame
from mien.output.report.strips import Cutout

_BATCH_FRAMES = 128  # pickling them one by one takes three times as long

_Entry = tuple[Frame, Mapping[int, Cutout]]


class Journal:
    """Frames exactly as they were measured, each with its pictures by track.

    Unpickling runs code, so the file is private and is read only through the handle that wrote it.
    """

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="journal.", dir=folder)  # noqa: SIM115
        self._written = 0
        self._pending: list[_Entry] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def add(self, frame: Frame, crops: Mapping[int, Cutout]) -> None:
        self._pending.append((frame, crops))
        if len(self._pending) == _BATCH_FRAMES:
            pickle.dump(self._pending, self._file, pickle.HIGHEST_PROTOCOL)
            self._written += 1
            self._pending = []

    def replay(self, revise: Callable[[Frame], Frame]) -> Iterator[_Entry]:
        """Every entry from the start, with its frame revised. Nothing may be added afterwards."""
        self._file.seek(0)
        for _ in range(self._written):
            yield from ((revise(frame), crops) for frame, crops in pickle.load(self._file))
        yield from ((revise(frame), crops) for frame, crops in self._pending)

    def discard(self) -> None:
        with suppress(OSError):  # closing flushes, which fails on a full disk
            self._file.close()
