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
from mien.analysis.findings import Findings
from mien.analysis.stream import Analysis
from mien.errors import DamagedClipError, InputError
from mien.face import Frame
from mien.jobs.recording import Recording
from mien.jobs.reporting import footage_of, open_report
from mien.media.clip import Clip, Reading
from mien.output import overlay, report, summary
from mien.output.corrections import load_corrections
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.output.records import Origin, Record
from mien.output.report.pictures import TIME_DIGITS, SavedCrops, saved_crops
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

    def crops(self) -> SavedCrops | None:
        """The pictures in the saved report, if there is one."""
        if not self.record.holds(report.SUFFIX):
            return None
        with self.record.path(report.SUFFIX).open(encoding="utf-8") as lines:
            return saved_crops(lines)

    def rewrite(
        self,
        files: ResultFiles,
        analysis: Analysis,
        formats: Collection[Format],
        crops: SavedCrops | None,
        *,
        with_report: bool,
        source: Path | str,
        settings: dict[str, Any],
        media: str | None = None,
    ) -> tuple[Summary, Findings]:
        """All that follows from the table and its corrections. No `crops` takes the clip's."""
        footage = None
        if with_report:
            drawn = self.record.path(overlay.SUFFIX)
            videos = self.clip, (drawn, drawn) if self.record.holds(overlay.SUFFIX) else None
            footage = footage_of(files.stem, self.record.content, *videos)
        corrector = Corrector(self.corrections(), self.frames)
        with (
            open_report(files, self.name, analysis, footage) as page,
            Recording(files, analysis, formats, self.table, page, corrector) as recording,
        ):
            for note in self.summary.get("tracking_notes", ()):
                recording.note(note)
            for frame, pictures in self._with_crops(crops if with_report else {}):
                recording.add(frame, pictures)
            complete = self.summary.get("complete", True)
            figures = recording.finish(source, settings, complete, clip=self.facts, media=media)
        if not figures.frames:
            raise InputError(f"{self.table}: it has no rows")
        return figures, recording.findings

    def _with_crops(self, crops: SavedCrops | None) -> Iterator[tuple[Frame, Mapping[int, Cutout]]]:
        frames = self.frames()
        if crops is None and self.clip:
            reading = Reading(**self.settings["reading"] | {"size": None})
            with suppress(DamagedClipError), Clip(self.clip, reading) as clip:
                cropper = Cropper(clip.pixel_aspect)
                for picture, frame in zip(clip, frames, strict=False):
                    is_same = picture.index == frame.index  # not if rows were deleted
                    yield frame, cropper.crop(frame, picture.grey) if is_same else {}
        for frame in frames:
            yield frame, (crops or {}).get(round(frame.time_s, TIME_DIGITS), {})
