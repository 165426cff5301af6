"""Gives each input a name of its own for its results, which it keeps as the study grows."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from mien.output.files import numbered
from mien.output.records import RECORDS, Origin, Record
from mien.output.tables import study

_NUMBERS_APART = 10  # a search for `-2`, `-3`, ... goes on past this many deleted results


class Naming(NamedTuple):
    stem: Path
    notes: tuple[str, ...] = ()


def relative_names(clips: Sequence[Path]) -> list[Path]:
    """Each clip's path below the folder that holds them all."""
    paths = [_absolute(clip) for clip in clips]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [_as_folders(path.parts[shared:]) for path in paths]


def name_results(
    inputs: Sequence[Path],
    folder: Path,
    suffixes: Sequence[str],
    origin_of: Callable[[Path], Origin] = Origin.of,
    ending: str = "",
) -> list[Naming]:
    """The stem that an input's results have in `folder` already, or else one that is free.

    That is `folder/<stem>`; or, where it would clash, the input's relative folders and whole
    name, less `ending`; or, where another input's results have that too, a numbered one.
    """
    names = [name.with_name(name.name.removesuffix(ending)) for name in relative_names(inputs)]
    short = [
        folder / (name.name if path.is_dir() or ending else name.stem)
        for path, name in zip(inputs, names, strict=True)
    ]
    whole = [folder / name for name in names]
    stems = _saved_stems(inputs, short, whole, folder, origin_of)
    reserved = [*inputs, folder / (study.STEM + study.SUFFIX)]
    wanted = _apart(short, whole, suffixes, reserved)
    taken = set(map(_key, stems.values()))
    namings = []
    for place, stem in enumerate(wanted):
        if place in stems:
            namings.append(Naming(stems[place]))
            continue
        choices = chain([stem], numbered(stem if whole[place].parent == folder else whole[place]))
        free = next(c for c in choices if _key(c) not in taken and not Record.load(c).has_files)
        taken.add(_key(free))
        note = f"{inputs[place]}: {stem}.* are of another input and are kept, so these are {free}.*"
        namings.append(Naming(free, (note,) * (free != stem)))
    return namings


def _saved_stems(
    inputs: Sequence[Path],
    short: list[Path],
    whole: list[Path],
    folder: Path,
    origin_of: Callable[[Path], Origin],
) -> dict[int, Path]:
    """By the input's place in the list. Of several copies, the one that has not moved wins."""
    matches = []
    for place, path in enumerate(inputs):
        folders = _absolute(path).parent.parts
        nested = (
            folder / _as_folders(folders[n:]) / whole[place].name for n in range(len(folders) + 1)
        )
        records = [record for stem in (short[place], *nested) for record in _numbered_records(stem)]
        try:
            origin = origin_of(path) if records else None
        except OSError:  # it fails again, with a message, when it is read
            continue
        for record in records:
            if origin and record.content == origin.content:
                matches.append((record.place != origin.place, place, record.stem))
    stems: dict[int, Path] = {}
    taken = set()
    for _, place, stem in sorted(matches, key=lambda match: match[:2]):
        if place not in stems and stem not in taken:
            stems[place] = stem
            taken.add(stem)
    return stems


def _numbered_records(stem: Path) -> Iterator[Record]:
    if not (stem.parent / RECORDS).is_dir():
        return
    records = map(Record.load, numbered(stem))
    while found := [record for record in islice(records, _NUMBERS_APART) if record.has_files]:
        yield from found


def _apart(
    stems: list[Path], whole: list[Path], suffixes: Sequence[str], reserved: list[Path]
) -> list[Path]:
    """The stems, with the whole name for those whose files would clash."""
    while True:  # a whole name can in turn clash with a stem: `a.mp4` with that of `a.mp4.avi`
        keys = [[_key(Path(f"{stem}{suffix}")) for suffix in suffixes] for stem in stems]
        taken = Counter(chain(map(_key, reserved), *keys))
        apart = [
            stem if all(taken[key] == 1 for key in own) else name
            for stem, name, own in zip(stems, whole, keys, strict=True)
        ]
        if apart == stems:
            return stems
        stems = apart


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - links keep their names


def _as_folders(parts: Sequence[str]) -> Path:
    """The drive's letter becomes a folder where the clips lie on several drives."""
    return Path(*(part.strip(":\\/") for part in parts))


def _key(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
