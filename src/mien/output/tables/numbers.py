"""Writes a block of numbers as CSV lines, five times as fast as formatting each."""

import numpy as np
from numpy.typing import ArrayLike

from mien.arrays import Doubles, Pixels


def encode_numbers(*groups: tuple[ArrayLike, int]) -> str:
    """Each group is (columns, rows) of values, and their decimals. NaN is empty."""
    cells = [_cells(np.asarray(values, float).T, digits) for values, digits in groups]
    cells[-1][:, -1] = ord("\n")
    return np.hstack(cells).tobytes().translate(None, b"\0").decode()


def _cells(values: Doubles, digits: int) -> Pixels:
    """(rows, characters). Each cell is padded with zero bytes, and followed by a comma."""
    scaled = np.rint(np.multiply(values, 10.0**digits, order="C"))
    seen = np.isfinite(scaled)
    whole = np.where(seen, np.abs(scaled), 0)
    largest = int(whole.max(initial=0))
    rest = whole.astype(np.min_scalar_type(largest))
    count = max(len(str(largest)), digits + 1)
    cells = np.zeros((*values.shape, count + 3), np.uint8)
    cells[..., 0], cells[..., -1] = (seen & (scaled < 0)) * np.uint8(ord("-")), ord(",")
    cells[..., -2 - digits] = seen * np.uint8(ord(".") if digits else 0)
    for place in range(count):
        shown, tens = seen if place <= digits else rest > 0, rest // 10
        digit = (rest - 10 * tens).astype(np.uint8) + ord("0")
        cells[..., -2 - place - (place >= digits)], rest = digit * shown, tens
    return cells.reshape(len(values), values.shape[1] * (count + 3))
