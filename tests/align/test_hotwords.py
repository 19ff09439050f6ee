import numpy as np
import pytest

from wordclock.align.hotwords import START, Hotwords


def bonus_of(phrases, pieces):
    hotwords, state, total = Hotwords(phrases, dict(enumerate(pieces)), 1.0), START, 0
    for token in range(len(pieces)):
        state, change = hotwords.advance(state, token)
        total += change
    return total + hotwords.finish(state)


@pytest.mark.parametrize(
    ("phrases", "pieces", "bonus"),
    [
        (["Ann"], [" Ann"], 3),
        (["Ann"], [" to", " A", "n", "n", ",", " and", " Ann", "'s"], 6),
        (["Ann"], [" Ann", "ual"], 0),
        (["Ann"], [" Mary", "Ann"], 0),
        (["Ann"], [" ann"], 0),
        (["kubectl"], [" Ku", "bectl"], 7),
        (["New York"], [" New", " New", " York"], 8),
        (["New York"], [" New", " Jersey"], 0),
        (["New York City", "York"], [" New", " York", " state"], 4),
        (["Zoe\u0308"], [" Zo", "ë"], 3),
        (["", " ", "?"], [" so", "?"], 0),
    ],
)
def test_only_whole_phrases_keep_their_bonus(phrases, pieces, bonus):
    assert bonus_of(phrases, pieces) == bonus


def test_the_bonus_counts_when_tokens_are_chosen():
    hotwords = Hotwords(["Kaye", "Zed"], {0: " Cay", 1: " Kay", 2: " Z"}, 1.0)
    assert hotwords.choices(START, np.array([-1, -3, -9], np.float32), 3, floor=-5) == [1, 0]
