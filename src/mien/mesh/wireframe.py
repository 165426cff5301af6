"""The deformable wireframe (Orozco et al., Eq. 1).

Head axes are the camera's for a face that looks straight into it: x to the subject's left, y down,
z to the back of the head, in millimetres from the midpoint of the outer eye corners.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Floats, Indices

NO_LANDMARK = -1
# Landmarks of the outer and the inner corner.
LEFT_EYE_CORNERS = (263, 362)
RIGHT_EYE_CORNERS = (33, 133)


@dataclass(frozen=True, eq=False)
class Wireframe:
    """V = V0 + D ϑ + A gamma. Vertex arrays are (3, vertices): one row per coordinate."""

    mean: Floats
    """V0, the standard shape."""
    shape_units: Floats
    """D, (units, 3, vertices). A coefficient of 1 is one standard deviation among people."""
    action_units: Floats
    """A, (actions, 3, vertices), in the order of `ACTIONS`. A coefficient of 1 is the whole."""
    triangles: Indices
    """(triangles, 3), all clockwise in a frontal picture."""
    landmarks: Indices
    """The landmark network's point on each vertex, or `NO_LANDMARK`."""

    @cached_property
    def units(self) -> Floats:
        """The action units, then the shape units."""
        return np.concatenate([self.action_units, self.shape_units])

    @cached_property
    def eye_corners(self) -> Indices:
        """Vertex numbers, (left and right eye, outer and inner corner)."""
        eyes = (LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS)
        return np.array([[self.vertex_at(corner) for corner in eye] for eye in eyes], np.int32)

    def vertex_at(self, landmark: int) -> int:
        """The number of the vertex that lies on a landmark."""
        return int(np.flatnonzero(self.landmarks == landmark)[0])

    def vertices(self, shape: np.ndarray, actions: np.ndarray | None = None) -> Floats:
        """Eq. 1: the vertices of a person's face, (3, vertices)."""
        coefficients = np.concatenate(
            [np.zeros(len(ACTIONS)) if actions is None else actions, shape]
        )
        offsets = coefficients.astype(np.float32) @ self.units.reshape(len(coefficients), -1)
        vertices: Floats = self.mean + offsets.reshape(self.mean.shape)
        return vertices


def wind_clockwise(mean: Floats, triangles: Indices) -> Indices:
    """The triangles, each turned so that it runs clockwise in a frontal picture."""
    (x0, x1, x2), (y0, y1, y2) = mean[:2, triangles.T]
    backward = (x1 - x0) * (y2 - y0) < (x2 - x0) * (y1 - y0)
    return np.ascontiguousarray(
        np.where(backward[:, None], triangles[:, ::-1], triangles), np.int32
    )


@cache
def shipped_wireframe() -> Wireframe:
    """mien's own mesh, made by `scripts/build_mesh.py`."""
    with files("mien.mesh").joinpath("face.npz").open("rb") as file, np.load(file) as arrays:
        return Wireframe(**arrays)
