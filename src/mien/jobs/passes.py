"""The two passes over a clip: measure each picture, then write what was revised at the end."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mien.analysis.freezes import FreezeDetector
from mien.face import Frame
from mien.jobs.journal import Journal
from mien.jobs.options import TrackOptions
from mien.jobs.recording import Recording, require_exporters
from mien.jobs.reporting import footage_of, open_report
from mien.media.clip import Clip
from mien.media.picture import Picture
from mien.output.files import ResultFiles
from mien.output.report.strips import EyeCropper
from mien.output.summary import Summary

if TYPE_CHECKING:
    from mien.tracking.tracker import Tracker


class TwoPasses:
    """`measure` each picture, `finish`, then commit the files."""

    def __init__(
        self, files: ResultFiles, clip: Clip, options: TrackOptions, tracker: "Tracker"
    ) -> None:
        require_exporters(options.formats)
        self._files, self._clip, self._options, self._tracker = files, clip, options, tracker
        self._cropper = EyeCropper(clip.pixel_aspect) if options.report else None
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
        footage = footage_of(files, self._clip, options) if options.report else None
        with (
            open_report(files, self._clip.title, options.thresholds, footage) as page,
            Recording(files, options.thresholds, options.formats, report=page) as recording,
        ):
            if frozen_s := self._freezes.longest_total_s:
                recording.note(f"the picture was frozen for {frozen_s:.1f} s, which is not counted")
            for frame, eyes in self._journal.replay(self._revise):
                recording.add(frame, eyes)
            summary = recording.finish(source, asdict(options), complete, self._frames)
        return summary, recording.notes()

    def _frames(self) -> Iterator[Frame]:
        return (frame for frame, _ in self._journal.replay(self._revise))

    def _revise(self, frame: Frame) -> Frame:
        return self._freezes.revise(self._tracker.revise(frame))
