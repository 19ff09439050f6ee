from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.align.hotwords import Hotwords
from wordclock.align.logs import log_softmax
from wordclock.align.transducer import BLANK, DURATIONS, TOKEN, Lattice, expected_spans, force_align, lattice_sum, prune
from wordclock.align.transducer_search import beam_search, greedy_search

RNNT, TDT = (0,), (0, 1, 3)
PIECES = {0: " a", 1: "b"}
generators = st.integers(0, 2**32).map(np.random.default_rng)
kinds = st.sampled_from([RNNT, TDT])


def random_lattice(rng, durations):
    nodes = -rng.exponential(size=(rng.integers(1, 5), rng.integers(1, 4), DURATIONS + len(durations)))
    return Lattice(nodes.astype(np.float32), np.array(durations, np.int32))


def without(lattice, dropped):
    return lattice._replace(nodes=np.where(dropped[..., None], -np.inf, lattice.nodes))


def every_path(lattice, step=0, written=0):
    """The log-probability of each path, and its moves as (step, tokens written, move, duration)."""
    steps, counts, _ = lattice.nodes.shape
    if step >= steps or written == counts:
        return [(0.0, ())] if written == counts - 1 else []
    node = lattice.nodes[step, written].astype(float)
    return [
        (node[move] + node[DURATIONS + n] + score, ((step, written, move, duration), *rest))
        for move in (BLANK, TOKEN)
        for n, duration in enumerate(lattice.durations.tolist())
        for score, rest in every_path(lattice, step + (duration or move == BLANK), written + move)
        if node[move] > -np.inf
    ]


@settings(max_examples=60)
@given(generators, kinds)
def test_the_sum_the_best_path_and_the_means_agree_with_every_path(rng, durations):
    lattice = random_lattice(rng, durations)
    lattice = without(lattice, rng.random(lattice.nodes.shape[:2]) < 0.15)
    paths, found = every_path(lattice), expected_spans(lattice)
    chances = np.exp([score for score, _ in paths])
    assert np.exp(lattice_sum(lattice)) == pytest.approx(chances.sum(), rel=1e-4)
    best = max(paths, default=(0, ()))[1]
    assert force_align(lattice).tolist() == [list(move[:2]) for move in best]
    written = [[(step, step + duration) for step, _, move, duration in moves if move == TOKEN] for _, moves in paths]
    assert np.isnan(found).sum() == (0 if paths else found.size)
    if paths and written[0]:
        np.testing.assert_allclose(found, np.average(written, 0, chances), atol=1e-4)


def test_the_rnnt_sum_is_graves_recursion_and_its_gradient_gives_the_mean_steps():
    nodes = np.pad(-np.random.default_rng(0).exponential(size=(12, 6, 2)), ((0, 0), (0, 0), (0, 1)))
    scores, alpha = torch.tensor(nodes, requires_grad=True), {(0, 0): torch.tensor(0.0)}
    for t, u in list(np.ndindex(12, 6))[1:]:
        sources = ((t - 1, u), BLANK), ((t, u - 1), TOKEN)
        alpha[t, u] = torch.stack([alpha[at] + scores[at][move] for at, move in sources if at in alpha]).logsumexp(0)
    (total := alpha[11, 5] + scores[11, 5, BLANK]).backward()
    lattice = Lattice(nodes.astype(np.float32), np.array(RNNT, np.int32))
    assert lattice_sum(lattice) == pytest.approx(total.item(), abs=1e-4)
    np.testing.assert_allclose(
        expected_spans(lattice)[:, 0], np.arange(12) @ scores.grad[:, :-1, TOKEN].numpy(), atol=1e-4
    )


@settings(max_examples=40)
@given(generators, kinds)
def test_pruning_keeps_the_best_path_and_more_of_the_sum_as_it_reaches_further(rng, durations):
    lattice = random_lattice(rng, durations)
    best = force_align(lattice).tolist()
    assert np.argwhere(prune(lattice, 0)).tolist() == best
    pruned = [without(lattice, ~prune(lattice, reach)) for reach in range(5)]
    assert all(force_align(one).tolist() == best for one in pruned)
    assert all(a <= b for a, b in pairwise(map(lattice_sum, pruned)))
    assert lattice_sum(pruned[-1]) == lattice_sum(lattice)


class Tiny:
    """A transducer of random weights. Its state is the text."""

    blank, most_symbols = 2, 2

    def __init__(self, rng, durations):
        self.durations = durations
        self.encoded = 2 * rng.standard_normal((rng.integers(1, 4), 3 + len(durations)), np.float32)
        self.predictions = defaultdict(lambda: rng.standard_normal((1, 3 + len(durations)), np.float32))

    def predict(self, token, state=None):
        text = () if state is None else (*state, token)
        return self.predictions[text], text

    def join(self, summed):
        return summed[:, :3], summed[:, 3:]

    def moves(self, text, step, stalled):
        """The probability of each move, and where it leads."""
        (tokens,), (lengths,) = map(log_softmax, self.join(self.predictions[text] + self.encoded[step]))
        for token, n in np.ndindex(3, len(self.durations)):
            steps = self.durations[n] or int(token == self.blank or stalled == 1)
            following = text if token == self.blank else (*text, token)
            yield np.exp(tokens[token] + lengths[n]), (following, step + steps, 0 if steps else stalled + 1)


@settings(max_examples=40)
@given(generators, kinds)
def test_greedy_search_takes_the_likeliest_move_each_time(rng, durations):
    model, place = Tiny(rng, durations), ((), 0, 0)
    while place[1] < len(model.encoded):
        _, place = max(model.moves(*place))
    assert tuple(token.id for token in greedy_search(model, model.encoded)) == place[0]


@settings(max_examples=25)
@given(generators, kinds, st.sampled_from([0.0, 1.5]))
def test_a_wide_beam_finds_the_best_text_with_its_bonus(rng, durations, bonus):
    model, chances = Tiny(rng, durations), defaultdict(float)
    waiting = [(1.0, ((), 0, 0))]
    while waiting:
        chance, place = waiting.pop()
        if place[1] >= len(model.encoded):
            chances[place[0]] += chance
        else:
            waiting += [(chance * move, following) for move, following in model.moves(*place)]
    assert sum(chances.values()) == pytest.approx(1, abs=1e-4)

    def merit(text):
        return np.log(chances[text]) + 2 * bonus * "".join(map(PIECES.get, text)).split().count("ab")

    found = beam_search(model, model.encoded, 1000, Hotwords(["ab"], PIECES, bonus), np.inf)
    assert merit(tuple(token.id for token in found)) == pytest.approx(max(map(merit, chances)), abs=1e-4)
