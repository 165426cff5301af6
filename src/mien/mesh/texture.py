"""The shape-free texture, by piecewise affine warp (Orozco et al., Eq. 4)."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from mien.arrays import Floats, Indices, Pixels
from mien.kernels import kernel
from mien.mesh.wireframe import Wireframe

BORDER_PX = 2
"""Empty pixels around the face, so that filters need no special case at the edge."""
# What lids and lashes can reach: half width, and height above and below the eye's corners.
_EYE_REGION_MM = (19.0, 12.0, 8.0)


class TextureLayout(NamedTuple):
    """Which triangle each pixel of a texture belongs to. Textures are flat, row after row."""

    width: int
    height: int
    mm_per_px: float
    vertices: Floats
    """(2, vertices): the standard shape seen from the front, in texture pixels."""
    triangles: Indices
    starts: Indices
    """The pixels of triangle t are entries `starts[t]` to `starts[t + 1]` of the next two."""
    pixels: Indices
    barycentric: Floats
    """(2, pixels): the shares of a triangle's second and third corner."""
    mask: Floats
    """1 for the pixels that the texture has, 0 for the others."""


@lru_cache(maxsize=16)
def texture_layout(
    mesh: Wireframe, width: int, eye_pixels: bool = True, rim_mm: float = 0.0
) -> TextureLayout:
    """Lay the standard shape out on a texture `width` pixels wide, with or without the eyes.

    A rim of `rim_mm` along the outline, where the background may show, is left out.
    """
    low, high = mesh.mean[:2].min(1), mesh.mean[:2].max(1)
    mm_per_px = float(high[0] - low[0]) / (width - 2 * BORDER_PX)
    height = int(np.ceil((high[1] - low[1]) / mm_per_px)) + 2 * BORDER_PX
    vertices = (mesh.mean[:2] - low[:, None]) / mm_per_px + (BORDER_PX - 0.5)
    owner, barycentric = _rasterise(vertices, mesh.triangles, width, height)

    if rim_mm:
        outline = cv2.convexHull(np.ascontiguousarray(vertices.T))
        for i in np.flatnonzero(owner >= 0).tolist():
            if cv2.pointPolygonTest(outline, (i % width, i // width), True) * mm_per_px < rim_mm:
                owner[i] = -1
    if not eye_pixels:
        rows, columns = np.divmod(np.arange(width * height), width)
        half_width, above, below = np.array(_EYE_REGION_MM) / mm_per_px
        for x, y in vertices[:, mesh.eye_corners].mean(2).T:
            reach = np.where(rows < y, above, below)
            owner[np.hypot((columns - x) / half_width, (rows - y) / reach) < 1] = -1

    pixels = np.argsort(owner, kind="stable")[np.count_nonzero(owner < 0) :]
    return TextureLayout(
        width,
        height,
        mm_per_px,
        np.ascontiguousarray(vertices, np.float32),
        mesh.triangles,
        np.searchsorted(owner[pixels], np.arange(len(mesh.triangles) + 1)).astype(np.int32),
        pixels.astype(np.int32),
        np.ascontiguousarray(barycentric[:, pixels]),
        (owner >= 0).astype(np.float32),
    )


@kernel
def _rasterise(
    vertices: Floats, triangles: Indices, width: int, height: int
) -> tuple[Indices, Floats]:
    owner = np.empty(width * height, np.int32)
    barycentric = np.empty((2, width * height), np.float32)
    for i in range(len(owner)):
        owner[i] = -1
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        x, y = vertices[0, a], vertices[1, a]
        xb, yb, xc, yc = (
            vertices[0, b] - x,
            vertices[1, b] - y,
            vertices[0, c] - x,
            vertices[1, c] - y,
        )
        area = xb * yc - xc * yb
        if area < 1e-4:
            continue
        for row in range(int(y + min(0, yb, yc)), int(y + max(0, yb, yc)) + 1):
            for column in range(int(x + min(0, xb, xc)), int(x + max(0, xb, xc)) + 1):
                second = ((column - x) * yc - (row - y) * xc) / area
                third = ((row - y) * xb - (column - x) * yb) / area
                if min(second, third, 1 - second - third) > -1e-4:
                    i = row * width + column
                    owner[i], barycentric[0, i], barycentric[1, i] = t, second, third
    return owner, barycentric


@kernel
def sample(image: Pixels, x: Floats, y: Floats, values: Floats) -> None:
    """Interpolate a grey image of at least 2 x 2 at points. Outside, its edge continues."""
    rows, columns = image.shape
    flat = image.reshape(-1)
    # In 256ths of a pixel, as integers: whatever the coordinates, NaN too, they end up inside.
    last_x, last_y = np.float32(256 * columns - 257), np.float32(256 * rows - 257)
    zero, one, stride = np.float32(0), np.uint32(1), np.uint32(columns)
    index = np.empty(len(x), np.uint32)
    across, down = np.empty(len(x), np.float32), np.empty(len(x), np.float32)
    for i in range(len(x)):
        fine_x, fine_y = x[i] * np.float32(256), y[i] * np.float32(256)
        column = np.int32(min(fine_x if fine_x > zero else zero, last_x))
        row = np.int32(min(fine_y if fine_y > zero else zero, last_y))
        index[i] = (row >> 8) * np.int32(columns) + (column >> 8)
        across[i] = np.float32(np.int32(column & 255)) * np.float32(1 / 256)
        down[i] = np.float32(np.int32(row & 255)) * np.float32(1 / 256)
    # Only this loop is not vectorised, so it does no more than fetch the four neighbours.
    for i in range(len(x)):
        above, below = index[i], index[i] + stride
        index[i] = (
            flat[above] | flat[above + one] << 8 | flat[below] << 16 | flat[below + one] << 24
        )
    for i in range(len(x)):
        four = index[i]
        a, b = np.float32(np.int32(four & 255)), np.float32(np.int32(four >> 8 & 255))
        c, d = np.float32(np.int32(four >> 16 & 255)), np.float32(np.int32(four >> 24))
        top, bottom = a + across[i] * (b - a), c + across[i] * (d - c)
        values[i] = top + down[i] * (bottom - top)


@kernel
def warp(image: Pixels, points: Floats, layout: TextureLayout, texture: Floats) -> None:
    """Eq. 4: fill the layout's pixels of a flat `texture` from the mesh at `points` (2+, n)."""
    count, shares = len(layout.pixels), layout.barycentric
    x, y = np.empty(count, np.float32), np.empty(count, np.float32)
    for t in range(len(layout.triangles)):
        a, b, c = layout.triangles[t, 0], layout.triangles[t, 1], layout.triangles[t, 2]
        xa, ya = points[0, a], points[1, a]
        xb, yb, xc, yc = points[0, b] - xa, points[1, b] - ya, points[0, c] - xa, points[1, c] - ya
        for i in range(np.uint32(layout.starts[t]), np.uint32(layout.starts[t + 1])):
            x[i] = xa + shares[0, i] * xb + shares[1, i] * xc
            y[i] = ya + shares[0, i] * yb + shares[1, i] * yc
    values = np.empty(count, np.float32)
    sample(image, x, y, values)
    for i in range(count):
        texture[np.uint32(layout.pixels[i])] = values[i]


def shape_free_texture(image: Pixels, points: Floats, layout: TextureLayout) -> Floats:
    """The texture (height, width) of a grey image under the mesh at `points` (2+, vertices).

    Nothing is smoothed here: shrink an image that is much finer than the texture first.
    """
    texture = np.zeros((layout.height, layout.width), np.float32)
    image, points = (
        np.require(image, np.uint8, ["C", "W"]),
        np.require(points, np.float32, ["C", "W"]),
    )
    warp(image, points, layout, texture.reshape(-1))
    return texture
