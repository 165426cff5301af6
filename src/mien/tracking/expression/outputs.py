"""What the mouth reader and the brow reader are given, and what they give back.

Each gives *features*, which change as the face moves but whose zero is the person's own, and a
*guess* at how far they now are from that zero. `Rest` learns the true zero. A small decoder turns
the change from it into *movements*.
"""

from mien.tracking.patch import Grid

MOUTH_GRID = Grid(rows=48, columns=48, pixel_mm=2.2, left_mm=-51.7, top_mm=18.0, depth_mm=-22.0)
"""From the midpoint of the outer eye corners."""
BROW_GRID = Grid(rows=24, columns=32, pixel_mm=2.2, left_mm=-31.0, top_mm=-41.0, depth_mm=-10.0)
"""In the axes of one eye's socket."""

SIDES = ("Left", "Right")
_SIDED = "mouthSmile mouthFrown mouthStretch mouthDimple mouthPress mouthUpperUp mouthLowerDown"
MOUTH_SHAPES = (
    *("jawOpen", "jawLeft", "jawRight", "jawForward", "mouthClose", "mouthFunnel", "mouthPucker"),
    *("mouthLeft", "mouthRight", "mouthRollLower", "mouthRollUpper"),
    *("mouthShrugLower", "mouthShrugUpper", "cheekPuff"),
    *(name + side for name in (*_SIDED.split(), "noseSneer") for side in SIDES),
)
MOUTH_MOVEMENTS = (*MOUTH_SHAPES, "outLeft", "upLeft", "outRight", "upRight")
"""The last four are of the mouth's corners, in centimetres."""
BROW_SHAPES = ("browDown", "browInnerUp", "browOuterUp", "cheekSquint", "eyeSquint")
BROW_MOVEMENTS = (*BROW_SHAPES, "up")
"""The last is of the brow's middle, in centimetres."""

MOUTH_POINTS = (*range(17), *range(27, 36), *range(48, 68))
BROW_POINTS = tuple(range(17, 22))
"""Among the 68. The brow's run from its outer end."""

# Both networks give these, then a feature and a guess for each movement, and then x and y of each
# point in millimetres.
COVERED_LOGIT, LIP_GAP, FIRST_FEATURE = range(3)
MOVEMENTS = (*MOUTH_MOVEMENTS, *(name + side for side in SIDES for name in BROW_MOVEMENTS))
"""Of the whole face."""
