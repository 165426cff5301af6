"""Tracks many clips, here or on any executor, and sums them up in one table."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mien.errors import MienError
from mien.jobs.exports import require_exporters
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.study.names import Naming, name_results, relative_names
from mien.jobs.study.search import find_clips
from mien.jobs.study.table import has_table, open_table, update_table
from mien.jobs.track import Progress, result_suffixes, track_to_files, tracker_for
from mien.output.tables import study

_POLL_S = 0.5  # on Windows, Ctrl-C does not end a wait that has no timeout


@dataclass(frozen=True)
class Batch:
    """The clips among some inputs, and the stem of each one's results."""

    clips: list[Path]
    namings: list[Naming]
    folder: Path
    options: TrackOptions
    is_study: bool
    """More than one named clip: finished ones are skipped, and the table is written."""
    left_out: list[str]
    """Notes on the files that the search passed over."""

    @classmethod
    def plan(cls, inputs: Sequence[Path], folder: Path, options: TrackOptions) -> Batch:
        clips, left_out = find_clips(inputs, folder)
        namings = name_results(clips, folder, result_suffixes(options))
        is_study = len(clips) > 1 or clips != list(inputs[:1])
        return cls(clips, namings, folder, options, is_study, left_out)

    @property
    def stems(self) -> list[Path]:
        return [naming.stem for naming in self.namings]

    @property
    def table_path(self) -> Path:
        return self.folder / (study.STEM + study.SUFFIX)

    def run(
        self,
        executor: Executor | None = None,
        *,
        redo: bool = False,
        threads: int = 0,
        progress: Progress | None = None,
    ) -> Generator[Outcome]:
        """Each outcome as it comes. `threads` and `progress` apply without an executor."""
        if self.is_study:
            self._check()
        work = partial(_attempt, options=self.options, skip_finished=self.is_study and not redo)
        if executor:
            outcomes = self._submit(executor, work)
        else:
            here = partial(work, threads=threads, progress=progress)
            outcomes = map(here, self.clips, self.stems, strict=True)
        done, namings = {}, dict(zip(self.clips, self.namings, strict=True))
        for outcome in outcomes:
            done[outcome.source] = outcome
            renamed = namings[outcome.source].notes * outcome.written
            yield replace(outcome, notes=renamed + outcome.notes)
        if self.is_study or (has_table(self.folder) and any(o.written for o in done.values())):
            update_table(self.folder, list(self._listings(done)))

    def _check(self) -> None:
        """What would fail every clip, or the table after them, is refused once and at once."""
        if self.options.loads_files:
            tracker_for(self.options)
        require_exporters(self.options.formats)
        with open_table(self.folder):
            pass

    def _submit(self, executor: Executor, work: Callable[..., Outcome]) -> Iterator[Outcome]:
        # A worker's working directory need not be ours.
        options = self.options
        mesh = options.method.mesh and Path(options.method.mesh).absolute()
        gallery = options.gallery and Path(options.gallery).absolute()
        options = replace(options, gallery=gallery, method=replace(options.method, mesh=mesh))
        work = partial(work, options=options, threads=1)
        futures: dict[Future[Outcome], tuple[Path, Path]] = {}
        try:
            for clip, stem in zip(self.clips, self.stems, strict=True):
                futures[executor.submit(work, clip.absolute(), stem.absolute())] = clip, stem
            while futures:
                for future in wait(futures, _POLL_S, FIRST_COMPLETED).done:
                    yield _outcome_of(future, *futures.pop(future))
        finally:
            for future in futures:
                future.cancel()

    def _listings(self, outcomes: dict[Path, Outcome]) -> Iterator[study.Listing]:
        for clip, name in zip(self.clips, relative_names(self.clips), strict=True):
            outcome = outcomes[clip]
            results = outcome.stem.relative_to(self.folder).as_posix()
            cause = outcome.error and outcome.error.rpartition(f"{clip.name}: ")[2]
            yield study.Listing(name.as_posix(), results if outcome.has_results else None, cause)


def _outcome_of(future: Future[Outcome], clip: Path, stem: Path) -> Outcome:
    if future.cancelled():
        return Outcome(clip, stem, error=f"{clip}: not tracked, as its scheduler stopped")
    if error := future.exception():
        return Outcome(clip, stem, error=f"{clip}: its worker failed: {error}")
    return replace(future.result(), source=clip, stem=stem)


def _attempt(
    clip: Path,
    stem: Path,
    options: TrackOptions,
    skip_finished: bool,
    threads: int,
    progress: Progress | None = None,
) -> Outcome:
    try:
        return track_to_files(
            clip, stem, options, skip_finished=skip_finished, threads=threads, progress=progress
        )
    except MienError as error:
        return Outcome(clip, stem, error=str(error))
    except Exception as error:  # even a fault of ours on one clip must not cost the others
        return Outcome(clip, stem, error=f"{clip}: unexpected {error!r}")


def track_batch(
    inputs: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    options: TrackOptions | None = None,
    executor: Executor | None = None,
    *,
    redo: bool = False,
) -> list[Outcome]:
    """`mien track` as a function. A bad clip raises nothing: see each outcome's `error`.

    The executor's workers must see the inputs and `folder` under the same paths as the caller.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    batch = Batch.plan([Path(path) for path in paths], Path(folder), options or TrackOptions())
    order = {clip: place for place, clip in enumerate(batch.clips)}
    outcomes = sorted(batch.run(executor, redo=redo), key=lambda outcome: order[outcome.source])
    outcomes[:1] = [replace(first, notes=(*batch.left_out, *first.notes)) for first in outcomes[:1]]
    return outcomes
