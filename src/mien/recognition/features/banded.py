"""Products with a matrix that filters a picture, and so is zero away from its diagonal."""

import numpy as np

from mien.arrays import Floats, Indices, Mask
from mien.kernels import fixed_types, kernel
from mien.kernels.lanes import LANES, lanes, runs

_ROWS = 4  # of a tile of the product, which is one run wide


class Banded:
    """A matrix, or a stack of them, for either side of `@`.

    A product must have whole tiles of rows, and at least a run of columns.
    """

    __array_ufunc__ = None  # NumPy then leaves `array @ banded` to us

    def __init__(self, matrices: Floats) -> None:
        self._matrices = np.ascontiguousarray(matrices)
        used = (_stacked(matrices) != 0).any(0)
        self._row_spans, self._column_spans = _spans(used, _ROWS), _spans(used.T, LANES)

    def __matmul__(self, maps: Floats) -> Floats:
        return _product(self._matrices, maps, self._row_spans, is_left=True)

    def __rmatmul__(self, maps: Floats) -> Floats:
        return _product(maps, self._matrices, self._column_spans, is_left=False)


def _stacked(matrices: Floats) -> Floats:
    return matrices.reshape(-1, *matrices.shape[-2:])


def _spans(used: Mask, size: int) -> Indices:
    """For each `size` rows, the range of the columns that they use. The last rows overlap."""
    tiles = (used[min(row, len(used) - size) :][:size] for row in range(0, len(used), size))
    places = (np.flatnonzero(tile.any(0)) for tile in tiles)
    return np.array([(own[0], own[-1] + 1) if len(own) else (0, 0) for own in places], np.int32)


def _product(left: Floats, right: Floats, spans: Indices, is_left: bool) -> Floats:
    (rows, inner), (other_inner, columns) = left.shape[-2:], right.shape[-2:]
    if inner != other_inner or rows % _ROWS or columns < LANES:  # kernels check no bounds
        raise ValueError(f"cannot multiply {left.shape} by {right.shape} in tiles")
    product = np.empty((*max(left.shape[:-2], right.shape[:-2]), rows, columns), np.float32)
    _multiply(_stacked(left), _stacked(right), spans, is_left, _stacked(product))
    return product


@fixed_types
@kernel
def _multiply(left: Floats, right: Floats, spans: Indices, is_left: bool, product: Floats) -> None:
    planes, rows, columns = product.shape
    for plane in range(planes):
        one, other, result = left[plane % len(left)], right[plane % len(right)], product[plane]
        for tile in range(0, columns, LANES):
            for i in runs(min(tile, columns - LANES), min(tile, columns - LANES) + 1):
                for row in range(0, rows, _ROWS):
                    span = spans[row // _ROWS if is_left else tile // LANES]
                    first, second, third, fourth = (
                        one[row],
                        one[row + 1],
                        one[row + 2],
                        one[row + 3],
                    )
                    a = b = c = d = lanes(0)
                    for k in range(np.uint32(span[0]), np.uint32(span[1])):
                        values = other[k, i]
                        a, b = a + values * first[k], b + values * second[k]
                        c, d = c + values * third[k], d + values * fourth[k]
                    result[row, i], result[row + 1, i] = a, b
                    result[row + 2, i], result[row + 3, i] = c, d
