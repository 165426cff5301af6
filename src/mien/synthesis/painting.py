"""Paints RGBA layers with premultiplied alpha onto an RGB canvas."""

import cv2
import numpy as np

from mien.arrays import Floats, Indices, Pixels

_FRACTION_BITS = 4
_LEAST_AREA_PX = 1e-3
_NOWHERE = np.array([[[0, 0], [0, 0], [-1e4, -1e4]]])  # the map for pixels in no triangle


def paint_mesh(
    canvas: Pixels, layer: Pixels, layer_px: Floats, points: Floats, triangles: Indices
) -> None:
    """Carry triangles from `layer_px` (2, n) in the layer to `points` (x, y, depth) on canvas."""
    window, corner = _window(canvas, points[:, triangles.ravel()])
    if not window.size:
        return
    triangles = triangles[np.argsort(-points[2, triangles].sum(1))]
    corners = (points[:2].T - corner)[triangles]
    homogeneous = np.dstack([corners, np.ones(triangles.shape)])
    facing = np.linalg.det(homogeneous) > _LEAST_AREA_PX
    affines = np.linalg.solve(homogeneous[facing], layer_px.T[triangles[facing]])
    maps: Floats = np.concatenate([_NOWHERE, affines], dtype=np.float32)

    owner = np.zeros(window.shape[:2], np.uint16)
    fixed_point = np.rint(corners[facing] * 2**_FRACTION_BITS).astype(np.int32)
    for number, triangle in enumerate(fixed_point, 1):
        cv2.fillConvexPoly(owner, triangle, (number,), shift=_FRACTION_BITS)
    # With x and y as one complex number, each pixel needs three look-ups in place of six.
    by_column, by_row, offset = (maps[..., 0] + 1j * maps[..., 1]).T
    index = owner.astype(np.intp)
    source = by_column.take(index) * np.arange(window.shape[1], dtype=np.float32)
    source += by_row.take(index) * np.arange(len(owner), dtype=np.float32)[:, None]
    source += offset.take(index)
    _blend(window, cv2.remap(layer, source.real, source.imag, cv2.INTER_LINEAR))


def paint_flat(canvas: Pixels, layer: Pixels, scale: Floats, shift_px: Floats) -> None:
    """Paint a whole layer, with its pixel (x, y) at `scale * (x, y) + shift_px`."""
    left, top, width, height = cv2.boundingRect(cv2.extractChannel(layer, 3))
    bounds = np.array([[left, top], [left + width, top + height]]) * scale + shift_px
    window, corner = _window(canvas, bounds.T)
    if window.size:
        affine = np.column_stack([np.diag(scale), shift_px - corner])
        _blend(window, cv2.warpAffine(layer, affine, window.shape[1::-1]))


def softened(layer: Pixels, scale: float) -> Pixels:
    """The layer without the detail that would alias when it is drawn at `scale`."""
    # The layers hold no detail finer than two of their pixels.
    width_px = round(0.5 / scale - 0.2) * 2 - 1
    return layer if width_px < 3 else np.asarray(cv2.blur(layer, (width_px, width_px)))


def _window(canvas: Pixels, points: Floats) -> tuple[Pixels, Indices]:
    """The part of the canvas around points (2+, n), and its top left corner."""
    low, high = np.clip([points[:2].min(1), points[:2].max(1) + 2], 0, canvas.shape[1::-1])
    (left, top), (right, bottom) = low.astype(int), high.astype(int)
    return canvas[top:bottom, left:right], np.array([left, top], np.int32)


def _blend(window: Pixels, paint: np.ndarray) -> None:
    clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(paint, 3)), cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(window, clear, scale=1 / 255)
    window[:] = cv2.add(behind, cv2.cvtColor(paint, cv2.COLOR_RGBA2RGB))
