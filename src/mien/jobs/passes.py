"""The two passes over a clip: measure each picture, then write what was revised at the end."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mien.analysis.corrections import Corrector
from mien.analysis.freezes import FreezeDetector
from mien.analysis.rows import replay_of
from mien.analysis.stream import Analysis
from mien.errors import InputError
from mien.face import Frame
from mien.jobs.exports import require_exporters
from mien.jobs.journal import Journal
from mien.jobs.options import TrackOptions
from mien.jobs.recording import Recording
from mien.jobs.reporting import facts_of, footage_of, open_report
from mien.media.clip import Clip
from mien.media.picture import Picture
from mien.output import overlay
from mien.output.corrections import load_corrections
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.output.report.strips import Cropper
from mien.output.summary import Summary
from mien.settings import MAX_FACES

if TYPE_CHECKING:
    from mien.tracking.tracker import Tracker

# What a rest is taken of, and a column that is empty without it.
_REST_PARTS = {"the mouth": "smile", "the brows": "brow_raise", "open eyes": "eye_pitch_deg"}


class TwoPasses:
    """`measure` each picture, `finish`, then commit the files."""

    def __init__(
        self, files: ResultFiles, clip: Clip, options: TrackOptions, tracker: Tracker
    ) -> None:
        require_exporters(options.formats)
        if options.rest_s and clip.duration_s and options.rest_s[0] >= clip.duration_s:
            raise InputError(f"{clip.name}: it ends at {clip.duration_s:.2f} s, before the rest")
        self._files, self._clip, self._options, self._tracker = files, clip, options, tracker
        self._cropper = Cropper(clip.pixel_aspect) if options.report else None
        self._corrections = load_corrections(files.stem, files.content)
        # A live recording's results have an origin of their own, also if a clip was played.
        self._content = "" if clip.is_live else Origin.of(Path(clip.name)).content
        self._freezes = FreezeDetector()
        self._journal = Journal(files.staging)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._journal.discard()

    def measure(self, picture: Picture) -> Frame:
        """The first pass. Returns the frame as far as it is known now."""
        faces = self._tracker.update(picture.grey, picture.time_s)
        frame = Frame(picture.index, picture.time_s, tuple(faces))
        self._journal.add(frame, self._cropper.crop(frame, picture.grey) if self._cropper else {})
        return self._freezes.update(frame, picture.grey)

    def finish(self, source: Path | str, complete: bool) -> tuple[Summary, list[str]]:
        """The second pass. Returns the summary, and what the user should be told."""
        files, options = self._files, self._options
        notes = [*self._take_rest(), *self._notes()]
        analysis = Analysis(options.thresholds, options.episodes)
        corrector = Corrector(self._corrections, replay_of(self._frames))
        footage = None
        if options.report:
            original = None if self._clip.is_live else Path(self._clip.name)
            drawn = (files.staged(overlay.SUFFIX), files.path(overlay.SUFFIX))
            footage = footage_of(
                files.stem, self._content, original, drawn if options.video else None
            )
        with (
            open_report(files, self._clip.title, analysis, footage) as page,
            Recording(files, analysis, options.formats, None, page, corrector) as recording,
        ):
            for note in notes:
                recording.note(note)
            for frame, crops in self._journal.replay(self._revise):
                recording.add(frame, crops)
            facts = facts_of(self._clip)
            summary = recording.finish(source, asdict(options), complete, self._frames, facts)
        return summary, summary.notes

    def _take_rest(self) -> list[str]:
        """Returns notes for the user."""
        if self._options.rest_s is None:
            return []
        from_s, to_s = self._options.rest_s
        frames = (frame for frame, _ in self._journal.replay(self._freezes.revise))
        so_far = takewhile(lambda frame: frame.time_s <= to_s, frames)
        resting = [frame for frame in so_far if frame.time_s >= from_s]
        if not any(face.shapes for frame in resting for face in frame.faces):
            return [f"no face was seen from {from_s:g} to {to_s:g} s, so the rest was learnt"]
        self._tracker.take_rest(resting)
        faces = [face for frame in resting for face in frame.faces]
        return [
            f"{part} could not be seen from {from_s:g} to {to_s:g} s, so that rest was learnt"
            for part, column in _REST_PARTS.items()
            if all(getattr(face, column) is None for face in faces)
        ]

    def _notes(self) -> Iterator[str]:
        if frozen_s := self._freezes.longest_total_s:
            yield f"the picture was frozen for {frozen_s:.1f} s, which is not counted"
        if left_out := self._tracker.faces_left_out:
            enough = min(self._options.faces + left_out, MAX_FACES)
            yield f"other faces were in view and were not measured; --faces {enough} follows them"

    def _frames(self) -> Iterator[Frame]:
        return (frame for frame, _ in self._journal.replay(self._revise))

    def _revise(self, frame: Frame) -> Frame:
        return self._freezes.revise(self._tracker.revise(frame))
