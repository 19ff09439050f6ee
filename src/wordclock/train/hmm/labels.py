"""Speech with the times of its states, and the kinds of phone in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.grid import Floats
from wordclock.train.corpus import FULL_SCALE

Samples = NDArray[np.int16]


@dataclass(frozen=True)
class Utterance:
    """Audio, with the class and first frame of each of its states. The last is a pause."""

    samples: Samples
    classes: NDArray[np.intp]
    starts: NDArray[np.float64]


@dataclass(frozen=True)
class Manners:
    """Phones by how they sound, each given as its first state.

    `uh` has the vowel of a hesitation, and `um` the nasal that may close it. Either may be empty.
    """

    stops: Sequence[int]
    vowels: Sequence[int]
    nasals: Sequence[int]
    uh: Sequence[int]
    um: Sequence[int]


def as_floats(samples: Samples) -> Floats:
    return np.divide(samples, FULL_SCALE, dtype=np.float32)
