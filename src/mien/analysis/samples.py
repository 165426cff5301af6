"""What the analysis reads of a face's lids. NaN is where an eye was not seen."""

import numpy as np

from mien.analysis.events import EYES
from mien.analysis.rows import Rows
from mien.arrays import Doubles

LOOK_DOWN_DEG = 10.0  # from here on, the gaze alone can bring a lid near the closed level
SAMPLED = (
    *("time_s", "lid_left", "lid_right", "aperture_left_mm", "aperture_right_mm"),
    *("lid_error_left", "lid_error_right", "eye_pitch_deg", "frame"),
)
_OPEN_MARGIN = 0.01


def samples_of(rows: Rows, closed: float) -> Doubles:
    """(`SAMPLED`, rows). `closed` is the level from which a lid counts as closed."""
    return np.array([rows["time_s"], *closures_of(rows, closed), *map(rows.column, SAMPLED[3:])])


def samples_of_curves(time_s: Doubles, lid_left: Doubles, lid_right: Doubles) -> Doubles:
    """The same, where nothing else is known."""
    unknown = np.full((len(SAMPLED) - 4, len(time_s)), np.nan)
    return np.array([time_s, lid_left, lid_right, *unknown, np.arange(len(time_s))])


def closures_of(rows: Rows, closed: float) -> list[Doubles]:
    """Both lids. One under which an iris is seen looking down stays short of `closed`."""
    looks_down = rows["eye_pitch_deg"] > LOOK_DOWN_DEG
    shows_iris = {eye: looks_down & np.isfinite(rows[f"iris_{eye}_x_px"]) for eye in EYES}
    return [
        np.minimum(rows[f"lid_{eye}"], np.where(shows_iris[eye], closed - _OPEN_MARGIN, np.inf))
        for eye in EYES
    ]


def are_closed(rows: Rows, closed: float) -> Doubles:
    """1 where every visible eye is, as PERCLOS counts it, else 0. NaN with no eye in sight."""
    least = np.fmin(*closures_of(rows, closed))
    return np.where(np.isnan(least), np.nan, least >= closed)
