"""`mien blinks`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from mien.analysis.episodes import EpisodeRules
from mien.analysis.events import Thresholds
from mien.cli import console
from mien.cli import options as shared
from mien.errors import MienError
from mien.output.exports.formats import BEYOND_THE_TABLE

_USUAL = Thresholds()
_RULES = EpisodeRules()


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
    report: shared.Report = False,
    clips: shared.Clips = Path(),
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
    smile: Annotated[
        float, Option(metavar="LEVEL", help="A smile reaches this `smile`.")
    ] = _RULES.smile,
    smile_s: Annotated[
        float, Option(metavar="SECONDS", help="A smile lasts this long.")
    ] = _RULES.smile_s,
    yawn: Annotated[
        float, Option(metavar="LEVEL", help="A yawn reaches this `jaw_open`.")
    ] = _RULES.yawn,
    yawn_s: Annotated[
        float, Option(metavar="SECONDS", help="A yawn lasts this long.")
    ] = _RULES.yawn_s,
    away_deg: Annotated[
        float, Option(metavar="DEGREES", help="A look away is this far from straight ahead.")
    ] = _RULES.away_deg,
    away_s: Annotated[
        float, Option(metavar="SECONDS", help="A look away lasts this long.")
    ] = _RULES.away_s,
    nod_deg: Annotated[
        float, Option(metavar="DEGREES", help="A nod goes this far down.")
    ] = _RULES.nod_deg,
    nod_s: Annotated[
        float, Option(metavar="SECONDS", help="A nod is over within this time.")
    ] = _RULES.nod_s,
    ahead_pitch_deg: Annotated[
        float, Option(metavar="DEGREES", help="Straight ahead is this far below the camera.")
    ] = _RULES.ahead_pitch_deg,
    ahead_yaw_deg: Annotated[
        float, Option(metavar="DEGREES", help="And this far to the subject's right of it.")
    ] = _RULES.ahead_yaw_deg,
) -> None:
    """Find the events, episodes and summary again in saved tables, with other thresholds."""
    from mien.analysis.stream import Analysis
    from mien.jobs.saved.recompute import origin_of_table, recompute, recomputed_suffixes
    from mien.jobs.saved.results import SavedResults
    from mien.jobs.study.names import name_results
    from mien.jobs.study.search import find_tables

    formats = formats or []
    for name in BEYOND_THE_TABLE.intersection(formats):
        raise BadParameter(f"--format {name} needs the clip: give it to `mien track`")
    with console.as_usage_error():
        thresholds = Thresholds(closed, touching, min_amplitude, wink_other, long_s, glance_s)
        holds = (smile, smile_s, yawn, yawn_s, away_deg, away_s)
        rules = EpisodeRules(*holds, nod_deg, nod_s, ahead_pitch_deg, ahead_yaw_deg)
    for folder in filter(Path.is_dir, tables):
        console.complete_recordings(folder)
    tables, suffixes = find_tables(tables), recomputed_suffixes(formats, report)
    namings = name_results(tables, output, suffixes, origin_of_table, ending=".csv")
    failed = False
    for table, (stem, notes) in zip(tables, namings, strict=True):
        try:
            saved, analysis = SavedResults(table, clips), Analysis(thresholds, rules)
            console.report_outcome(recompute(saved, stem, analysis, formats, report))
            for note in notes:
                console.say(note)
        except MienError as error:
            console.complain(str(error))
            failed = True
    raise Exit(failed)
