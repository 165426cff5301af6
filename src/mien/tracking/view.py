"""A look inside the models of one tracked face."""

from dataclasses import dataclass

import numpy as np

from mien.arrays import Floats, Indices, Pixels


@dataclass(frozen=True)
class ModelView:
    """One appearance model on the latest frame (Orozco et al., Fig. 5)."""

    current: Pixels
    """The shape-free texture of this frame, grey (rows, columns); 0 outside the model."""
    estimated: Pixels
    """What the model expected, in the same layout."""
    error: float
    """Root mean square Mahalanobis distance per pixel: about 1 when the model fits."""


@dataclass(frozen=True)
class EyeView:
    """One lid model. The curves are (points, 2) in picture pixels, from corner to corner."""

    model: ModelView
    upper_lid_px: Floats
    lower_lid_px: Floats


@dataclass(frozen=True)
class InferredView:
    """The face that a gallery's entries explain this one as (Chugan et al., Fig. 4)."""

    front: Pixels
    oblique: Pixels
    """Grey pictures of one size."""
    vertices_mm: Floats
    """(vertices, 3): its shape on the shipped mesh, in head axes."""


@dataclass(frozen=True)
class TrackView:
    """The mesh and the models of one track. A hidden eye is `None`."""

    track: int
    vertices_px: Floats
    """(vertices, 2)"""
    triangles: Indices
    """(triangles, 3)"""
    head: ModelView
    left_eye: EyeView | None
    right_eye: EyeView | None
    inferred: InferredView | None = None
    """Once the track has a name."""


def view_of_model(
    current: Floats, estimated: Floats, sigmas: Floats, weights: Floats, width: int
) -> ModelView:
    """Make flat textures into pictures. `sigmas` are the residuals, which count by `weights`."""
    pictures = np.clip([current, estimated], 0, 255).astype(np.uint8).reshape(2, -1, width)
    error = np.sqrt(weights @ sigmas**2 / max(float(weights.sum()), 1))
    return ModelView(pictures[0], pictures[1], float(error))
