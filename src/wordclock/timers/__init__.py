"""Timers turn audio and words into timed words."""

from collections.abc import Sequence
from typing import Protocol

from wordclock.audio.window import Window
from wordclock.transcript import Word


class Timer(Protocol):
    def refine(self, window: Window, rough: Sequence[Word], language: str) -> list[Word]:
        """Exact times for words that are spoken in `window`, whose rough times count from its start.

        The results count from the start of the recording. Any number of threads may call this at once.
        """
        ...
