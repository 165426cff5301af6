"""Puts results in place whole, and never over a file that is not that same result."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Self, TextIO

from filelock import FileLock, Timeout

from mien.errors import OutputError
from mien.media.sources import cause_of
from mien.output.records import Origin, Record, digest_of, private_path, sync

EARLIER = "earlier"
STAGING_SUFFIX = ".partial"


class NameTakenError(OutputError):
    """Another file has a result's name, or another run is writing it."""


class ResultFiles:
    """The files `<stem><suffix>` of one input. Nothing appears until `commit`.

    Entering raises `NameTakenError` if a file would be replaced that must not be, or if another
    run holds the stem for more than `wait_s`. Leaving removes unfinished work, and turns an
    `OSError` into an `OutputError`. With no `origin`, nothing is ever replaced.
    """

    def __init__(
        self, stem: Path, suffixes: Iterable[str], origin: Origin | None, wait_s: float = 0
    ) -> None:
        self.stem = stem
        self.staging = private_path(stem, STAGING_SUFFIX)
        """The folder for work in progress."""
        self._suffixes = list(suffixes)
        self.origin, self._wait_s = origin, wait_s
        self._adopted: dict[str, Path] = {}

    def __enter__(self) -> Self:
        try:
            self._replaceable()
            self.staging.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as stack:
                stack.enter_context(FileLock(private_path(self.stem, ".lock"), self._wait_s))
                shutil.rmtree(self.staging, ignore_errors=True)  # what a killed run left
                self.staging.mkdir()  # with the usual rights, which Windows gives to its files too
                stack.callback(shutil.rmtree, self.staging, ignore_errors=True)
                self._claim = stack.pop_all()
        except Timeout:
            raise NameTakenError(f"{self.stem}: another run is writing these results") from None
        except OSError as error:
            raise self._failure(error) from None
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._claim.close()
        if isinstance(error, OSError):
            raise self._failure(error) from None

    @property
    def content(self) -> str:
        """The input's digest, if it has one."""
        return self.origin.content if self.origin else ""

    def path(self, suffix: str) -> Path:
        """Where a file will be."""
        return Record(self.stem).path(suffix)

    def staged(self, suffix: str) -> Path:
        """Where to write it."""
        return self._adopted.get(suffix) or self.staging / f"result{suffix}.partial"

    def adopt(self, suffix: str, path: Path) -> None:
        """Takes a file on the same disk as written. It stays where it is until `commit`."""
        self._adopted[suffix] = path

    def open(self, suffix: str) -> TextIO:
        return open_text(self.staged(suffix))

    def write(self, suffix: str, parts: Iterable[str]) -> None:
        with self.open(suffix) as file:
            file.writelines(parts)

    def commit(self, job: str | None = None) -> list[str]:
        """Move every file into place, in the order of the suffixes. Returns notes for the user.

        `job` is a digest of the settings. Another job's files first move to a folder of their own,
        unless this one writes the very same. Without a `job`, files are simply replaced.
        """
        new = {suffix: [digest_of(sync(self.staged(suffix)))] for suffix in self._suffixes}
        old, notes = self._replaceable(), []
        differing = (suffix for suffix in old.digests if old.digests[suffix] != new.get(suffix))
        if job is not None and job != old.job and any(map(old.holds, differing)):
            notes.append(f"its results with other settings are now in {self._set_aside(old)}")
        both = old.digests | {suffix: new[suffix] + old.digests.get(suffix, []) for suffix in new}
        record = replace(old, **vars(self.origin)) if self.origin else old
        replace(record, job=None, digests=both).save(self.staging)
        for suffix in self._suffixes:
            self.staged(suffix).replace(self.path(suffix))
        replace(record, job=job, digests=old.digests | new).save(self.staging)
        return notes

    def is_finished(self, job: str) -> bool:
        """Whether every file is there, untouched, from a run that committed this `job`."""
        record = Record.load(self.stem)
        return record.job == job and all(map(record.holds, self._suffixes))

    def keep_copy(self) -> Path:
        """Copies the present results to a folder of their own, and returns it."""
        return self._set_aside(self._replaceable(), shutil.copy2)

    def _set_aside(self, old: Record, move: Callable[[Path, Path], object] = Path.rename) -> Path:
        """Edited files are the user's own, and stay."""
        folders = numbered(self.stem.parent / EARLIER / self.stem.name)
        folder = next(path for path in folders if not os.path.lexists(path))
        moved = replace(old, stem=folder / self.stem.name)
        private_path(moved.stem, "").parent.mkdir(parents=True)
        moved.save(self.staging)
        for suffix in filter(old.holds, old.digests):
            move(old.path(suffix), moved.path(suffix))
        return folder

    def _replaceable(self) -> Record:
        record = Record.load(self.stem)
        same = self.origin and self.origin.content == record.content
        for suffix in self._suffixes:
            path = self.path(suffix)
            if not os.path.lexists(path):
                continue
            if not record.holds(suffix):
                problem = "mien did not write it, or it was edited"
            elif not same:
                problem = "it holds the results of another input"
            else:
                continue
            raise NameTakenError(
                f"{path}: not replaced, as {problem}: move it, or choose another -o"
            )
        return record if same else Record(self.stem)

    def _failure(self, error: OSError) -> OutputError:
        return OutputError(f"{self.stem}: the results cannot be written: {cause_of(error)}")


def open_text(path: Path) -> TextIO:
    # A file's name need not be valid Unicode, and tables hold such names.
    return path.open("w", encoding="utf-8", errors="replace", newline="")


def numbered(stem: Path) -> Iterator[Path]:
    """`stem`, `stem-2`, `stem-3` and so on."""
    yield stem
    yield from (stem.with_name(f"{stem.name}-{number}") for number in count(2))
