"""Draws straight into a video frame's planes. By way of RGB it would take four times as long."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self, cast

import cv2
import numpy as np

from mien.arrays import Floats, Indices, Pixels
from mien.media.planes import BLACK, WHITE_LUMA, frame_of, pixels_of
from mien.output.lettering import ink_of

Colour = tuple[int, int, int]
"""Red, green and blue."""

_SUBPIXEL_BITS = 4
_HALVINGS = (0, 1, 1)  # of each plane's size
_GROUND_SHARE = 1 / 3  # of the picture's brightness is left behind text
_LINES_KEPT = 512  # of text: most come again on the next frames


@dataclass(frozen=True)
class Canvas:
    """A frame, or a part of one. Lengths are in its pixels, and what lies outside is cut off."""

    planes: list[Pixels]

    @property
    def width(self) -> int:
        return int(self.planes[0].shape[1])

    @property
    def height(self) -> int:
        return int(self.planes[0].shape[0])

    def part(self, left: int, top: int, right: int, bottom: int) -> Self:
        """Left and top must be even, since four pixels share a colour."""
        return type(self)(
            [
                plane[top >> n : (bottom + n) >> n, left >> n : (right + n) >> n]
                for plane, n in zip(self.planes, _HALVINGS, strict=True)
            ]
        )

    def columns(self, count: int) -> list[Self]:
        """Side by side, and of one width."""
        width = self.width // count & ~1
        return [self.part(n * width, 0, (n + 1) * width, self.height) for n in range(count)]

    def clear(self) -> None:
        for plane, level in zip(self.planes, BLACK, strict=True):
            plane.fill(level)

    def lines(self, lines: Floats, colour: Colour) -> None:
        """`lines` is (lines, points, 2)."""
        fixed = _fixed(lines)
        for plane, level, n in zip(self.planes, _levels_of(colour), _HALVINGS, strict=True):
            _draw_lines(plane, fixed, level, n)

    def faint_lines(self, lines: Floats, colour: Colour, opacity: float) -> None:
        left, top = (max(0, int(lines[..., axis].min()) - 2) & ~1 for axis in (0, 1))
        right, bottom = (max(0, int(lines[..., axis].max()) + 3) for axis in (0, 1))
        fixed, around = _fixed(lines - (left, top)), self.part(left, top, right, bottom).planes
        for plane, level, n in zip(around, _levels_of(colour), _HALVINGS, strict=True):
            if plane.size:
                _draw_lines(drawn := plane.copy(), fixed, level, n)
                share = opacity / 2**n  # in a plane of half the size, a line is twice as wide
                cv2.addWeighted(drawn, share, plane, 1 - share, 0, plane)

    def white_dots(self, points: Floats, radius: float) -> None:
        """They are too small to have a colour."""
        size = round(radius * 2**_SUBPIXEL_BITS)
        for point in _fixed(points).tolist():
            cv2.circle(self.planes[0], point, size, WHITE_LUMA, -1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def paste(self, grey: Pixels, left: int, top: int) -> None:
        """On black, as large as fits with the same margin on the right and below."""
        box = self.planes[0][top:-left, left:-left]
        zoom = min(box.shape[0] / grey.shape[0], box.shape[1] / grey.shape[1])
        rows, columns = (int(side * zoom) for side in grey.shape)
        if rows and columns:
            luma = cv2.convertScaleAbs(grey, None, (WHITE_LUMA - BLACK[0]) / 255, BLACK[0])
            cv2.resize(luma, (columns, rows), box[:rows, :columns])

    def write(self, text: str, left: int, top: int, size_px: int, colour: Colour) -> None:
        """One line, on a darkened ground."""
        stamps = _stamps_of(text, max(1, size_px), colour)
        for plane, (kept, added), n in zip(self.planes, stamps, _HALVINGS, strict=True):
            ground = plane[(top & ~1) >> n :, (left & ~1) >> n :][: kept.shape[0], : kept.shape[1]]
            if ground.size:
                within = slice(ground.shape[0]), slice(ground.shape[1])
                cv2.add(cv2.multiply(ground, kept[within], scale=1 / 255), added[within], ground)


def _fixed(points: Floats) -> Indices:
    return np.ascontiguousarray(np.round(points * 2**_SUBPIXEL_BITS), np.int32)


def _draw_lines(plane: Pixels, fixed: Indices, level: int, halvings: int) -> None:
    lines = cast(list[Indices], fixed)
    cv2.polylines(plane, lines, False, level, 1, cv2.LINE_AA, _SUBPIXEL_BITS + halvings)


@cache
def _levels_of(colour: Colour) -> list[int]:
    patch = frame_of(np.full((2, 2, 3), colour, np.uint8))
    return [int(pixels_of(plane)[0, 0]) for plane in patch.planes]


@lru_cache(_LINES_KEPT)
def _stamps_of(text: str, size_px: int, colour: Colour) -> list[tuple[Any, Any]]:
    """For each plane: how much of a pixel is kept, in 255ths, and what is then added."""
    rows, columns = (letters := ink_of(text, size_px)).shape
    ink = cv2.copyMakeBorder(letters, 0, rows % 2, 0, columns % 2, cv2.BORDER_CONSTANT)
    halved = cv2.resize(ink, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    stamps = []
    for cover, level, black in zip((ink, halved, halved), _levels_of(colour), BLACK, strict=True):
        ground = (1 - _GROUND_SHARE) * black
        kept = cv2.convertScaleAbs(cover, None, -_GROUND_SHARE, 255 * _GROUND_SHARE)
        stamps.append((kept, cv2.convertScaleAbs(cover, None, (level - ground) / 255, ground)))
    return stamps
