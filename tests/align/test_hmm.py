from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.align.hmm import SILENT, Graph, expected_edges, forward_backward, viterbi

COLUMNS = 3
generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_problem(rng):
    """Scores, and a graph with loops, skips, backward arcs and silent states. Some have no path."""
    columns = [SILENT, *rng.choice([SILENT, -1, 0, 1], rng.integers(1, 5)), SILENT]
    sources = [
        [source for source in range(state if column == SILENT else len(columns)) if rng.random() < 0.6]
        for state, column in enumerate(columns)
    ]
    back = [state - source for state, own in enumerate(sources) for source in own]
    graph = Graph(
        *(np.array(part, np.int32) for part in (columns, list(map(len, sources)), back)),
        -rng.exponential(size=len(back)).astype(np.float32),
    )
    return rng.normal(size=(rng.integers(1, 5), COLUMNS)).astype(np.float32), graph


def every_path(scores, graph, allowed=lambda frame, state: True):
    """The state of each frame, and the log-likelihood, of each way from the first state to the last."""
    targets = np.repeat(np.arange(len(graph.columns)), graph.fan_in)
    arcs = list(zip((targets - graph.back).tolist(), targets.tolist(), graph.weights.tolist(), strict=True))

    def walk(state, path, total):
        if state == len(graph.columns) - 1 and len(path) == len(scores):
            yield path, total
        for target, weight in (arc[1:] for arc in arcs if arc[0] == state):
            if graph.columns[target] == SILENT:
                if not path or allowed(len(path) - 1, target):
                    yield from walk(target, path, total + weight)
            elif len(path) < len(scores) and allowed(len(path), target):
                score = float(scores[len(path), graph.columns[target]])
                yield from walk(target, (*path, target), total + weight + score)

    return list(walk(0, (), 0.0))


def assert_best(found, paths):
    best = max((total for _, total in paths), default=0)
    assert tuple(found) in ([path for path, total in paths if total > best - 1e-5] or [()])


@settings(max_examples=200)
@given(generators)
def test_viterbi_finds_the_best_path(rng):
    scores, graph = random_problem(rng)
    assert_best(viterbi(scores, graph), every_path(scores, graph))


@settings(max_examples=300)
@given(generators)
def test_viterbi_finds_the_best_path_inside_a_band(rng):
    scores, graph = random_problem(rng)
    states = len(graph.columns)
    low = np.sort(rng.integers(0, 3, len(scores), np.int32))
    high = np.maximum(np.sort(rng.integers(states - 2, states + 2, len(scores), np.int32)).clip(max=states), low)
    paths = every_path(scores, graph, lambda frame, state: low[frame] <= state < high[frame])
    assert_best(viterbi(scores, graph, (low, high)), paths)


@settings(max_examples=200)
@given(generators)
def test_forward_backward_sums_over_every_path(rng):
    scores, graph = random_problem(rng)
    paths = every_path(scores, graph)
    likelihood, expected = sum(np.exp(total) for _, total in paths), np.zeros_like(scores)
    for path, total in paths:
        expected[np.arange(len(path)), graph.columns[list(path)]] += np.exp(total) / likelihood
    total, occupancy = forward_backward(scores, *graph)
    assert np.exp(total) == pytest.approx(likelihood, rel=1e-5)
    np.testing.assert_allclose(occupancy, expected, atol=1e-5)


@given(generators, st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(0, 3))
def test_expected_edges_are_the_mean_over_every_shift(rng, lengths, reach):
    edges = np.cumsum([rng.integers(3), *lengths], dtype=np.int32)
    columns = rng.integers(-1, COLUMNS, len(lengths), np.int32)
    scores = rng.normal(size=(edges[-1] + rng.integers(3), COLUMNS)).astype(np.float32)
    moved = (np.add(edges, (0, *shifts, 0)) for shifts in product(range(-reach, reach + 1), repeat=len(lengths) - 1))
    ways = [way for way in moved if (np.diff(way) > 0).all()]
    weights = [np.exp(scores[np.arange(way[0], way[-1]), np.repeat(columns, np.diff(way))].sum()) for way in ways]
    np.testing.assert_allclose(expected_edges(scores, columns, edges, reach), np.average(ways, 0, weights), atol=1e-4)
