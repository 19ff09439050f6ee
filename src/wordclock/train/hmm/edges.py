"""Moving a teacher's phone boundaries to where the signal changes.

A recogniser's states are placed to tell words apart, not to mark edges: they reach 30 ms into pauses, and lean one way
or the other between phones.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.features import mel_filters
from wordclock.audio.grid import Floats
from wordclock.timers.hmm.scorer import spectra
from wordclock.timers.hmm.states import PAUSE, STATES_PER_PHONE
from wordclock.train.hmm.labels import Manners, Utterance, as_floats

_BANDS = 40
_ONSET_DB = 20  # A phone begins after a pause when it comes within this of its own peak,
_DECAY_DB = 17  # and ends before one when it falls by this.
_RANGE_DB = 70
_REACH = 3  # Frames by which a boundary between two phones may move.
_SHORTEST = 2  # Frames.

Edges = NDArray[np.float64]


def sharpen(utterance: Utterance, manners: Manners) -> Utterance:
    """The utterance with new first frames, which have fractions. Each of its phones must have all of its states."""
    classes, starts, stops = utterance.classes, utterance.starts, manners.stops
    decibels = 10 * np.log10(spectra(as_floats(utterance.samples)) @ mel_filters(_BANDS) + 1e-10)
    above_noise = decibels - np.percentile(decibels, 10, axis=0)
    loudness = 10 * np.log10((10 ** (above_noise[:, 1:] / 10)).mean(axis=1))
    shapes = np.maximum(decibels, decibels.max() - _RANGE_DB)
    shapes -= shapes.mean(axis=1, keepdims=True) / 2

    old = np.append(starts, len(decibels)).clip(max=len(decibels) - 1)
    firsts = np.flatnonzero((classes == PAUSE) | (classes % STATES_PER_PHONE == 1))
    bounds = old[np.append(firsts, -1)]
    for n in range(1, len(firsts)):
        left, right, at = classes[firsts[n - 1]], classes[firsts[n]], firsts[n]
        before, here, after = (int(bound) for bound in bounds[n - 1 : n + 2])
        if right == PAUSE:
            if left != PAUSE:
                level = loudness[before : here + 1]
                bounds[n] = min(bounds[n], before + 1 + np.flatnonzero(level > level.max() - _DECAY_DB)[-1])
        elif left == PAUSE or (left in stops and right not in (*stops, *manners.vowels)):  # A stop keeps its closure.
            level = loudness[here : after + 1]
            bounds[n] = max(bounds[n], here + np.argmax(level > level.max() - _ONSET_DB))
        elif left not in stops and right not in stops:
            bounds[n] = _crossing(shapes, old[at - 2 : at + 3])
        bounds[n] = max(min(bounds[n], bounds[n + 1] - _SHORTEST), bounds[n - 1] + _SHORTEST * (left != PAUSE))
    return replace(utterance, starts=np.maximum.accumulate(np.interp(starts, old[np.append(firsts, -1)], bounds)))


def _crossing(shapes: Floats, edges: Edges) -> float:
    """Where the spectrum is halfway from one phone's middle state to the next's, given the five edges around them."""
    left, right = (shapes[int(a) : max(int(b), int(a) + 1)].mean(axis=0) for a, b in (edges[:2], edges[3:]))
    low, high = round(max(edges[2] - _REACH, edges[:2].mean())), round(min(edges[2] + _REACH, edges[3:].mean()))
    change = right - left
    progress = (shapes[low:high] - left) @ change / (change @ change + 1e-6)
    return float(low + (0.5 - np.tanh(3 * (progress - 0.5)) / 2).sum())
