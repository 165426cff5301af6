"""The weight equations (Chugan et al., Eq. 3-12). One function solves every form of them."""

import numpy as np

from mien.arrays import Doubles, Floats
from mien.settings import Solver

# A parallel system needs many entries for each of its equations, or it fits the noise.
_ENTRIES_PER_DIMENSION = 25
_MOST_DIMENSIONS = 14
_NEAREST_SHARE = 1e-3  # of the largest distance: it stands in for 0, whose inverse is infinite
_RIDGE = 1e-10  # of a system's trace: with it, the normal equations give the pseudo-inverse


def solve_weights(adjusted: Floats, s: Floats, dimensions: int, biased: bool) -> Doubles:
    """The weights w (K,) with which the adjusted entries s_k (K, m) average to s (m,).

    The m equations are split into systems of `dimensions` each (Eq. 5-6), and their solutions are
    averaged (Eq. 7). With m, this is the single system of Eq. 3; with 0 and `biased`, Eq. 12.
    """
    count, m = adjusted.shape
    systems = -(-m // dimensions) if dimensions else 1
    # Column K is the right-hand side. Rows of zeros pad the last system, and change nothing.
    used = min(m, systems * dimensions)
    rows = np.zeros((systems * dimensions, count + 1))
    rows[:used, :-1], rows[:used, -1] = adjusted.T[:used], s[:used]
    stacked = np.ones((systems, dimensions + 1, count + 1))
    stacked[:, :-1] = rows.reshape(systems, dimensions, count + 1)
    matrices, targets = stacked[..., :-1], stacked[..., -1:]

    bias = np.ones(count)
    if biased:
        offsets = adjusted - s
        distances = np.sqrt(np.einsum("km,km->k", offsets, offsets), dtype=np.float64)  # Eq. 9
        bias = 1 / np.maximum(distances / (distances.max() or 1), _NEAREST_SHARE)  # Eq. 8
        matrices *= bias  # Eq. 10
    weights: Doubles = bias * _pseudo_inverse_times(matrices, targets).mean(0)[:, 0]  # Eq. 11, 7
    return weights


def _pseudo_inverse_times(matrices: Doubles, targets: Doubles) -> Doubles:
    """A⁺b for a stack of systems, through the smaller of AAᵀ and AᵀA."""
    transposed = matrices.transpose(0, 2, 1)
    underdetermined = matrices.shape[1] < matrices.shape[2]
    gram = matrices @ transposed if underdetermined else transposed @ matrices
    diagonal = np.einsum("jii->ji", gram)
    diagonal += _RIDGE * diagonal.sum(1, keepdims=True)
    if underdetermined:
        return np.asarray(transposed @ np.linalg.solve(gram, targets), np.float64)
    return np.asarray(np.linalg.solve(gram, transposed @ targets), np.float64)


def weigh(adjusted: Floats, s: Floats, solver: Solver) -> Doubles:
    """The weights by one of the paper's four methods (section 4.2)."""
    count, m = adjusted.shape
    parallel = min(max(count // _ENTRIES_PER_DIMENSION, 1), _MOST_DIMENSIONS)
    dimensions = {Solver.NEAREST: 0, Solver.OVERDETERMINED: m}.get(solver, parallel)
    return solve_weights(adjusted, s, dimensions, solver in (Solver.NEAREST, Solver.BIASED))
