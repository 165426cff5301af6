"""The shape-free texture, by piecewise affine warp (Orozco et al., Eq. 4)."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from mien.arrays import Floats, Indices, Pixels
from mien.kernels import Struct, inlined_kernel, kernel
from mien.kernels.lanes import LANES, four_pixels, padded, runs, zeros
from mien.mesh.wireframe import Wireframe

BORDER_PX = 2
"""Empty pixels around the face, so that filters need no special case at the edge."""
# What lids and lashes can reach: half width, and height above and below the eye's corners.
_EYE_REGION_MM = (19.0, 12.0, 8.0)


class Bundles(Struct):
    """A layout for kernels: a triangle in each lane, beside others with about as many pixels."""

    numbers: Indices
    """The triangles that have pixels. Spare lanes repeat the mesh's first, without any."""
    corners: Indices
    """(3, bundled triangles)"""
    edges: Floats
    """(4, bundled triangles): x and y in the texture, from the first corner to the other two."""
    starts: Indices
    """Bundle b has entries `starts[b]` to `starts[b + 1]` of the next two."""
    pixels: Indices
    """A lane whose triangle has run out of pixels names the first, which lies in the border."""
    shares: Floats
    """(2, entries): of the second and the third corner."""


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
    bundles: Bundles


@lru_cache(maxsize=16)
def texture_layout(
    mesh: Wireframe, width: int, eye_pixels: bool = True, rim_mm: float = 0.0
) -> TextureLayout:
    """Lay the standard shape out on a texture `width` pixels wide, with or without the eyes.

    A rim of `rim_mm` along the outline, where the background may show, is left out.
    """
    width = int(width)  # one of NumPy's would change the arrays' types
    low, high = mesh.mean[:2].min(1), mesh.mean[:2].max(1)
    mm_per_px = float(high[0] - low[0]) / (width - 2 * BORDER_PX)
    height = int(np.ceil((high[1] - low[1]) / mm_per_px)) + 2 * BORDER_PX
    vertices = np.ascontiguousarray(
        (mesh.mean[:2] - low[:, None]) / mm_per_px + (BORDER_PX - 0.5), np.float32
    )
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
        vertices,
        mesh.triangles,
        np.searchsorted(owner[pixels], np.arange(len(mesh.triangles) + 1)).astype(np.int32),
        pixels.astype(np.int32),
        np.ascontiguousarray(barycentric[:, pixels]),
        (owner >= 0).astype(np.float32),
        _bundle(vertices, mesh.triangles, owner, barycentric),
    )


def _rasterise(
    vertices: Floats, triangles: Indices, width: int, height: int
) -> tuple[Indices, Floats]:
    """Each pixel's triangle or -1, and the shares of its second and third corner."""
    owner = np.full((height, width), -1, np.int32)
    barycentric = np.zeros((2, height, width), np.float32)
    for t, corners in enumerate(vertices.T[triangles]):
        (x, y), ((xb, yb), (xc, yc)) = corners[0].tolist(), (corners[1:] - corners[0]).tolist()
        if (area := xb * yc - xc * yb) < 1e-4:
            continue
        rows = slice(int(y + min(0, yb, yc)), int(y + max(0, yb, yc)) + 1)
        columns = slice(int(x + min(0, xb, xc)), int(x + max(0, xb, xc)) + 1)
        down, across = np.arange(height)[rows, None] - y, np.arange(width)[columns] - x
        second, third = (across * yc - down * xc) / area, (down * xb - across * yb) / area
        inside = (second > -1e-4) & (third > -1e-4) & (second + third < 1 + 1e-4)
        np.copyto(owner[rows, columns], t, where=inside)
        np.copyto(barycentric[:, rows, columns], (second, third), where=inside)
    return owner.ravel(), barycentric.reshape(2, -1)


