"""A live recording's rows, on disk as they come, so that they outlast a crash or a power cut."""

import json
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from mien.face import Frame
from mien.output.files import open_text
from mien.output.records import RECORDS, Origin, private_path, sync
from mien.output.summary import plain
from mien.output.tables import frames as table

_SUFFIX = ".draft"
_SYNC_EVERY_S = 1.0  # the most that a power cut costs


@dataclass(frozen=True)
class Draft:
    """The table as first measured, and what is needed to write the other files from it."""

    folder: Path
    stem: Path
    origin: Origin
    source: str
    settings: dict[str, Any]

    @classmethod
    def create(cls, stem: Path, origin: Origin, source: str, settings: dict[str, Any]) -> Self:
        folder = private_path(stem, f".{origin.content}{_SUFFIX}")
        folder.mkdir()
        about = {"name": stem.name, "origin": vars(origin), "source": source, "settings": settings}
        (folder / "about.json").write_text(json.dumps(plain(about)))
        sync(folder / "about.json")
        return cls.load(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        about = json.loads((folder / "about.json").read_bytes())
        stem = folder.parent.parent / Path(about["name"]).name
        return cls(folder, stem, Origin(**about["origin"]), about["source"], about["settings"])

    @property
    def table(self) -> Path:
        return self.folder / "rows.csv"

    def trim(self) -> bool:
        """Cuts off a half-written row, and a power cut's zeros. Returns whether rows are left."""
        if not self.table.exists():
            return False
        with self.table.open("r+b") as file:
            lines = length = 0
            for line in file:
                if b"\0" in line or not line.endswith(b"\n"):
                    break
                lines, length = lines + 1, length + len(line)
            file.truncate(length)
        return lines > 1

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class DraftWriter:
    """Each row reaches the system at once, and a thread sees it onto the disk."""

    def __init__(self, draft: Draft) -> None:
        self._file = open_text(draft.table)
        self._file.write(table.HEADER)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._sync, name="mien-draft", daemon=True)
        self._thread.start()

    def add(self, frame: Frame) -> None:
        self._file.write(table.encode_frame(frame))
        self._file.flush()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with suppress(OSError):  # `add` has told of a full disk already
            self._file.close()

    def _sync(self) -> None:
        while not self._closing.wait(_SYNC_EVERY_S):
            with suppress(OSError):
                os.fsync(self._file.fileno())


def abandoned_drafts(folder: Path) -> Iterator[Draft]:
    """Those of a results folder whose run has ended."""
    for path in sorted((folder / RECORDS).glob(f"*{_SUFFIX}")):
        try:
            draft = Draft.load(path)
            FileLock(private_path(draft.stem, ".lock")).acquire(timeout=0).lock.release()
        except Timeout, OSError, ValueError:  # still running, or ended before its first row
            continue
        yield draft
