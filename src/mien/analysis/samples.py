"""What the analysis reads of a face."""

import math
from typing import NamedTuple

from mien.face import Face, Frame

LOOK_DOWN_DEG = 10.0  # from here on, the gaze alone can bring a lid near the closed level
_OPEN_MARGIN = 0.01


class Sample(NamedTuple):
    """NaN where an eye was not seen."""

    time_s: float
    lid_left: float
    lid_right: float
    aperture_left_mm: float = math.nan
    aperture_right_mm: float = math.nan
    error_left: float = math.nan
    error_right: float = math.nan
    eye_pitch_deg: float = math.nan
    frame: float = math.nan

    @classmethod
    def of(cls, frame: Frame, face: Face, closed: float) -> "Sample":
        """`closed` is the level from which a lid counts as closed."""
        others = (
            face.aperture_left_mm,
            face.aperture_right_mm,
            face.lid_error_left,
            face.lid_error_right,
            face.eye_pitch_deg,
        )
        values = [math.nan if x is None else x for x in (*closures_of(face, closed), *others)]
        return cls._make([frame.time_s, *values, frame.index])


def closures_of(face: Face, closed: float) -> tuple[float | None, float | None]:
    """Both lids. One under which an iris is seen looking down stays short of `closed`."""
    left, right = face.lid_left, face.lid_right
    if (face.eye_pitch_deg or 0) > LOOK_DOWN_DEG:
        if left and face.iris_left_x_px is not None:
            left = min(left, closed - _OPEN_MARGIN)
        if right and face.iris_right_x_px is not None:
            right = min(right, closed - _OPEN_MARGIN)
    return left, right
