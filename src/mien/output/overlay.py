"""Draws the mesh, the lids and each model's textures over a picture."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from mien.arrays import Floats, Pixels
from mien.face import Face
from mien.tracking.view import ModelView, TrackView

SUFFIX = ".overlay.mp4"
MIN_SIDE_PX, MAX_SIDE_PX = 640, 1280  # the longer side: large enough to read, quick to encode
TRACK_COLOURS = ((80, 230, 160), (255, 190, 70), (130, 190, 255), (255, 140, 200))
LID_COLOUR, TEXT_COLOUR = (255, 255, 0), (255, 255, 255)
MESH_OPACITY = 0.45  # the face must show through, or nobody can judge the fit
PANEL_SHARE = 0.16  # of the longer side: the height of the strip of textures below the picture
PANEL_FACES = 2
SUBPIXEL_BITS = 4

Colour = tuple[int, int, int]


def draw_overlay(
    rgb: Pixels, faces: Sequence[Face], views: Sequence[TrackView], pixel_aspect: float = 1.0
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
        _draw_face(picture, face, view, scale, text_px)
    slots = np.array_split(panel, PANEL_FACES if len(shown_faces) > 1 else 1, axis=1)
    for slot, (_, view) in zip(slots, shown_faces, strict=False):
        _draw_models(slot, view)
    if not shown_faces:
        _write(panel, "no face", (text_px, 2 * text_px), text_px, TEXT_COLOUR)
    return canvas


def _draw_face(picture: Pixels, face: Face, view: TrackView, scale: Floats, text_px: int) -> None:
    def placed(points_px: Floats) -> Floats:
        return cast(Floats, (points_px + 0.5) * scale - 0.5)

    colour, vertices = _colour_of(view), placed(view.vertices_px)
    left, top = np.maximum(0, vertices.min(axis=0)).astype(int).tolist()
    right, bottom = np.maximum(0, vertices.max(axis=0) + 2).astype(int).tolist()
    region = picture[top:bottom, left:right]
    if region.size:
        meshed = region.copy()
        _lines(meshed, (vertices - (left, top))[view.triangles], True, colour)
        region[:] = cv2.addWeighted(meshed, MESH_OPACITY, region, 1 - MESH_OPACITY, 0)
    for eye in (view.left_eye, view.right_eye):
        if eye:
            _lines(
                picture, placed(np.stack([eye.upper_lid_px, eye.lower_lid_px])), False, LID_COLOUR
            )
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


def _write(picture: Pixels, text: str, at: tuple[int, int], size_px: int, colour: Colour) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = size_px / 30
    (width, _), _ = cv2.getTextSize(text, font, scale, 1)
    x, y = at
    picture[max(0, y - size_px) : y + round(0.3 * size_px), x : x + width] //= 3  # a dark ground
    cv2.putText(picture, text, at, font, scale, colour, 1, cv2.LINE_AA)


def _colour_of(view: TrackView) -> Colour:
    return TRACK_COLOURS[view.track % len(TRACK_COLOURS)]
