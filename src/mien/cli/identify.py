"""`mien identify`"""

from typing import Annotated

from typer import Argument, Exit, Option

from mien.cli import console
from mien.cli import options as shared
from mien.cli.enroll import learn
from mien.errors import InputError
from mien.settings import DEFAULT_SOLVER, require_count


def identify(
    photos: Annotated[list[str], Argument(metavar="PHOTO...", help="Photos of faces.")],
    gallery_file: shared.GalleryFile,
    faces: Annotated[
        int | None,
        Option(metavar="N", help="Name up to this many faces in each photo, with their boxes."),
    ] = None,
    cropped: shared.Cropped = False,
    solver: shared.SolverChoice = DEFAULT_SOLVER,
) -> None:
    """Say who is in photos, as CSV. `person` is empty unless the match is safe."""
    from mien.jobs.identify import identify_photos
    from mien.recognition.gallery.gallery import MOST_IN_PHOTO, Gallery, Located, Match

    if faces is not None:
        require_count("the number of faces", faces, 1, MOST_IN_PHOTO)
        if cropped:
            raise InputError("a tight crop has one face: give --faces or --cropped, not both")
    console.announce_compiling()
    gallery, failed = Gallery(gallery_file), False
    learn(gallery)
    columns = Match._fields if faces is None else Located._fields
    console.print_row(["file", *columns])
    for file, match, note, error in identify_photos(photos, gallery, cropped, solver, faces):
        console.print_row([file, *match, *[None] * (len(columns) - len(match))])
        if note:
            console.say(note)
        if error:
            console.complain(error)
            failed = True
    if failed:
        raise Exit(1)
