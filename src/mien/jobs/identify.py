"""Says who is in each of some photos."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mien.errors import InputError
from mien.media.clip import read_photo
from mien.recognition.enrolment.finder import NoFaceError
from mien.recognition.gallery.gallery import Gallery, Match
from mien.settings import Solver


class Identified(NamedTuple):
    """One photo. A `note` says why it has no face, an `error` why it could not be read."""

    file: str
    match: Match
    note: str | None = None
    error: str | None = None


def identify_photos(
    photos: Iterable[str], gallery: Gallery, cropped: bool, solver: Solver
) -> Iterator[Identified]:
    for photo in photos:
        try:
            portrait = gallery.portrait(read_photo(photo), cropped)
        except NoFaceError as error:
            yield Identified(photo, Match(), note=f"{photo}: {error}")
        except InputError as error:
            yield Identified(photo, Match(), error=str(error))
        else:
            yield Identified(photo, gallery.identify_portrait(portrait, solver))
