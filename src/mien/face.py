"""What is measured on one frame."""

from typing import Annotated, NamedTuple

from mien.points import FacePoints
from mien.shapes import BlendShapes


class Face(NamedTuple):
    """One face on one frame. `None` means not seen.

    Camera axes: x right, y down, z away. Left and right are the subject's own. A field that is
    annotated with its meaning is a column of the table. New ones go last.
    """

    track: Annotated[int, "A number that stays with one face."]
    confidence: Annotated[float, "How well the face matches its model, 0 to 1."]
    x_px: Annotated[float, "Midpoint of the outer eye corners."]
    y_px: Annotated[float, "Midpoint of the outer eye corners."]
    size_px: Annotated[float, "3D distance of the outer eye corners, at the face's depth."]
    pitch_deg: Annotated[float, "Positive is nose down. R = Rx(pitch) Ry(yaw) Rz(roll)."]
    yaw_deg: Annotated[float, "Positive is nose to the picture's left."]
    roll_deg: Annotated[float, "Positive is clockwise in the picture."]
    x_mm: Annotated[float, "The eye corners' midpoint, right of the camera's axis."]
    y_mm: Annotated[float, "The eye corners' midpoint, below the camera's axis."]
    z_mm: Annotated[float, "The eye corners' midpoint, along the camera's axis."]
    lid_left: Annotated[float | None, "0 at the relaxed open eye, 1 when the lids touch."]
    lid_right: Annotated[float | None, "0 at the relaxed open eye, 1 when the lids touch."]
    aperture_left_mm: Annotated[float | None, "Gap between the lids."]
    aperture_right_mm: Annotated[float | None, "Gap between the lids."]
    jaw_open: Annotated[float | None, "0 at rest, about 1 with the mouth wide open."]
    lip_raise: Annotated[float | None, "0 at rest, about 1 with the upper lip fully raised."]
    lip_stretch: Annotated[float | None, "0 at rest, about 1 with the lips fully stretched."]
    smile: Annotated[float | None, "0 at rest, about 1 at full; negative for corners down."]
    brow_raise: Annotated[float | None, "0 at rest, about 1 with the brows fully raised."]
    brow_lower: Annotated[float | None, "0 at rest, about 1 in a full frown."]
    person: Annotated[str | None, "The name in the gallery."] = None
    expression: Annotated[str | None, "Which of that person's enrolled expressions."] = None
    iris_left_x_px: Annotated[float | None, "Centre of the iris."] = None
    iris_left_y_px: Annotated[float | None, "Centre of the iris."] = None
    iris_right_x_px: Annotated[float | None, "Centre of the iris."] = None
    iris_right_y_px: Annotated[float | None, "Centre of the iris."] = None
    eye_pitch_deg: Annotated[float | None, "Where the eyes look within the head: down."] = None
    eye_yaw_deg: Annotated[float | None, "The same, to the subject's right."] = None
    gaze_pitch_deg: Annotated[float | None, "Where the eyes look in camera axes: down."] = None
    gaze_yaw_deg: Annotated[float | None, "The same, to the picture's left."] = None
    lip_gap_mm: Annotated[float | None, "Between the lips' inner edges, at the middle."] = None
    subject: Annotated[int | None, "A number that stays with one person, over tracks."] = None
    lid_error_left: Annotated[float | None, "The mean error to expect of `lid_left`."] = None
    lid_error_right: Annotated[float | None, "The mean error to expect of `lid_right`."] = None
    smile_left_mm: Annotated[float | None, "That mouth corner from rest, outward and up."] = None
    smile_right_mm: Annotated[float | None, "That mouth corner from rest, outward and up."] = None
    brow_left_mm: Annotated[float | None, "The middle of that brow above its rest."] = None
    brow_right_mm: Annotated[float | None, "The middle of that brow above its rest."] = None
    shapes: BlendShapes | None = None
    """ARKit's 52 blend shapes by name."""
    landmarks: FacePoints | None = None
    """The 68 points of dlib and OpenFace."""
    box: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom in pixels: around the face from forehead to chin."""


_PLACES = {name: place for place, name in enumerate(Face._fields)}


def with_fields(face: Face, **values: object) -> Face:
    """Like `_replace`, which is too slow for every frame."""
    fields: list[object] = list(face)
    for name, value in values.items():
        fields[_PLACES[name]] = value
    return tuple.__new__(Face, fields)


class Frame(NamedTuple):
    """The faces on one decoded frame; `index` and `time_s` count from 0."""

    index: int  # type: ignore[assignment]
    time_s: float
    faces: tuple[Face, ...]
