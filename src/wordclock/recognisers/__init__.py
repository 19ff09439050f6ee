"""Recognisers turn a window of audio into words."""

from typing import Protocol

from wordclock.audio.grid import Floats
from wordclock.transcript import Word


class Recogniser(Protocol):
    def recognise(self, samples: Floats) -> list[Word]:
        """The words in up to 30 s of audio, each with a leading space and a rough time. Threads may call it at once."""
        ...
