"""The augmented eigenface: from weights to a texture and a 3D shape (Chugan et al., 2.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Mask
from mien.recognition.features.texture import Texture
from mien.recognition.models.background import starting_eigenface, unit
from mien.recognition.models.discriminant import thinned
from mien.recognition.models.eigenspace import Eigenspace
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.models.vectors import INTENSITY_SHAPE, intensities_of

MOST_DIMENSIONS = 140  # the size of the paper's EF10x10
LIGHTING_RANK = 5
_MOST_ENTRIES = 10  # the lighter ones are noise
_SHARPNESS = 4  # Eq. 12's weights peak so mildly that shut eyes would come out half open


class InferredFace(NamedTuple):
    """The weighted average of the entries that explains a face."""

    texture: Floats
    """In the light of the picture, grey levels in `INTENSITY_SHAPE`; 0 off the face."""
    units: Doubles
    """The coefficients of the shipped mesh's `units`: actions, then shape."""
    template: Floats
    """(images, n): the face in average light, then how light changes it. The eigen-template."""


class AugmentedEigenface(NamedTuple):
    """The universal eigenface of intensities, and each entry's lighting subspace and shape."""

    eigenface: Eigenspace
    entries: LightingSubspaces
    units: Floats
    """(K, actions + shape units)"""

    @classmethod
    def fit(cls, intensities: Sequence[Floats], units: Sequence[Floats]) -> AugmentedEigenface:
        """Learn from each entry's images (pictures, n) and mesh coefficients (pictures, units)."""
        images = thinned(np.vstack(intensities))
        eigenface = Eigenspace.fit(images, MOST_DIMENSIONS, starting_eigenface())
        projected = [eigenface.project(entry) for entry in intensities]
        shapes = np.array([np.median(entry, axis=0) for entry in units])
        return cls(eigenface, LightingSubspaces.fit(projected, LIGHTING_RANK), shapes)

    def correlation(self, texture: Texture) -> float:
        """c: the correlation of the visible face with its projection, 0 for a flat picture."""
        image, visible = intensities_of(texture)
        s, _ = self._project(image, visible)
        face = visible & (self.eigenface.mean > 0)
        if not face.any():
            return 0.0
        seen, projected = image[face], self.eigenface.image(s)[face]
        seen, projected = seen - seen.mean(), projected - projected.mean()
        # One grey level of contrast is added, so that rounding errors cannot correlate.
        return float(seen @ unit(projected) / np.sqrt(seen @ seen + len(seen)))

    def infer(self, texture: Texture, weights: Doubles) -> InferredFace:
        """The face that a weight for each entry stands for, adjusted to the light of `texture`."""
        heaviest = np.argsort(-weights)[:_MOST_ENTRIES].tolist()
        shares = np.maximum(weights[heaviest], 0).astype(np.float32)
        shares **= _SHARPNESS
        shares /= shares.sum()
        entries, eigenface = self.entries.select(heaviest), self.eigenface
        s, brightness = self._project(*intensities_of(texture))
        image = brightness * eigenface.image(shares @ entries.adjust(s))
        lighting = entries.axes[0] @ eigenface.axes
        template = np.vstack([eigenface.image(shares @ entries.means), lighting])
        units = np.asarray(shares @ self.units[heaviest], np.float64)
        return InferredFace(image.reshape(INTENSITY_SHAPE), units, template)

    def _project(self, image: Floats, visible: Mask) -> tuple[Floats, float]:
        if visible.all():
            return self.eigenface.project(image), float(image.mean())
        return self.eigenface.project_part(image, visible)
