"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mien.output.exports.formats import Format
from mien.settings import Solver

RESULTS = Path("mien-results")

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder for the results.")]
Formats = Annotated[
    list[Format] | None,
    Option("--format", case_sensitive=False, help="Also write this export. May be repeated."),
]
Report = Annotated[bool, Option("--report", help="Also write a report to open in a browser.")]
Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="The page's port. 0 is any free one.")
]
Clips = Annotated[
    Path,
    Option(metavar="DIR", exists=True, file_okay=False, help="Where to look for the clips."),
]
Faces = Annotated[int, Option(metavar="N", help="Follow up to this many faces, largest first.")]
Mirrored = Annotated[
    bool, Option("--mirrored", help="The picture is a mirror image: flip it back first.")
]
Fov = Annotated[
    float | None,
    Option(metavar="DEGREES", help="The camera's field of view across the longer side."),
]
EyeDistance = Annotated[
    float | None,
    Option(metavar="MM", help="Between the subject's pupils. Sets the scale of all millimetres."),
]
Mesh = Annotated[
    Path | None, Option(metavar="FILE", help="A Candide-3 .wfm file in place of the shipped mesh.")
]
GalleryFile = Annotated[
    Path, Option("--gallery", metavar="FILE", readable=False, help="The gallery of known people.")
]
NamingGallery = Annotated[
    Path | None,
    Option("--gallery", metavar="FILE", readable=False, help="Name the people in this gallery."),
]
Cropped = Annotated[
    bool, Option("--cropped", help="The photos are tight, aligned faces: search for none.")
]
SolverChoice = Annotated[
    Solver, Option("--solver", case_sensitive=False, help="The form of the weight equations.")
]
