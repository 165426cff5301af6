"""Sends one face to the programs that were asked for."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Self

from mien.face import Face
from mien.output.senders import opentrack, vmc
from mien.output.senders.centre import HeadPose
from mien.output.senders.udp import Destination


@dataclass(frozen=True)
class Receivers:
    """Each address is `HOST`, `HOST:PORT` or `:PORT`. "" is this computer, at the usual port."""

    opentrack: str | None = None
    vmc: str | None = None
    arkit: bool = False
    """Send ARKit's blend shapes by VMC, in place of VRM's."""


class Sender:
    """Opening raises `InputError` for a bad address."""

    def __init__(self, receivers: Receivers, notify: Callable[[str], object]) -> None:
        self._arkit = receivers.arkit
        self._expressions: frozenset[str] = frozenset()
        with ExitStack() as stack:

            def connect(name: str, address: str | None, port: int) -> Destination | None:
                if address is None:
                    return None
                destination = stack.enter_context(closing(Destination(address, port, notify)))
                notify(f"Sending {name} to {destination.name}")
                return destination

            self._opentrack = connect("opentrack", receivers.opentrack, opentrack.PORT)
            self._vmc = connect("VMC", receivers.vmc, vmc.PORT)
            self._sockets = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sockets.close()

    def send(self, time_s: float, face: Face | None, pose: HeadPose | None) -> None:
        """Without a face, opentrack gets nothing and keeps the last pose."""
        if self._opentrack and pose:
            self._opentrack.send(opentrack.encode(pose))
        if self._vmc:
            if face and face.expression:
                self._expressions |= {face.expression}
            self._vmc.send(vmc.encode(time_s, face, pose, self.blends_of(face)))

    @property
    def sends_shapes(self) -> bool:
        return self._vmc is not None

    def blends_of(self, face: Face | None) -> dict[str, float]:
        """What VMC gets for a face. Any thread may ask."""
        return vmc.blend_values(face, self._arkit, self._expressions)
