"""Keeps what was learnt in the gallery file, for as long as it is still right."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, get_type_hints

import numpy as np

from mien.recognition.gallery.store import Listed
from mien.recognition.recogniser import Learnt


@cache
def _method_digest() -> bytes:
    """Of all code and data that learning depends on, so that no version number can be forgotten."""
    folders = [files(package) for package in ("mien.mesh", "mien.recognition")]
    paths = [path for f in folders for path in f.iterdir() if path.name.endswith((".py", ".npz"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths, key=str))).digest()


def key_for(listing: Sequence[Listed]) -> bytes:
    """Changes with the pictures and with the method, but not with people's names."""
    pictures = [(row.person_id, row.entry.expression, row.sha256) for row in listing]
    return hashlib.sha256(_method_digest() + ascii(pictures).encode()).digest()


def encode(learnt: Learnt) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **dict(_arrays("learnt", learnt)))
    return file.getvalue()


def decode(npz: bytes) -> Learnt | None:
    """`None` if it is damaged: it can be learnt again."""
    try:
        with np.load(io.BytesIO(npz), allow_pickle=False) as arrays:
            learnt: Learnt = _assemble("learnt", Learnt, arrays)
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, TypeError, RuntimeError):
        return None
    return learnt


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray):
        yield name, value
    else:
        for field, part in value._asdict().items():
            yield from _arrays(f"{name}.{field}", part)


def _assemble(name: str, kind: Any, arrays: Mapping[str, Any]) -> Any:
    if not hasattr(kind, "_fields"):
        return arrays[name]
    hints = get_type_hints(kind)
    return kind(*(_assemble(f"{name}.{field}", hints[field], arrays) for field in kind._fields))
