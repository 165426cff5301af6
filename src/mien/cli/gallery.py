"""`mien gallery`"""

from typing import Annotated

from typer import Argument, Option, Typer

import mien
from mien.cli import console
from mien.cli import options as shared
from mien.cli.enroll import learn

app = Typer(
    no_args_is_help=True, rich_markup_mode=None, description="List, rename and remove people."
)


@app.command("list")
def list_people(gallery_file: shared.GalleryFile) -> None:
    """List everyone, as CSV."""
    people = mien.Gallery(gallery_file).people()
    console.print_row(["person", "pictures", "expressions"])
    for name, pictures, expressions in people:
        console.print_row([name, pictures, "/".join(expressions)])


@app.command()
def rename(
    person: Annotated[str, Argument(help="The name now.")],
    name: Annotated[str, Argument(help="The new name.")],
    gallery_file: shared.GalleryFile,
    merge: Annotated[
        bool, Option("--merge", help="If the new name is enrolled, make the two one person.")
    ] = False,
) -> None:
    """Give someone another name."""
    gallery = mien.Gallery(gallery_file)
    gallery.rename(person, name, merge=merge)
    learn(gallery)


@app.command()
def remove(
    people: Annotated[list[str], Argument(metavar="PERSON...", help="Their names.")],
    gallery_file: shared.GalleryFile,
) -> None:
    """Erase people's pictures, and all that was learnt from them."""
    gallery = mien.Gallery(gallery_file)
    gallery.remove(*people)
    if gallery.people():
        learn(gallery)
