"""What the eye reader is given, and what it gives back: an absolute reading, from one frame."""

from mien.tracking.patch import Grid

EYE_GRID = Grid(rows=24, columns=32, pixel_mm=1.25, left_mm=-19.4, top_mm=-15.0, depth_mm=-3.0)

# The network's outputs, in the eye's own axes. An error is the mean absolute error to expect.
GAP, GAP_LOG_ERROR, COVERED_LOGIT, GAZE_LOG_ERROR = range(4)
GAZE = slice(4, 6)
"""x and y of a unit vector."""
IRIS = slice(6, 8)
POINTS = slice(8, 20)
"""x and y of six points: from the outer corner over the upper lid, and back along the lower."""
GAZE_X, GAZE_Y, IRIS_X, IRIS_Y, FIRST_POINT = range(4, 9)
