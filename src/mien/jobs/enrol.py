"""Enrols the people in a folder: `<person>/` or `<person>/<expression>/`, of photos or clips."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mien.errors import DamagedClipError, InputError
from mien.media.clip import Clip, Reading, SeveralFramesError, read_photo
from mien.media.folders import is_photo, is_video, visible_entries
from mien.media.sources import cause_of
from mien.recognition.enrolment.finder import NoFaceError
from mien.recognition.enrolment.majority import of_one_face
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.gallery.gallery import Gallery, checked_name
from mien.recognition.gallery.store import open_store

_FIRST_STEP_S = 0.15  # frames closer than this are much the same picture
_MOST_FRAMES = 40  # from one clip, however long
_ZIP_RESIDUE = "__MACOSX"  # what a zip file from a Mac leaves beside its folders


@dataclass
class Enrolment:
    """What became of one person's folder. Messages name their file."""

    person: str
    added: int = 0
    """Pictures that the gallery did not have."""
    skipped: list[str] = field(default_factory=list)
    """Readable files that gave no face."""
    errors: list[str] = field(default_factory=list)


def enrol_folder(
    folder: Path,
    gallery: Gallery,
    cropped: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Iterator[Enrolment]:
    """Each person is saved before the next is read. `progress` counts people's files."""
    if gallery.path.exists():  # refused now, not after the first person's pictures
        with open_store(gallery.path, write=True, create=True):
            pass
    people = [path for path in _entries(folder) if path.is_dir() and path.name != _ZIP_RESIDUE]
    if not people:
        raise InputError(f"{folder}: it holds no folder; make one for each person, of their photos")
    enrolments = [Enrolment(person.name) for person in people]
    files = list(map(_labelled, people, enrolments, strict=True))
    done, total = 0, sum(map(len, files))
    if loose := [path for path in _entries(folder) if is_photo(path) or is_video(path)]:
        yield Enrolment("", skipped=[f"{path}: not in a person's folder" for path in loose])
    for person, enrolment, own in zip(people, enrolments, files, strict=True):
        portraits = []
        for expression, path in own:
            found = _read(path, gallery, cropped, enrolment)
            portraits += [(expression, portrait) for portrait in found]
            progress(done := done + 1, total)
        try:
            for name in {person.name, *(expression for expression, _ in portraits if expression)}:
                checked_name(name)
            if not portraits:
                raise InputError("no face to enrol")
        except InputError as error:
            enrolment.errors.append(f"{person}: {error}")
        else:
            enrolment.added = gallery.add_portraits(person.name, portraits)
        yield enrolment


def _entries(folder: Path) -> list[Path]:
    try:
        return visible_entries(folder)
    except OSError as error:
        raise InputError(f"{folder}: {cause_of(error)}") from None


def _labelled(person: Path, enrolment: Enrolment) -> list[tuple[str, Path]]:
    """A person's files, each with its expression. A folder that cannot be read costs no others."""

    def entries(folder: Path) -> list[Path]:
        try:
            return _entries(folder)
        except InputError as error:
            enrolment.errors.append(str(error))
            return []

    files: list[tuple[str, Path]] = []
    for entry in entries(person):
        files += [(entry.name, p) for p in entries(entry)] if entry.is_dir() else [("", entry)]
    return files


def _read(path: Path, gallery: Gallery, cropped: bool, enrolment: Enrolment) -> list[Portrait]:
    try:
        if is_photo(path):
            with suppress(SeveralFramesError):
                return [gallery.portrait(read_photo(path), cropped)]
        if is_photo(path) or is_video(path):
            return _read_clip(path, gallery, cropped, enrolment)
        if path.is_dir():
            enrolment.skipped.append(f"{path}: folders go no deeper than <person>/<expression>/")
        else:
            enrolment.skipped.append(f"{path}: not a photo or a clip of a known kind")
    except NoFaceError as error:
        enrolment.skipped.append(f"{path}: {error}")
    except InputError as error:
        enrolment.errors.append(str(error))
    return []


def _read_clip(path: Path, gallery: Gallery, cropped: bool, enrolment: Enrolment) -> list[Portrait]:
    """The main face on frames spread over a clip, also if that breaks off."""
    portraits: list[Portrait] = []
    refusal = NoFaceError("no face")
    try:
        with Clip(path, Reading(fps=1) if is_photo(path) else None) as clip:  # pages have no rate
            step_s, next_s = max(_FIRST_STEP_S, (clip.duration_s or 0) / _MOST_FRAMES), 0.0
            for picture in clip:
                if picture.time_s < next_s:
                    continue
                try:
                    portraits.append(gallery.portrait(picture.grey, cropped, clip.pixel_aspect))
                except NoFaceError as error:
                    refusal = error
                if len(portraits) > _MOST_FRAMES + 1:  # it did not state its length
                    portraits, step_s = portraits[::2], 2 * step_s
                next_s = picture.time_s + step_s
    except DamagedClipError as error:
        enrolment.errors.append(str(error))
    if not portraits:
        raise refusal
    kept = of_one_face(portraits)
    if len(kept) <= len(portraits) / 2:
        raise NoFaceError("no dominant face: none is on most of its frames")
    if others := len(portraits) - len(kept):
        enrolment.skipped.append(f"{others} of {len(portraits)} frames of {path}: unlike the rest")
    return kept
