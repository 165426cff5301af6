"""The people whom mien can name."""

import contextlib
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mien.arrays import Pixels, require_image
from mien.errors import InputError
from mien.recognition.enrolment.finder import FaceFinder, NoFaceError
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.features.local import describe
from mien.recognition.features.texture import FaceSample, grey_of
from mien.recognition.gallery import cache
from mien.recognition.gallery.store import open_store
from mien.recognition.models.identity import LEAST_SEEN
from mien.recognition.recogniser import Entry, Learnt, Recogniser
from mien.recognition.threads import one_thread
from mien.settings import DEFAULT_SOLVER, Method, Solver, require_choice, require_count

MAX_NAME_CHARACTERS = 255
MOST_IN_PHOTO = 1000


class Person(NamedTuple):
    """Someone who is enrolled."""

    name: str
    pictures: int
    expressions: tuple[str, ...]


class Match(NamedTuple):
    """What a picture shows. Without a dominant face, every field is `None`."""

    person: str | None = None
    """`None` unless the match is safe."""
    best: str | None = None
    """The closest enrolled person, however unlike."""
    score: float | None = None
    """The weight of `best`: 1 at most, and about 0.05 for a stranger."""
    expression: str | None = None


class Located(NamedTuple):
    """One face of a group photo: the fields of `Match`, and the box around it in pixels."""

    person: str | None
    best: str | None
    score: float | None
    expression: str | None
    left_px: float
    top_px: float
    width_px: float
    height_px: float


