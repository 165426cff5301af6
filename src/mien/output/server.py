"""Serves pages to browsers on this computer, and to no other web site."""

import contextlib
import json
import mimetypes
import re
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, unquote

from mien.errors import InputError, MienError
from mien.output.senders.udp import LOOPBACK

_SHUTDOWN_POLL_S = 0.2
_MOST_BODY_BYTES = 2**16  # far more than any page sends
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Request(NamedTuple):
    method: str
    path: str
    """What follows the secret."""
    query: dict[str, str]
    body: Any
    """Parsed JSON, or `None`."""


class Reply(NamedTuple):
    body: bytes
    kind: str

    @classmethod
    def of_page(cls, text: str) -> Self:
        return cls(text.encode(errors="replace"), "text/html; charset=utf-8")

    @classmethod
    def of_data(cls, data: object) -> Self:
        return cls(json.dumps(data).encode(), "application/json")


Respond = Callable[[Request], Reply | Path | None]
"""A path is a video to stream, and `None` is "not found". A `MienError` reaches the page."""


class PrivateServer(ThreadingHTTPServer):
    """It serves from other threads while it is entered. Port 0 is any free one."""

    def __init__(self, port: int, respond: Respond) -> None:
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"the page cannot use port {port}: {error.strerror}") from None
        self.respond = respond
        # Other sites and other users of this computer can reach the port, but cannot guess this.
        self.secret_path = f"/{secrets.token_urlsafe(16)}/"
        self.url = f"http://{LOOPBACK}:{self.server_port}{self.secret_path}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_S], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PrivateServer

    def do_GET(self) -> None:
        try:
            request = self._request()
            reply = request and self.server.respond(request)
        except (MienError, ValueError) as error:
            self._send(
                HTTPStatus.BAD_REQUEST,
                Reply(str(error).encode(errors="replace"), "text/plain; charset=utf-8"),
            )
            return
        if reply is None:
            self.send_error(HTTPStatus.NOT_FOUND, "Use the whole address that mien printed")
        elif isinstance(reply, Path):
            self._stream(reply)
        else:
            self._send(HTTPStatus.OK, reply)

    do_POST = do_GET

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the page was closed
            super().handle()

    def log_message(self, *_: Any, **__: Any) -> None:
        pass

    def _request(self) -> Request | None:
        """`None` if it lacks the secret, or came under another site's name."""
        (path, _, query), secret = self.path.partition("?"), self.server.secret_path
        ours = self.headers.get("Host", "").rsplit(":", 1)[0] in (LOOPBACK, "localhost")
        if not (ours and secrets.compare_digest(path[: len(secret)].encode(), secret.encode())):
            return None
        length = min(max(0, int(self.headers.get("Content-Length", 0))), _MOST_BODY_BYTES)
        body = json.loads(self.rfile.read(length) or "null")
        return Request(self.command, unquote(path[len(secret) :]), dict(parse_qsl(query)), body)

    def _send(self, status: HTTPStatus, reply: Reply) -> None:
        self._begin(status, {"Content-Type": reply.kind, "Content-Length": str(len(reply.body))})
        self.wfile.write(reply.body)

    def _stream(self, path: Path) -> None:
        """Browsers seek in a video by asking for the rest of it from some byte on."""
        size = path.stat().st_size
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        first, last = (
            (int(asked[1]), min(int(asked[2] or size), size - 1)) if asked else (0, size - 1)
        )
        if first > last:
            self.send_error(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            return
        headers = {
            "Content-Type": mimetypes.guess_type(path)[0] or "video/mp4",
            "Content-Length": str(last + 1 - first),
            "Content-Range": f"bytes {first}-{last}/{size}",
        }
        with path.open("rb") as file:
            self._begin(HTTPStatus.PARTIAL_CONTENT, headers)
            self.connection.sendfile(file, first, last + 1 - first)

    def _begin(self, status: HTTPStatus, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
