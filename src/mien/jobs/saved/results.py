"""A saved table, with what lies beside it: its summary, corrections, report and clip."""

import glob
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from mien.analysis.corrections import Correction, Corrector
from mien.analysis.rows import replay_of
from mien.analysis.stream import Analysis
from mien.errors import DamagedClipError, InputError
from mien.face import Frame
from mien.jobs.conclusion import Provenance
from mien.jobs.recording import Recording
from mien.jobs.reporting import footage_of, open_report
from mien.media.clip import Clip, Reading
from mien.output import overlay, report, summary
from mien.output.corrections import load_corrections
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record
from mien.output.report.pictures import TIME_DIGITS, SavedPictures
from mien.output.report.strips import Cropper, Cutout
from mien.output.summary import ClipFacts, Summary
from mien.output.tables.reader import read_frames

_SEARCH_DEPTH = 4  # study/person/visit/camera: deeper, a home folder would take minutes


class SavedResults:
    """A table of one's own has none of the rest. `clips` is where to look for the clip."""

    def __init__(self, table: Path, clips: Path = Path()) -> None:
        if table.is_dir():
            raise InputError(f"{table}: it is a folder, and holds no results of `mien track`")
        self.table, self.stem, self._clips = table, table.with_suffix(""), clips
        self.record = Record.load(self.stem)
        self.summary: dict[str, Any] = {}
        if self.record.holds(summary.SUFFIX):
            self.summary = json.loads(self.record.path(summary.SUFFIX).read_bytes())
        self.name: str = self.summary.get("source", table.name)
        self.settings: dict[str, Any] = self.summary.get("settings", {})
        self.facts = ClipFacts(**facts) if (facts := self.summary.get("clip")) else None
        self.frames = partial(read_frames, table)

    def corrections(self) -> list[Correction]:
        return load_corrections(self.stem, self.record.content)

    @cached_property
    def clip(self) -> Path | None:
        """Known by its name and its content, since results do not say where it lies."""
        name = Path(self.name).name
        above = (folder / name for folder in self.stem.absolute().parents)
        below = (self._clips.glob("*/" * n + glob.escape(name)) for n in range(_SEARCH_DEPTH + 1))
        for path in chain(above, chain.from_iterable(below)) if self.summary and name else ():
            with suppress(OSError):
                if path.exists() and Origin.of(path).content == self.record.content:
                    return path
        return None

    @property
    def provenance(self) -> Provenance:
        complete, notes = self.summary.get("complete", True), self.summary.get("tracking_notes", [])
        return Provenance(self.name, self.settings, complete, notes, self.facts)

    def pictures(self) -> SavedPictures | None:
        """Those in the saved report, if there is one."""
        if not self.record.holds(report.SUFFIX):
            return None
        with self.record.path(report.SUFFIX).open(encoding="utf-8") as lines:
            return SavedPictures.of(lines)

    def footage(self, stem: Path) -> report.Footage:
        """For a report that is written under `stem`."""
        drawn = self.record.path(overlay.SUFFIX)
        videos = self.clip, (drawn, drawn) if self.record.holds(overlay.SUFFIX) else None
        return footage_of(stem, self.record.content, *videos)

    def rewrite(
        self,
        files: ResultFiles,
        analysis: Analysis,
        formats: Collection[Format],
        with_report: bool,
        settings: dict[str, Any],
    ) -> Summary:
        """All that follows from the table and its corrections."""
        footage, about = self.footage(files.stem) if with_report else None, self.provenance
        corrector = Corrector(self.corrections(), replay_of(self.frames))
        with (
            open_report(files, self.name, analysis, footage) as page,
            Recording(files, analysis, formats, self.table, page, corrector) as recording,
        ):
            for note in about.tracking_notes:
                recording.note(note)
            for frame, pictures in self._with_crops(with_report):
                recording.add(frame, pictures)
            figures = recording.finish(self.table, settings, about.complete, clip=self.facts)
        if not figures.frames:
            raise InputError(f"{self.table}: it has no rows")
        return figures

    def _with_crops(self, wanted: bool) -> Iterator[tuple[Frame, Mapping[int, Cutout]]]:
        """From the clip, or else from the saved report."""
        frames = self.frames()
        saved = self.pictures() if wanted and not self.clip else None
        crops = saved.crops() if saved else {}
        if wanted and self.clip:
            reading = Reading(**self.settings["reading"] | {"size": None})
            with suppress(DamagedClipError), Clip(self.clip, reading) as clip:
                cropper = Cropper(clip.pixel_aspect)
                for picture, frame in zip(clip, frames, strict=False):
                    is_same = picture.index == frame.index  # not if rows were deleted
                    yield frame, cropper.crop(frame, picture.grey) if is_same else {}
        for frame in frames:
            yield frame, crops.get(round(frame.time_s, TIME_DIGITS), {})
