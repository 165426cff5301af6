"""Draws the mesh, the lids, the points, the gaze and each model's textures over a picture."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import av
import numpy as np
from numpy.typing import ArrayLike

from mien.analysis.episode_finder import ray_of
from mien.arrays import Floats, Indices, Pixels
from mien.face import Face
from mien.media.planes import blank_frame, fill, pixels_of
from mien.output.canvas import Canvas, Colour
from mien.output.lettering import line_height_px
from mien.tracking.view import ModelView, TrackView

SUFFIX = ".overlay.mp4"
MIN_SIDE_PX, MAX_SIDE_PX = 640, 1280  # the longer side: large enough to read, quick to encode
TRACK_COLOURS = ((80, 230, 160), (255, 190, 70), (130, 190, 255), (255, 140, 200))
LID_COLOUR, TEXT_COLOUR = (255, 255, 0), (255, 255, 255)
POINT_PX = 1.2  # a radius that survives the video's compression
GAZE_COLOUR = (255, 70, 70)
IRIS_IN_EYE_SPANS = 0.065  # a radius of 5.9 mm
RAY_IN_EYE_SPANS = 1.2  # its length for a gaze across the picture
MESH_OPACITY = 0.55  # the face must show through, or nobody can judge the fit
PANEL_SHARE = 0.16  # of the longer side: the height of the strip of textures below the picture
PANEL_FACES = 2
MARGIN_PX = 2

_ANGLES = np.linspace(0, 2 * np.pi, 25)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def draw_overlay(
    frame: av.VideoFrame,
    faces: Sequence[Face],
    views: Sequence[TrackView],
    pixel_aspect: float = 1.0,
    labels: bool = True,
) -> av.VideoFrame:
    """A new frame with square pixels, whose size depends only on that of `Picture.yuv`."""
    shown = frame.width * pixel_aspect, frame.height
    zoom = min(max(*shown, MIN_SIDE_PX), MAX_SIDE_PX) / max(shown)
    width, height = (max(2, 2 * round(zoom * side / 2)) for side in shown)
    scale = np.array([width / frame.width, height / frame.height])
    panel_height = 2 * round(PANEL_SHARE * max(width, height) / 2)
    drawn = blank_frame(width, height + panel_height, frame)
    canvas = Canvas(list(map(pixels_of, drawn.planes)))
    picture, panel = canvas.part(0, 0, width, height), canvas.part(0, height, width, drawn.height)
    fill(picture.planes, list(map(pixels_of, frame.planes)))
    panel.clear()
    text_px = panel_height // 8
    by_track = {view.track: view for view in views}
    shown_faces = [(face, by_track[face.track]) for face in faces if face.track in by_track]
    for face, view in shown_faces:
        _draw_face(picture, face, view, scale)
        if labels:
            _label(picture, face, view, scale, text_px)
    slots = panel.columns(PANEL_FACES if len(shown_faces) > 1 else 1)
    for slot, (_, view) in zip(slots, shown_faces, strict=False):
        _draw_models(slot, view)
    if not shown_faces:
        panel.write("no face", text_px, text_px, text_px, TEXT_COLOUR)
    return drawn


def _placed(points_px: ArrayLike, scale: Floats) -> Floats:
    return cast(Floats, (np.asarray(points_px) + 0.5) * scale - 0.5)


def _draw_face(picture: Canvas, face: Face, view: TrackView, scale: Floats) -> None:
    edges = _edges_of(view.triangles.astype(np.int32, copy=False).tobytes())
    picture.faint_lines(_placed(view.vertices_px, scale)[edges], _colour_of(view), MESH_OPACITY)
    eyes = filter(None, (view.left_eye, view.right_eye))
    if lids := [lid for eye in eyes for lid in (eye.upper_lid_px, eye.lower_lid_px)]:
        picture.lines(_placed(lids, scale), LID_COLOUR)
    if face.landmarks is not None:
        points = _placed(face.landmarks, scale)
        picture.white_dots(points[np.isfinite(points).all(axis=1)], POINT_PX)
    _draw_gaze(picture, face, scale)


@lru_cache(1)
def _edges_of(triangles: bytes) -> Indices:
    """(edges, 2). Most belong to two triangles, and are drawn once."""
    corners = np.frombuffer(triangles, np.int32).reshape(-1, 3)
    return np.unique(np.sort(corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)


def _draw_gaze(picture: Canvas, face: Face, scale: Floats) -> None:
    irises = (
        (face.iris_left_x_px, face.iris_left_y_px),
        (face.iris_right_x_px, face.iris_right_y_px),
    )
    if not (seen := [iris for iris in irises if None not in iris]):
        return
    centres, span_px = _placed(np.array(seen), scale)[:, None], face.size_px * scale[1]
    picture.lines(centres + IRIS_IN_EYE_SPANS * span_px * _CIRCLE, GAZE_COLOUR)
    if face.gaze_pitch_deg is not None and face.gaze_yaw_deg is not None:
        ray = ray_of(face.gaze_pitch_deg, face.gaze_yaw_deg)
        ends = RAY_IN_EYE_SPANS * span_px * np.array([(0, 0), ray[:2]])
        picture.lines(centres + ends, GAZE_COLOUR)


def _label(picture: Canvas, face: Face, view: TrackView, scale: Floats, text_px: int) -> None:
    corner = _placed(view.vertices_px.min(axis=0), scale)
    (left, top), colour = np.maximum(0, corner).astype(int).tolist(), _colour_of(view)
    lids = [f"{lid:z.2f}" if lid is not None else "-" for lid in (face.lid_left, face.lid_right)]
    label = [
        " ".join(filter(None, [f"#{face.track}", face.person, face.expression])),
        f"pitch {face.pitch_deg:z.0f} yaw {face.yaw_deg:z.0f} roll {face.roll_deg:z.0f}",
        f"lids L {lids[0]} R {lids[1]}",
    ]
    line_px = line_height_px(text_px)
    first_y = max(MARGIN_PX, top - len(label) * line_px - text_px // 2)
    for number, line in enumerate(label):
        picture.write(line, left, first_y + number * line_px, text_px, colour)


def _draw_models(slot: Canvas, view: TrackView) -> None:
    """The head, then the eyes as they lie in the picture: each as seen, and as expected."""
    models = {
        "head": view.head,
        "right": view.right_eye.model if view.right_eye else None,
        "left": view.left_eye.model if view.left_eye else None,
    }
    shown = [
        (f"{name} error {model.error:.1f}", _pair(model)) if model else (f"{name} hidden", None)
        for name, model in models.items()
    ]
    if view.inferred:
        shown.append(("inferred", np.hstack([view.inferred.front, view.inferred.oblique])))
    text_px = min(slot.height // 8, slot.width // 28) * len(models) // len(shown)
    for box, (caption, texture) in zip(slot.columns(len(shown)), shown, strict=True):
        box.write(caption, MARGIN_PX, text_px // 5, text_px, _colour_of(view))
        if texture is not None:
            box.paste(texture, MARGIN_PX, round(1.6 * text_px))


def _pair(model: ModelView) -> Pixels:
    rows, columns = model.current.shape
    return np.concatenate([model.current, model.estimated], axis=int(columns < 1.5 * rows))


def _colour_of(view: TrackView) -> Colour:
    return TRACK_COLOURS[view.track % len(TRACK_COLOURS)]
