"""`mien identify`"""

from typing import Annotated

from typer import Argument, Exit

from mien.cli import console
from mien.cli import options as shared
from mien.cli.enroll import learn
from mien.settings import DEFAULT_SOLVER


def identify(
    photos: Annotated[list[str], Argument(metavar="PHOTO...", help="Photos of one face each.")],
    gallery_file: shared.GalleryFile,
    cropped: shared.Cropped = False,
    solver: shared.SolverChoice = DEFAULT_SOLVER,
) -> None:
    """Say who is in photos, as CSV. `person` is empty unless the match is safe."""
    from mien.jobs.identify import identify_photos
    from mien.recognition.gallery.gallery import Gallery, Match

    console.announce_compiling()
    gallery, failed = Gallery(gallery_file), False
    learn(gallery)
    console.print_row(["file", *Match._fields])
    for file, match, note, error in identify_photos(photos, gallery, cropped, solver):
        console.print_row([file, *match])
        if note:
            console.say(note)
        if error:
            console.complain(error)
            failed = True
    if failed:
        raise Exit(1)
