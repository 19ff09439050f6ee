import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from checks import assert_near
from speech import pink_noise, silence
from wordclock.timers.widening import Widening, quietness, widen

PLAIN = Widening(start=0, end=0, inside=20, outside=20, pause_cost=4)


def edges(words):
    return [edge for word in words for edge in (word.start, word.end)]


def test_words_meet_in_sound_and_end_at_a_pause():
    sound = silence(0.5) + pink_noise(0.8) + silence(0.4) + pink_noise(0.3) + silence(0.5)
    spans = np.array([[58, 80], [90, 120], [178, 192.0]])
    assert_near(edges(widen("abc", spans, quietness(sound.samples), PLAIN)), [0.5, 0.85, 0.85, 1.3, 1.7, 2], 0.02)


def test_a_word_does_not_reach_far_into_sound_that_has_no_tokens():
    words = widen("ab", np.array([[100, 130], [500, 530.0]]), np.full(700, -1, np.float32), PLAIN)
    assert_near(edges(words), [0.8, 1.5, 4.8, 5.5], 0.011)


@given(st.integers(0, 2**32).map(np.random.default_rng), st.integers(0, 30), st.integers(1, 200))
def test_any_spans_give_ordered_words_with_lengths(rng, count, frames):
    spans = np.sort(rng.integers(0, frames + 1, 2 * count)).reshape(-1, 2).astype(float)
    spans[rng.random(count) < rng.choice([0, 0.3, 1])] = np.nan
    words = widen(["a"] * count, spans, rng.uniform(-1, 1, frames), PLAIN._replace(start=-9, end=7))
    bounded = [0, *edges(words), max(frames / 100, count / 1000)]
    assert (len(words), bounded) == (count, sorted(bounded))
    assert all(word.end > word.start for word in words)
