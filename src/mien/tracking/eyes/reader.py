"""The eye reader: an absolute reading of both eyes, from one frame alone."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.kernels import fixed_types, kernel
from mien.mesh.camera import Camera, project
from mien.networks.reader import run_reader
from mien.tracking.crop import Crop
from mien.tracking.eyes.socket import Sockets, is_in_view
from mien.tracking.patch import Grid, line_of_sight, sample_grid, standardise

EYE_GRID = Grid(rows=24, columns=32, pixel_mm=1.25, left_mm=-19.4, top_mm=-15.0, depth_mm=-3.0)

# The network's outputs, in the eye's own axes. An error is the mean absolute error to expect.
GAP, GAP_LOG_ERROR, COVERED_LOGIT, GAZE_LOG_ERROR = range(4)
GAZE = slice(4, 6)
"""x and y of a unit vector."""
IRIS = slice(6, 8)
POINTS = slice(8, 20)
"""x and y of six points: from the outer corner over the upper lid, and back along the lower."""


class EyeReadings(NamedTuple):
    """The left eye, then the right."""

    outputs: Floats
    """(2, outputs)"""
    axes: Floats
    """(2, 2, 4): x and y in the crop, of the eye's middle and of the ends of its unit vectors."""
    sights: Floats
    """(2, 2): x and y of the line of sight, in each eye's axes."""
    in_view: tuple[bool, bool]


def read_eyes(crop: Crop, sockets: Sockets, state: Doubles) -> EyeReadings:
    """Read the eyes of a head in `state`."""
    patches, sights, axes, in_view = _take_patches(crop.image, *crop.camera, *sockets, state)
    return EyeReadings(run_reader("eye", patches, sights), axes, sights, in_view)


@fixed_types
@kernel
def _take_patches(
    image: Pixels,
    focal_x: float,
    focal_y: float,
    centre_x: float,
    centre_y: float,
    rest: Floats,
    units: Floats,
    q: Doubles,
) -> tuple[Floats, Floats, Floats, tuple[bool, bool]]:
    points = project(rest, units, q, Camera(focal_x, focal_y, centre_x, centre_y), units[:0])
    patches = np.empty((2, EYE_GRID.rows * EYE_GRID.columns), np.float32)
    sights, axes = np.empty((2, 2), np.float32), np.empty((2, 2, 4), np.float32)
    sight, in_view = line_of_sight(q), np.empty(2, np.bool_)
    for eye in range(2):
        sight[0] = -sight[0]  # the left eye's axes are mirrored
        for axis in range(2):
            sights[eye, axis] = sight[axis]
            for i in range(4):
                axes[eye, axis, i] = points[axis, 4 * eye + i]
        px_per_mm = math.sqrt(focal_x * focal_y) / q[5]
        in_view[eye] = is_in_view(axes[eye], sight, px_per_mm, image.shape)
        sample_grid(image, axes[eye], EYE_GRID, patches[eye])
        standardise(patches[eye])
    shape = (2, EYE_GRID.rows, EYE_GRID.columns, 1)
    return patches.reshape(shape), sights, axes, (in_view[0], in_view[1])
