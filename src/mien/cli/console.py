"""Messages and progress on standard error, and tables on standard output."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from mien.errors import InputError
from mien.output.tables.cells import encode_row

if TYPE_CHECKING:
    from mien.jobs.outcome import Outcome

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """One line. A file's name cannot break it, or send commands to the terminal."""
    print(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], message), file=sys.stderr)


def complain(message: str) -> None:
    say(f"mien: {message}")


def print_row(values: Iterable[object]) -> None:
    """A CSV row on standard output, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(encode_row(values).encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def announce_compiling(is_first: Callable[[], bool] = lambda: True) -> None:
    """Call before any work that runs kernels. Of several processes, one `is_first` to say it."""
    from mien.cli.compiling import MESSAGE, LongCompilation

    LongCompilation(lambda: say(MESSAGE) if is_first() else None).listen()


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Around the building of settings: a refused one is wrong usage, with exit status 2."""
    try:
        yield
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float | None], None]]:
    """Gives a function of the work done and the work in all, cheap enough for every frame."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def complete_recordings(folder: Path) -> None:
    """Call for a results folder before other work in it."""
    from mien.jobs import live_recording

    for outcome in live_recording.complete_recordings(folder):
        report_outcome(outcome)


def report_outcome(outcome: Outcome) -> None:
    if summary := outcome.summary:
        events = sum(count or 0 for track in summary.tracks for count in track.counts.values())
        counts = (summary.frames, "frame"), (len(summary.subjects), "subject"), (events, "event")
        found = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts)
        say(f"{outcome.source}: {found} -> {outcome.stem}.*")
    for note in outcome.notes:
        say(note)
    if outcome.error:
        complain(outcome.error)
