"""Timers turn audio and words into timed words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from wordclock.transcript import Word

if TYPE_CHECKING:
    from wordclock.audio.window import Window


class Timer(Protocol):
    def refine(self, window: "Window", rough: Sequence[Word], language: str) -> list[Word]:
        """Exact times for words that are spoken in `window`, whose rough times count from its start.

        The results count from the start of the recording. Any number of threads may call this at once.
        """
        ...
