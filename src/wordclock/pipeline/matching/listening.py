"""Hearing a recording with no text to go by, as sounds that can be compared between speakers."""

from functools import cache

import numpy as np

from wordclock.audio.grid import Floats
from wordclock.audio.recording import Recording
from wordclock.pipeline.catalogue import HMM
from wordclock.pipeline.options import Options
from wordclock.pipeline.scoring import Chunks, scored
from wordclock.progress import Progress
from wordclock.runtime.threads import available_cores
from wordclock.timers.hmm.scorer import Scorer
from wordclock.timers.hmm.timer import NETWORK

_SOFTENING = 0.25  # The power of the probabilities. Below 1, the runners-up count, so that near sounds are alike.
_TINY = 1e-6


def listen(recording: Recording, options: Options, activity: str) -> Chunks:
    """Chunks of the samples, each with the `hmm` network's scores."""
    threads, progress = options.threads or available_cores(), Progress(quiet=not options.progress)
    return scored(recording, _scorer(), threads, progress, activity)


def sounds_of(scores: Floats) -> Floats:
    """A unit vector for each frame. The product of two is near 1 for the same sound, and near 0 for unrelated ones."""
    sounds = np.exp(_SOFTENING * scores)
    sounds -= sounds.mean(axis=1, keepdims=True)
    return np.asarray(sounds / (np.linalg.norm(sounds, axis=1, keepdims=True) + _TINY), np.float32)


@cache
def _scorer() -> Scorer:
    assert HMM.folder
    return Scorer(HMM.folder / NETWORK)
