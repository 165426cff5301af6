"""Tracks a source as it happens: to games and avatars, to a preview, and to files."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from mien.analysis.findings import subject_of
from mien.errors import DamagedClipError
from mien.face import Face, Frame
from mien.jobs.live_recording import LiveRecording
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.track import tracker_for
from mien.media.clip import ClipSource
from mien.media.newest import DROPPED, LiveFeed
from mien.media.picture import Picture
from mien.media.sources import cause_of
from mien.output.preview import STALLED, STALLED_S, Moment, Preview
from mien.output.senders.centre import Centre
from mien.output.senders.sender import Receivers, Sender
from mien.synthesis import Pose, Studio, blink

_STALL_S = 0.3  # after this long without a picture, receivers hear that the face is lost
_REST_S = 0.5  # before a recentring: longer than a blink, so that one does not spoil the rest
_STALL_FRAMES = 2  # or after this many frames of a slow source


@dataclass(frozen=True)
class LiveOptions:
    """The options of `mien live`."""

    tracking: TrackOptions = field(default_factory=TrackOptions)
    receivers: Receivers = field(default_factory=Receivers)
    preview_port: int | None = None
    """0 is any free port; `None` is no preview."""
    folder: Path | None = None
    """Where to record."""

    @property
    def is_only_watched(self) -> bool:
        return self.receivers == Receivers() and not self.folder


class LiveSession:
    """Open it with `with`, which raises `MienError`, and then `run` it."""

    def __init__(self, source: ClipSource, options: LiveOptions, notify: Callable[[str], object]):
        self._source, self._options, self._notify = source, options, notify
        self._centre = Centre()
        self._recent: deque[Frame] = deque()
        self._stopping, self._time_s = False, 0.0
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
                preview = Preview(options.preview_port, clip, self._sender)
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
        ending, damage = "stopped", None
        self._await_page()
        self._feed.start()
        try:
            for picture in self._pictures():
                self._process(picture)
        except EOFError:
            ending = "the clip has ended"
        except DamagedClipError as error:
            ending, damage = "the clip is damaged, and has ended", str(error)
        finally:
            self._sender.send(self._time_s, None, None)  # or an avatar's eyes could stay shut
        self._notify(f"{self._feed.clip.name}: {ending}")
        if self._preview:
            self._preview.end(ending)
        return damage

    def _await_page(self) -> None:
        """A clip that only the page would show must not be over before that is open."""
        if self._preview and self._feed.is_played and self._options.is_only_watched:
            self._notify("The clip starts when you open the page.")
            while not (self._stopping or self._preview.opened.wait(_STALL_S)):
                pass

    def _pictures(self) -> Iterator[Picture]:
        """Until `stop`. Everyone is told while none comes."""
        feed, waited_s, told = self._feed, 0.0, False
        patience_s = min(max(_STALL_S, _STALL_FRAMES / feed.clip.fps), STALLED_S)
        while not self._stopping:
            if picture := feed.take(patience_s):
                if told:
                    self._notify(f"{feed.clip.name}: its pictures are coming again")
                self._time_s, waited_s, told = picture.time_s, 0.0, False
                yield picture
                continue
            self._sender.send(self._time_s, None, None)
            waited_s += patience_s
            if self._preview:
                self._preview.silence = DROPPED if feed.has_dropped else STALLED
            if waited_s > STALLED_S and not told and not feed.has_dropped:
                self._notify(f"{feed.clip.name}: {STALLED}")
                told = True

    def _process(self, picture: Picture) -> None:
        if self._recording:
            frame = self._recording.measure(picture)
        else:
            faces = self._tracker.update(picture.grey, picture.time_s)
            frame = Frame(picture.index, picture.time_s, tuple(faces))
        face = self._sent_face(frame)
        if self._preview:
            self._recent.append(frame._replace(faces=(face,) if face else ()))
            while frame.time_s - self._recent[0].time_s > _REST_S:
                self._recent.popleft()
            self._preview.serve_recentring(partial(self._recentre, face))
        pose = self._centre.relative(face) if face else None
        self._sender.send(picture.time_s, face, pose)
        if self._preview:
            self._preview.show(Moment(picture, frame.faces, face, pose), self._tracker.views)

    def _sent_face(self, frame: Frame) -> Face | None:
        """The one that the user chose, while it is in view."""
        chosen, primary = self._preview and self._preview.chosen, self._tracker.primary
        clicked = (face for face in frame.faces if subject_of(face) == chosen)
        usual = (face for face in frame.faces if primary and face.track == primary.track)
        return next(chain(clicked, usual), None)

    def _recentre(self, face: Face | None) -> bool:
        if face:
            self._centre.reset()
            self._tracker.take_rest(list(self._recent))
        return face is not None


def _warm_up(options: TrackOptions) -> None:
    """Load or compile the kernels now, so that the first face does not hold the source up."""
    tracker = tracker_for(options)
    for shot in Studio(320, 240).film(lambda t: Pose().with_lids(blink(t, 0.3)), 0.8, fps=15):
        tracker.update(shot.image, shot.time_s)
