"""Follows a source in real time, keeping only its newest picture, so that no delay builds up."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

from mien.errors import InputError, MienError
from mien.media.clip import Clip, ClipSource, Reading
from mien.media.picture import Picture

DROPPED = "it stopped sending; trying again"
RETRY_S = 0.5
_PATIENCE_S = 0.5  # a decoder that waits on a dead connection is left behind after this long


class LiveFeed:
    """A camera or stream, opened again whenever it drops; or a clip, played at its own pace.

    Opening raises `InputError`. Indices and times go on across a drop, which shows as a gap.
    `notify` is told of drops, from the decoding thread.
    """

    def __init__(self, source: ClipSource, reading: Reading, notify: Callable[[str], object]):
        self._open = partial(Clip, source, reading, threads=1)
        self._notify = notify
        self.clip = self._open()
        """As first opened: for its name, rate and pixel aspect."""
        self.has_dropped = False
        """While it is being opened again."""
        self._changed = threading.Condition()
        self._newest: Picture | None = None
        self._error: Exception | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mien-feed", daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._thread.ident is None:
            self.clip.close()
        else:
            self._thread.join(_PATIENCE_S)

    @property
    def is_played(self) -> bool:
        """Whether the source is a clip, which waits for `start`."""
        return not self.clip.is_live or self.clip.duration_s is not None

    def start(self) -> None:
        """A clip begins to play only now."""
        self._thread.start()

    def take(self, timeout_s: float) -> Picture | None:
        """The newest picture not yet taken, or `None` if none comes in time.

        Raises `EOFError` after a clip's last picture, or `DamagedClipError` if it was damaged.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._error, timeout_s)
            picture, self._newest = self._newest, None
            if picture is None and self._error:
                raise self._error
            return picture

    def _run(self) -> None:
        error: Exception = EOFError()
        try:
            if self.is_played:
                self._play()
            else:
                self._follow()
        except Exception as raised:
            error = raised
        with self._changed:
            self._error = error
            self._changed.notify()

    def _offer(self, picture: Picture) -> None:
        with self._changed:
            self._newest = picture
            self._changed.notify()

    def _play(self) -> None:
        start_s = None
        with self.clip:
            for picture in self.clip:
                start_s = start_s or time.perf_counter() - picture.time_s
                if self._stopping.wait(start_s + picture.time_s - time.perf_counter()):
                    return
                self._offer(picture)

    def _follow(self) -> None:
        clip: Clip | None = self.clip
        index, offset_s = 0, 0.0
        while clip:
            time_s, arrived_s = offset_s, time.perf_counter()
            with clip, contextlib.suppress(MienError):
                for picture in clip:
                    if self._stopping.is_set():
                        return
                    time_s, arrived_s = round(offset_s + picture.time_s, 6), time.perf_counter()
                    self._offer(replace(picture, index=index, time_s=time_s))
                    index += 1
            self._notify(f"{clip.name}: {DROPPED}")
            self.has_dropped = True
            clip, self.has_dropped = self._reopen(), False
            offset_s = time_s + time.perf_counter() - arrived_s

    def _reopen(self) -> Clip | None:
        while not self._stopping.wait(RETRY_S):
            with contextlib.suppress(InputError):
                clip = self._open()
                self._notify(f"{clip.name}: it is back")
                return clip
        return None
