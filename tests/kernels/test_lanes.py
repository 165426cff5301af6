import math

import numpy as np
import pytest

from mien.kernels import kernel
from mien.kernels.lanes import LANES, lanes, least, padded, runs, total, zeros

VALUES = padded(np.random.default_rng(0).normal(size=(2, 3 * LANES)).astype(np.float32))


@kernel
def mix(values, results, shift):
    sums, lowest = lanes(0), lanes(math.inf)
    for i in runs(LANES, 2 * LANES):
        a, b = values[0, i - 1], values[1, i + shift]
        results[i] = (a < b) * math.sqrt(abs(a)) + max(b, 0.5) / 2 - math.floor(3 * min(a, b))
        sums, lowest = sums + a, min(a, lowest)
    return total(sums), least(lowest)


@kernel
def reorder(values, places, taken, put):
    for i in runs(0, len(places)):
        taken[i], put[places[i]] = values[places[i]], values[i]


def test_lanes_compute_what_numbers_do():
    results, a, b = (
        zeros(3 * LANES),
        VALUES[0, LANES - 1 : 2 * LANES - 1],
        VALUES[1, LANES + 3 :][:LANES],
    )
    assert mix(VALUES, results, 3) == pytest.approx((a.sum(), a.min()), abs=1e-5)
    expected = (a < b) * abs(a) ** 0.5 + np.maximum(b, 0.5) / 2 - np.floor(3 * np.minimum(a, b))
    assert results == pytest.approx(np.pad(expected, LANES), abs=1e-5)


def test_lanes_of_places_take_and_put():
    places = np.random.default_rng(0).permutation(3 * LANES).astype(np.int32)
    taken, put = zeros(2, 3 * LANES)
    reorder(VALUES[0], places, taken, put)
    assert (taken == VALUES[0, places]).all()
    assert (put[places] == VALUES[0]).all()


def test_the_tests_notice_a_run_that_ends_outside_its_array():
    with pytest.raises(IndexError):
        mix(VALUES, zeros(3 * LANES), LANES + 1)
