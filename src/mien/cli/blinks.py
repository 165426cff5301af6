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
        list[Path], Argument(metavar="TABLE...", readable=False, help="Tables from `mien track`.")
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
    from mien.jobs.planning import find_tables, name_results
    from mien.jobs.recompute import recompute
    from mien.jobs.recording import suffixes_of

    with console.as_usage_error():
        thresholds = Thresholds(closed, touching, min_amplitude, wink_other, long_s, glance_s)
    tables = find_tables(tables)
    stems = name_results(tables, output, suffixes_of(formats or (), with_table=False))
    failed = False
    for table, stem in zip(tables, stems, strict=True):
        try:
            console.report_outcome(recompute(table, stem, thresholds, formats or ()))
        except MienError as error:
            console.complain(str(error))
            failed = True
    raise Exit(failed)
