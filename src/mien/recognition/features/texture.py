"""The shape-free texture that recognition works on, and which of its pixels can be trusted."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mien.arrays import Doubles, Floats, Indices, Pixels
from mien.mesh.texture import TextureLayout, shape_free_texture, texture_layout
from mien.mesh.wireframe import shipped_wireframe
from mien.regions import Box, Region

WIDTH, HEIGHT = 80, 96
"""About 1.8 mm a pixel. At 64 wide, one news photo in a hundred more goes to the wrong person."""
# A triangle is turned away once it shows less than this share of its frontal area, and is as
# good as any from the second share on.
_TURNED_AWAY, _FACING = 0.3, 1.0


def pixels_in(box: Box) -> tuple[slice, slice]:
    """The rows and columns of a texture within a box."""
    columns, rows = to_texture_px(np.reshape(box, (2, 2))).round().clip(0).astype(int)
    return slice(*rows), slice(*columns)


class Texture(NamedTuple):
    """A face with its pose, shape and actions taken out. Both arrays are (HEIGHT, WIDTH)."""

    grey: Floats
    """0 to 255. Beyond the face, its edge continues."""
    visibility: Floats
    """1 where the skin faces the camera; 0 where it is turned away, covered or out of view."""

    def without(self, covered: Iterable[Region]) -> Texture:
        visibility = self.visibility.copy()
        for region in covered:
            visibility[pixels_in(region.value.cover)] = 0
        return Texture(self.grey, visibility)


class FaceSample(NamedTuple):
    """What recognition is given of a face."""

    texture: Texture
    actions: Doubles
    """The warp takes most of an expression out of the texture; these keep it."""
    shape: Doubles
    """A coefficient for each shape unit of the shipped mesh."""


@cache
def layout() -> TextureLayout:
    return texture_layout(shipped_wireframe(), WIDTH)


def to_texture_px(points_mm: Floats) -> Floats:
    """x and y (2, n) in a texture, for points (2+, n) on the standard shape."""
    offsets_mm = points_mm[:2] - shipped_wireframe().mean[:2, :1]
    return np.asarray(offsets_mm / layout().mm_per_px + layout().vertices[:, :1], np.float32)


@cache
def face_mask() -> Floats:
    """(HEIGHT, WIDTH): 1 on the face and 0 around it."""
    mask = layout().mask.reshape(-1, WIDTH)
    return np.asarray(cv2.resize(mask, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST))


@cache
def _nearest_face_pixel() -> Indices:
    """For each pixel, the position in `layout().pixels` of the nearest one on the face."""
    outside = (layout().mask == 0).reshape(-1, WIDTH).astype(np.uint8)
    _, labels = cv2.distanceTransformWithLabels(
        outside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest = np.argsort(layout().pixels)[labels - 1].astype(np.int32)
    return np.asarray(cv2.resize(nearest, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST))


def _doubled_areas(points: Floats) -> Floats:
    (x0, x1, x2), (y0, y1, y2) = points[:2].take(layout().triangles.T, axis=1)
    areas: Floats = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    return areas


@cache
def _pixel_tables() -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Each pixel's source pixel and triangle, and each triangle's frontal area."""
    triangles = np.repeat(np.arange(len(layout().triangles)), np.diff(layout().starts))
    nearest = _nearest_face_pixel()
    frontal = np.maximum(_doubled_areas(layout().vertices), np.float32(1e-3))
    return layout().pixels[nearest].astype(np.intp), triangles[nearest], frontal


def grey_of(image: Pixels) -> Pixels:
    """Of a grey or RGB image."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) if image.ndim == 3 else image


def sample_texture(image: Pixels, points: Floats, pixel_aspect: float = 1.0) -> Texture:
    """The texture of a grey or RGB image under the shipped mesh at `points` (2+, vertices)."""
    source, triangle, frontal = _pixel_tables()
    points = points[:2]
    areas = _doubled_areas(points)
    scale = float(np.abs(areas).sum() / frontal.sum()) + 1e-9
    facing = (areas / (frontal * scale) - _TURNED_AWAY) / (_FACING - _TURNED_AWAY)
    visibility = np.minimum(np.maximum(facing, 0), 1, dtype=np.float32).take(triangle)

    height, width = image.shape[:2]
    (left, top), (right, bottom) = map(math.floor, points.min(1)), map(math.ceil, points.max(1))
    if min(left, top) < 0 or right >= width or bottom >= height:
        visibility *= _in_picture(points, width, height).take(source)
    left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    window = grey_of(image[top : max(bottom, top) + 1, left : max(right, left) + 1])
    # Shrunk to about the texture's resolution, since the warp itself does not smooth.
    rows, columns = window.shape
    across, down = (
        round(max(length / max(math.sqrt(scale * stretch) / 1.25, 1), 2))
        for length, stretch in ((columns, 1 / pixel_aspect), (rows, pixel_aspect))
    )
    window = np.asarray(cv2.resize(window, (across, down), interpolation=cv2.INTER_AREA))
    points = (points - [[left - 0.5], [top - 0.5]]) * [[across / columns], [down / rows]] - 0.5
    return Texture(shape_free_texture(window, points, layout()).take(source), visibility)


def _in_picture(points: Floats, width: int, height: int) -> Floats:
    """Flat: whether each pixel of the layout lies inside a picture."""
    corners = points.take(layout().triangles.T, axis=1)
    corners[:, 1:] -= corners[:, :1]
    first, second, third = corners.repeat(np.diff(layout().starts), axis=2).swapaxes(0, 1)
    x, y = first + layout().barycentric[0] * second + layout().barycentric[1] * third
    inside = np.zeros(len(layout().mask), np.float32)
    inside[layout().pixels] = (np.minimum(x, y) >= -0.5) & (x <= width - 0.5) & (y <= height - 0.5)
    return inside
