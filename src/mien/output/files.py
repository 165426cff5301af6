"""Puts results in place whole, and never over a file that is not that same result.

Beside the results, `.mien/` holds work in progress and a record for each stem: which input the
results came from, and the digest of each file as it was written.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self, TextIO

from mien.errors import OutputError
from mien.media.folders import visible_entries
from mien.media.sources import cause_of

RECORDS = ".mien"
SAMPLE_BYTES = 65_536  # from each end of an input: tells clips apart without reading gigabytes


@dataclass(frozen=True)
class Origin:
    """What a result was made from. An input that moved, or that changed in place, is the same."""

    place: str
    content: str

    @classmethod
    def of(cls, path: Path) -> Self:
        """Of a file, or of a folder of frames. Only digests are kept, since paths name people."""
        parts = visible_entries(path) if path.is_dir() else [path]
        parts = [part for part in parts if part.is_file()]
        content = hashlib.sha256(str([part.stat().st_size for part in parts]).encode())
        for part in parts[:1] + parts[-1:]:
            with part.open("rb") as file:
                content.update(file.read(SAMPLE_BYTES))
                file.seek(max(0, part.stat().st_size - SAMPLE_BYTES))
                content.update(file.read())
        return cls(hashlib.sha256(os.fsencode(path.resolve())).hexdigest(), content.hexdigest())


@dataclass(frozen=True)
class _Record:
    place: str = ""
    content: str = ""
    job: str | None = None
    """Set once a run has finished on a whole input."""
    digests: dict[str, list[str]] = field(default_factory=dict)
    """By suffix, newest first. There are two while a file is being replaced."""


class ResultFiles:
    """The files `<stem><suffix>` of one input. Nothing appears until `commit`.

    Entering raises `OutputError` if a file would be replaced that must not be; leaving removes
    unfinished work and turns an `OSError` into an `OutputError`. With no `origin`, as for a live
    recording, nothing is ever replaced.
    """

    def __init__(self, stem: Path, suffixes: Iterable[str], origin: Origin | None) -> None:
        self.stem = stem
        self._suffixes = list(suffixes)
        self._origin = origin
        self._key = hashlib.sha256(os.fsencode(stem.name)).hexdigest()[:24]
        self._record_path = stem.parent / RECORDS / f"{self._key}.json"

    def __enter__(self) -> Self:
        records = self._record_path.parent
        try:
            self._replaceable()
            records.mkdir(parents=True, exist_ok=True)
            for abandoned in records.glob(f"{self._key}.*.partial"):
                shutil.rmtree(abandoned, ignore_errors=True)
            self.staging = Path(tempfile.mkdtemp(".partial", f"{self._key}.", records))
        except OSError as error:
            raise self._failure(error) from None
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        if isinstance(error, OSError):
            raise self._failure(error) from None

    def path(self, suffix: str) -> Path:
        """Where a file will be."""
        return self.stem.with_name(self.stem.name + suffix)

    def staged(self, suffix: str) -> Path:
        """Where to write it."""
        return self.staging / f"result{suffix}.partial"

    def open(self, suffix: str) -> TextIO:
        # A file's name need not be valid Unicode, and tables hold such names.
        return self.staged(suffix).open("w", encoding="utf-8", errors="replace", newline="")

    def write(self, suffix: str, parts: Iterable[str]) -> None:
        with self.open(suffix) as file:
            file.writelines(parts)

    def commit(self, job: str | None = None) -> None:
        """Move every file into place, in the order of the suffixes. `job` is for `is_finished`."""
        new = {suffix: [_digest(_sync(self.staged(suffix)))] for suffix in self._suffixes}
        old = self._replaceable().digests
        record = _Record(**asdict(self._origin)) if self._origin else _Record()
        self._save(replace(record, digests=old | {s: new[s] + old.get(s, []) for s in new}))
        for suffix in self._suffixes:
            self.staged(suffix).replace(self.path(suffix))
        self._save(replace(record, job=job, digests=old | new))

    def is_finished(self, job: str) -> bool:
        """Whether every file is there, untouched, from a run that committed this `job`."""
        record = self._load()
        return record.job == job and all(self._is_intact(record, s) for s in self._suffixes)

    def holds(self, suffix: str) -> bool:
        """Whether this file is there as mien wrote it."""
        return self._is_intact(self._load(), suffix)

    def _is_intact(self, record: _Record, suffix: str) -> bool:
        path, digests = self.path(suffix), record.digests.get(suffix)
        return digests is not None and path.is_file() and _digest(path) in digests

    def _replaceable(self) -> _Record:
        record, origin = self._load(), self._origin
        same = origin and (origin.place == record.place or origin.content == record.content)
        for suffix in self._suffixes:
            path = self.path(suffix)
            if not os.path.lexists(path):
                continue
            if not self._is_intact(record, suffix):
                problem = "mien did not write it, or it was edited"
            elif not same:
                problem = "it holds the results of another input"
            else:
                continue
            raise OutputError(f"{path}: not replaced, as {problem}: move it, or choose another -o")
        return record if same else _Record()

    def _load(self) -> _Record:
        try:
            return _Record(**json.loads(self._record_path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return _Record()

    def _save(self, record: _Record) -> None:
        draft = self.staging / "record"
        draft.write_text(json.dumps(asdict(record)))
        _sync(draft).replace(self._record_path)

    def _failure(self, error: OSError) -> OutputError:
        return OutputError(f"{self.stem}: the results cannot be written: {cause_of(error)}")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sync(path: Path) -> Path:
    """Or a power cut could leave the new name on an empty file."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return path
