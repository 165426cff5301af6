"""`mien track`"""

import os
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from mien.cli import console
from mien.cli import options as shared
from mien.settings import DEFAULT_SOLVER, PoseTracker

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mien.jobs.study.batch import Batch


def track(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", readable=False, help="Clips, photos, or folders of them."),
    ],
    output: shared.Output = shared.RESULTS,
    faces: shared.Faces = 1,
    gallery: shared.NamingGallery = None,
    video: Annotated[bool, Option("--video", help="Also write the overlay video.")] = False,
    report: shared.Report = False,
    formats: shared.Formats = None,
    fps: Annotated[
        float | None,
        Option(metavar="RATE", help="The rate it was filmed at: for slow motion, or frames."),
    ] = None,
    start: Annotated[float, Option(metavar="SECONDS", help="Begin at this time.")] = 0.0,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Stop before this time.")] = None,
    rest: Annotated[
        str | None,
        Option(metavar="FROM-TO", help="Seconds in which the face is at rest, as 0-1.5."),
    ] = None,
    mirrored: shared.Mirrored = False,
    fov: shared.Fov = None,
    eye_distance_mm: shared.EyeDistance = None,
    mesh: shared.Mesh = None,
    tracker: Annotated[
        PoseTracker, Option(case_sensitive=False, help="What finds the pose.")
    ] = PoseTracker.APPEARANCE,
    solver: shared.SolverChoice = DEFAULT_SOLVER,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", metavar="N", min=1, help="Cores to use. [default: all]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the clips on this Dask cluster.")
    ] = None,
    redo: Annotated[bool, Option("--redo", help="Track a batch's finished clips again.")] = False,
) -> None:
    """Measure the faces in clips: a table, blink events and a summary for each."""
    from mien.jobs.options import TrackOptions
    from mien.jobs.study.batch import Batch
    from mien.media.clip import Reading
    from mien.settings import Method, Optics

    with console.as_usage_error():
        options = TrackOptions(
            faces=faces,
            gallery=gallery,
            optics=Optics(fov_deg=fov, eye_distance_mm=eye_distance_mm),
            method=Method(mesh=mesh, tracker=tracker, solver=solver),
            reading=Reading(fps, start, end, mirrored),
            formats=tuple(formats or ()),
            video=video,
            report=report,
            rest_s=_parse_stretch(rest),
        )
    console.complete_recordings(output)
    if not run_batch(Batch.plan(inputs, output, options), jobs, scheduler, redo):
        raise Exit(1)


def _parse_stretch(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        from_s, to_s = map(float, text.split("-"))
    except ValueError:
        raise BadParameter(f"the rest must be like 0-1.5, in seconds, not {text!r}") from None
    return from_s, to_s


def run_batch(
    batch: Batch, jobs: int | None = None, scheduler: str | None = None, redo: bool = False
) -> bool:
    """Runs it with progress and messages. Returns whether every clip was read whole."""
    total, done, skipped, failed = len(batch.clips), 0, 0, 0
    for note in batch.left_out:
        console.say(note)
    with (
        _executor(total, jobs, scheduler) as executor,
        console.progress_bar(f"Tracking {total} clips" if total > 1 else "Tracking") as show,
    ):
        if executor is None:
            console.announce_compiling()

        def advance(done_s: float, total_s: float | None) -> None:
            show(done + min(1, done_s / total_s) if total_s else done, total if total_s else None)

        with closing(batch.run(executor, redo=redo, threads=jobs or 0, progress=advance)) as run:
            for outcome in run:
                console.report_outcome(outcome)
                done += 1
                skipped += outcome.skipped
                failed += outcome.error is not None
                show(done, total)
    if batch.is_study:
        tally = f"{done - skipped - failed} tracked, {skipped} already finished, {failed} failed"
        console.say(f"{tally} -> {batch.table_path}")
    return not failed


def _executor(
    clips: int, jobs: int | None, scheduler: str | None
) -> AbstractContextManager[Executor | None]:
    from mien.jobs.study.workers import Workers, dask_executor

    if scheduler:
        return dask_executor(scheduler, console.say)
    if (count := min(clips, jobs or os.process_cpu_count() or 1)) > 1:
        return Workers(count, console.announce_compiling)
    return nullcontext()
