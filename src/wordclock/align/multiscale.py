"""Warping sequences of any length: a path through coarser copies says where to look, so the work grows as they do."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordclock.align.dtw import Band, Costs, Indices, Step, Warp, warp

Frames = NDArray[np.floating[Any]]  # (frames, features), of any precision.
Cost = Callable[[Costs, Costs], Costs]  # From some frames of each sequence to the matrix of their costs.

_MOST_CELLS = 2**24  # That are searched with no guide.
_RADIUS = 16  # Frames on each side of the guide, along both axes.
_TILE_ROWS, _TILE_COLUMNS = 32, 8192


def warp_frames(first: Frames, second: Frames, cost: Cost, steps: Sequence[Step], gap: float = np.inf) -> Warp:
    """As `warp`. It is exact for short sequences, and for long ones it is the best path near that of half the rate."""
    rows, columns = len(first), len(second)
    if rows * columns <= _MOST_CELLS or min(rows, columns) <= _RADIUS:
        band = Band(np.zeros(rows, np.intp), np.full(rows, columns, np.intp))
    else:
        coarse = warp_frames(*_halved(first, second), cost, steps, gap)
        band = _around(np.concatenate([[[0, 0]], *(2 * piece for piece in coarse.pieces), [[rows, columns]]]))
    return warp(_costs(first, second, cost, band), band, steps, gap)


def _halved(first: Frames, second: Frames) -> tuple[Frames, Frames]:
    """Both at half the rate, with the same energy in a frame as before, so that costs mean the same at any rate."""
    one, other = map(_pooled, (first, second))
    if pooled := _energy(one) + _energy(other):
        scale = ((_energy(first) + _energy(second)) / (2 * pooled)) ** 0.5
        one *= scale
        other *= scale
    return one, other


def _pooled(frames: Frames) -> Frames:
    """Windows overlap, so that two copies stay alike whichever frame each starts on."""
    pooled = frames[:-2:2] + frames[2::2]
    pooled /= 2
    pooled += frames[1:-1:2]
    return pooled


def _energy(frames: Frames) -> float:
    return float(np.einsum("ij,ij->", frames, frames, dtype=np.float64))


def _around(guide: Indices) -> Band:
    """The cells near a rising `guide`, which runs from corner to corner.

    A gap in it may hide a piece that was too short to show. So the smaller gaps are searched whole, as far as
    `_MOST_CELLS` goes, and the others are only crossed.
    """
    sides = np.diff(guide, axis=0)
    gaps = np.flatnonzero(sides.min(axis=1) > _RADIUS)
    gaps = gaps[np.argsort(sides[gaps].prod(axis=1))]
    crossed = np.sort(gaps[np.cumsum(sides[gaps].prod(axis=1)) > _MOST_CELLS])
    parts = np.split(guide, crossed + 1)
    lines = [np.linspace(a[-1], b[0], (b[0] - a[-1]).max(), dtype=np.intp) for a, b in pairwise(parts)]
    rows, columns = np.sort(np.concatenate([guide, *lines]), axis=0).T
    every = np.arange(rows[-1])
    low = columns[(np.searchsorted(rows, every - _RADIUS) - 1).clip(0)] - _RADIUS
    high = columns[np.searchsorted(rows, every + _RADIUS, "right").clip(max=len(rows) - 1)] + _RADIUS
    return Band(low.clip(0), high.clip(max=columns[-1]))


def _costs(first: Frames, second: Frames, cost: Cost, band: Band) -> Costs:
    offsets = band.offsets
    costs = np.empty(offsets[-1], np.float32)
    for top in range(0, len(first), _TILE_ROWS):
        rows = slice(top, top + _TILE_ROWS)
        low, high, frames = band.low[rows, None], band.high[rows, None], first[rows].astype(np.float32)
        span = second[low.min() : high.max()]
        tiles = [
            cost(frames, span[n : n + _TILE_COLUMNS].astype(np.float32)) for n in range(0, len(span), _TILE_COLUMNS)
        ]
        columns = np.arange(low.min(), high.max())
        costs[offsets[top] : offsets[top + len(frames)]] = np.hstack(tiles)[(low <= columns) & (columns < high)]
    return costs
