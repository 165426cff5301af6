"""What is measured on one frame."""

from typing import NamedTuple


class Face(NamedTuple):
    """One face on one frame. `None` means not seen. The fields are the table's columns.

    Camera axes: x right, y down, z away. Left and right are the subject's own.
    """

    track: int
    """Stays with one face."""
    confidence: float
    """0 to 1."""
    x_px: float
    y_px: float
    """Midpoint of the outer eye corners."""
    size_px: float
    """3D distance of the outer eye corners, in pixels at the face's depth."""
    pitch_deg: float
    yaw_deg: float
    roll_deg: float
    """R = Rx(pitch) Ry(yaw) Rz(roll). Positive: nose down; nose to the left; clockwise."""
    x_mm: float
    y_mm: float
    z_mm: float
    lid_left: float | None
    lid_right: float | None
    """0 at the relaxed open eye, 1 when the lids touch."""
    aperture_left_mm: float | None
    aperture_right_mm: float | None
    jaw_open: float | None
    lip_raise: float | None
    lip_stretch: float | None
    smile: float | None
    brow_raise: float | None
    brow_lower: float | None
    """0 at rest, about 1 at full; `smile` is negative for corners down."""
    person: str | None = None
    expression: str | None = None


class Frame(NamedTuple):
    """The faces on one decoded frame; `index` and `time_s` count from 0."""

    index: int  # type: ignore[assignment]
    time_s: float
    faces: tuple[Face, ...]
