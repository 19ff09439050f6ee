"""What the `ctc`, `transducer` and `cif` timers all promise."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import wordclock
from checks import assert_near
from speech import STORY, foreign, say, silence
from wordclock.progress import Progress
from wordclock.recognisers.catalogue import PARAKEET
from wordclock.recognisers.parakeet import Parakeet
from wordclock.text.words import split_words
from wordclock.timers.cif import CifTimer
from wordclock.timers.ctc.catalogue import WAV2VEC2
from wordclock.timers.ctc.model import CtcModel
from wordclock.timers.ctc.wav2vec2 import Wav2Vec2
from wordclock.timers.transducer import TransducerTimer

DATA = Path(wordclock.__file__).parent / "data"
MEAN_ERRORS = {CtcModel: 0.032, TransducerTimer: 0.055, CifTimer: 0.04}


@pytest.fixture(scope="module")
def ctc():
    return CtcModel(Wav2Vec2(WAV2VEC2.obtain(Progress(quiet=True)), threads=1))


@pytest.fixture(scope="module")
def transducer():
    return TransducerTimer(Parakeet(PARAKEET.obtain(Progress(quiet=True)), threads=1))


@pytest.fixture(scope="module")
def cif():
    return CifTimer(DATA / "cif", DATA / "hmm-en")


@pytest.fixture(params=["ctc", "transducer", "cif"])
def timer(request):
    return request.getfixturevalue(request.param)


def timed(timer, samples, text, language="en"):
    words = timer.time(samples, split_words(text), language)
    times = np.array([(word.start, word.end) for word in words]).reshape(-1, 2)
    assert "".join(word.text for word in words) == text
    assert (np.diff(times.ravel(), prepend=0) >= 0).all()
    assert (times[:, 1] > times[:, 0]).all()
    assert times.max(initial=0) <= max(len(samples) / 16_000, len(words) / 1000)
    return times


def test_words_have_their_true_edges_on_any_thread_and_in_any_case(timer):
    sound = say(STORY[4]) + silence(1) + say("That is right.")
    with ThreadPoolExecutor(2) as pool:
        found, shouted = pool.map(lambda text: timed(timer, sound.samples, text), [sound.text, sound.text.upper()])
    assert np.abs(found - sound.times).mean() < MEAN_ERRORS[type(timer)]
    assert_near([found[5, 1], found[6, 0]], [sound.times[5][1], sound.times[6][0]], 0.06)
    assert_near(shouted, found, 0)


def test_a_number_is_timed_as_it_was_read(timer):
    sound = say("Take one nine eight four boxes, not twelve dollars.")
    found = timed(timer, sound.samples, "Take 1984 boxes, not $12.")
    assert_near(found[[1, 4]], [(sound.times[1][0], sound.times[4][1]), (sound.times[7][0], sound.times[8][1])], 0.12)


def test_a_word_with_no_known_letter_lies_between_its_neighbours(timer):
    sound = say("Yes.") + silence(0.5) + say("Please.")
    assert_near(timed(timer, sound.samples, "Yes 好 please")[::2], sound.times, 0.15)


@pytest.mark.parametrize("samples", [0, 100, 1300, 2000])
@pytest.mark.parametrize("text", ["", "好", STORY[0]])
def test_too_little_audio_still_gives_each_word_a_length(timer, samples, text):
    timed(timer, np.zeros(samples, np.float32), text)


def test_the_transducer_times_another_language(transducer):
    parts = [foreign(text, "de") for text in ("Wir haben", "dreiundvierzig", "große Äpfel gekauft")]
    sound = sum((part + silence(0.25) for part in parts), silence(0.3))
    found = timed(transducer, sound.samples, "Wir haben 43 große Äpfel gekauft.", "de")
    assert_near(np.column_stack([found[[0, 2, 3], 0], found[[1, 2, 5], 1]]), sound.times, 0.1)
