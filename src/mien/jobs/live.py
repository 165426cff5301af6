"""Tracks a source as it happens: to games and avatars, to a preview, and to files."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from mien.errors import DamagedClipError
from mien.jobs.live_recording import LiveRecording
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.track import tracker_for
from mien.media.clip import ClipSource
from mien.media.newest import LiveFeed
from mien.media.picture import Picture
from mien.media.sources import cause_of
from mien.output.preview import Moment, Preview
from mien.output.senders.centre import Centre
from mien.output.senders.sender import Receivers, Sender
from mien.synthesis import Pose, Studio, blink

_STALL_S = 0.3  # after this long without a picture, receivers hear that the face is lost


@dataclass(frozen=True)
class LiveOptions:
    """The options of `mien live`."""

    tracking: TrackOptions = field(default_factory=TrackOptions)
    receivers: Receivers = field(default_factory=Receivers)
    preview_port: int | None = None
    """0 is any free port; `None` is no preview."""
    folder: Path | None = None
    """Where to record."""


class LiveSession:
    """Open it with `with`, which raises `MienError`, and then `run` it."""

    def __init__(self, source: ClipSource, options: LiveOptions, notify: Callable[[str], object]):
        self._source, self._options, self._notify = source, options, notify
        self._centre = Centre()
        self._stopping = False
        self._preview: Preview | None = None
        self._recording: LiveRecording | None = None

    def __enter__(self) -> Self:
        options, tracking = self._options, self._options.tracking
        with ExitStack() as stack:
            self._sender = stack.enter_context(Sender(options.receivers, self._notify))
            _warm_up(tracking)
            self._feed = stack.enter_context(LiveFeed(self._source, tracking.reading, self._notify))
            clip = self._feed.clip
            if isinstance(self._source, int):
                self._notify(f"{clip.name}: {clip.size[0]}x{clip.size[1]} at {clip.fps:g} frames/s")
            self._tracker = tracker_for(tracking, clip.pixel_aspect)
            if options.folder:
                recording = LiveRecording(options.folder, clip, tracking, self._tracker)
                self._recording = stack.enter_context(recording)
            if options.preview_port is not None:
                preview = Preview(options.preview_port, clip, self._centre.reset)
                self._preview = stack.enter_context(preview)
                self._notify(f"Preview: {preview.url}")
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._resources.__exit__(*error)

    def stop(self) -> None:
        """Makes `run` finish its files and return. Safe in a signal handler or another thread."""
        self._stopping = True

    def run(self) -> Outcome:
        """Until a clip ends or `stop` is called."""
        try:
            damage = self._follow()
            if self._recording:
                return self._recording.finish(damage)
        except Exception as error:
            if not self._recording:
                raise
            outcome = self._recording.rescue()
            if not isinstance(error, OSError):
                raise
            stopped = f"{outcome.stem}: the recording stopped: {cause_of(error)}"
            return replace(outcome, error=outcome.error or stopped)
        return Outcome(Path(self._feed.clip.name), Path(), error=damage)

    def _follow(self) -> str | None:
        """Returns what was wrong with a clip, if anything."""
        time_s = 0.0
        self._feed.start()
        try:
            while not self._stopping:
                if picture := self._feed.take(_STALL_S):
                    time_s = picture.time_s
                    self._process(picture)
                else:
                    self._sender.send(time_s, None, None)
        except EOFError:
            pass
        except DamagedClipError as error:
            return str(error)
        finally:
            self._sender.send(time_s, None, None)  # or an avatar could be left with its eyes shut
        return None

    def _process(self, picture: Picture) -> None:
        if self._recording:
            faces = self._recording.measure(picture).faces
        else:
            faces = tuple(self._tracker.update(picture.grey, picture.time_s))
        face = min(faces, key=lambda face: face.track, default=None)
        pose = self._centre.relative(face) if face else None
        self._sender.send(picture.time_s, face, pose)
        if self._preview:
            self._preview.show(Moment(picture, faces, face, pose), self._tracker.views)


def _warm_up(options: TrackOptions) -> None:
    """Load or compile the kernels now, so that the first face does not hold the source up."""
    tracker = tracker_for(options)
    for shot in Studio(320, 240).film(lambda t: Pose().with_lids(blink(t, 0.3)), 0.8, fps=15):
        tracker.update(shot.image, shot.time_s)
