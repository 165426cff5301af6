"""Eigenfaces, and the projection of a partial image (Chugan et al., section 2.2)."""

from typing import NamedTuple

import numpy as np

from mien.arrays import Floats, Mask

CONTRIBUTION = 0.95
"""The share of the variance that an eigenspace keeps (section 4.1)."""
_NEGLIGIBLE = 1e-6  # a share of the variance that is rounding error
# Keeps a partial projection from inventing much where little is seen. The basis is orthonormal,
# so this is the visible share of an eigenvector at which its coefficient is halved.
_PARTIAL_DAMPING = 0.02


def principal_axes(rows: Floats, cap: int, share: float = CONTRIBUTION) -> tuple[Floats, Floats]:
    """The fewest axes (m, n) that hold `share` of the rows' energy, and the rows' norm along each.

    There are at most `cap`. Nothing is centred here.
    """
    if not len(rows):
        return rows, np.zeros(0, np.float32)
    wide = len(rows) < rows.shape[1]
    energy, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    energy, vectors = energy[::-1], vectors[:, ::-1]
    enough = np.count_nonzero(np.cumsum(energy) < share * energy.sum()) + 1
    count = min(cap, enough, np.count_nonzero(energy > _NEGLIGIBLE * energy.sum()))
    norms, axes = np.sqrt(energy[:count]), vectors[:, :count].T
    return np.ascontiguousarray(axes @ rows / norms[:, None] if wide else axes), norms


def normalise(images: Floats) -> Floats:
    """v = V / 1ᵀV for images (..., n), scaled by n so that a value is about 1."""
    return np.asarray(images / np.maximum(images.mean(-1, keepdims=True), np.float32(1e-6)))


class Eigenspace(NamedTuple):
    """⟨v̄, Φ⟩, of images that are normalised by their sum."""

    mean: Floats
    """(n,)"""
    axes: Floats
    """(m, n), orthonormal."""
    spreads: Floats
    """(m,): the standard deviation along each axis."""

    @classmethod
    def fit(cls, images: Floats, cap: int, start: Eigenspace | None = None) -> Eigenspace:
        """Learn from images (count, n). A `start` keeps a handful of them from ruling alone."""
        images = normalise(images)
        mean = images.mean(0)
        rows = (images - mean) / np.float32(np.sqrt(len(images)))
        if start is not None:
            rows = np.vstack([rows, start.axes * start.spreads[:, None], mean - start.mean])
            rows /= np.float32(np.sqrt(2))
        return cls(mean, *principal_axes(rows, cap))

    def project(self, images: Floats) -> Floats:
        """Eq. 1 with P = I: s (..., m) for whole images (..., n)."""
        return (normalise(images) - self.mean) @ self.axes.T

    def project_part(self, image: Floats, visible: Mask) -> tuple[Floats, float]:
        """Eq. 1: s and the brightness alpha, from the visible values of an image (n,) alone."""
        # The normal equations of the whole basis are known, so only the hidden part costs time.
        hidden = np.vstack([self.axes.compress(~visible, axis=1), self.mean[~visible]])
        normal = np.eye(len(hidden), dtype=np.float32) * np.float32(1 + _PARTIAL_DAMPING)
        normal[-1, :-1] = normal[:-1, -1] = self.axes @ self.mean
        normal[-1, -1] = self.mean @ self.mean * (1 + 1e-5)
        seen = image * visible
        solution = np.linalg.solve(
            normal - hidden @ hidden.T, np.append(self.axes @ seen, self.mean @ seen)
        )
        brightness = max(float(solution[-1]), 1e-6)
        return (solution[:-1] / brightness).astype(np.float32), brightness

    def image(self, s: Floats) -> Floats:
        """The normalised image that s stands for."""
        return self.mean + s @ self.axes

    def complete(self, image: Floats, visible: Mask) -> Floats:
        """The image, with its hidden values inferred from the others."""
        if visible.all():
            return image
        s, brightness = self.project_part(image, visible)
        return np.where(visible, image, np.float32(brightness) * self.image(s))
