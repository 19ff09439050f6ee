"""A bonus for the texts in a beam search that spell given names and phrases."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

START = " "  # The state of an empty text, and of one that has just ended a word.
_REMEMBERED_MOVES = 65_536
_CANDIDATES = 32  # The likeliest tokens, among which a bonus can change the choice.


class Hotwords:
    """Follows a text letter by letter, so it does not matter how a model cuts a phrase into its `pieces`.

    Each character of a phrase earns `bonus` as it is written, and loses it again unless the phrase is finished as whole
    words. Punctuation counts as a space. A state is the end of the text that may begin a phrase.
    """

    def __init__(self, phrases: Iterable[str], pieces: Mapping[int, str], bonus: float) -> None:
        plain = (" ".join(_spaced(unicodedata.normalize("NFC", phrase)).split()) for phrase in phrases)
        self._phrases = {f" {form}" for one in plain if one for form in (one, one[0].upper() + one[1:])}
        self._beginnings = {"", START} | {phrase[: n + 1] for phrase in self._phrases for n in range(len(phrase))}
        self._pieces, self._bonus = pieces, bonus
        self.advance = lru_cache(_REMEMBERED_MOVES)(self._advance)

    def choices(self, state: str, scores: NDArray[np.float32], count: int, floor: float) -> list[int]:
        """The `count` tokens that are best with their bonuses, of those whose log-probabilities are above `floor`."""
        likely = np.flatnonzero(scores > floor)
        tokens: list[int] = likely[np.argsort(-scores[likely])[: max(count, _CANDIDATES)]].tolist()
        return sorted(tokens, key=lambda token: -scores[token] - self.advance(state, token)[1])[:count]

    def finish(self, state: str) -> float:
        """The change to the bonus when the text ends."""
        return self._bonus * (self._finished(state) - len(state.lstrip()))

    def _advance(self, state: str, token: int) -> tuple[str, float]:
        """The state after a token, and the change to the bonus."""
        earned = -len(state.lstrip())
        for character in _spaced(self._pieces.get(token, "")):
            if character == " ":
                earned += self._finished(state)
                state = state.rstrip()
            state += character
            while state not in self._beginnings:
                state = state[1:]
        return state, self._bonus * (earned + len(state.lstrip()))

    def _finished(self, state: str) -> int:
        """The characters of the phrases that the state ends with."""
        return sum(len(state) - n - 1 for n in range(len(state)) if state[n:] in self._phrases)


def _spaced(text: str) -> str:
    return "".join(character if unicodedata.category(character)[0] in "LMN" else " " for character in text)
