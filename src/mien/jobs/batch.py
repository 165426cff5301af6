"""Tracks many clips, here or on any executor, and sums them up in one table."""

import json
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mien.errors import MienError
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.planning import find_clips, name_results, relative_names
from mien.jobs.recording import require_exporters
from mien.jobs.track import Progress, result_suffixes, track_to_files, tracker_for
from mien.output import summary
from mien.output.files import Origin, ResultFiles
from mien.output.tables import study

_ANY_BATCH = Origin("batch", "batch")


@dataclass(frozen=True)
class Batch:
    """The clips among some inputs, and the stem of each one's results."""

    clips: list[Path]
    stems: list[Path]
    folder: Path
    options: TrackOptions
    is_study: bool
    """More than one named clip: finished ones are skipped, and the table is written."""

    @classmethod
    def plan(cls, inputs: Sequence[Path], folder: Path, options: TrackOptions) -> "Batch":
        clips = find_clips(inputs, folder)
        stems = name_results(clips, folder, result_suffixes(options))
        return cls(clips, stems, folder, options, len(clips) > 1 or clips != list(inputs[:1]))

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
    ) -> Generator[Outcome, None, None]:
        """Each outcome as it comes. `threads` and `progress` apply without an executor."""
        if self.is_study:
            self._check()
        work = partial(_attempt, options=self.options, skip_finished=self.is_study and not redo)
        if executor:
            outcomes = self._submit(executor, work)
        else:
            here = partial(work, threads=threads, progress=progress)
            outcomes = map(here, self.clips, self.stems)
        if not self.is_study:
            yield from outcomes
            return
        done = {}
        for outcome in outcomes:
            done[outcome.source] = outcome
            yield outcome
        with ResultFiles(self.folder / study.STEM, [study.SUFFIX], _ANY_BATCH) as files:
            files.write(study.SUFFIX, self._table([done[clip] for clip in self.clips]))
            files.commit()

    def _check(self) -> None:
        """What would fail every clip, or the table after them, is refused once and at once."""
        if self.options.loads_files:
            tracker_for(self.options)
        require_exporters(self.options.formats)
        with ResultFiles(self.folder / study.STEM, [study.SUFFIX], _ANY_BATCH):
            pass

    def _submit(self, executor: Executor, work: Callable[..., Outcome]) -> Iterator[Outcome]:
        # A worker's working directory need not be ours.
        options = self.options
        mesh = options.method.mesh and Path(options.method.mesh).absolute()
        gallery = options.gallery and Path(options.gallery).absolute()
        options = replace(options, gallery=gallery, method=replace(options.method, mesh=mesh))
        work = partial(work, options=options, threads=1)
        futures = {
            executor.submit(work, clip.absolute(), stem.absolute()): (clip, stem)
            for clip, stem in zip(self.clips, self.stems, strict=True)
        }
        try:
            for future in as_completed(futures):
                clip, stem = futures[future]
                if error := future.exception():
                    yield Outcome(clip, stem, error=f"{clip}: its worker failed: {error}")
                else:
                    yield replace(future.result(), source=clip, stem=stem)
        finally:
            for future in futures:
                future.cancel()

    def _table(self, outcomes: list[Outcome]) -> Iterator[str]:
        yield study.HEADER
        for name, outcome in zip(relative_names(self.clips), outcomes, strict=True):
            figures = None
            if outcome.has_results:
                figures = json.loads(Path(f"{outcome.stem}{summary.SUFFIX}").read_bytes())
            results = outcome.stem.relative_to(self.folder).as_posix()
            cause = outcome.error and outcome.error.rpartition(f"{outcome.source.name}: ")[2]
            yield study.encode_clip(name.as_posix(), results, cause, figures)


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
    return sorted(batch.run(executor, redo=redo), key=lambda outcome: order[outcome.source])
