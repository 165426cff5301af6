"""Finds the clips among the inputs, and gives each a name of its own for its results."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path

from mien.media.folders import is_photo, is_video, numbered_frames, visible_entries
from mien.output import overlay
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.files import ResultFiles
from mien.output.tables import events, study


def find_clips(inputs: Sequence[Path], folder: Path) -> list[Path]:
    """Each once. A folder that gives none stands for itself, and fails when it is opened."""
    clips: dict[Path, Path] = {}
    for path in inputs:
        found = list(_search(path, {folder.resolve()} - {path.resolve()})) if path.is_dir() else []
        for clip in found or [path]:
            clips.setdefault(Path(os.path.realpath(clip)), clip)
    return list(clips.values())


def _search(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Videos and series of frames. Loose photos count only where there is nothing else."""
    if folder.resolve() in visited:  # the results' own folder, or a link that loops
        return
    visited.add(folder.resolve())
    try:
        entries = visible_entries(folder)
    except OSError:
        yield folder
        return
    videos = [path for path in entries if is_video(path) and not _is_result(path, overlay.SUFFIX)]
    below = [clip for path in entries if path.is_dir() for clip in _search(path, visited)]
    if not videos and numbered_frames(folder):
        yield folder
    elif not videos and not below:
        yield from filter(is_photo, entries)
    yield from videos + below


def find_tables(inputs: Sequence[Path]) -> list[Path]:
    """Each once, without mien's other tables, which `results/*.csv` matches too."""

    def is_other(path: Path) -> bool:
        if path.name == study.STEM + study.SUFFIX:
            return _is_result(path, study.SUFFIX)
        return any(_is_result(path, s) for s in (events.SUFFIX, *SUFFIXES[Format.OPENFACE]))

    paths = list(dict.fromkeys(inputs))
    return [path for path in paths if not is_other(path)] or paths  # alone, they fail when read


def _is_result(path: Path, suffix: str) -> bool:
    stem = path.name.removesuffix(suffix)
    return stem != path.name and ResultFiles(path.parent / stem, (), None).holds(suffix)


def relative_names(clips: Sequence[Path]) -> list[Path]:
    """Each clip's path below the folder that holds them all."""
    paths = [Path(os.path.abspath(clip)) for clip in clips]  # noqa: PTH100 - links keep their names
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    # The drive's letter becomes a folder where the clips lie on several drives.
    return [Path(*(part.strip(":\\/") for part in path.parts[shared:])) for path in paths]


def name_results(clips: Sequence[Path], folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """`folder/<stem>`; or, where that would clash, the clip's relative folders and whole name."""
    names = relative_names(clips)
    stems = [
        folder / (name.name if clip.is_dir() else name.stem)
        for clip, name in zip(clips, names, strict=True)
    ]
    reserved = Counter(map(_key, [*clips, folder / (study.STEM + study.SUFFIX)]))
    while True:  # a whole name can in turn clash with a stem: `a.mp4` with that of `a.mp4.avi`
        keys = [[_key(Path(f"{stem}{suffix}")) for suffix in suffixes] for stem in stems]
        taken = reserved + Counter(chain.from_iterable(keys))
        apart = [
            stem if all(taken[key] == 1 for key in own) else folder / name
            for stem, name, own in zip(stems, names, keys, strict=True)
        ]
        if apart == stems:
            return stems
        stems = apart


def _key(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
