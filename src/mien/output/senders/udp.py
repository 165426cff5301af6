"""Where datagrams go."""

import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from mien.errors import InputError

LOOPBACK = "127.0.0.1"


class Destination:
    """`address` is `HOST`, `HOST:PORT` or `:PORT`; without a host, it is this computer."""

    def __init__(self, address: str, default_port: int, notify: Callable[[str], object]) -> None:
        try:
            parts = urlsplit(f"//{address}")
            host, port = parts.hostname or LOOPBACK, parts.port or default_port
            if parts.netloc != address or host.isdecimal():
                raise ValueError
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except ValueError:
            raise InputError(f"{address}: an address is HOST, HOST:PORT or :PORT") from None
        except OSError:
            raise InputError(f"{address}: there is no such host") from None
        # `localhost` may come as IPv6 first, on which avatar programs seldom listen.
        family, kind, _, _, place = next((f for f in found if f[0] == socket.AF_INET), found[0])
        self._address: tuple[object, ...] = place
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)
        self._notify = notify
        self._failing = False
        self.name = f"{host} port {port}"

    def send(self, datagram: bytes) -> None:
        """A network that is down costs a message, and not the session."""
        try:
            self._socket.sendto(datagram, self._address)
            self._failing = False
        except OSError as error:
            if not self._failing:
                self._notify(f"{self.name}: {error.strerror}")
            self._failing = True

    def close(self) -> None:
        self._socket.close()
