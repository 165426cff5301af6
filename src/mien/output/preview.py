"""Serves the live preview to browsers on this computer, and to no other web site."""

import base64
import contextlib
import json
import math
import re
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

import cv2

from mien.analysis.detector import MAX_STEP_S
from mien.errors import InputError
from mien.face import Face
from mien.media.clip import Clip
from mien.media.picture import Picture
from mien.output.overlay import draw_overlay
from mien.output.pages import template
from mien.output.senders.centre import HeadPose
from mien.output.senders.opentrack import angles_deg
from mien.output.senders.udp import LOOPBACK
from mien.tracking.view import TrackView

_SHOWN_S = 10.0
_MOST_SAMPLES = 2400  # that long at 240 frames a second
_STALLED_S = 1.0
_SHUTDOWN_POLL_S = 0.2
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Moment(NamedTuple):
    """One tracked picture. `face` and `pose` are of the face that is being sent."""

    picture: Picture
    faces: Sequence[Face]
    face: Face | None
    pose: HeadPose | None


class Preview(ThreadingHTTPServer):
    """The overlay is drawn only when a page asks for it, and never in the tracking thread."""

    def __init__(self, port: int, clip: Clip, recentre: Callable[[], object]) -> None:
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"the preview cannot use port {port}: {error.strerror}") from None
        self.recentre = recentre
        # Other sites and other users of this computer can reach the port, but cannot guess this.
        self.secret_path = f"/{secrets.token_urlsafe(16)}/"
        self.url = f"http://{LOOPBACK}:{self.server_port}{self.secret_path}"
        self.source_name, self.pixel_aspect = clip.name, clip.pixel_aspect
        self._lids: deque[tuple[float, float | None, float | None]] = deque(maxlen=_MOST_SAMPLES)
        self._changed = threading.Condition()
        self._wanted = False
        self._latest: tuple[Moment, Sequence[TrackView]] | None = None

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_S], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def show(self, moment: Moment, views: Callable[[], Sequence[TrackView]]) -> None:
        """Call with every tracked picture."""
        face, time_s = moment.face, moment.picture.time_s
        lids = (face.lid_left, face.lid_right) if face else (None, None)
        with self._changed:
            if self._lids and time_s - self._lids[-1][0] > MAX_STEP_S:
                self._lids.append((time_s - MAX_STEP_S, None, None))
            self._lids.append((time_s, *lids))
            if self._wanted:
                self._wanted, self._latest = False, (moment, views())
                self._changed.notify_all()

    def state(self, after_s: float) -> dict[str, Any] | None:
        """The next picture, with the lids since `after_s`; or `None` if the source has stalled."""
        with self._changed:
            self._wanted = True
            if not self._changed.wait(_STALLED_S) or not self._latest:
                return None
            (picture, faces, face, pose), views = self._latest
            lids = [sample for sample in self._lids if sample[0] > after_s]
        drawn = draw_overlay(picture.rgb(), faces, views, self.pixel_aspect)
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(drawn, cv2.COLOR_RGB2BGR))
        who = [face.person or f"Face {face.track}", face.expression] if face else ["No face"]
        return {
            "time_s": picture.time_s,
            "jpeg": base64.b64encode(jpeg.tobytes()).decode(),
            "who": " · ".join(filter(None, who)),
            "angles_deg": pose and angles_deg(pose),
            "lids": lids,
        }


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        match self._asked_for():
            case "":
                page = template("preview.html")
                self._reply(
                    page.render(name=self.server.source_name, shown_s=_SHOWN_S), "text/html"
                )
            case "state":
                after = re.search(r"\?after=(\d+\.?\d*)$", self.path)
                after_s = float(after[1]) if after else -math.inf
                self._reply(json.dumps(self.server.state(after_s)), "application/json")
            case _:
                self.send_error(HTTPStatus.NOT_FOUND, "Use the whole address that mien printed")

    def do_POST(self) -> None:
        if self._asked_for() == "recentre":
            self.server.recentre()
            self._reply("", "text/plain")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the page was closed
            super().handle()

    def log_message(self, *_: Any, **__: Any) -> None:
        pass

    def _asked_for(self) -> str | None:
        """What follows the secret, unless the request came under another site's name."""
        path, secret = self.path.partition("?")[0], self.server.secret_path
        ours = self.headers.get("Host", "").rsplit(":", 1)[0] in (LOOPBACK, "localhost")
        knows_secret = secrets.compare_digest(path[: len(secret)].encode(), secret.encode())
        return path[len(secret) :] if ours and knows_secret else None

    def _reply(self, text: str, kind: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(HTTPStatus.OK)
        described = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (described | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
