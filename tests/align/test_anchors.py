from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordclock.align.anchors import _longest_rise, find_anchors

seeds = st.integers(0, 2**32)


def symbols(rng, count, kinds=40):
    return rng.integers(kinds, size=count, dtype=np.uint8)


@given(st.lists(st.integers(0, 6), max_size=8))
def test_the_longest_rise_is_one_that_brute_force_finds(values):
    rises = [
        list(places)
        for size in range(len(values) + 1)
        for places in combinations(range(len(values)), size)
        if all(values[a] < values[b] for a, b in pairwise(places))
    ]
    assert _longest_rise(np.array(values, np.intp)) in [rise for rise in rises if len(rise) == len(rises[-1])]


@given(seeds, st.integers(0, 80), st.integers(0, 80), st.integers(1, 3))
def test_anchors_rise_and_join_equal_symbols(seed, heard_count, written_count, kinds):
    rng = np.random.default_rng(seed)
    heard, written = symbols(rng, heard_count, kinds), symbols(rng, written_count, kinds)
    here, there = find_anchors(heard, written)
    assert (np.diff([here, there]) > 0).all()
    assert (heard[here] == written[there]).all()


@given(seeds)
def test_anchors_survive_errors_and_passages_that_only_one_side_has(seed):
    rng = np.random.default_rng(seed)
    written = symbols(rng, 1500)
    origin = np.r_[0:400, 700:1100, [-1] * 300, 1100:1500]
    heard = np.where((origin < 0) | (rng.random(len(origin)) < 0.15), symbols(rng, len(origin)), written[origin])
    here, there = find_anchors(heard, written)
    assert (origin[here] == there).all()
    assert np.histogram(there, [0, 400, 1100, 1500])[0].min() > 50


@given(seeds)
def test_unrelated_sequences_have_no_anchors(seed):
    rng = np.random.default_rng(seed)
    assert not len(find_anchors(symbols(rng, 2000, 15), symbols(rng, 2000, 15))[0])


def test_each_repeat_of_a_passage_is_joined_to_its_own_place():
    looped = np.tile(symbols(np.random.default_rng(0), 100), 50)
    here, there = find_anchors(looped, looped)
    assert len(here) > 4900
    assert (here == there).all()
