"""Quantiles of a whole clip in flat memory, from the time spent at each step of a scale."""

from mien.arrays import Floats
from mien.kernels import inner_kernel
from mien.kernels.lanes import LANES, runs, total


@inner_kernel
def exceeded_step(seconds: Floats, first: int, share: float) -> int:
    """The step that `share` of the time from step `first` on lies above."""
    remaining_s, step = 0.0, len(seconds) - 1
    for i in range(first, len(seconds)):
        remaining_s += share * seconds[i]
    for i in runs(0, LANES):
        # Down by whole runs first.
        while step - LANES >= first and remaining_s > total(seconds[i + (step + 1 - LANES)]):
            remaining_s, step = remaining_s - total(seconds[i + (step + 1 - LANES)]), step - LANES
    while step > first and remaining_s > seconds[step]:
        remaining_s, step = remaining_s - seconds[step], step - 1
    return step
