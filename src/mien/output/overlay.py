"""Draws the mesh, the lids, the points, the gaze and each model's textures over a picture."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mien.arrays import Floats, Pixels
from mien.face import Face
from mien.output.gaze import gaze_ray
from mien.output.lettering import ink_of
from mien.tracking.view import ModelView, TrackView

SUFFIX = ".overlay.mp4"
MIN_SIDE_PX, MAX_SIDE_PX = 640, 1280  # the longer side: large enough to read, quick to encode
TRACK_COLOURS = ((80, 230, 160), (255, 190, 70), (130, 190, 255), (255, 140, 200))
LID_COLOUR, TEXT_COLOUR = (255, 255, 0), (255, 255, 255)
POINT_COLOUR = (255, 255, 255)
POINT_PX = 1.2  # a radius that survives the video's compression
GAZE_COLOUR = (255, 70, 70)
IRIS_IN_EYE_SPANS = 0.065  # a radius of 5.9 mm
RAY_IN_EYE_SPANS = 1.2  # its length for a gaze across the picture
MESH_OPACITY = 0.45  # the face must show through, or nobody can judge the fit
PANEL_SHARE = 0.16  # of the longer side: the height of the strip of textures below the picture
PANEL_FACES = 2
SUBPIXEL_BITS = 4

Colour = tuple[int, int, int]


def draw_overlay(
    rgb: Pixels,
    faces: Sequence[Face],
    views: Sequence[TrackView],
    pixel_aspect: float = 1.0,
    labels: bool = True,
) -> Pixels:
    """A new picture with square pixels, whose size depends only on that of `rgb`."""
    stored = np.array(rgb.shape[1::-1], float)
    shown = stored * (pixel_aspect, 1)
    shown *= np.clip(shown.max(), MIN_SIDE_PX, MAX_SIDE_PX) / shown.max()
    width, height = (max(2, 2 * round(side / 2)) for side in shown)
    scale = np.array([width, height]) / stored
    panel_height = 2 * round(PANEL_SHARE * max(width, height) / 2)
    canvas = np.zeros((height + panel_height, width, 3), np.uint8)
    picture, panel = canvas[:height], canvas[height:]
    shrinking = scale.max() < 0.5  # below this, plain interpolation skips pixels and flickers
    cv2.resize(
        rgb,
        (width, height),
        picture,
        interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR,
    )
    text_px = panel_height // 8
    by_track = {view.track: view for view in views}
    shown_faces = [(face, by_track[face.track]) for face in faces if face.track in by_track]
    for face, view in shown_faces:
        _draw_face(picture, face, view, scale)
        if labels:
            _label(picture, face, view, scale, text_px)
    slots = np.array_split(panel, PANEL_FACES if len(shown_faces) > 1 else 1, axis=1)
    for slot, (_, view) in zip(slots, shown_faces, strict=False):
        _draw_models(slot, view)
    if not shown_faces:
        _write(panel, "no face", (text_px, 2 * text_px), text_px, TEXT_COLOUR)
    return canvas


def _placed(points_px: ArrayLike, scale: Floats) -> Floats:
    return cast(Floats, (np.asarray(points_px) + 0.5) * scale - 0.5)


def _draw_face(picture: Pixels, face: Face, view: TrackView, scale: Floats) -> None:
    colour, vertices = _colour_of(view), _placed(view.vertices_px, scale)
    left, top = np.maximum(0, vertices.min(axis=0)).astype(int).tolist()
    right, bottom = np.maximum(0, vertices.max(axis=0) + 2).astype(int).tolist()
    region = picture[top:bottom, left:right]
    if region.size:
        meshed = region.copy()
        _lines(meshed, (vertices - (left, top))[view.triangles], True, colour)
        region[:] = cv2.addWeighted(meshed, MESH_OPACITY, region, 1 - MESH_OPACITY, 0)
    for eye in (view.left_eye, view.right_eye):
        if eye:
            _lines(picture, _placed([eye.upper_lid_px, eye.lower_lid_px], scale), False, LID_COLOUR)
    if face.landmarks is not None:
        points = _placed(face.landmarks, scale)
        for point in points[np.isfinite(points).all(axis=1)]:
            _circle(picture, point, POINT_PX, POINT_COLOUR, cv2.FILLED)
    _draw_gaze(picture, face, scale)


def _draw_gaze(picture: Pixels, face: Face, scale: Floats) -> None:
    span_px = face.size_px * scale[1]
    irises = (
        (face.iris_left_x_px, face.iris_left_y_px),
        (face.iris_right_x_px, face.iris_right_y_px),
    )
    for x_px, y_px in irises:
        if x_px is None or y_px is None:
            continue
        centre = _placed((x_px, y_px), scale)
        _circle(picture, centre, IRIS_IN_EYE_SPANS * span_px, GAZE_COLOUR, 1)
        if ray := gaze_ray(face):
            end = centre + RAY_IN_EYE_SPANS * span_px * np.array(ray[:2])
            _lines(picture, np.array([[centre, end]]), False, GAZE_COLOUR)


def _label(picture: Pixels, face: Face, view: TrackView, scale: Floats, text_px: int) -> None:
    corner = _placed(view.vertices_px.min(axis=0), scale)
    (left, top), colour = np.maximum(0, corner).astype(int).tolist(), _colour_of(view)
    lids = [f"{lid:z.2f}" if lid is not None else "-" for lid in (face.lid_left, face.lid_right)]
    label = [
        " ".join(filter(None, [f"#{face.track}", face.person, face.expression])),
        f"pitch {face.pitch_deg:z.0f} yaw {face.yaw_deg:z.0f} roll {face.roll_deg:z.0f}",
        f"lids L {lids[0]} R {lids[1]}",
    ]
    line_px = round(1.3 * text_px)
    first_y = max(line_px, top - len(label) * line_px + text_px // 2)
    for number, line in enumerate(label):
        _write(picture, line, (left, first_y + number * line_px), text_px, colour)


def _draw_models(slot: Pixels, view: TrackView) -> None:
    """The head, then the eyes as they lie in the picture: each as seen, and as expected."""
    models = {
        "head": view.head,
        "right": view.right_eye.model if view.right_eye else None,
        "left": view.left_eye.model if view.left_eye else None,
    }
    text_px = min(slot.shape[0] // 8, slot.shape[1] // 28)
    boxes = np.array_split(slot, len(models) + bool(view.inferred), axis=1)
    text_px = text_px * len(models) // len(boxes)
    if view.inferred:
        _write(boxes[-1], "inferred", (2, round(1.2 * text_px)), text_px, _colour_of(view))
        both = np.hstack([view.inferred.front, view.inferred.oblique])
        _paste(boxes[-1][round(1.6 * text_px) : -2, 2:-2], both)
    for box, (name, model) in zip(boxes, models.items(), strict=False):
        caption = f"{name} error {model.error:.1f}" if model else f"{name} hidden"
        _write(box, caption, (2, round(1.2 * text_px)), text_px, _colour_of(view))
        if model:
            _paste(box[round(1.6 * text_px) : -2, 2:-2], _pair(model))


def _pair(model: ModelView) -> Pixels:
    rows, columns = model.current.shape
    return np.concatenate([model.current, model.estimated], axis=int(columns < 1.5 * rows))


def _paste(box: Pixels, texture: Pixels) -> None:
    zoom = min(box.shape[0] / texture.shape[0], box.shape[1] / texture.shape[1])
    rows, columns = (int(side * zoom) for side in texture.shape)
    if rows and columns:
        box[:rows, :columns] = cv2.cvtColor(
            cv2.resize(texture, (columns, rows)), cv2.COLOR_GRAY2RGB
        )


def _lines(picture: Pixels, lines: Floats, closed: bool, colour: Colour) -> None:
    fixed = list(np.round(lines * 2**SUBPIXEL_BITS).astype(np.int32, order="C"))
    cv2.polylines(picture, fixed, closed, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def _circle(picture: Pixels, centre: Floats, radius: float, colour: Colour, line_px: int) -> None:
    x, y, fixed_radius = (round(float(value) * 2**SUBPIXEL_BITS) for value in (*centre, radius))
    cv2.circle(picture, (x, y), fixed_radius, colour, line_px, cv2.LINE_AA, SUBPIXEL_BITS)


def _write(picture: Pixels, text: str, at: tuple[int, int], size_px: int, colour: Colour) -> None:
    x, y = at
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, size_px / 30
    ink = None if text.isascii() else ink_of(text, max(1, size_px))  # OpenCV is faster on figures
    width = cv2.getTextSize(text, font, scale, 1)[0][0] if ink is None else ink.shape[1]
    ground = picture[max(0, y - size_px) : y + round(0.3 * size_px), x : x + width]
    ground //= 3
    if ink is None:
        cv2.putText(picture, text, at, font, scale, colour, 1, cv2.LINE_AA)
    else:
        cover = ink[: ground.shape[0], : ground.shape[1], None] / 255
        ground[:] = ground * (1 - cover) + cover * colour


def _colour_of(view: TrackView) -> Colour:
    return TRACK_COLOURS[view.track % len(TRACK_COLOURS)]
