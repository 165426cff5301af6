"""`<stem>.corrections.json`: what the user put right. It is theirs, and no run replaces it."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from mien.analysis.corrections import Correction, Place, Remedy
from mien.analysis.events import KINDS
from mien.errors import InputError, OutputError
from mien.media.sources import cause_of
from mien.output.records import Record, sync

SUFFIX = ".corrections.json"
_FORMAT = 1
_DETAILS = {"mark": "kind", "name": "name", "unusable": "span_s", "join": "other"}
_LONGEST_NAME = 200


def load_corrections(stem: Path, content: str) -> list[Correction]:
    """`content` is the clip's digest, or "" if that is not known."""
    path = Record(stem).path(SUFFIX)
    if not path.exists():
        return []
    try:
        saved = json.loads(path.read_text("utf-8-sig"))
        if saved["format"] != _FORMAT:
            raise InputError("a later version of mien wrote it")
        if content and saved["clip"] != content:
            raise InputError("it corrects another clip: move it, or choose another -o")
        return list(map(decode_correction, saved["corrections"]))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {cause_of(error)}") from None
    except LookupError, TypeError:
        raise InputError(f"{path}: it is not a file of corrections") from None


def save_corrections(stem: Path, content: str, corrections: Sequence[Correction]) -> None:
    """Whole or not at all, and with a line for each."""
    lines = ",\n".join(f"  {_encode(correction)}" for correction in corrections)
    start = f'{{"format": {_FORMAT}, "clip": {json.dumps(content)}, "corrections": [\n'
    path = Record(stem).path(SUFFIX)
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_text(f"{start}{lines}\n]}}\n", "utf-8", "replace")
        sync(draft).replace(path)
    except OSError as error:
        raise OutputError(f"{path}: it cannot be written: {cause_of(error)}") from None


def decode_correction(entry: Any) -> Correction:
    """From parsed JSON. Raises `InputError`."""
    match entry:
        case {"action": action, "at": at} if action in get_args(Remedy):
            needed = [_DETAILS[action]] if action in _DETAILS else []
            if entry.keys() == {"action", "at", *needed}:
                return Correction(action, _place(at), **{n: _detail(n, entry[n]) for n in needed})
    raise InputError(f"this is no correction: {json.dumps(entry)}")


def _detail(name: str, value: Any) -> Any:
    match name, value:
        case "kind", str() if value in KINDS:
            return value
        case "name", str() if len(value) <= _LONGEST_NAME:
            return value.strip() or None
        case "name", None:
            return None
        case "span_s", [start_s, end_s] if _is_number(start_s) and _is_number(end_s):
            return min(start_s, end_s), max(start_s, end_s)
        case "other", _:
            return _place(value)
    raise InputError(f"a correction's {name} cannot be {json.dumps(value)}")


def _place(value: Any) -> Place:
    match value:
        case {"time_s": time_s, "x_px": x_px, "y_px": y_px} if _is_number(time_s):
            if all(side is None or _is_number(side) for side in (x_px, y_px)):
                return Place(time_s, x_px, y_px)
    raise InputError(f"a correction's place cannot be {json.dumps(value)}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _encode(correction: Correction) -> str:
    kept = ("action", "at", _DETAILS.get(correction.action))
    fields = {name: value for name, value in asdict(correction).items() if name in kept}
    places = {name: value._asdict() for name, value in fields.items() if isinstance(value, Place)}
    return json.dumps(fields | places, ensure_ascii=False)
