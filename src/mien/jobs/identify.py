"""Says who is in each of some photos."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mien.errors import InputError
from mien.media.clip import read_photo
from mien.recognition.enrolment.finder import NoFaceError
from mien.recognition.gallery.gallery import Gallery, Located, Match
from mien.settings import Solver


class Identified(NamedTuple):
    """A face, or a photo with a `note` on why it has none or an `error` on why it is unread."""

    file: str
    match: Match | Located
    note: str | None = None
    error: str | None = None


def identify_photos(
    photos: Iterable[str], gallery: Gallery, cropped: bool, solver: Solver, faces: int | None = None
) -> Iterator[Identified]:
    """The dominant face of each photo, or with `faces` up to so many of them."""
    for photo in photos:
        try:
            image = read_photo(photo)
            matches: list[Match] | list[Located]
            if faces is None:
                matches = [gallery.identify_portrait(gallery.portrait(image, cropped), solver)]
            elif not (matches := gallery.identify_all(image, faces, solver=solver)):
                raise NoFaceError("no face")
        except NoFaceError as error:
            yield Identified(photo, Match(), note=f"{photo}: {error}")
        except InputError as error:
            yield Identified(photo, Match(), error=str(error))
        else:
            yield from (Identified(photo, match) for match in matches)
