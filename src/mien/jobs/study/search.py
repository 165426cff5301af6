"""Finds the clips, or the saved tables, among the inputs."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from mien.jobs.study.table import listed_stems
from mien.media.folders import is_photo, is_video, numbered_frames, visible_entries
from mien.output import corrections, overlay, report, summary
from mien.output.exports.formats import SUFFIXES
from mien.output.files import EARLIER
from mien.output.records import is_result
from mien.output.tables import episodes, events, study
from mien.output.tables import frames as table

_OTHER_SUFFIXES = (
    events.SUFFIX,
    episodes.SUFFIX,
    summary.SUFFIX,
    overlay.SUFFIX,
    report.SUFFIX,
    *chain(*SUFFIXES.values()),
)


def find_clips(inputs: Sequence[Path], folder: Path) -> tuple[list[Path], list[str]]:
    """Each clip once, and a note for each input of which something was left out.

    A folder that gives no clip stands for itself, and fails when it is opened.
    """
    clips: dict[Path, Path] = {}
    left_out: dict[Path, list[Path]] = {path: [] for path in inputs if path.is_dir()}
    for path in dict.fromkeys(inputs):
        found = []
        if path in left_out:
            found = list(_search(path, {folder.resolve()} - {path.resolve()}, left_out[path]))
        for clip in found or [path]:
            clips.setdefault(Path(os.path.realpath(clip)), clip)
    named = set(inputs)
    unused = {path: [f for f in files if f not in named] for path, files in left_out.items()}
    return list(clips.values()), [_describe(*each) for each in unused.items() if each[1]]


def _search(folder: Path, visited: set[Path], left_out: list[Path]) -> Iterator[Path]:
    """Videos and series of frames. Loose photos count only where there is nothing else."""
    if folder.resolve() in visited:  # the results' own folder, or a link that loops
        return
    visited.add(folder.resolve())
    try:
        entries = visible_entries(folder)
    except OSError:
        yield folder
        return
    files = [path for path in entries if not (path.is_dir() or _is_any_result(path))]
    used = videos = list(filter(is_video, files))
    below = [clip for path in entries if path.is_dir() for clip in _search(path, visited, left_out)]
    if not videos and (frames := numbered_frames(folder)):
        used = list(frames.values())
        yield folder
    elif not videos and not below:
        used = list(filter(is_photo, files))
        yield from used
    left_out += sorted(set(files) - set(used))
    yield from videos + below


def _describe(folder: Path, left_out: list[Path]) -> str:
    kinds = defaultdict(list)
    for path in left_out:
        kinds[path.suffix.lower()].append(path.relative_to(folder).as_posix())
    parts = (
        first
        + f" and {len(more):,} more {suffix or 'such'} file{'s' * (len(more) > 1)}" * bool(more)
        for suffix, (first, *more) in kinds.items()
    )
    return f"{folder}: left out {'; '.join(parts)}"


def find_tables(inputs: Sequence[Path]) -> list[Path]:
    """Each once, without mien's other files, which `results/*.csv` matches too.

    A folder or a batch's table stands for the tables of its clips. An input that gives none
    fails when it is read, if it is alone.
    """
    found = list(dict.fromkeys(chain.from_iterable(map(_tables_of, inputs))))
    return found or list(dict.fromkeys(inputs))


def table_beside(path: Path) -> Path:
    """The table of the results that a file belongs to, or that have this stem. Else the path."""
    stems = (str(path).removesuffix(suffix) for suffix in ("", *_OTHER_SUFFIXES))
    tables = (Path(stem + table.SUFFIX) for stem in stems)
    return path if path.is_dir() else next(filter(Path.is_file, tables), path)


def _tables_of(path: Path) -> list[Path]:
    if path.is_dir():
        return list(_saved_tables(path)) or [path]
    if path.name == study.STEM + study.SUFFIX and is_result(path, study.SUFFIX):
        return [Path(f"{stem}{table.SUFFIX}") for stem in listed_stems(path.parent)]
    return [] if any(is_result(path, suffix) for suffix in _OTHER_SUFFIXES) else [path]


def _saved_tables(folder: Path) -> Iterator[Path]:
    """Those with a summary beside them, at every depth."""
    for path in sorted(folder.rglob(f"?*{summary.SUFFIX}")):
        saved = path.with_name(path.name.removesuffix(summary.SUFFIX) + table.SUFFIX)
        parts = path.relative_to(folder).parts
        is_set_aside = parts[-3:-2] == (EARLIER,)
        if saved.is_file() and not is_set_aside and not any(p.startswith(".") for p in parts):
            yield saved


def _is_any_result(path: Path) -> bool:
    if path.name.endswith(corrections.SUFFIX):
        return True
    return any(is_result(path, suffix) for suffix in (*_OTHER_SUFFIXES, table.SUFFIX))
