from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.align import ctc
from wordclock.align.hotwords import Hotwords
from wordclock.align.logs import log_softmax

BLANK, PIECES = 2, {0: "a", 1: " "}
generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_scores(rng, most=5, labels=3):
    return log_softmax(2 * rng.standard_normal((rng.integers(1, most + 1), labels), np.float32))


def collapse(path):
    return tuple(label for label, _ in groupby(path) if label != BLANK)


def every_path(scores):
    return {path: scores[range(len(path)), path].sum() for path in product(range(3), repeat=len(scores))}


def every_text(scores):
    chances = defaultdict(float)
    for path, score in every_path(scores).items():
        chances[collapse(path)] += np.exp(score)
    return chances


@given(generators, st.lists(st.integers(0, 1), max_size=4))
def test_the_loss_sums_over_every_path(rng, labels):
    scores = random_scores(rng)
    assert np.exp(-ctc.loss(scores, labels, BLANK)) == pytest.approx(every_text(scores)[tuple(labels)], rel=1e-4)


@settings(max_examples=30)
@given(generators, st.lists(st.integers(1, 5), min_size=1, max_size=12))
def test_the_loss_is_pytorchs(rng, labels):
    scores = random_scores(rng, most=40, labels=6)
    lengths = torch.tensor(len(scores)), torch.tensor(len(labels))
    expected = torch.nn.functional.ctc_loss(torch.from_numpy(scores), torch.tensor(labels), *lengths, reduction="sum")
    assert ctc.loss(scores, labels, 0) == pytest.approx(expected.item(), rel=1e-4)


@given(generators)
def test_greedy_search_collapses_the_best_path(rng):
    paths = every_path(scores := random_scores(rng))
    assert ctc.greedy_search(scores, BLANK) == collapse(max(paths, key=paths.get))


@settings(max_examples=50)
@given(generators, st.sampled_from([0.0, 1.5]))
def test_a_wide_beam_finds_the_best_text_with_its_bonus(rng, bonus):
    chances = every_text(scores := random_scores(rng))

    def merit(text):
        return np.log(chances[text]) + 2 * bonus * "".join(map(PIECES.get, text)).split().count("aa")

    found = ctc.beam_search(scores, BLANK, 100, Hotwords(["aa"], PIECES, bonus), -np.inf)
    assert merit(found) == pytest.approx(max(map(merit, chances)), abs=1e-4)


@given(generators, st.lists(st.lists(st.sampled_from([(), (0,), (1,), (0, 0), (0, 1)]), max_size=2), max_size=3))
def test_forced_alignment_takes_the_best_path_of_any_alternative(rng, slots):
    paths = every_path(scores := random_scores(rng))
    ways = list(product(*(runs or [()] for runs in slots)))
    fitting = [(path, way) for path in paths for way in ways if collapse(path) == sum(way, ())]
    best = max((paths[path] for path, _ in fitting), default=0)
    expected = [spans_of(path, way) for path, way in fitting if paths[path] > best - 1e-5]
    found = np.nan_to_num(ctc.force_align(scores, slots, BLANK), nan=-1).tolist()
    assert found in (expected or [[[-1, -1]] * len(slots)])


def spans_of(path, way):
    runs = (list(frames) for label, frames in groupby(range(len(path)), path.__getitem__) if label != BLANK)
    owned = ([frame for _ in labels for frame in next(runs)] for labels in way)
    return [[frames[0], frames[-1] + 1] if frames else [-1, -1] for frames in owned]
