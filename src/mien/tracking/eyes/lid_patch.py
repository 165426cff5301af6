"""The patch over one eye, and the lid that slides across it (Orozco et al., sections 2.2 and 4.2).

The rows of a patch follow the lids: a few on the skin of the upper lid, `OPENING` from its margin
to the lower lid's, and a few below. So at any closure the margin lies along a row, and the lid is
drawn over the still eye row by row. No pixel of the model ever has to stand for both lid and eye.
"""

import numpy as np

from mien.arrays import Floats
from mien.kernels import kernel

COLUMNS = 20
MARGIN = 5
"""The row of the upper lid's margin in the open eye."""
OPENING = 8
ROWS = MARGIN + OPENING + 6
ROW_MM = 1.2
"""The height of the rows above and below the opening."""

_SPAN = 0.8  # of the way from the eye's middle to its corners, where the lids barely move
_LEAST_GAP_MM = 1.5
_BULGE_MM, HALF_WIDTH_MM = 5.0, 14.0  # of the lids over the line between the corners
_LASH_ROWS = 1.0  # these move with the margin; the skin above them stretches
_OVERHANG_ROWS = 0.5  # lashes hide the eye a little below the margin
# A lid that comes down is darker than the skin it unfolds from, most of all along the lashes.
_SKIN_SHADE, _LASH_SHADE = 0.08, 0.28
_LASH_SHADE_ROW, _LASH_SHADE_ROWS = 0.7, 3.5  # its middle above the margin, and its reach
_GAZE_COLUMNS, _GAZE_COST = 5, 0.12  # how far the iris is sought, and what each column must gain


def bulge_mm(x: Floats) -> Floats:
    """How far the lids stand out at `x` millimetres from the middle of the eye."""
    bulge: Floats = _BULGE_MM * np.maximum(1 - (x / HALF_WIDTH_MM) ** 2, 0)
    return bulge


def patch_points(upper: Floats, lower: Floats) -> Floats:
    """The patch (3, ROWS * COLUMNS) for lid contours (2, n), all in the eye's own axes."""
    x = (upper[0, 0] + upper[0, -1] + (upper[0, -1] - upper[0, 0]) * _ACROSS) / 2
    top = np.interp(x, upper[0], upper[1])
    gap = np.maximum(np.interp(x, lower[0], lower[1]) - top, _LEAST_GAP_MM)
    points = np.empty((3, ROWS, COLUMNS), np.float32)
    points[0], points[1], points[2] = x, top + gap * _SHARE_OF_GAP + _BEYOND_MM, -bulge_mm(x)
    return points.reshape(3, -1)


_ACROSS = np.linspace(-_SPAN, _SPAN, COLUMNS)
_FROM_MARGIN = np.arange(ROWS)[:, None] - MARGIN
_SHARE_OF_GAP = np.clip(_FROM_MARGIN / OPENING, 0, 1)
_BEYOND_MM = ROW_MM * (_FROM_MARGIN - OPENING * _SHARE_OF_GAP)


@kernel
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def draw_lid(open_eye: Floats, eyeball: Floats, closure: float, drawing: Floats) -> None:
    """Draw the lid of `open_eye` at `closure` over `eyeball`, both flat patches.

    `drawing` (2, pixels) receives the picture, and where in it skin has unfolded (0 to 1).
    """
    margin = MARGIN + closure * OPENING
    for row in range(ROWS):
        above = margin - row
        source = MARGIN - above
        if above > _LASH_ROWS and closure > 0:
            source = row * (MARGIN - _LASH_ROWS) / (margin - _LASH_ROWS)
        source = min(max(source, 0.0), ROWS - 1.001)
        cover = _share(above + _OVERHANG_ROWS + 0.5)
        unfolded = _share(min(closure * OPENING / 2, above - _LASH_ROWS)) * _share(row / MARGIN)
        lashes = _share(1 - abs(above - _LASH_SHADE_ROW) / _LASH_SHADE_ROWS) * _share(2 * closure)
        shade = np.float32(_SKIN_SHADE * unfolded + _LASH_SHADE * lashes)
        second = np.float32(cover * (source - int(source)))
        first, uncovered = np.float32(cover) - second, np.float32(1 - cover)
        # A lid that rises shows eye that the model has not seen: the top of the opening stands in.
        lid, eye = np.uint(int(source) * COLUMNS), np.uint(max(row, MARGIN + 1) * COLUMNS)
        start, step = np.uint(row * COLUMNS), np.uint(COLUMNS)
        for x in range(step):
            skin = first * open_eye[lid + x] + second * open_eye[lid + step + x]
            drawing[0, start + x] = skin + uncovered * eyeball[eye + x] - shade
            drawing[1, start + x] = unfolded


@kernel
def lift_lid(patch: Floats, closure: float, open_eye: Floats, seen: Floats) -> None:
    """The shape-free texture of a nearly open eye: `patch` with its lid back at the margin.

    `seen` becomes 0 for the rows that the lid hides, and 1 for the others.
    """
    margin = MARGIN + closure * OPENING
    for row in range(ROWS):
        source = float(row)
        if row < MARGIN - _LASH_ROWS and closure > 0:
            source *= (margin - _LASH_ROWS) / (MARGIN - _LASH_ROWS)
        elif row <= MARGIN:
            source += margin - MARGIN
        shown = source >= 0 if row <= MARGIN else row > margin + 0.5
        source = min(max(source, 0.0), ROWS - 1.001)
        second = np.float32(source - int(source))
        for x in range(COLUMNS):
            i = int(source) * COLUMNS + x
            open_eye[row * COLUMNS + x] = patch[i] + second * (patch[i + COLUMNS] - patch[i])
            seen[row * COLUMNS + x] = shown


@kernel
def turn_eyeball(open_eye: Floats, patch: Floats, eyeball: Floats) -> None:
    """Copy `open_eye` to `eyeball`, with the iris moved sideways to where `patch` has it."""
    first, last = MARGIN + 2, MARGIN + OPENING - 1
    best_shift, best_cost = 0, np.float32(np.inf)
    for shift in range(-_GAZE_COLUMNS, _GAZE_COLUMNS + 1):
        total = squares = np.float32(0)
        for x in range(COLUMNS):
            source = np.uint(min(max(x - shift, 0), COLUMNS - 1))
            for row in range(np.uint(first * COLUMNS), np.uint(last * COLUMNS), np.uint(COLUMNS)):
                difference = patch[row + np.uint(x)] - open_eye[row + source]
                total, squares = total + difference, squares + difference * difference
        cost = (squares - total * total / (COLUMNS * (last - first))) * (
            1 + _GAZE_COST * abs(shift)
        )
        if cost < best_cost:
            best_shift, best_cost = shift, cost
    for row in range(ROWS):
        shift = best_shift if MARGIN < row < MARGIN + OPENING else 0
        for x in range(COLUMNS):
            eyeball[row * COLUMNS + x] = open_eye[
                row * COLUMNS + min(max(x - shift, 0), COLUMNS - 1)
            ]