def _bundle(vertices: Floats, triangles: Indices, owner: Indices, barycentric: Floats) -> Bundles:
    pixels = np.flatnonzero(owner >= 0)
    counts = np.bincount(owner[pixels], minlength=len(triangles))
    numbers = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].astype(np.int32)
    starts = LANES * np.cumsum([0, *counts[numbers[::LANES]]], dtype=np.int32)
    slots, shares = zeros(starts[-1], dtype=np.int32), zeros(2, starts[-1])
    for place, t in enumerate(numbers.tolist()):
        own = pixels[owner[pixels] == t]
        at = starts[place // LANES] + place % LANES + LANES * np.arange(len(own))
        slots[at], shares[:, at] = own, barycentric[:, own]
    numbers = padded(numbers)
    first, second, third = corners = padded(triangles[numbers].T)
    edges = np.vstack(
        [vertices[:, second] - vertices[:, first], vertices[:, third] - vertices[:, first]]
    )
    return Bundles(numbers, corners, padded(edges.astype(np.float32)), starts, slots, shares)


@inlined_kernel
def interpolate(pixels: Pixels, rows: int, columns: int, x: float, y: float) -> float:
    """Lanes of grey from a flat image of at least 2 x 2. Outside, its edge continues."""
    # Whatever the coordinates, NaN too, they end up inside.
    x, y = min(max(x, 0), columns - 1), min(max(y, 0), rows - 1)
    column, row = min(math.floor(x), columns - 2), min(math.floor(y), rows - 2)
    a, b, c, d = four_pixels(pixels, columns, row, column)
    top, bottom = a + (x - column) * (b - a), c + (x - column) * (d - c)
    return top + (y - row) * (bottom - top)  # type: ignore[no-any-return]


@kernel
def _sample(pixels: Pixels, rows: int, columns: int, points: Floats) -> None:
    for i in runs(0, points.shape[1]):
        points[0, i] = interpolate(pixels, rows, columns, points[0, i], points[1, i])


def sample(image: Pixels, x: Floats, y: Floats) -> Floats:
    """Interpolate a grey image at points (n,)."""
    points = padded(np.array([x, y], np.float32))
    _sample(*_flat(image), points)
    return points[0, : len(x)]


@kernel
def warp(
    pixels: Pixels,
    rows: int,
    columns: int,
    points: Floats,
    bundles: Bundles,
    outlines: Floats,
    texture: Floats,
) -> None:
    """Eq. 4: fill the layout's pixels of a flat `texture` from the mesh at `points` (2+, n).

    `outlines` (6, bundled triangles) receives x and y of each triangle's first corner, and of its
    edges to the other two.
    """
    for row in range(6):
        coordinates, corner = points[row % 2], row // 2
        for t in runs(0, outlines.shape[1]):
            at = coordinates[bundles.corners[corner, t]]
            outlines[row, t] = at - outlines[row % 2, t] if corner else at
    for bundle, t in enumerate(runs(0, outlines.shape[1])):
        for i in runs(bundles.starts[bundle], bundles.starts[bundle + 1]):
            second, third = bundles.shares[0, i], bundles.shares[1, i]
            x = outlines[0, t] + second * outlines[2, t] + third * outlines[4, t]
            y = outlines[1, t] + second * outlines[3, t] + third * outlines[5, t]
            texture[bundles.pixels[i]] = interpolate(pixels, rows, columns, x, y)
    texture[0] = 0


def shape_free_texture(image: Pixels, points: Floats, layout: TextureLayout) -> Floats:
    """The texture (height, width) of a grey image under the mesh at `points` (2+, vertices).

    Nothing is smoothed here: shrink an image that is much finer than the texture first.
    """
    texture, bundles = np.zeros((layout.height, layout.width), np.float32), layout.bundles
    points, outlines = np.require(points, np.float32, ["C", "W"]), zeros(6, len(bundles.numbers))
    warp(*_flat(image), points, bundles, outlines, texture.reshape(-1))
    return texture


def _flat(image: Pixels) -> tuple[Pixels, int, int]:
    return np.require(image, np.uint8, ["C", "W"]).reshape(-1), image.shape[0], image.shape[1]
