"""Keeps what was learnt in the gallery file, for as long as it is still right."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from mien.recognition.gallery.store import Listed
from mien.recognition.recogniser import Learnt

# The layers that recognition cannot import. Anything else, a new folder too, counts as its method.
_ABOVE_RECOGNITION = {"cli", "jobs", "output", "analysis", "naming", "tracking"}


@cache
def _method_digest() -> bytes:
    """Of all code and data that learning depends on, so that no version number can be forgotten."""
    package = Path(str(files("mien")))
    paths = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".npz"))
    digest = hashlib.sha256()
    for path in paths:
        if path.relative_to(package).parts[0] not in _ABOVE_RECOGNITION:
            digest.update(path.read_bytes())
    return digest.digest()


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
    except zipfile.BadZipFile, EOFError, KeyError, ValueError, TypeError, RuntimeError:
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
