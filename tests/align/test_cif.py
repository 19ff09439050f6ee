from itertools import product

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.align import cif
from wordclock.align.logs import log_softmax
from wordclock.train.cif import fire as fire_with_gradients

generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_frames(rng):
    frames = rng.integers(1, 20)
    return rng.uniform(0.01, 1, frames).astype(np.float32), rng.standard_normal((frames, 3), np.float32)


@settings(max_examples=50)
@given(generators, st.sampled_from([1.0, 0.25]))
def test_firing_is_the_papers_loop(rng, threshold):
    weights, states = random_frames(rng)
    tokens, edges, held, total = [], [0], 0.0, 0.0
    for frame, (weight, state) in enumerate(zip(weights.tolist(), states, strict=True)):
        left = weight
        while held + left >= threshold:
            left -= threshold - held
            tokens.append((total + (threshold - held) * state) / threshold)
            edges.append(frame + 1 - left / weight)
            held, total = 0.0, 0.0
        held, total = held + left, total + left * state
    if held >= threshold / 2:
        tokens.append(total / held)
        edges.append(len(weights))
    found = cif.fire(weights, states, threshold)
    np.testing.assert_allclose(found[0], np.reshape(tokens, (-1, 3)), atol=1e-4)
    np.testing.assert_allclose(found[1], edges, atol=1e-4)


@settings(max_examples=30)
@given(generators)
def test_training_fires_the_same_tokens(rng):
    weights, states = random_frames(rng)
    whole = int(weights.sum() / 0.25)
    trained = fire_with_gradients(torch.from_numpy(weights), torch.from_numpy(states), 0.25, whole)
    np.testing.assert_allclose(trained.numpy(), cif.fire(weights, states, 0.25)[0][:whole], atol=1e-4)


@settings(max_examples=25)
@given(generators)
def test_forced_alignment_is_the_best_of_every_way_to_share_out_the_firings(rng):
    scores = log_softmax(3 * rng.standard_normal((firings := rng.integers(2, 12), 3), np.float32))

    def label(start, end, choices):
        stray = min(end - start, cif._LONGEST) - cif.FIRINGS
        return scores[start:end, choices].sum(axis=0).max() - cif._STRAY_COST * stray**2

    def merit(edges):
        a, b, c, d = edges
        left_out = cif._FILLER_SCORE * (a + c - b + firings - d) - cif._FILLER_COST * (int(c > b) + int(d < firings))
        return label(a, b, [0, 1]) + label(c, d, [2]) + left_out

    ways = [(a, b, c, d) for a, b, c, d in product(range(firings + 1), repeat=4) if a < b <= c < d]
    spans = cif.force_align(scores, [[(0,), (1,)], [], [(2,)]])
    assert np.isnan(spans[1]).all()
    assert merit(spans[::2].ravel().astype(int)) > max(map(merit, ways)) - 1e-4


def test_a_text_with_more_labels_than_firings_has_no_place():
    assert np.isnan(cif.force_align(np.zeros((2, 3), np.float32), [[(0, 1)], [(2,)]])).all()
