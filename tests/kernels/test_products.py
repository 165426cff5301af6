import os
import subprocess
import sys

import numpy as np
import pytest

from mien.kernels import kernel
from mien.kernels.lanes import LANES, runs, zeros
from mien.kernels.products import (
    BLOCK,
    BLOCK_WEIGHTS,
    add_products,
    as_floats,
    no_products,
    pack_weights,
    store_block,
)


@kernel
def multiply(inputs, weights, results):
    sums = no_products()
    for block in range(len(inputs) // BLOCK):
        sums = add_products(sums, inputs, block * BLOCK, weights, block * BLOCK_WEIGHTS)
    for i in runs(0, LANES):
        results[i] = as_floats(sums)


@kernel
def to_bytes(greys, inputs, at):
    for i in runs(0, LANES):
        store_block(inputs, at, greys[i])


def check_sums():
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(LANES, 3 * BLOCK)).astype(np.float32)
    weights[0], weights[1], weights[2], weights[3, 1:] = 1, -1, 0, 0
    packed, units = pack_weights(weights)
    whole, results = np.rint(weights / units[:, None]), zeros(LANES)
    assert abs(whole * units[:, None] - weights).max() < 0.04
    # Each output's greatest and least sums are among these.
    for inputs in np.uint8(
        [*255 * (weights > 0), *255 * (weights < 0), rng.integers(256, size=48)]
    ):
        multiply(inputs, packed, results)
        assert np.array_equal(results, whole @ inputs)


def test_sums_are_exact_even_at_their_extremes():
    check_sums()


def test_so_they_are_on_a_processor_with_no_instruction_for_them():
    settings = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, __file__], env=settings, check=True)


def test_a_block_is_rounded_down_and_cut_off():
    inputs = np.full(BLOCK + 1, 7, np.uint8)
    to_bytes(np.float32([-300, -0.5, 0.9, 1, 128.7, 255.9, 256, 70_000] * 2), inputs, 1)
    assert inputs.tolist() == [7, *[0, 0, 0, 1, 128, 255, 255, 255] * 2]
    with pytest.raises(IndexError):
        to_bytes(zeros(LANES), inputs, 2)


if __name__ == "__main__":
    check_sums()
