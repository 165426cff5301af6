"""What every decoder gives to a `Clip`."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import av

from mien.errors import InputError
from mien.settings import MAX_SIDE_PX

MAX_PIXELS = 2**27  # 134 megapixels: above 8K video and a phone's 108-megapixel photos


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stamp_s: float | None
    passed_over: int = 0
    """How many frames just before this one were not decoded."""


class Damage(NamedTuple):
    """Stands in the stream of frames where data was bad or missing."""

    cause: str


@dataclass(frozen=True)
class Source:
    frames: Generator[Decoded | Damage]
    fps: float | None
    """The nominal rate, if the source states one."""
    duration_s: float | None = None
    pixel_aspect: float = 1.0
    created: str | None = None
    """The container's `creation_time`."""


def require_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limits = f"{MAX_SIDE_PX:,} pixels a side or {MAX_PIXELS // 10**6} megapixels"
        raise InputError(f"its pictures are over the limit of {limits}")
