"""Records a live source, which cannot be tracked again: whatever happens, its rows are kept."""

import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mien.errors import MienError
from mien.face import Frame
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.passes import TwoPasses
from mien.jobs.recording import Recording, analysis_of, suffixes_of
from mien.jobs.reporting import open_report
from mien.jobs.track import result_suffixes
from mien.media.clip import Clip
from mien.media.picture import Picture
from mien.media.sources import cause_of
from mien.output import report
from mien.output.draft import Draft, DraftWriter, abandoned_drafts
from mien.output.exports.formats import BEYOND_THE_TABLE, Format
from mien.output.files import NameTakenError, ResultFiles, numbered
from mien.output.records import Origin, Record
from mien.output.tables import frames as table
from mien.output.tables.reader import read_frames

if TYPE_CHECKING:
    from mien.tracking.tracker import Tracker

_FINISHED = "live"  # stands for the job's digest


class LiveRecording:
    """`measure` each picture, then `finish`, or `rescue` if either raised."""

    def __init__(self, folder: Path, clip: Clip, options: TrackOptions, tracker: Tracker) -> None:
        self._source: Path | str = clip.name if clip.is_live else Path(clip.name)
        origin = Origin("live", uuid.uuid4().hex)
        with ExitStack() as stack:
            for stem in numbered(folder / time.strftime("live-%Y-%m-%d-%H%M%S")):
                with suppress(NameTakenError):
                    files = stack.enter_context(ResultFiles(stem, result_suffixes(options), origin))
                    break
            self._files = files
            self._passes = stack.enter_context(TwoPasses(files, clip, options, tracker))
            self._draft = Draft.create(stem, origin, clip.title, asdict(options))
            self._rows = stack.enter_context(closing(DraftWriter(self._draft)))
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._resources.close()

    def measure(self, picture: Picture) -> Frame:
        frame = self._passes.measure(picture)
        self._rows.add(frame)
        return frame

    def finish(self, damage: str | None) -> Outcome:
        summary, said = self._passes.finish(self._source, complete=damage is None)
        self._files.commit(_FINISHED)
        self._rows.close()
        self._draft.remove()
        notes = tuple(f"{self._source}: {note}" for note in said)
        label = self._source if isinstance(self._source, Path) else Path("live")
        return Outcome(label, self._files.stem, True, error=damage, notes=notes, summary=summary)

    def rescue(self) -> Outcome:
        """Writes the files from the rows so far. Closing first makes room on a full disk."""
        self._resources.close()
        return _complete(self._draft) or Outcome(Path("live"), self._draft.stem)


def complete_recordings(folder: Path) -> Iterator[Outcome]:
    """Writes the files of the live recordings in `folder` that a crash or a kill cut short."""
    yield from filter(None, map(_complete, abandoned_drafts(folder)))


def _complete(draft: Draft) -> Outcome | None:
    """`None` if nothing was left to do."""
    outcome = None
    try:
        record = Record.load(draft.stem)
        if (record.content, record.job) != (draft.origin.content, _FINISHED) and draft.trim():
            outcome = _write(draft)
    except (MienError, OSError) as error:
        kept = f"the rows so far are in {draft.table}, and the next run here completes them"
        return Outcome(Path("live"), draft.stem, error=f"{cause_of(error)}; {kept}")
    draft.remove()
    return outcome


def _write(draft: Draft) -> Outcome:
    settings = draft.settings
    analysis, asked = analysis_of(settings), set(map(Format, settings["formats"]))
    formats, lost = asked - BEYOND_THE_TABLE, asked & BEYOND_THE_TABLE
    # The table moves last, since until then everything can be made from it again.
    suffixes = [*[report.SUFFIX] * settings["report"], *suffixes_of(formats, False), table.SUFFIX]
    footage = report.Footage() if settings["report"] else None
    with ResultFiles(draft.stem, suffixes, draft.origin) as files:
        files.adopt(table.SUFFIX, draft.table)
        with (
            open_report(files, draft.source, analysis, footage) as page,
            Recording(files, analysis, formats, draft.table, page) as recording,
        ):
            recording.note("the recording was cut short, and is completed from its rows so far")
            for name in sorted(lost):
                recording.note(f"its {name} export is lost, since the rows do not hold it")
            for frame in read_frames(draft.table):
                recording.add(frame)
            summary = recording.finish(draft.source, settings, complete=False)
        files.commit(_FINISHED)
    notes = tuple(f"{draft.stem}: {note}" for note in summary.notes)
    return Outcome(Path("live"), draft.stem, written=True, notes=notes, summary=summary)
