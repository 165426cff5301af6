"""The gallery file: SQLite, in the format that docs/recognition.md describes."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

import cv2
import numpy as np

from mien.errors import InputError
from mien.recognition.enrolment.portrait import LANDMARKS, Portrait
from mien.recognition.recogniser import Entry

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"mien")
MAX_PICTURES = 100_000
MAX_ENTRIES = 20_000
_WAIT_S = 600.0  # for another process, which may be reading the largest gallery
_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE pictures (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        expression TEXT NOT NULL,
        sha256 BLOB NOT NULL,
        png BLOB NOT NULL,
        landmarks BLOB NOT NULL,
        UNIQUE (person, expression, sha256) ON CONFLICT IGNORE)""",
    "CREATE TABLE learnt (key BLOB NOT NULL, npz BLOB NOT NULL)",
)
_IN_ORDER = "FROM pictures JOIN people ON id = person ORDER BY person, expression, sha256"
_LANDMARK_TYPE = "<f4"
# SQLite reports a quota that is used up as a failed write or flush.
_FAILED_WRITES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_FSYNC)


class Listed(NamedTuple):
    """One stored picture, without its pixels."""

    entry: Entry
    person_id: int
    sha256: bytes


@contextmanager
def open_store(path: Path, write: bool = False, create: bool = False) -> Iterator[Store]:
    """One transaction: if it ends in an error or a kill, the file stays as it was."""
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        path.stat()  # SQLite does not say why it cannot open a file
        address = sqlite_uri(path.absolute())
        with closing(
            sqlite3.connect(address, timeout=_WAIT_S, isolation_level=None, uri=True)
        ) as database:
            for setting in ("foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
                database.execute(f"PRAGMA {setting}")
            blank = not database.execute("PRAGMA page_count").fetchone()[0]
            if blank and create:
                path.chmod(0o600)  # an empty file may have been there
                database.execute("PRAGMA auto_vacuum = FULL")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_format(database, create)
            yield Store(database)
            database.execute("COMMIT")
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) in _FAILED_WRITES:
            raise InputError(f"{path}: not changed, as the disk is full or failing") from None
        raise InputError(f"{path}: cannot be used as a gallery: {error}") from None


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share's server goes into the path."""
    place = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{place.removeprefix('/')}?mode=rw"


def _check_format(database: sqlite3.Connection, create: bool) -> None:
    application, version, tables = (
        database.execute(query).fetchone()[0]
        for query in (
            "PRAGMA application_id",
            "PRAGMA user_version",
            "SELECT count(*) FROM sqlite_master",
        )
    )
    if not (tables or application):
        if not create:
            raise sqlite3.DatabaseError("it is empty")
        for statement in _SCHEMA:
            database.execute(statement)
    elif application != APPLICATION_ID:
        raise sqlite3.DatabaseError("it is another program's database")
    elif version > FORMAT:
        raise sqlite3.DatabaseError(f"its format {version} needs a newer version of mien")


class Store:
    """An open gallery file."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def listing(self) -> list[Listed]:
        """Every picture, grouped by person and then by expression."""
        self.check_size()
        rows = self._run(f"SELECT name, expression, person, sha256 {_IN_ORDER}")
        return [Listed(Entry(name, expression), *rest) for name, expression, *rest in rows]

    def portraits(self) -> Iterator[tuple[Entry, Portrait]]:
        """In the order of `listing`."""
        rows = self._run(f"SELECT name, expression, sha256, png, landmarks {_IN_ORDER}")
        for name, expression, sha256, png, landmarks in rows:
            if _digest(png, landmarks) != sha256:
                raise sqlite3.DatabaseError(f"a picture of {name} is damaged")
            yield Entry(name, expression), _decode(png, landmarks)

    def add(self, person: str, portraits: Iterable[tuple[str, Portrait]]) -> int:
        """Store (expression, portrait) pairs. Returns how many were not there already."""
        added = 0
        for expression, portrait in portraits:
            self._run("INSERT OR IGNORE INTO people (name) VALUES (?)", (person,))
            png = cv2.imencode(".png", portrait.pixels)[1].tobytes()
            points = portrait.landmarks
            landmarks = b"" if points is None else points.astype(_LANDMARK_TYPE).tobytes()
            row = (self._id(person), expression, _digest(png, landmarks), png, landmarks)
            added += self._run("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", row).rowcount
        return added

    def check_size(self) -> None:
        if self._run("SELECT count(*) FROM pictures").fetchone()[0] <= min(
            MAX_ENTRIES, MAX_PICTURES
        ):
            return
        counts = "SELECT count(*) AS pictures FROM pictures GROUP BY person, expression"
        entries, pictures = self._run(
            f"SELECT count(*), total(pictures) FROM ({counts})"
        ).fetchone()
        if entries > MAX_ENTRIES or pictures > MAX_PICTURES:
            raise sqlite3.DataError(
                f"the limit is {MAX_PICTURES:,} pictures of {MAX_ENTRIES:,} people or expressions"
            )

    def remove(self, person: str) -> None:
        """Overwrites the person's pictures, and everything learnt while they were there."""
        self._run("DELETE FROM people WHERE id = ?", (self._id(person),))
        self._run("DELETE FROM learnt")

    def rename(self, person: str, name: str, merge: bool) -> None:
        old = self._id(person)
        taken = self._run("SELECT id FROM people WHERE name = ?", (name,)).fetchone()
        if not taken or taken[0] == old:
            self._run("UPDATE people SET name = ? WHERE id = ?", (name, old))
        elif merge:
            self._run("UPDATE pictures SET person = ? WHERE person = ?", (taken[0], old))
            self.remove(person)
        else:
            raise InputError(f"{name} is enrolled already; merge them if they are one person")

    def learnt(self, key: bytes) -> bytes | None:
        row = self._run("SELECT npz FROM learnt WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def keep_learnt(self, key: bytes, npz: bytes) -> None:
        self._run("DELETE FROM learnt")
        self._run("INSERT INTO learnt VALUES (?, ?)", (key, npz))

    def _id(self, person: str) -> int:
        row = self._run("SELECT id FROM people WHERE name = ?", (person,)).fetchone()
        if not row:
            raise InputError(f"nobody called {person} is enrolled")
        return int(row[0])


def _digest(png: object, landmarks: object) -> bytes:
    if not (isinstance(png, bytes) and isinstance(landmarks, bytes)):
        raise sqlite3.DatabaseError("a picture is damaged")
    return hashlib.sha256(png + landmarks).digest()


def _decode(png: bytes, landmarks: bytes) -> Portrait:
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    points = np.frombuffer(landmarks, _LANDMARK_TYPE).reshape(LANDMARKS, 3) if landmarks else None
    return Portrait(np.asarray(pixels), points)
