"""Held vowels and fillers, made from read speech, which has almost none. Without them "uh" passes for a hum."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wordclock.audio.grid import HOP
from wordclock.timers.hmm.states import PAUSE, STATES_PER_PHONE
from wordclock.train.hmm.labels import Manners, Utterance

_SHORTEST = 7  # Frames that a phone needs, to be worth holding.
_HELD = (20, 80)  # Frames that it is held for.
_PERIODS = (40, 270)  # Samples: 400 to 60 Hz.
_FADE = 400


def drawl(rng: Generator, utterance: Utterance, manners: Manners) -> Utterance:
    """The utterance with some of its vowels and nasals held."""
    for state in _long(utterance, [*manners.vowels, *manners.nasals]):
        if rng.random() < 0.15:
            utterance = _hold(utterance, state, rng.uniform(*_HELD))
    return utterance


def filler(rng: Generator, utterance: Utterance, manners: Manners) -> Utterance:
    """An "uh" or "um" cut from the utterance, or the utterance itself if it has no such vowel."""
    found = _long(utterance, manners.uh)
    if not len(found):
        return utterance
    closed = found[np.isin(utterance.classes[found + STATES_PER_PHONE], manners.um)]
    first, phones = (closed[0], 2) if len(closed) else (rng.choice(found), 1)
    last = first + phones * STATES_PER_PHONE
    starts = utterance.starts[first : last + 1]
    samples = utterance.samples[round(starts[0] * HOP) : round(starts[-1] * HOP)]
    cut = Utterance(samples, np.append(utterance.classes[first:last], PAUSE), starts - starts[0])
    for state in _long(cut, [*manners.vowels, *manners.nasals]):
        cut = _hold(cut, state, rng.uniform(*_HELD) / phones)
    ramp = np.minimum(np.arange(len(cut.samples)) / _FADE, 1)
    return Utterance((cut.samples * ramp * ramp[::-1]).astype(np.int16), cut.classes, cut.starts)


def _long(utterance: Utterance, phones: Sequence[int]) -> NDArray[np.intp]:
    firsts = np.flatnonzero(np.isin(utterance.classes[:-STATES_PER_PHONE], phones))
    return firsts[utterance.starts[firsts + STATES_PER_PHONE] - utterance.starts[firsts] >= _SHORTEST]


def _hold(utterance: Utterance, state: int, frames: float) -> Utterance:
    """Lengthen the middle of a phone by `frames`, repeating its pitch periods."""
    opens, closes = utterance.starts[[state, state + STATES_PER_PHONE]]
    low, high = round((0.7 * opens + 0.3 * closes) * HOP), round((0.3 * opens + 0.7 * closes) * HOP)
    middle = utterance.samples[low - _PERIODS[1] : high].astype(np.float32)
    period = _PERIODS[0] + int(np.correlate(middle, middle, "full")[len(middle) - 1 :][slice(*_PERIODS)].argmax())
    added = round(frames * HOP / period) * period
    steps = np.arange(high - low + added)
    held = utterance.samples[low + steps - np.round(steps * added / len(steps) / period).astype(int) * period]
    shift = np.interp(utterance.starts * HOP, [low, high], [0, added / HOP])
    samples = np.concatenate([utterance.samples[:low], held, utterance.samples[high:]])
    return Utterance(samples, utterance.classes, utterance.starts + shift)
