"""One person's face as the head model sees it: a shape whose depth is still to be refined.

One picture fixes where each vertex lies across the line of sight, but not along it. The unknown
part is written as a few smooth *depth units*, which registration estimates while the head turns.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.mesh.camera import POSE, rotation_matrix
from mien.mesh.wireframe import Wireframe

DEPTH_UNITS = 10
# How faces depart from the standard depth: bumps of this height and width, and overall relief.
_BUMP_MM, _BUMP_WIDTH_MM, _RELIEF_SHARE = 4.0, 22.0, 0.1
_TILT_RAD = 0.08  # and an error in the first picture's pitch leaves the face slanted


class Surface(NamedTuple):
    """The person's part of Eq. 1."""

    rest: Floats
    """(3, vertices): V0 + D ϑ."""
    units: Floats
    """The action units, then the depth units."""
    areas: Floats
    """Twice each triangle's area in square millimetres."""


def person_surface(mesh: Wireframe, vertices: Floats, state: Doubles) -> Surface:
    """The surface for `vertices` at rest, fitted to a picture in which the head had `state`."""
    position = state[3:POSE]
    sight = (position / np.linalg.norm(position) @ rotation_matrix(state)).astype(np.float32)
    # The standard depth is a better start than what the network reads from one picture.
    rest = vertices + np.outer(sight, sight[2] * (mesh.mean[2] - vertices[2]))
    depth_units = _depth_modes(mesh)[:, None] * sight[:, None]
    a, b, c = rest.T[mesh.triangles.T]
    u, v = b - a, c - a
    squared_areas = (u * u).sum(1) * (v * v).sum(1) - (u * v).sum(1) ** 2
    areas = np.sqrt(np.maximum(squared_areas, 1))
    return Surface(rest, np.concatenate([mesh.action_units, depth_units]), areas)


@lru_cache(maxsize=16)
def _depth_modes(mesh: Wireframe) -> Floats:
    """The principal components of a smooth, symmetric random depth, (DEPTH_UNITS, vertices)."""
    x, y, z = mesh.mean.astype(np.float64)
    distances = np.hypot(np.subtract.outer(abs(x), abs(x)), np.subtract.outer(y, y))
    covariance = _BUMP_MM**2 * np.exp(-0.5 * (distances / _BUMP_WIDTH_MM) ** 2)
    covariance += _RELIEF_SHARE**2 * np.outer(z, z)
    # The bumps neither shift nor tilt the whole face.
    rigid = np.linalg.qr(np.column_stack([np.ones_like(y), y]))[0]
    without_rigid = np.eye(len(y)) - rigid @ rigid.T
    covariance = without_rigid @ covariance @ without_rigid
    covariance += _TILT_RAD**2 * np.outer(y - y.mean(), y - y.mean())
    variances, modes = np.linalg.eigh(covariance)
    largest = modes[:, -DEPTH_UNITS:] * np.sqrt(variances[-DEPTH_UNITS:])
    return np.ascontiguousarray(largest.T, np.float32)
