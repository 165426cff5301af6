"""`mien demo`"""

from pathlib import Path

from mien.cli import console
from mien.cli import options as shared


def demo(output: shared.Output = Path("mien-demo")) -> None:
    """Animate a portrait, track it, and write the tables, the overlay and the report."""
    from mien.jobs.demo import CUES, demonstrate
    from mien.output import overlay, report

    console.announce_compiling()
    with console.progress_bar("Filming and tracking") as show:
        outcome, angle_error_deg, lid_error = demonstrate(output, show)
    console.report_outcome(outcome)
    console.say(
        f"The script has {len(CUES)} events. Mean error against it: {angle_error_deg:.1f} degrees "
        f"(less a constant offset), and {lid_error:.2f} of a moving lid's travel."
    )
    console.say(f"Watch {outcome.stem}{overlay.SUFFIX}")
    console.say(f"Open {Path(f'{outcome.stem}{report.SUFFIX}').absolute().as_uri()}")
