"""`mien enroll`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from mien.cli import console
from mien.cli import options as shared

if TYPE_CHECKING:
    from mien.recognition.gallery.gallery import Gallery

_MOST_DUPLICATES_SHOWN = 50


def enroll(
    folder: Annotated[
        Path,
        Argument(readable=False, help="Holds <person>/ or <person>/<expression>/ folders."),
    ],
    gallery_file: shared.GalleryFile,
    cropped: shared.Cropped = False,
) -> None:
    """Add people to a gallery, from photos or clips."""
    from mien.jobs.enrol import enrol_folder
    from mien.recognition.gallery.gallery import Gallery

    console.announce_compiling()
    gallery, added, failed = Gallery(gallery_file), 0, False
    with console.progress_bar("Finding faces") as show:
        for enrolment in enrol_folder(folder, gallery, cropped, show):
            for message in enrolment.skipped:
                console.say(f"skipped {message}")
            for message in enrolment.errors:
                console.complain(message)
            added += enrolment.added
            failed = failed or bool(enrolment.errors)
    if gallery_file.exists() and (people := gallery.people()):
        learn(gallery)
        duplicates = gallery.duplicates()
        for one, other in duplicates[:_MOST_DUPLICATES_SHOWN]:
            console.say(f"{one} and {other} look like the same person")
        if more := duplicates[_MOST_DUPLICATES_SHOWN:]:
            console.say(f"and so do {len(more):,} more pairs")
        console.say(f"{gallery_file}: pictures added: {added:,}; people in all: {len(people):,}")
    if failed:
        raise Exit(1)


def learn(gallery: Gallery) -> None:
    """Bring what the gallery has learnt up to date, with a progress bar."""
    with console.progress_bar("Learning") as show:
        gallery.recogniser(show)
