"""A reader's patch at a finer scale, on which a sample is drawn before it is filmed."""

import math

import cv2
import numpy as np

from mien.mesh.camera import rotation_matrix
from mien.tracking.patch import Grid

SUBPIXEL_BITS = 4


class Canvas:
    def __init__(self, grid: Grid, fineness: int):
        self.grid, self.pixel_mm = grid, grid.pixel_mm / fineness
        self.shape = grid.rows * fineness, grid.columns * fineness
        self.corner_mm = np.array([grid.left_mm, grid.top_mm]) - (grid.pixel_mm - self.pixel_mm) / 2
        rows, columns = np.indices(self.shape) * self.pixel_mm
        self.x = np.float32(columns + self.corner_mm[0])
        self.y = np.float32(rows + self.corner_mm[1])

    def to_pixels(self, points_mm):
        return (points_mm - self.corner_mm) / self.pixel_mm

    def flatten(self, points, sight):
        """Where points (n, 3) appear on the patch's plane, seen along `sight`: (n, 2) in mm."""
        return points[:, :2] - (points[:, 2:] - self.grid.depth_mm) * (sight[:2] / sight[2])

    def cut_from(self, grey, axes):
        """The picture under `axes` (2, 4), and the map from its pixels (n, 2) to the patch."""
        units = axes[:, 1:] - axes[:, :1]
        origin = axes[:, 0] + self.grid.depth_mm * units[:, 2]
        affine = np.column_stack(
            [units[:, :2] * self.pixel_mm, origin + units[:, :2] @ self.corner_mm]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(grey, affine, self.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
        inverse = np.linalg.inv(units[:, :2]).T
        return cut.astype(np.float32), lambda pixels: (pixels - origin) @ inverse

    def strokes(self, lines_mm, width_mm, closed=False):
        """Coverage from 0 to 1 of polylines (lines, points, 2). Thin ones are drawn faint."""
        mask, width_px = np.zeros(self.shape, np.uint8), width_mm / self.pixel_mm
        thickness = max(round(width_px), 1)
        cv2.polylines(
            mask, self._fixed(lines_mm), closed, 255, thickness, cv2.LINE_AA, SUBPIXEL_BITS
        )
        return mask * np.float32(min(width_px, 1) / 255)

    def filled(self, outline_mm):
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(mask, self._fixed(outline_mm[None]), 255, cv2.LINE_AA, SUBPIXEL_BITS)
        return mask * np.float32(1 / 255)

    def blurred(self, image, sigma_mm):
        return cv2.GaussianBlur(image, (0, 0), max(sigma_mm / self.pixel_mm, 0.3))

    def mottle(self, noise, cell_mm):
        """Smooth noise with a spread of about 1."""
        cells = [int(side * self.pixel_mm / cell_mm) + 2 for side in self.shape]
        coarse = noise.standard_normal(cells, np.float32)
        return cv2.resize(coarse, self.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def _fixed(self, lines_mm):
        return np.round(self.to_pixels(lines_mm) * 2**SUBPIXEL_BITS).astype(np.int32)


def misplacement(random, shift_mm: float, turn_deg: float = 2.0, scale: float = 0.045):
    """How the head model may err: a matrix and a shift that take true axes to its own."""
    badly = 2.0 if random.random() < 0.15 else 1.0
    angles = np.array(
        [random.gauss(0, math.radians(turn_deg * x)) for x in (1.6, 0.8, 1.2)]
    )  # pitch most
    turn = rotation_matrix(angles)
    shift = np.float32([random.gauss(0, badly * shift_mm) for _ in range(3)])
    return turn, np.float32(math.exp(random.gauss(0, scale))), shift


def misplaced_axes(origin, turn, scale, shift):
    """The origin and unit vectors' ends (3, 4) of the head model's axes, in true ones."""
    ends = (np.vstack([np.zeros(3), np.eye(3)]) - shift) @ turn / scale
    return (origin + ends).T


def random_sight(random) -> np.ndarray:
    wide = 1.7 if random.random() < 0.35 else 0.8
    yaw = math.radians(min(max(random.gauss(0, 16 * wide), -58), 58))
    pitch = math.radians(min(max(random.gauss(0, 12 * wide), -42), 42))
    return np.float32(
        [math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)]
    )


def blend(image, other, share):
    return image + share * (other - image)
