from itertools import combinations_with_replacement

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordclock.align.pointers import median_positions


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 8), st.integers(1, 5))
def test_against_every_sequence(seed, count, ticks, longest):
    rng = np.random.default_rng(seed)
    pointers, intervals = rng.random((count, ticks)) + 0.01, rng.random((count, longest + 1)) + 0.01
    rows, marginals = np.arange(count), np.zeros((count, ticks))
    for path in combinations_with_replacement(range(ticks), count):
        steps = np.minimum(np.diff(path, prepend=0), longest)
        marginals[rows, path] += pointers[rows, path].prod() * intervals[rows, steps].prod()
    expected = [np.interp(row.sum() / 2, np.cumsum([0, *row]), np.arange(ticks + 1) - 0.5) for row in marginals]
    np.testing.assert_allclose(median_positions(pointers, intervals), expected, atol=1e-9)
