"""Finding where two long sequences of symbols surely agree, in time that grows about as their length does."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]

_SEED = 5  # Symbols that must match in a row.
_CANDIDATES = 8  # Places tried for each seed.
_LONGEST_STEP = 60  # Symbols between two seeds that still back each other up,
_DRIFT = 0.25  # if they are as far apart in both sequences, to within this share and a seed.
_LEAST_SUPPORT = 15  # Symbols that a group of seeds must match between them.


def find_anchors(heard: NDArray[np.uint8], written: NDArray[np.uint8]) -> tuple[Indices, Indices]:
    """Rising positions in `heard` and in `written` that belong together. Chance matches are left out."""
    if min(len(heard), len(written)) < _SEED:
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    here, there = _seeds(heard, written)
    chain = _longest_rise(there)
    here, there = here[chain], there[chain]
    steps, other_steps = np.diff(here, prepend=-2 * _LONGEST_STEP), np.diff(there, prepend=0)
    apart = (steps > _LONGEST_STEP) | (np.abs(steps - other_steps) > _SEED + _DRIFT * steps)
    groups = np.cumsum(apart)
    sure = np.bincount(groups, np.where(apart, _SEED, np.minimum(steps, _SEED)))[groups] >= _LEAST_SUPPORT
    sure &= ~apart & ~np.append(apart[1:], True)  # The ends of a group are its likeliest strays.
    return here[sure] + _SEED // 2, there[sure] + _SEED // 2


def _seeds(heard: NDArray[np.uint8], written: NDArray[np.uint8]) -> tuple[Indices, Indices]:
    """Pairs of positions at which a seed matches, by rising place in `heard` and then falling place in `written`.

    Of a seed that is written many times, the places taken are those nearest to an even pace through the text.
    """
    wanted, offered = (
        np.lib.stride_tricks.sliding_window_view(symbols.astype(np.int64), _SEED)
        @ 256 ** np.arange(_SEED)
        * len(written)
        for symbols in (heard, written)
    )
    index = np.sort(offered + np.arange(len(offered)))
    low, high = np.searchsorted(index, wanted), np.searchsorted(index, wanted + len(written))
    paced = np.searchsorted(index, wanted + np.arange(len(wanted)) * len(written) // len(heard))
    top = np.minimum(np.maximum(paced + _CANDIDATES // 2, low + _CANDIDATES), high)
    here, rank = np.nonzero(np.arange(_CANDIDATES) < (top - low)[:, None])
    return here, index[top[here] - 1 - rank] % len(written)


def _longest_rise(values: Indices) -> list[int]:
    """The positions of a longest strictly rising subsequence."""
    tails: list[int] = []
    lengths = np.zeros(len(values), np.int32)
    for position, value in enumerate(values.data):
        lengths[position] = length = bisect_left(tails, value)
        tails[length : length + 1] = [value]
    chain: list[int] = []
    for position in reversed(range(len(values))):
        if lengths[position] == len(tails) - 1 - len(chain):
            chain.append(position)
    return chain[::-1]
