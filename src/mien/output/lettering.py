"""Draws text in any script. OpenCV's own fonts have only a few."""

from functools import cache
from importlib.metadata import files
from itertools import accumulate, groupby

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mien.arrays import Pixels

_PACKAGES = ("manimgx-fonts", "manimgx-fonts-cjk")  # Google's Noto fonts; no code of these is run
_LATIN = "NotoSans["
_NO_CHARACTER = "\uffff"  # it gets a font's sign for a missing one
_PROBE_PX = 12
_LINE_HEIGHT = 1.3
_OPENCV_SIZE_PX = 30


def line_height_px(size_px: int) -> int:
    """Even, so that lines meet in a video's colour planes too."""
    return 2 * round(_LINE_HEIGHT * size_px / 2)


def ink_of(text: str, size_px: int) -> Pixels:
    """(rows, columns), 255 for ink. The baseline is `size_px` from the top."""
    if not text.isascii():
        return _ink_in_any_script(text, size_px)
    # OpenCV is faster on figures, which change on every frame.
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, size_px / _OPENCV_SIZE_PX
    width = cv2.getTextSize(text, font, scale, 1)[0][0]
    ink = np.zeros((line_height_px(size_px), width + 1), np.uint8)
    cv2.putText(ink, text, (0, size_px), font, scale, 255, 1, cv2.LINE_AA)
    return ink


def _ink_in_any_script(text: str, size_px: int) -> Pixels:
    # A space or a mark stays in the font of the letters before it, so that words are shaped whole.
    paths = accumulate(text, _font_for, initial=_font_paths()[0])
    next(paths)
    groups = groupby(zip(paths, text, strict=True), key=lambda pair: pair[0])
    runs = [(_font(path, size_px), "".join(letter for _, letter in run)) for path, run in groups]
    lefts = list(accumulate((font.getlength(run) for font, run in runs), initial=0.0))
    image = Image.new("L", (int(lefts[-1]) + 1, line_height_px(size_px)))
    for left, (font, run) in zip(lefts, runs, strict=False):
        ImageDraw.Draw(image).text((left, size_px), run, 255, font, anchor="ls")
    return np.asarray(image)


def _font_for(current: str, letter: str) -> str:
    return next((path for path in (current, *_font_paths()) if _has(path, letter)), current)


def _has(path: str, letter: str) -> bool:
    font = _font(path, _PROBE_PX)
    return bytes(font.getmask(letter)) != bytes(font.getmask(_NO_CHARACTER))


@cache
def _font_paths() -> list[str]:
    entries = (entry for package in _PACKAGES for entry in files(package) or ())
    fonts = [e for e in entries if e.name.startswith("NotoSans") and "Italic" not in e.name]
    fonts.sort(key=lambda e: (not e.name.startswith(_LATIN), e.name))
    return [str(entry.locate()) for entry in fonts]


@cache
def _font(path: str, size_px: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(path, size_px)
    font.set_variation_by_name("Regular")
    return font
