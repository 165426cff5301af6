"""What the portrait can be asked to do."""

import math
from typing import NamedTuple


class Pose(NamedTuple):
    """One face at one moment. Names, units and signs are those of `mien.Face`.

    The photograph smiles and its creases stay, so judge a measured action by its change.
    """

    pitch_deg: float = 0.0
    yaw_deg: float = 0.0
    roll_deg: float = 0.0
    x_mm: float = 0.0
    y_mm: float = 0.0
    z_mm: float = 500.0
    lid_left: float = 0.0
    lid_right: float = 0.0
    jaw_open: float = 0.0
    lip_raise: float = 0.0
    lip_stretch: float = 0.0
    smile: float = 0.0
    brow_raise: float = 0.0
    brow_lower: float = 0.0
    eye_yaw_deg: float = 0.0
    """Up to about 25 either way."""
    left_strength: float = 1.0
    right_strength: float = 1.0
    """The share of the actions that each half of the face carries out. `Face` has no such field."""

    def with_lids(self, closure: float) -> Pose:
        """This pose with both lids at one closure."""
        return self._replace(lid_left=closure, lid_right=closure)


def ease(time_s: float, start_s: float, duration_s: float) -> float:
    """Rises smoothly from 0 at `start_s` to 1 after `duration_s`."""
    progress = min(max((time_s - start_s) / duration_s, 0.0), 1.0)
    return (1 - math.cos(math.pi * progress)) / 2


def blink(
    time_s: float,
    onset_s: float,
    peak: float = 1.0,
    closing_s: float = 0.1,
    closed_s: float = 0.05,
    reopening_s: float = 0.2,
) -> float:
    """A lid's closure during one blink, and 0 outside it. Add several for a whole curve."""
    reopens_s = onset_s + closing_s + closed_s
    return peak * (ease(time_s, onset_s, closing_s) - ease(time_s, reopens_s, reopening_s))
