"""Choosing rising positions from the scores of a pointer and of the intervals between them."""

import numpy as np
from numpy.typing import NDArray

from wordclock.align.compiling import compiled

_BEAM = 1e-14  # Positions this much less likely than the best are not followed.


@compiled(lambda pointers, intervals: pointers.size * intervals.shape[1])
def median_positions(pointers: NDArray[np.float64], intervals: NDArray[np.float64]) -> NDArray[np.float64]:
    """The median of each position over all sequences that never fall, by forward-backward. It is finer than a tick.

    A sequence starts from 0. Its weight is the product of `pointers[n, position n]` and `intervals[n, the step to it]`,
    where the last column of `intervals` also stands for all longer steps. Some sequence must have a weight above zero.
    """
    count, ticks = pointers.shape
    longest = intervals.shape[1] - 1
    forward = np.zeros((count + 1, ticks))
    forward[0, 0] = 1.0
    for n in range(count):
        reached, far = forward[n + 1], 0.0
        for tick in range(ticks):
            if forward[n, tick]:
                for step in range(min(longest, ticks - tick)):
                    reached[tick + step] += forward[n, tick] * intervals[n, step]
            far += forward[n, tick - longest] if tick >= longest else 0.0
            reached[tick] = (reached[tick] + far * intervals[n, longest]) * pointers[n, tick]
        reached /= reached.max()
        reached[reached < _BEAM] = 0.0

    medians, backward = np.zeros(count), np.ones(ticks)
    for n in range(count - 1, -1, -1):
        shares = np.cumsum(forward[n + 1] * backward)
        tick = np.searchsorted(shares, shares[-1] / 2)
        medians[n] = tick + 0.5 - (shares[tick] - shares[-1] / 2) / (forward[n + 1, tick] * backward[tick])
        ahead, backward, far = backward * pointers[n] * (forward[n + 1] > 0), np.zeros(ticks), 0.0
        for tick in range(ticks - 1, -1, -1):
            far += ahead[tick + longest] if tick + longest < ticks else 0.0
            if forward[n, tick]:
                backward[tick] = far * intervals[n, longest]
                for step in range(min(longest, ticks - tick)):
                    backward[tick] += intervals[n, step] * ahead[tick + step]
        backward /= backward.max()
    return medians
