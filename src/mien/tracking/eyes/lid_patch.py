"""The patch over one eye, and the lid that slides across it (Orozco et al., sections 2.2 and 4.2).

The rows of a patch follow the lids: a few on the skin of the upper lid, `OPENING` from its margin
to the lower lid's, and a few below. So at any closure the margin lies along a row, and the lid is
drawn over the still eye row by row. No pixel of the model ever has to stand for both lid and eye.
"""

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import inner_kernel
from mien.kernels.lanes import LANES, lanes, runs
from mien.tracking.crop import Window, grey_at
from mien.tracking.patch import Plane, in_crop

COLUMNS = LANES
"""So a row is one run."""
MARGIN = 5
"""The row of the upper lid's margin in the open eye."""
OPENING = 8
ROWS = MARGIN + OPENING + 6
PIXELS = ROWS * COLUMNS
ROW_MM = 1.2
"""The height of the rows above and below the opening."""
LAST_STEP = OPENING + 2
"""In rows from the open margin. The lashes of a shut eye lie on the cheek, below the opening."""

SPAN = 0.8  # of the way from the eye's middle to its corners, where the lids barely move
_LEAST_GAP_MM = 1.5
_LASH_ROWS = 1.0  # these move with the margin; the skin above them stretches
_OVERHANG_ROWS = 0.5  # lashes hide the eye a little below the margin
# A lid that comes down is darker than the skin it unfolds from, most of all along the lashes.
_SKIN_SHADE, _LASH_SHADE = 0.08, 0.28
_LASH_SHADE_ROW, _LASH_SHADE_ROWS = 0.7, 3.5  # its middle above the margin, and its reach
_HIGHEST_STEP = -1.5  # of those at which the lid is drawn: the search's first, and half beyond


def cubic_weights(along: Doubles) -> Floats:
    """(n, 4): what a lid's four points count at places `along` it, from 0 (outer corner) to 1."""
    return (np.vander(along, 4) @ np.linalg.inv(np.vander([0, 0.3, 0.68, 1]))).astype(np.float32)


def _row_recipes() -> Floats:
    """(half steps, ROWS, 4): a row's source in the open eye, its cover, shade and unfolded skin."""
    steps = np.arange(_HIGHEST_STEP, LAST_STEP + 2, 0.5)[:, None]
    rows, margin = np.arange(ROWS), MARGIN + steps
    above = margin - rows
    stretched = rows * (MARGIN - _LASH_ROWS) / (margin - _LASH_ROWS)
    source = np.where((above > _LASH_ROWS) & (steps > 0), stretched, MARGIN - above)
    cover = np.clip(above + _OVERHANG_ROWS + 0.5, 0, 1)
    unfolded = np.minimum(steps / 2, above - _LASH_ROWS).clip(0, 1) * np.clip(rows / MARGIN, 0, 1)
    lashes = np.clip(1 - abs(above - _LASH_SHADE_ROW) / _LASH_SHADE_ROWS, 0, 1)
    shade = _SKIN_SHADE * unfolded + _LASH_SHADE * lashes * np.clip(2 * steps / OPENING, 0, 1)
    return np.stack([source.clip(0, ROWS - 1.001), cover, shade, unfolded], 2).astype(np.float32)


_WEIGHTS = cubic_weights(np.linspace(0.5 - SPAN / 2, 0.5 + SPAN / 2, COLUMNS)).T.copy()
_RECIPES = _row_recipes()


@inner_kernel
def sample_patch(window: Window, plane: Plane, points: Floats, patch: Floats) -> None:
    """Eq. 4: the greys around an eye, whose six `points` on `plane` are the reader's, flat."""
    for i in runs(0, COLUMNS):
        across_mm = upper_mm = lower_mm = lanes(0)
        for k in range(4):
            across_mm += _WEIGHTS[k, i] * points[2 * k]
            upper_mm += _WEIGHTS[k, i] * points[2 * k + 1]
            lower_mm += _WEIGHTS[k, i] * points[2 * ((6 - k) % 6) + 1]
        gap_mm = max(lower_mm - upper_mm, _LEAST_GAP_MM)
        for row in range(ROWS):
            within = min(max(row - MARGIN, 0), OPENING)
            down_mm = upper_mm + within / OPENING * gap_mm + ROW_MM * (row - MARGIN - within)
            x, y = in_crop(plane, across_mm, down_mm)
            patch[i + row * COLUMNS] = grey_at(window, x, y)


@inner_kernel
def draw_lid(open_eye: Floats, eyeball: Floats, step: float, drawing: Floats) -> None:
    """Draw the lid of `open_eye` over `eyeball`, `step` rows down: a whole or a half number.

    `drawing` (2, pixels) receives the picture, and where in it skin has unfolded (0 to 1).
    """
    recipe = _RECIPES[int(2 * (step - _HIGHEST_STEP))]
    for i in runs(0, COLUMNS):
        for row in range(ROWS):
            source, cover = int(recipe[row, 0]), recipe[row, 1]
            first, second = open_eye[i + source * COLUMNS], open_eye[i + (source + 1) * COLUMNS]
            skin = first + (recipe[row, 0] - np.float32(source)) * (second - first)
            # A lid that rises shows eye that the model has not seen: the opening's top stands in.
            eye = eyeball[i + max(row, MARGIN + 1) * COLUMNS]
            drawing[0, i + row * COLUMNS] = eye + cover * (skin - eye) - recipe[row, 2]
            drawing[1, i + row * COLUMNS] = recipe[row, 3]


@inner_kernel
def move_iris(open_eye: Floats, columns: float, rows: float, eyeball: Floats) -> None:
    """Fill `eyeball` with `open_eye`, but what shows between its lids moved across and down."""
    for i in runs(0, PIXELS):
        eyeball[i] = open_eye[i]
    for column in range(COLUMNS):
        x = min(max(column - columns, 0.0), COLUMNS - 1.001)
        right = np.float32(x - int(x))
        for row in range(MARGIN + 1, MARGIN + OPENING):
            y = min(max(row - rows, MARGIN + 1.0), MARGIN + OPENING - 1.001)
            at = int(y) * COLUMNS + int(x)
            above = open_eye[at] + right * (open_eye[at + 1] - open_eye[at])
            at += COLUMNS
            below = open_eye[at] + right * (open_eye[at + 1] - open_eye[at])
            eyeball[row * COLUMNS + column] = above + np.float32(y - int(y)) * (below - above)
