"""The `mien` command. It only parses and prints.

Each command has a module, which imports its job inside the function so that `--help` is quick.
"""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from mien.cli import blinks, demo, enroll, gallery, identify, live, review, track
from mien.cli.console import complain
from mien.errors import MienError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
app.command()(track.track)
app.command()(blinks.blinks)
app.command()(review.review)
app.command()(review.compare)
app.command()(enroll.enroll)
app.command()(identify.identify)
app.add_typer(gallery.app, name="gallery")
app.command()(live.live)
app.command()(demo.demo)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"mien {version('mien')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Head pose, brows, lips, eyelids, blinks and identity from ordinary video."""


def main() -> None:
    """Exit status: 0 done; 1 an input or a result failed; 2 wrong usage; 130 interrupted."""
    # The matrices are tiny, and idle BLAS threads spin on cores that others could use.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Imports leave many objects and no garbage, and searching them takes a fifth of a second.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` tidies up as Ctrl-C does
    try:
        app(prog_name="mien")
    except (MienError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    except Exception as error:
        if os.environ.get("MIEN_TRACEBACK"):
            raise
        complain(f"unexpected {error!r}; set MIEN_TRACEBACK=1 to see where")
        sys.exit(1)
