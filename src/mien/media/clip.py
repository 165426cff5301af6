"""One reader for files, photos, folders of frames, streams and cameras."""

import math
import os
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import av

from mien.arrays import Pixels
from mien.errors import DamagedClipError, InputError
from mien.media import sources
from mien.media.camera import open_camera
from mien.media.decoded import Damage, Decoded, Source
from mien.media.picture import Layout, Picture
from mien.media.prefetch import prefetched
from mien.settings import MAX_SIDE_PX, require_count, require_within

ClipSource = str | os.PathLike[str] | int
_Items = Iterator[Decoded | Damage]
_URL = re.compile(r"([a-z][a-z0-9+.-]+://)(?:[^/]*@)?([^?#]*)", re.IGNORECASE)
_DATE = re.compile(r"2\d{3}-\d\d-\d\d")  # a camera with no clock writes 1904 or 1970
USUAL_FPS = 30.0  # where none is stated: only spaces the odd frame that has no timestamp
RESTART_S = 0.25  # a stamp this far back begins a new recording, as in joined MPEG files
MIN_STEP_S = 1e-5  # ten times the tables' resolution


@dataclass(frozen=True)
class Reading:
    """How to read a clip."""

    fps: float | None = None
    """The rate at which it was filmed, in place of its own timing. A camera is asked for it."""
    start_s: float = 0.0
    end_s: float | None = None
    """Frames and times still count from the clip's first frame. The end is left out."""
    mirrored: bool = False
    """The clip is a mirror image. It is flipped back, so that left and right are the subject's."""
    size: tuple[int, int] | None = None
    """The width and height to ask a camera for."""

    def __post_init__(self) -> None:
        for side in self.size or ():
            require_count("a side of the camera's picture", side, 1, MAX_SIDE_PX)
        require_within("the frame rate", self.fps, 0.001, 100_000)
        require_within("the start in seconds", self.start_s, 0, 1e9)
        require_within("the end in seconds", self.end_s, 0, 1e9)
        if self.end_s is not None and self.end_s <= self.start_s:
            raise InputError("the end must come after the start")


class SeveralFramesError(InputError):
    """A file that was taken for a photo is a clip."""


