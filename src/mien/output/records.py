"""What mien remembers of the results in a folder: their input, and each file's digest."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from mien.media.folders import is_photo, visible_entries

RECORDS = ".mien"
SAMPLE_BYTES = 65_536  # from each end of an input: tells clips apart without reading gigabytes


@dataclass(frozen=True)
class Origin:
    """What a result was made from. The content decides: an input that moved is the same."""

    place: str
    """Tells copies of one clip apart."""
    content: str

    @classmethod
    def of(cls, path: Path) -> Self:
        """Of a file, or of a folder of frames. Only digests are kept, since paths name people."""
        parts = list(filter(is_photo, visible_entries(path))) if path.is_dir() else [path]
        parts = [part for part in parts if part.is_file()]
        content = hashlib.sha256(str([part.stat().st_size for part in parts]).encode())
        for part in parts[:1] + parts[-1:]:
            with part.open("rb") as file:
                content.update(file.read(SAMPLE_BYTES))
                file.seek(max(0, part.stat().st_size - SAMPLE_BYTES))
                content.update(file.read())
        return cls(hashlib.sha256(os.fsencode(path.resolve())).hexdigest(), content.hexdigest())


@dataclass(frozen=True)
class Record:
    """Of the files `<stem><suffix>`. It is empty if mien wrote none."""

    stem: Path
    place: str = ""
    content: str = ""
    job: str | None = None
    """The digest of the settings. Set once a run has finished."""
    digests: dict[str, list[str]] = field(default_factory=dict)
    """By suffix, newest first. There are two while a file is being replaced."""

    @classmethod
    def load(cls, stem: Path) -> Self:
        try:
            return cls(stem, **json.loads(private_path(stem, ".json").read_bytes()))
        except OSError, ValueError, TypeError:
            return cls(stem)

    def save(self, scratch: Path) -> None:
        """By way of the folder `scratch`, so that it is replaced whole."""
        draft, fields = scratch / "record", asdict(self)
        del fields["stem"]
        draft.write_text(json.dumps(fields))
        sync(draft).replace(private_path(self.stem, ".json"))

    def path(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def holds(self, suffix: str) -> bool:
        """Whether this file is there as mien wrote it."""
        path, digests = self.path(suffix), self.digests.get(suffix)
        return digests is not None and path.is_file() and digest_of(path) in digests

    @property
    def has_files(self) -> bool:
        """Edited ones too."""
        return any(os.path.lexists(self.path(suffix)) for suffix in self.digests)


def is_result(path: Path, suffix: str) -> bool:
    """Whether mien wrote this file, as the one with that suffix."""
    name = path.name.removesuffix(suffix)
    return name not in (path.name, "") and Record.load(path.parent / name).holds(suffix)


def private_path(stem: Path, suffix: str) -> Path:
    """Where a stem's record, lock and unfinished work lie."""
    key = hashlib.sha256(os.fsencode(stem.name)).hexdigest()[:24]
    return stem.parent / RECORDS / (key + suffix)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> Path:
    """Or a power cut could leave the new name on an empty file."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return path
