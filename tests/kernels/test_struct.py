import copy
import gc

import numpy as np
import pytest

from mien.kernels import Struct, fixed_types, kernel


class Counter(Struct):
    table: np.ndarray
    calls: int = 0
    mean: float = 0.0
    is_negative: bool = False


class Holder(Struct):
    counter: Counter


@fixed_types
@kernel
def count(holder):
    counter = holder.counter
    counter.calls += 1
    counter.mean = (counter.table[0, 0] + counter.table[-1, -1]) / 2
    counter.is_negative = counter.mean < 0
    counter.table[0, 1] = counter.table.size


def test_both_sides_see_what_the_other_wrote():
    counter = Counter(-np.arange(6.0).reshape(2, 3), calls=4)
    count(Holder(counter))
    assert (counter.calls, counter.mean, counter.is_negative) == (5, -2.5, True)
    assert counter.table[0, 1] == 6


def test_a_struct_keeps_what_it_refers_to_and_takes_another_size():
    holder = Holder(Counter(np.ones((2, 2))))
    holder.counter.table = np.full((300, 400), 3.0)
    gc.collect()
    count(holder)
    assert (holder.counter.mean, holder.counter.table[0, 1]) == (3, 120_000)


def test_a_copy_is_on_its_own():
    holder = Holder(Counter(np.ones((2, 2))))
    twin = copy.deepcopy(holder)
    count(twin)
    assert (holder.counter.calls, holder.counter.table[0, 1]) == (0, 1)
    assert (twin.counter.calls, twin.counter.table[0, 1]) == (1, 4)


@pytest.mark.parametrize(
    "wrong", [np.ones((2, 2), np.float32), np.ones(4), np.ones((4, 4))[:, ::2], np.ones((2, 3)).T]
)
def test_an_array_that_a_kernel_would_misread_is_refused(wrong):
    counter = Counter(np.ones((2, 2)))
    with pytest.raises(TypeError):
        counter.table = wrong


def test_a_kernel_refuses_another_struct():
    holder = Holder(Counter(np.ones((2, 2))))
    count(holder)
    with pytest.raises(TypeError):
        count(holder.counter)
