"""Telling stops, vowels and nasals apart by their sound, so that no language needs a table of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordclock.audio.features import FFT_SIZE
from wordclock.audio.grid import SAMPLE_RATE
from wordclock.timers.hmm.scorer import spectra
from wordclock.timers.hmm.states import STATES_PER_PHONE
from wordclock.train.hmm.labels import Manners, Utterance, as_floats

_BANDS = ((60, 440), (440, 3000), (440, 8000))  # Hertz: the voice's lowest harmonics, the formants, and a burst.
_LOUD = 90  # The percentile of a band, in an utterance, that its levels are measured from.
_VOICED_DB = -8  # Vowels and nasals are above this in the first band.
_OPEN_DB = -14  # Of those, vowels are above this in the second.
_BURST_DB = 16  # In a stop, the third rises by more than this.
_MOST_UTTERANCES = 200


def heard_manners(utterances: Sequence[Utterance]) -> Manners:
    """From the median example of each phone. Glides count as vowels, and the commonest vowel is the hesitation."""
    examples = defaultdict(list)
    for utterance in utterances[:: 1 + len(utterances) // _MOST_UTTERANCES]:
        for phone, levels in _levels(utterance):
            examples[phone].append(levels)
    stops, vowels, nasals = [], [], []
    for phone in sorted(examples, key=lambda phone: -len(examples[phone])):
        voice, formants, rise = np.median(examples[phone], axis=0)
        if voice <= _VOICED_DB:
            if rise > _BURST_DB:
                stops.append(phone)
        elif formants > _OPEN_DB:
            vowels.append(phone)
        else:
            nasals.append(phone)
    return Manners(stops, vowels, nasals, vowels[:1], nasals[:1])


def _levels(utterance: Utterance) -> Iterator[tuple[int, tuple[float, float, float]]]:
    """Each phone, with its level in the first two bands and its greatest rise in the third, in decibels."""
    power, hertz = spectra(as_floats(utterance.samples)), np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    bands = 10 * np.log10([power[:, (low <= hertz) & (hertz < high)].sum(axis=1) + 1e-10 for low, high in _BANDS])
    bands -= np.percentile(bands, _LOUD, axis=1, keepdims=True)
    for first in np.flatnonzero(utterance.classes % STATES_PER_PHONE == 1):
        opens, closes = utterance.starts[[first, first + STATES_PER_PHONE]].astype(int)
        voice, formants = np.median(bands[:2, opens:closes], axis=1)
        burst = bands[2, opens : closes + 1]
        yield int(utterance.classes[first]), (voice, formants, (burst - np.minimum.accumulate(burst)).max())
