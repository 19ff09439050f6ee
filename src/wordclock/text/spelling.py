"""Guessing a pronunciation from a spelling, with a network that gives CTC scores for two slots a letter."""

from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordclock.runtime.sessions import open_session
from wordclock.text.dictionary import PHONES, Pronunciation

LETTERS = "abcdefghijklmnopqrstuvwxyz'"
SLOTS_PER_LETTER = 2
BLANK = len(PHONES)
MODEL_FILE = "spelling.onnx"

_SHIPPED = Path(__file__).parents[1] / "data" / "english" / MODEL_FILE
_CLOSE_CALL = 2.0  # Nats. A runner-up further behind than this makes no second guess.


def encode(word: str) -> list[int]:
    return [LETTERS.index(letter) for letter in word if letter in LETTERS]


class SpellingModel:
    def __init__(self, path: Path = _SHIPPED) -> None:
        self._session = open_session(path)

    def guess(self, word: str) -> tuple[Pronunciation, ...]:
        """Up to two pronunciations: the best path, and that path with its closest call decided the other way."""
        letters = encode(word)
        if not letters:
            return ()
        scores = self._session.run(None, {"input": np.array([letters], dtype=np.int64)})[0][0]  # (slots, phones + 1)
        return tuple(filter(None, _two_best(scores)))


def _two_best(scores: NDArray[np.float32]) -> list[Pronunciation]:
    ranks = np.argsort(scores)[:, -2:]
    runners_up, path = ranks.T
    margins = np.diff(np.take_along_axis(scores, ranks, axis=1))[:, 0]
    best = _collapse(path.tolist())
    for slot in np.argsort(margins)[: np.count_nonzero(margins < _CLOSE_CALL)]:
        other = _collapse([*path[:slot], runners_up[slot], *path[slot + 1 :]])
        if other != best:
            return [best, other]
    return [best]


def _collapse(path: list[int]) -> Pronunciation:
    return tuple(PHONES[label] for label, _ in groupby(path) if label != BLANK)
