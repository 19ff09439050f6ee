"""Dynamic time warping: the cheapest path through the costs of pairing each frame of one sequence with each of another.

Rows are the frames of the first sequence, and columns those of the second.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordclock.align.compiling import compiled

Costs = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]

# A cell's choices share a byte. The low bits say how it was paired: by the step of that number, or as one of these.
_FIRST, _AFTER_GAP, _PAIRING = 14, 15, 15
_GAP_OPENS, _GAP_DOWN, _GAP_ALONG, _GAP = 16, 32, 48, 48  # The high bits say how a gap reached it.


class Step(NamedTuple):
    """A move that a path may make. It pays `weight` times the cost of the cell that it lands on, and `penalty`."""

    rows: int
    columns: int
    weight: float
    penalty: float = 0.0


class Band(NamedTuple):
    """For each row, the columns from `low` up to `high` that a path may use."""

    low: Indices
    high: Indices

    @property
    def offsets(self) -> Indices:
        """Where each row begins in a flat array of the band's cells, and then that array's length."""
        return np.concatenate([[0], np.cumsum(self.high - self.low)])


class Warp(NamedTuple):
    """`pieces` are the runs of paired cells, as (cells, 2) rows and columns. Between two pieces lies a gap."""

    total: float
    pieces: list[Indices]


def warp(costs: Costs, band: Band, steps: Sequence[Step], gap: float = np.inf) -> Warp:
    """The cheapest path from the first cell to the last, or no pieces if there is none.

    `costs` holds the band's cells, row after row. With a finite `gap`, a path may begin and end anywhere, and may pay
    that much to pass over any number of rows and columns inside the band. Only negative costs are then worth pairing.
    The first cell of a piece has the weight 1.
    """
    moves, cells = np.array(steps, np.float64), band.offsets[:-1] - band.low
    choices = np.zeros(len(costs), np.uint8)
    total, row, column = _fill(costs, cells, *band, moves, float(gap), choices)
    if row < 0:
        return Warp(total, [])
    path = _trace(choices, cells, moves, row, column)
    return Warp(total, np.split(path[:, :2], np.flatnonzero(path[:, 2]))[1:])


@compiled(lambda costs, *_: 4 * len(costs))
def _fill(
    costs: Costs, cells: Indices, low: Indices, high: Indices, steps: Doubles, gap: float, choices: NDArray[np.uint8]
) -> tuple[float, int, int]:
    """Set `choices`, and give the best path's total and last cell. A cell's place is `cells[row] + column`."""
    downs, alongs = steps[:, 0].astype(np.intp), steps[:, 1].astype(np.intp)
    # The totals of the last few rows, on a ring. Columns before the first wrap round to a margin that stays infinite.
    kept = max(downs.max(), 1) + 1
    paired = np.full((kept, high.max() + alongs.max() + 1), np.inf)
    passed = paired.copy()
    anywhere = gap < np.inf
    total, last_row, last_column = 0.0 if anywhere else np.inf, -1, -1
    for row in range(len(low)):
        now, above, sources = row % kept, (row - 1) % kept, (row - downs) % kept
        if row >= kept:
            paired[now, low[row - kept] : high[row - kept]] = passed[now, low[row - kept] : high[row - kept]] = np.inf
        for column in range(low[row], high[row]):
            cost = float(costs[cells[row] + column])
            best, pairing = cost if anywhere or row == column == 0 else np.inf, _FIRST
            if passed[above, column - 1] + cost < best:
                best, pairing = passed[above, column - 1] + cost, _AFTER_GAP
            for n in range(len(steps)):
                reached = paired[sources[n], column - alongs[n]] + steps[n, 2] * cost + steps[n, 3]
                if reached < best:
                    best, pairing = reached, n
            passing, way = best + gap, _GAP_OPENS
            if passed[above, column] < passing:
                passing, way = passed[above, column], _GAP_DOWN
            if passed[now, column - 1] < passing:
                passing, way = passed[now, column - 1], _GAP_ALONG
            paired[now, column], passed[now, column], choices[cells[row] + column] = best, passing, pairing | way
            if best < total and (anywhere or (row == len(low) - 1 and column == high[row] - 1)):
                total, last_row, last_column = best, row, column
    return total, last_row, last_column


@compiled(lambda choices, cells, steps, row, column: row + column)
def _trace(choices: NDArray[np.uint8], cells: Indices, steps: Doubles, row: int, column: int) -> Indices:
    """The paired cells up to this one, as (cells, 3): row, column, and whether it begins a piece."""
    path = np.zeros((row + column + 1, 3), np.intp)
    for n in range(len(path) - 1, -1, -1):
        pairing = choices[cells[row] + column] & _PAIRING
        path[n, 0], path[n, 1], path[n, 2] = row, column, pairing >= _FIRST
        if pairing == _FIRST:
            break
        if pairing == _AFTER_GAP:
            row, column = row - 1, column - 1
            while choices[cells[row] + column] & _GAP != _GAP_OPENS:
                if choices[cells[row] + column] & _GAP == _GAP_DOWN:
                    row -= 1
                else:
                    column -= 1
        else:
            row, column = row - int(steps[pairing, 0]), column - int(steps[pairing, 1])
    return path[n:]


def subsequence(costs: Costs, rows: Indices, steps: Sequence[Step]) -> tuple[Costs, NDArray[np.int32]]:
    """For each column, the total of the cheapest path through every row that ends there, and the column where it began.

    Row `n` has the costs `costs[rows[n]]`, so frames that are alike may share theirs. Every step must go down a row
    or more. Where no path ends, the total is infinite.
    """
    return _subsequence(costs, rows, np.array(steps, np.float32))


@compiled(lambda costs, rows, steps: len(rows) * costs.shape[1] * len(steps))
def _subsequence(costs: Costs, rows: Indices, steps: Costs) -> tuple[Costs, NDArray[np.int32]]:
    kept, columns = int(steps[:, 0].max()) + 1, costs.shape[1]
    totals, starts = np.full((kept, columns), np.inf, np.float32), np.zeros((kept, columns), np.int32)
    totals[0], starts[0] = costs[rows[0]], np.arange(columns)
    for row in range(1, len(rows)):
        totals[row % kept] = np.inf
        for down, along, weight, penalty in steps:
            # Slices that line up, and no branch, let the compiler do many columns at once.
            before, began = totals[(row - int(down)) % kept], starts[(row - int(down)) % kept]
            best, start = totals[row % kept, int(along) :], starts[row % kept, int(along) :]
            cost = costs[rows[row], int(along) :]
            for n in range(len(best)):
                reached, held, new, old = before[n] + weight * cost[n] + penalty, best[n], began[n], start[n]
                best[n], start[n] = min(reached, held), new if reached < held else old
    return totals[(len(rows) - 1) % kept], starts[(len(rows) - 1) % kept]
