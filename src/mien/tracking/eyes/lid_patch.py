"""The patch over one eye, and the lid that slides across it (Orozco et al., sections 2.2 and 4.2).

The rows of a patch follow the lids: a few on the skin of the upper lid, `OPENING` from its margin
to the lower lid's, and a few below. So at any closure the margin lies along a row, and the lid is
drawn over the still eye row by row. No pixel of the model ever has to stand for both lid and eye.
"""

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import kernel

COLUMNS = 20
MARGIN = 5
"""The row of the upper lid's margin in the open eye."""
OPENING = 8
ROWS = MARGIN + OPENING + 6
ROW_MM = 1.2
"""The height of the rows above and below the opening."""

SPAN = 0.8  # of the way from the eye's middle to its corners, where the lids barely move
_LEAST_GAP_MM = 1.5
_LASH_ROWS = 1.0  # these move with the margin; the skin above them stretches
_OVERHANG_ROWS = 0.5  # lashes hide the eye a little below the margin
# A lid that comes down is darker than the skin it unfolds from, most of all along the lashes.
_SKIN_SHADE, _LASH_SHADE = 0.08, 0.28
_LASH_SHADE_ROW, _LASH_SHADE_ROWS = 0.7, 3.5  # its middle above the margin, and its reach

_ALONG = np.linspace(0.5 - SPAN / 2, 0.5 + SPAN / 2, COLUMNS)


def cubic_weights(along: Doubles) -> Floats:
    """(n, 4): what a lid's four points count at places `along` it, from 0 (outer corner) to 1."""
    return (np.vander(along, 4) @ np.linalg.inv(np.vander([0, 0.3, 0.68, 1]))).astype(np.float32)


_WEIGHTS = cubic_weights(_ALONG)


@kernel
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def place_patch(axes: Floats, points: Floats, depth_mm: float) -> Floats:
    """The patch's pixels (2, ROWS * COLUMNS) in an image, for an eye with `axes` there.

    `points` are the reader's six, flat, on the plane at `depth_mm`.
    """
    lids = np.zeros((3, COLUMNS), np.float32)  # x, and y of the upper and of the lower margin
    for column in range(COLUMNS):
        for k in range(4):
            lids[0, column] += _WEIGHTS[column, k] * points[2 * k]
            lids[1, column] += _WEIGHTS[column, k] * points[2 * k + 1]
            lids[2, column] += _WEIGHTS[column, k] * points[2 * ((6 - k) % 6) + 1]
    positions = np.empty((2, ROWS * COLUMNS), np.float32)
    for axis in range(2):
        origin = axes[axis, 0]
        x, y = axes[axis, 1] - origin, axes[axis, 2] - origin
        origin += np.float32(depth_mm) * (axes[axis, 3] - origin)
        for row in range(ROWS):
            share = np.float32(_share((row - MARGIN) / OPENING))
            beyond_mm = np.float32(ROW_MM * (row - MARGIN - OPENING * share))
            for column in range(COLUMNS):
                gap_mm = max(lids[2, column] - lids[1, column], np.float32(_LEAST_GAP_MM))
                down_mm = lids[1, column] + share * gap_mm + beyond_mm
                positions[axis, row * COLUMNS + column] = origin + x * lids[0, column] + y * down_mm
    return positions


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
def move_iris(open_eye: Floats, columns: float, rows: float) -> Floats:
    """`open_eye` with what shows between its lids moved across and down, by any amount."""
    eyeball = open_eye.copy()
    for row in range(MARGIN + 1, MARGIN + OPENING):
        source = min(max(row - rows, MARGIN + 1.0), MARGIN + OPENING - 1.001)
        start, lower = int(source) * COLUMNS, np.float32(source - int(source))
        for column in range(COLUMNS):
            x = min(max(column - columns, 0.0), COLUMNS - 1.001)
            i, right = start + int(x), np.float32(x - int(x))
            above = open_eye[i] + right * (open_eye[i + 1] - open_eye[i])
            i += COLUMNS
            below = open_eye[i] + right * (open_eye[i + 1] - open_eye[i])
            eyeball[row * COLUMNS + column] = above + lower * (below - above)
    return eyeball