class Clip:
    """An open source, to be iterated once for its `Picture`s, whose times always increase.

    `source` is a path, a URL or a camera's number. `threads` is the number of cores for decoding,
    0 for all; with 1, everything happens in the caller's thread.

    Opening raises `InputError`. Iterating gives every frame that can be decoded, and then raises
    `DamagedClipError` if any could not.
    """

    def __init__(self, source: ClipSource, reading: Reading | None = None, threads: int = 0):
        self._reading = reading or Reading()
        self._resources = ExitStack()
        url = _URL.match(source) if isinstance(source, str) else None
        self.is_live = bool(url) or isinstance(source, int)
        # A URL's password and query stay out of messages and results.
        self.name = url[1] + url[2] if url else f"camera {source}" if self.is_live else str(source)
        self.title = self.name if self.is_live else Path(self.name).absolute().name
        """The name without its folders."""
        try:
            opened = self._resources.enter_context(self._open(source, threads))
            first, items = _peek(opened.frames)
            fps, items = self._rate(opened, first, items)
        except (OSError, av.FFmpegError, InputError) as error:
            self.close()
            raise InputError(f"{self.name}: {sources.cause_of(error)}") from None
        self.fps: float = fps
        """Nominal: the frames' own times may differ."""
        self.time_scale = fps / (opened.fps or fps)
        """The source's own seconds for each of ours."""
        self.duration_s = opened.duration_s and opened.duration_s / self.time_scale
        self.filmed = date[0] if (date := _DATE.match(opened.created or "")) else None
        """Both as the source states them, if it does."""
        self._layout = Layout.of(first.frame, self._reading.mirrored)
        self.pixel_aspect = opened.pixel_aspect ** (-1 if self._layout.transpose else 1)
        """An upright pixel's width over its height."""
        self.size = (first.frame.width, first.frame.height)
        """As stored."""
        self.upright_size = self.size[::-1] if self._layout.transpose else self.size
        self._pictures: Iterator[Picture] = self._resources.enter_context(
            closing(self._read(items))
        )
        if threads != 1 and not self.is_live:
            ahead = prefetched(self._pictures, first.frame.width * first.frame.height)
            self._pictures = self._resources.enter_context(ahead)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Picture]:
        return self._pictures

    def close(self) -> None:
        self._resources.close()

    def _open(self, source: ClipSource, threads: int) -> AbstractContextManager[Source]:
        if isinstance(source, int):
            fps, self._reading = self._reading.fps, replace(self._reading, fps=None)
            return open_camera(source, self._reading.size, fps)
        if self.is_live:
            return sources.open_container(str(source), threads)
        if Path(source).is_dir():
            # The folder's numbers time its frames, so that a missing one leaves a gap.
            fps, self._reading = self._reading.fps, replace(self._reading, fps=None)
            return sources.open_frames(Path(source), fps, self._is_reached)
        is_late = self._reading.start_s > 0
        return sources.open_container(Path(source), threads, self._is_reached if is_late else None)

    def _is_reached(self, index: int, time_s: float) -> bool:
        fps = self._reading.fps
        return (index / fps if fps else time_s) > self._reading.start_s

    def _rate(self, opened: Source, first: Decoded, items: _Items) -> tuple[float, _Items]:
        """The nominal rate, and the items again from their start."""
        if fps := self._reading.fps or opened.fps:
            return fps, items
        if first.stamp_s is not None:
            return USUAL_FPS, items
        start = list(islice(items, 2))
        if sum(isinstance(item, Decoded) for item in start) > 1:
            raise InputError("it has several frames but no timing: give its rate with --fps")
        return USUAL_FPS, chain(start, items)

    def _read(self, items: _Items) -> Generator[Picture]:
        reading, clock = self._reading, _Clock(1 / self.fps)
        end_s = reading.end_s or math.inf
        index, time_s, damage = 0, 0.0, None
        for item in items:
            if isinstance(item, Damage):
                damage = damage or f"damaged at {time_s:.2f} s (frame {index}): {item.cause}"
                continue
            index += item.passed_over
            time_s = round(index / self.fps if reading.fps else clock.time_s(item.stamp_s), 6)
            if time_s >= end_s:
                break
            if time_s >= reading.start_s:
                grey = self._layout.convert(item.frame, "gray")
                yield Picture(index, time_s, grey, item.frame, self._layout)
            index += 1
        if damage:
            raise DamagedClipError(f"{self.name}: {damage}")
        if time_s < reading.start_s:
            raise InputError(f"{self.name}: it ends at {time_s:.2f} s, before the start asked for")


class _Clock:
    """Time since the first frame. It steps on where stamps are missing or start again."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._time_s = -step_s
        self._origin_s: float | None = None

    def time_s(self, stamp_s: float | None) -> float:
        if stamp_s is None:
            self._time_s += self._step_s
            return self._time_s
        if self._origin_s is None or stamp_s - self._origin_s < self._time_s - RESTART_S:
            self._origin_s = stamp_s - (self._time_s + self._step_s)
        # A repeated stamp moves on only a little, so that the frames after it keep their own.
        self._time_s = max(stamp_s - self._origin_s, self._time_s + MIN_STEP_S)
        return self._time_s


def _peek(items: _Items) -> tuple[Decoded, _Items]:
    """The first frame, and the items again from their start."""
    damage: list[Damage] = []
    for item in items:
        if isinstance(item, Decoded):
            return item, chain(damage, [item], items)
        damage = damage or [item]
    raise InputError(damage[0].cause if damage else "it holds no picture that can be decoded")


def read_photo(path: str | os.PathLike[str]) -> Pixels:
    """A photo as an upright grey (rows, columns) array. Raises `InputError`."""
    with Clip(Path(path), Reading(fps=1), threads=1) as clip:
        first, *more = islice(clip, 2)  # asking for a second frame brings any damage to light
        if more:
            raise SeveralFramesError(f"{clip.name}: it holds several frames, so it is no photo")
        return first.grey.copy()
