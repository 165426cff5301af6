"""`mien blinks`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mien.analysis.events import Thresholds
from mien.cli import console
from mien.cli import options as shared
from mien.errors import MienError

_USUAL = Thresholds()


def blinks(
    tables: Annotated[
        list[Path],
        Argument(
            metavar="TABLE...",
            readable=False,
            help="Tables from `mien track`, or its results folder.",
        ),
    ],
    output: shared.Output = shared.RESULTS / "recomputed",
    formats: shared.Formats = None,
    closed: Annotated[
        float, Option(metavar="LID", help="An eye is closed from this value on.")
    ] = _USUAL.closed,
    touching: Annotated[
        float, Option(metavar="LID", help="A closure is complete from this value on.")
    ] = _USUAL.touching,
    min_amplitude: Annotated[
        float, Option(metavar="LID", help="A smaller movement is no event.")
    ] = _USUAL.min_amplitude,
    wink_other: Annotated[
        float, Option(metavar="LID", help="In a wink the other eye moves less than this.")
    ] = _USUAL.wink_other,
    long_s: Annotated[
        float, Option(metavar="SECONDS", help="Closed for this long is a long closure.")
    ] = _USUAL.long_s,
    glance_s: Annotated[
        float, Option(metavar="SECONDS", help="A longer partial closure is a glance down.")
    ] = _USUAL.glance_s,
) -> None:
    """Find the events and the summary again in saved tables, with other thresholds."""
    from mien.jobs.recompute import origin_of_table, recompute
    from mien.jobs.recording import suffixes_of
    from mien.jobs.study.names import name_results
    from mien.jobs.study.search import find_tables

    with console.as_usage_error():
        thresholds = Thresholds(closed, touching, min_amplitude, wink_other, long_s, glance_s)
    for folder in filter(Path.is_dir, tables):
        console.complete_recordings(folder)
    tables, suffixes = find_tables(tables), suffixes_of(formats or (), with_table=False)
    namings = name_results(tables, output, suffixes, origin_of_table, ending=".csv")
    failed = False
    for table, (stem, notes) in zip(tables, namings, strict=True):
        try:
            console.report_outcome(recompute(table, stem, thresholds, formats or ()))
            for note in notes:
                console.say(note)
        except MienError as error:
            console.complain(str(error))
            failed = True
    raise Exit(failed)
