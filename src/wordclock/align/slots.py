"""A text whose parts may each be said in several ways, and where a path through its graph puts those parts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordclock.align.hmm import Ints

Slots = Sequence[Sequence[Sequence[int]]]
"""For each part of a text, such as a word, its alternative runs of labels. One with none is passed over."""

Spans = NDArray[np.float64]
"""The start and end of each part, as (parts, 2). Both are NaN for a part that has no place."""


def spans_along(path: Ints, states: Sequence[range], labelled: NDArray[np.bool_]) -> Spans:
    """For each range of states, the first `labelled` frame that the path spends in it, and the frame after the last."""
    frames = np.flatnonzero(labelled)
    spans = np.full((len(states), 2), np.nan)
    for n, own in enumerate(states):
        first, last = np.searchsorted(path[frames], (own.start, own.stop))
        if last > first:
            spans[n] = frames[first], frames[last - 1] + 1
    return spans
