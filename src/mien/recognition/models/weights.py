"""The weight equations (Chugan et al., Eq. 3-12)."""

from functools import reduce

import numpy as np

from mien.arrays import Doubles, Floats, Indices
from mien.settings import Solver

# A parallel system needs many entries for each of its equations, or it fits the noise.
_ENTRIES_PER_DIMENSION = 50
_MOST_DIMENSIONS = 14
_NEAREST_SHARE = 1e-3  # of the largest distance: it stands in for 0, whose inverse is infinite
_BLOCK = 256  # entries at a time, so that the work stays in the processor's cache
_RIDGE = 1e-10  # of a system's trace: with it, the normal equations give the pseudo-inverse
# Entries are noisy, so Eq. 3 is damped: by 1, and by 1 more for so many people, who would otherwise
# explain each other away.
_PEOPLE_PER_DAMPING = 250


def open_inverse(entries: Floats, siblings: Indices) -> Floats:
    """Ŝ⁺ of Eq. 3, (K, m), for entries (K, m) and the average face, which is the origin.

    That extra entry takes whatever weight is left, so the row of ones falls away and a stranger
    need not weigh on anyone. `siblings` counts the entries of each entry's person, who is damped as
    one. A lone entry of length 1 gets the weight 1 for itself.
    """
    damping = 1 + float((1 / siblings).sum()) / _PEOPLE_PER_DAMPING
    freedom = (1 / np.sqrt(damping * siblings)).astype(np.float32)[:, None]
    rows = entries * freedom
    if len(rows) <= rows.shape[1]:
        inverse = np.linalg.solve(rows @ rows.T + np.eye(len(rows)), rows)
    else:
        inverse = np.linalg.solve(rows.T @ rows + np.eye(rows.shape[1]), rows.T).T
    return np.ascontiguousarray((1 + damping) * freedom * inverse, np.float32)


def solve_weights(adjusted: Floats, s: Floats, dimensions: int, biased: bool) -> Doubles:
    """The weights w (K,) with which the adjusted entries s_k (K, m) average to s (m,).

    The m equations are split into systems of `dimensions` each (Eq. 5-6), and their solutions are
    averaged (Eq. 7). With m, this is the single system of Eq. 3; with 0 and `biased`, Eq. 12.
    """
    blocks = [slice(first, first + _BLOCK) for first in range(0, len(adjusted), _BLOCK)]
    bias = np.ones(len(adjusted))
    if biased:
        squares = [np.vecdot(offsets, offsets) for offsets in (adjusted[b] - s for b in blocks)]
        distances = np.sqrt(np.concatenate(squares), dtype=np.float64)  # Eq. 9
        bias = 1 / np.maximum(distances / (distances.max() or 1), _NEAREST_SHARE)  # Eq. 8
    if not dimensions:  # only the row of ones is left
        return np.asarray(bias**2 / (bias @ bias))
    targets = _stacked(s[None], dimensions)

    def columns(block: slice) -> Doubles:
        """Eq. 10: A = ŜB."""
        stacked = _stacked(adjusted[block], dimensions)
        stacked *= bias[block]
        return stacked

    if len(adjusted) <= dimensions + 1:  # overdetermined: A⁺ = (AᵀA)⁻¹Aᵀ
        whole = columns(slice(None))
        solutions = _solve(whole.mT @ whole, whole.mT @ targets).mean(0)[:, 0]
    else:  # underdetermined: A⁺ = Aᵀ(AAᵀ)⁻¹
        gram = reduce(np.add, (part @ part.mT for part in map(columns, blocks)))
        inner = _solve(gram, targets)[..., 0] / len(gram)
        # Averaging the systems' Aᵀy is one product with all the coordinates.
        along = inner[:, :-1].ravel()[: len(s)]
        products = np.concatenate([adjusted[b, : len(along)] @ along for b in blocks])
        solutions = bias * (products + inner[:, -1].sum())
    weights: Doubles = bias * solutions  # Eq. 11
    return weights


def _stacked(vectors: Floats, dimensions: int) -> Doubles:
    """ŝ of each of K vectors for each system, (systems, dimensions + 1, K).

    Zeros pad the last system, and change nothing.
    """
    systems = -(-vectors.shape[1] // dimensions)
    stacked = np.zeros((systems, dimensions + 1, len(vectors)))
    whole, rest = divmod(vectors.shape[1], dimensions)
    split = vectors[:, : whole * dimensions].reshape(len(vectors), whole, dimensions)
    stacked[:whole, :-1] = split.transpose(1, 2, 0)
    stacked[whole:, :rest] = vectors[:, vectors.shape[1] - rest :].T
    stacked[:, -1] = 1
    return stacked


def _solve(gram: Doubles, targets: Doubles) -> Doubles:
    diagonal = np.einsum("jii->ji", gram)
    diagonal += _RIDGE * diagonal.sum(1, keepdims=True)
    return np.asarray(np.linalg.solve(gram, targets), np.float64)


def weigh(adjusted: Floats, s: Floats, solver: Solver) -> Doubles:
    """The weights by one of the paper's four methods (section 4.2)."""
    count, m = adjusted.shape
    parallel = min(max(count // _ENTRIES_PER_DIMENSION, 1), _MOST_DIMENSIONS)
    dimensions = {Solver.NEAREST: 0, Solver.OVERDETERMINED: m}.get(solver, parallel)
    return solve_weights(adjusted, s, dimensions, solver in (Solver.NEAREST, Solver.BIASED))