class Gallery:
    """A gallery file. The first `add` creates it, and every change is saved at once.

    >>> gallery = mien.Gallery("people.mien")
    >>> gallery.add("Ada", [photo, another])  # RGB or grey uint8 arrays
    >>> gallery.identify(new_photo).person
    'Ada'

    Processes may share the file; give each thread a `Gallery` of its own. What cannot be done
    raises `InputError`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._loaded: tuple[object, Recogniser] | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def people(self) -> list[Person]:
        """Everyone, by name."""
        with open_store(self.path) as store:
            counts = Counter(row.entry for row in store.listing())
        people: dict[str, Person] = {}
        for (name, expression), count in sorted(counts.items()):
            _, pictures, expressions = people.get(name, Person(name, 0, ()))
            named = (expression,) if expression else ()
            people[name] = Person(name, pictures + count, expressions + named)
        return list(people.values())

    def add(
        self,
        person: str,
        images: Iterable[Pixels],
        expression: str | None = None,
        *,
        cropped: bool = False,
    ) -> int:
        """Enrol the dominant face of each image, or nothing if one of them has none.

        With `cropped`, each image is a tight, aligned face. Returns how many pictures were new.
        """
        portraits = [(expression or "", self.portrait(image, cropped)) for image in images]
        return self.add_portraits(person, portraits)

    def add_portraits(self, person: str, portraits: Iterable[tuple[str, Portrait]]) -> int:
        """`add` for faces that are cut out already, each with its expression or an empty text."""
        person = checked_name(person)
        checked = [(label and checked_name(label), portrait) for label, portrait in portraits]
        if not checked:
            raise InputError(f"there is no picture of {person} to enrol")
        self._loaded = None
        with open_store(self.path, write=True, create=True) as store:
            added = store.add(person, checked)
            store.check_size()
        return added

    def rename(self, person: str, name: str, *, merge: bool = False) -> None:
        """With `merge`, the name may be taken: the two become one person."""
        self._loaded = None
        with open_store(self.path, write=True) as store:
            store.rename(checked_name(person), checked_name(name), merge)

    def remove(self, *people: str) -> None:
        """Erase people's pictures and all that was learnt from them; nothing if one is unknown."""
        self._loaded = None
        with open_store(self.path, write=True) as store:
            for person in dict.fromkeys(map(checked_name, people)):
                store.remove(person)

    def identify(
        self, image: Pixels, *, cropped: bool = False, solver: Solver | str = DEFAULT_SOLVER
    ) -> Match:
        """Who the dominant face of an RGB or grey image is."""
        try:
            portrait = self.portrait(image, cropped)
        except NoFaceError:
            self.recogniser()  # a bad gallery is refused whatever the picture
            return Match()
        return self.identify_portrait(portrait, solver)

    def identify_all(
        self, image: Pixels, faces: int = MOST_IN_PHOTO, *, solver: Solver | str = DEFAULT_SOLVER
    ) -> list[Located]:
        """Who the largest `faces` faces of an RGB or grey image are, from left to right.

        Nobody is in a photo twice, so a name goes only to the face that has the best score for it.
        """
        require_image(image)
        require_count("the number of faces", faces, 1, MOST_IN_PHOTO)
        require_choice(Solver, solver)
        self.recogniser()  # a bad gallery is refused whatever the picture
        found = [
            Located(*(Match() if masked else self.identify_portrait(portrait, solver)), *box)
            for portrait, box, masked in islice(self._finder.everyone(grey_of(image)), faces)
        ]
        owners = {face.person: face for face in sorted(found, key=lambda face: face.score or 0)}
        return [
            face if face is owners[face.person] else face._replace(person=None, expression=None)
            for face in sorted(found, key=lambda face: face.left_px)
        ]

    def identify_portrait(self, portrait: Portrait, solver: Solver | str = DEFAULT_SOLVER) -> Match:
        """`identify` for a face that is cut out already."""
        require_choice(Solver, solver)
        recogniser = self.recogniser()
        with one_thread():
            sample = portrait.sample()
            face = describe(sample.texture)
            candidate = recogniser.candidate(face, method := Method(solver=Solver(solver)))
            best = recogniser.people[candidate.number]
            if candidate.margin < 0 or face.seen.mean() < LEAST_SEEN:
                return Match(None, best, candidate.score)
            expression, _ = recogniser.expression(candidate.number, method, face, sample.actions)
        return Match(best, best, candidate.score, expression)

    def duplicates(self) -> list[tuple[str, str]]:
        """Pairs of names that seem to be one person."""
        recogniser = self.recogniser()
        with one_thread():
            pairs = list(recogniser.learnt.identities.duplicates())
        return [(recogniser.people[a], recogniser.people[b]) for a, b in pairs]

    def portrait(self, image: Pixels, cropped: bool = False, pixel_aspect: float = 1.0) -> Portrait:
        """The face that would be enrolled or identified. Raises `NoFaceError` if there is none."""
        require_image(image)
        grey = grey_of(image)
        finder = self._finder
        return finder.cropped_portrait(grey) if cropped else finder.portrait(grey, pixel_aspect)

    def recogniser(self, progress: Callable[[int, int], object] | None = None) -> Recogniser:
        """What the pictures teach. After a change this learns anew, and keeps it in the file.

        `progress` is called with the pictures done and the pictures in all.
        """
        stamp = self._stamp()
        if not self._loaded or self._loaded[0] != stamp:
            self._loaded = stamp, self._load(progress or (lambda done, total: None))
        return self._loaded[1]

    def _stamp(self) -> object:
        with contextlib.suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    def _load(self, progress: Callable[[int, int], object]) -> Recogniser:
        with open_store(self.path) as store:
            listing = store.listing()
            if not listing:
                raise InputError(f"{self.path}: nobody is enrolled")
            entries, key = dict.fromkeys(row.entry for row in listing), cache.key_for(listing)
            if (npz := store.learnt(key)) and (learnt := cache.decode(npz)):
                return Recogniser(entries, learnt)

            def samples() -> Iterable[tuple[Entry, FaceSample]]:
                for done, (entry, portrait) in enumerate(store.portraits()):
                    progress(done, len(listing))
                    yield entry, portrait.sample()

            with one_thread():
                learnt = Learnt.fit(samples())
        # A gallery that cannot be written still works. One that changed meanwhile must not get
        # back what was learnt from someone who has been removed.
        with contextlib.suppress(InputError), open_store(self.path, write=True) as store:
            if cache.key_for(store.listing()) == key:
                store.keep_learnt(key, cache.encode(learnt))
        return Recogniser(entries, learnt)

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder()


def checked_name(name: str) -> str:
    """A name in Unicode's composed form, since file systems differ in how they spell accents."""
    if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a name is text of 1 to {MAX_NAME_CHARACTERS} characters, not {name!r}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"the name {name!r} holds a control character or is not Unicode")
    return unicodedata.normalize("NFC", name)
