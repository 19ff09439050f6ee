"""The scores of a whole recording, kept on disk so that memory does not grow with its length."""

from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordclock.align.hmm import viterbi
from wordclock.audio.grid import Floats
from wordclock.timers.hmm.graphs import phone_loop
from wordclock.timers.hmm.states import STATES_PER_PHONE

_STEPS_PER_NAT = 16  # A score is stored in a byte: 42 MB an hour.
_LOOP_FRAMES = 6000


class Tape:
    def __init__(self, file: IO[bytes], classes: int) -> None:
        self._file, self._classes = file, classes
        self.frames = 0

    def append(self, scores: Floats) -> None:
        self._file.seek(self.frames * self._classes)
        self._file.write(np.rint(scores * -_STEPS_PER_NAT).clip(0, 255).astype(np.uint8).tobytes())
        self.frames += len(scores)

    def read(self, start: int, end: int) -> Floats:
        self._file.seek(start * self._classes)
        stored = np.frombuffer(self._file.read((end - start) * self._classes), np.uint8)
        return stored.reshape(-1, self._classes) * np.float32(-1 / _STEPS_PER_NAT)

    def phones(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        """The phones that are heard with no text to go by, as their numbers and their first frames."""
        loop, numbers, frames = phone_loop(self._classes), [], []
        for start in range(0, self.frames, _LOOP_FRAMES):
            columns = loop.columns[viterbi(self.read(start, start + _LOOP_FRAMES), loop)]
            firsts = np.flatnonzero((np.diff(columns, prepend=-1) != 0) & (columns % STATES_PER_PHONE == 1))
            numbers.append((columns[firsts] // STATES_PER_PHONE).astype(np.uint8))
            frames.append(start + firsts)
        return np.concatenate(numbers), np.concatenate(frames)
