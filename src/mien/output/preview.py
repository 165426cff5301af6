"""The live page: what it is told, and what its user asks for."""

import base64
import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, Self

from mien.analysis.findings import subject_of
from mien.face import Face
from mien.media.clip import Clip
from mien.media.picture import Picture
from mien.media.planes import rgb_of
from mien.output.overlay import draw_overlay
from mien.output.pages import LONGEST_DRAWN_STEP_S, jpeg_of, template
from mien.output.senders.centre import HeadPose
from mien.output.senders.opentrack import angles_deg
from mien.output.senders.sender import Sender
from mien.output.server import PrivateServer, Reply, Request
from mien.tracking.view import TrackView

STALLED_S = LONGEST_DRAWN_STEP_S
STALLED = "it is sending nothing"
_SHOWN_S = 10.0
_MOST_SAMPLES = 2400  # that long at 240 frames a second
_FAREWELL_S = 0.5  # a page that is open asks again well within this


class Moment(NamedTuple):
    """One tracked picture. `face` and `pose` are of the face that is being sent."""

    picture: Picture
    faces: Sequence[Face]
    face: Face | None
    pose: HeadPose | None


class Preview:
    """The overlay is drawn only when a page asks for it, and never in the tracking thread."""

    def __init__(self, port: int, clip: Clip, sender: Sender) -> None:
        self._server = PrivateServer(port, self._respond)
        self.url = self._server.url
        self.opened = threading.Event()
        self.chosen: int | None = None
        """The subject whom the user clicked."""
        self.silence = STALLED
        """What to say while no picture comes."""
        self._clip, self._sender = clip, sender
        self._lids: deque[tuple[float, float | None, float | None]] = deque(maxlen=_MOST_SAMPLES)
        self._charted: int | None = None
        self._changed = threading.Condition()
        self._wanted = False
        self._latest: tuple[Moment, Sequence[TrackView]] | None = None
        self._recentrings: deque[Future[bool]] = deque()
        self._ending: str | None = None
        self._told_of_end = threading.Event()

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self._ending and self.opened.is_set():
            self._told_of_end.wait(_FAREWELL_S)
        self._server.__exit__()

    def show(self, moment: Moment, views: Callable[[], Sequence[TrackView]]) -> None:
        """Call with every tracked picture."""
        face, time_s = moment.face, moment.picture.time_s
        lids = (face.lid_left, face.lid_right) if face else (None, None)
        with self._changed:
            if face and subject_of(face) != self._charted:
                self._charted = subject_of(face)
                self._lids.clear()
            if self._lids and time_s - self._lids[-1][0] > LONGEST_DRAWN_STEP_S:
                self._lids.append((time_s - LONGEST_DRAWN_STEP_S, None, None))
            self._lids.append((time_s, *lids))
            if self._wanted:
                self._wanted, self._latest = False, (moment, views())
                self._changed.notify_all()

    def serve_recentring(self, recentre: Callable[[], bool]) -> None:
        """Call with every picture. If the user has just asked, they are told whether it worked."""
        while self._recentrings:
            if (asked := self._recentrings.popleft()).set_running_or_notify_cancel():
                asked.set_result(recentre())

    def end(self, reason: str) -> None:
        with self._changed:
            self._ending = reason
            self._changed.notify_all()

    def _respond(self, request: Request) -> Reply | None:
        match request:
            case Request("GET", ""):
                about = {"name": self._clip.name, "is_sent": self._sender.sends_shapes}
                page = template("preview.html").render(about, charts=True, shown_s=_SHOWN_S)
                return Reply.of_page(page)
            case Request("GET", "state", query):
                self.opened.set()
                return Reply.of_data(self._state(float(query.get("after", -math.inf))))
            case Request("POST", "recentre"):
                return Reply.of_data(self._recentre())
            case Request("POST", "choose", _, int(subject)):
                self.chosen = subject
                return Reply.of_data(None)
        return None

    def _recentre(self) -> bool:
        asked: Future[bool] = Future()
        self._recentrings.append(asked)
        with suppress(TimeoutError):
            asked.result(STALLED_S)
        return not asked.cancel() and asked.result()

    def _state(self, after_s: float) -> dict[str, Any]:
        """The next picture, with the lids since `after_s`; or why there is none."""
        with self._changed:
            self._wanted = True
            self._changed.wait_for(lambda: self._ending or not self._wanted, STALLED_S)
            if self._ending:
                self._told_of_end.set()
            if self._ending or self._wanted or not self._latest:
                return {"silence": self._ending or self.silence, "has_ended": bool(self._ending)}
            (picture, faces, face, pose), views = self._latest
            lids, charted = [sample for sample in self._lids if sample[0] > after_s], self._charted
        drawn = draw_overlay(picture.yuv(), faces, views, self._clip.pixel_aspect, labels=False)
        return {
            "time_s": picture.time_s,
            "jpeg": base64.b64encode(jpeg_of(rgb_of(drawn))).decode(),
            "faces": [self._describe(each, picture) | {"is_sent": each == face} for each in faces],
            "charted": charted,
            "lids": lids,
            "angles_deg": pose and angles_deg(pose),
            "eyes_deg": face and (face.eye_yaw_deg, face.eye_pitch_deg),
            "shapes": self._sender.blends_of(face),
        }

    def _describe(self, face: Face, picture: Picture) -> dict[str, Any]:
        """Lengths are shares of the picture's width."""
        aspect, subject = self._clip.pixel_aspect, subject_of(face)
        width = aspect * picture.grey.shape[1]
        return {
            "subject": subject,
            "name": " · ".join(filter(None, [face.person or f"Face {subject}", face.expression])),
            "place": [aspect * face.x_px / width, face.y_px / width, face.size_px / width],
        }
