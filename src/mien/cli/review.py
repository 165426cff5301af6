"""`mien review` and `mien compare`"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from mien.cli import console
from mien.cli import options as shared

_POLL_S = 0.5  # on Windows, Ctrl-C does not end a wait that has no timeout


def review(
    results: Annotated[
        list[Path],
        Argument(metavar="RESULTS...", readable=False, help="A results folder, tables or reports."),
    ],
    clips: shared.Clips = Path(),
    port: shared.Port = 0,
) -> None:
    """Check and correct events and subjects in a browser. Ctrl-C stops it."""
    from mien.jobs.saved.review import ReviewServer

    with ReviewServer(_tables_of(results), clips, port, console.say) as server:
        console.say(f"Review: {server.url}")
        console.say("Corrections are saved at once. Press Ctrl-C when you are done.")
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(_POLL_S)


def compare(
    visits: Annotated[
        list[Path],
        Argument(metavar="VISIT...", readable=False, help="Results folders, tables or reports."),
    ],
    output: shared.Output = shared.RESULTS,
) -> None:
    """Put several visits on one page: each side's figures, and the average blinks."""
    from mien.jobs.saved.compare import compare

    tables = _tables_of(visits)
    console.say(f"{len(tables)} visits -> {compare(tables, output)}")


def _tables_of(inputs: list[Path]) -> list[Path]:
    from mien.jobs.study.search import find_tables, table_beside

    return find_tables(list(map(table_beside, inputs)))
