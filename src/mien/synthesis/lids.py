"""Turns the eye of a portrait, and slides the upper lid over it."""

import math

import cv2
import numpy as np

from mien.arrays import Floats, Pixels

# In widths of the eye, upward from the open lid's margin: the lashes, which move as one piece, and
# the skin above them, which unfolds.
_LASHES = 0.07
_SKIN = 0.3
_CORNER = 0.15
_CLEAR_OF_IRIS = 0.16  # of its drop: the lid comes from higher up, or it would carry the iris's rim
_IRIS_RADIUS = 0.24
_FOLD_LIGHT = 0.6  # how far the fold's shadow gives way to lit skin when the lid is down
_LASH_SHADE = 0.3
_FRINGE_SHADE = 0.6  # of the lashes, which swing down over the cheek
_SWING_FROM = 0.8  # from this closure on
_LASH_SPACING = 0.09


class PaintedLid:
    """One eye of a picture. `contour` is the upper and the lower margin, (2, points, 2)."""

    def __init__(self, picture: Pixels, contour: Floats) -> None:
        self._width_px = float(np.linalg.norm(contour[0, 0] - contour[0, -1]))
        left, top = (contour.min((0, 1)) - _SKIN * self._width_px).astype(int)
        right, bottom = (contour.max((0, 1)) + _SKIN * self._width_px).astype(int)
        self._window = np.s_[top:bottom, left:right]
        self._open = picture[self._window].astype(np.float32)
        self._rows, self._columns = np.mgrid[: bottom - top, : right - left].astype(np.float32)
        self._upper, lower = (
            np.interp(self._columns[0], *(margin[margin[:, 0].argsort()] - (left, top)).T)
            for margin in contour
        )
        self._corners_px = np.sort(contour[0, [0, -1], 0]) - left
        self._opening = np.clip(np.minimum(self._rows - self._upper, lower - self._rows), 0, 1)
        # Lashes reach past the corners, and come down a little there too.
        gap = lower - self._upper
        self._gap = np.maximum(gap, cv2.GaussianBlur(gap, (0, 0), _CORNER * self._width_px).ravel())
        self._skin_colour = np.percentile(self._open, 55, axis=(0, 1))
        self.aperture_px = float(self._gap.max())

    def turn(self, picture: Pixels, across_px: float) -> None:
        """Move the iris to the right. The white on either side of it stretches and shrinks."""
        first, last = self._corners_px
        rim = (first + last) / 2 + _IRIS_RADIUS * self._width_px * np.array([-1, 1])
        moved = np.clip(rim + across_px, first + 1, last - 1)
        columns = np.interp(self._columns, [first, *moved, last], [first, *rim, last])
        ball = cv2.remap(self._open, columns.astype(np.float32), self._rows, cv2.INTER_LINEAR)
        picture[self._window] = np.rint(self._open + self._opening[..., None] * (ball - self._open))

    def draw(self, picture: Pixels, closure: float) -> None:
        """Bring the margin down by the share `closure` of its way to the lower lid."""
        drop = closure * self._gap
        lashes, skin = _LASHES * self._width_px, _SKIN * self._width_px
        above_margin = self._upper + drop - self._rows
        unfolded = np.clip((skin + drop - above_margin) / (skin + drop - lashes), 0, 1)
        source_rows = (self._rows - drop * (1 + _CLEAR_OF_IRIS) * unfolded).astype(np.float32)
        lid = cv2.remap(self._open, self._columns, source_rows, cv2.INTER_LINEAR)

        shown = drop / self.aperture_px
        light = _FOLD_LIGHT * shown * np.sin(np.pi * unfolded**2).clip(0) ** 0.5
        lid = lid + light[..., None] * (self._skin_colour - lid)
        lash_line = np.exp(-((above_margin / lashes - 0.2) ** 2) * 2)
        lid[..., :3] *= 1 - (_LASH_SHADE * np.sqrt(shown) * lash_line)[..., None]
        cover = np.clip(above_margin + 0.5 + shown, 0, 1)[..., None]
        drawn = picture[self._window] * (1 - cover) + cover * lid
        swing = max(closure - _SWING_FROM, 0) / (1 - _SWING_FROM)
        strands = 0.75 + 0.25 * np.cos(self._columns * math.tau / (_LASH_SPACING * self._width_px))
        fringe = np.clip(1 + above_margin / (2 * lashes), 0, 1) * (1 - cover[..., 0]) * strands
        drawn[..., :3] *= 1 - (_FRINGE_SHADE * swing * shown * fringe)[..., None]
        picture[self._window] = np.rint(drawn)
