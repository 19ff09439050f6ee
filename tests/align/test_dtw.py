import librosa
import numpy as np
import pytest

from wordclock.align.dtw import Band, Step, subsequence, warp

PLAIN = (Step(1, 1, 1), Step(0, 1, 1), Step(1, 0, 1))
SYMMETRIC = (Step(1, 1, 2), Step(0, 1, 1, 0.1), Step(1, 0, 1, 0.1))
SLOPED = (Step(1, 1, 1), Step(1, 2, 1, 0.2), Step(2, 1, 2, 0.1))
SEEDS = range(12)


def random_costs(seed, rows, columns):
    return np.random.default_rng(seed).random((rows, columns), np.float32)


def warped(costs, steps, inside=None, **options):
    inside = np.ones(costs.shape, bool) if inside is None else inside
    low = inside.argmax(axis=1)
    return warp(costs[inside], Band(low, low + inside.sum(axis=1)), steps, **options)


def paths_from(costs, steps, cell, gap=None):
    """Every path from a cell, as its total and its cells."""
    yield 0.0, [cell]
    moves = [((cell[0] + s.rows, cell[1] + s.columns), s.weight, s.penalty) for s in steps]
    moves += [(to, 1, gap) for to in np.ndindex(costs.shape) if gap and to[0] > cell[0] and to[1] > cell[1]]
    for to, weight, penalty in moves:
        if to[0] < costs.shape[0] and to[1] < costs.shape[1]:
            for total, rest in paths_from(costs, steps, to, gap):
                yield total + weight * float(costs[to]) + penalty, [cell, *rest]


def all_paths(costs, steps, starts, gap=None):
    return [(costs[at] + total, cells) for at in starts for total, cells in paths_from(costs, steps, at, gap)]


def cells_of(found):
    return [tuple(cell) for piece in found.pieces for cell in piece.tolist()]


@pytest.mark.parametrize("steps", [PLAIN, SYMMETRIC, SLOPED], ids=["plain", "symmetric", "sloped"])
@pytest.mark.parametrize("radius", [1, 9])
def test_the_path_is_the_cheapest_inside_the_band(steps, radius):
    inside = np.abs(np.subtract.outer(np.arange(5), np.arange(6))) <= radius
    for seed in SEEDS:
        costs = random_costs(seed, 5, 6)
        paths = all_paths(costs, steps, [(0, 0)])
        total, cells = min(path for path in paths if path[1][-1] == (4, 5) and all(inside[at] for at in path[1]))
        found = warped(costs, steps, inside)
        assert (found.total, cells_of(found), len(found.pieces)) == (pytest.approx(total), cells, 1)


def test_with_gaps_the_pieces_are_the_cheapest_anywhere():
    counts = set()
    for seed in SEEDS:
        costs = 2 * random_costs(seed, 6, 7) - 0.5
        total, cells = min(all_paths(costs, SLOPED, np.ndindex(costs.shape), gap=0.15))
        found = warped(costs, SLOPED, gap=0.15)
        assert (found.total, cells_of(found)) == (pytest.approx(total), cells)
        counts.add(len(found.pieces))
    assert max(counts) > 1


def test_there_may_be_no_path():
    assert warped(random_costs(0, 3, 9), SLOPED) == (np.inf, [])
    assert warped(random_costs(0, 3, 9), SLOPED, gap=1) == (0, [])


def test_a_subsequence_is_the_cheapest_that_ends_in_each_column():
    rows = np.array([2, 0, 0, 1])
    for seed in SEEDS:
        costs = random_costs(seed, 3, 9)
        paths = all_paths(costs[rows], SLOPED, [(0, column) for column in range(9)])
        totals, starts = subsequence(costs, rows, SLOPED)
        for column in range(9):
            total, cells = min((path for path in paths if path[1][-1] == (3, column)), default=(np.inf, None))
            assert totals[column] == pytest.approx(total, rel=1e-5)
            assert cells is None or starts[column] == cells[0][1]


def librosas(costs, steps, **options):
    table = np.array(steps)
    shape = {"step_sizes_sigma": table[:, :2].astype(int), "weights_mul": table[:, 2], "weights_add": table[:, 3]}
    return librosa.sequence.dtw(C=costs.astype(np.float64), **shape, **options)


@pytest.mark.parametrize("steps", [PLAIN, SYMMETRIC, SLOPED], ids=["plain", "symmetric", "sloped"])
def test_paths_agree_with_librosa(steps):
    costs = random_costs(0, 40, 55)
    totals, path = librosas(costs, steps)
    found = warped(costs, steps)
    assert (found.total, found.pieces[0].tolist()) == (pytest.approx(totals[-1, -1]), path[::-1].tolist())


def test_subsequences_agree_with_librosa():
    costs = random_costs(0, 12, 90)
    expected, path = librosas(costs, SLOPED, subseq=True)
    totals, starts = subsequence(costs, np.arange(12), SLOPED)
    np.testing.assert_allclose(totals, expected[-1], rtol=1e-5)
    assert starts[totals.argmin()] == path[-1, 1]
