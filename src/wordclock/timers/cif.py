"""The `cif` timer: a small integrate-and-fire head on the scores of the English `hmm` network."""

from collections.abc import Sequence
from itertools import chain, islice, product
from pathlib import Path

import numpy as np

from wordclock.align.cif import FIRINGS, fire, force_align
from wordclock.align.logs import log_softmax
from wordclock.audio.grid import HOP, Floats
from wordclock.runtime.descriptions import read_description
from wordclock.runtime.sessions import open_session
from wordclock.text.speakers import English
from wordclock.timers.hmm.scorer import Scorer
from wordclock.timers.hmm.states import Inventory
from wordclock.timers.hmm.timer import NETWORK
from wordclock.timers.widening import Widening, spread, widen
from wordclock.transcript import Word

HEAD = "head.onnx"
PAUSE_WEIGHT = 0.01  # A frame that weighs less than this is a pause.
_WAYS = 4  # Pronunciations that are tried for each reading of a word.
_WIDENING = Widening(start=-2, end=2, inside=38, outside=38, pause_cost=9)


class PhoneEncoder:
    """The network of an English `hmm` timer, and the phones that it knows."""

    def __init__(self, folder: Path) -> None:
        self.inventory = Inventory(read_description(folder)["phones"])
        self._scorer, self._speaker = Scorer(folder / NETWORK), English()

    def encode(self, samples: Floats) -> Floats:
        """Log-probabilities as (frames, classes). There must be a frame of audio."""
        return self._scorer.whole(samples)

    def pronounce(self, texts: Sequence[str]) -> list[list[tuple[int, ...]]]:
        """The ways to say each word, likeliest first, by the numbers of their phones."""
        return [
            [
                tuple(map(self.inventory.phones.index, chain(*way)))
                for reading in sounds
                for way in islice(product(*reading), _WAYS)
            ]
            for sounds in self._speaker.sounds(texts)
        ]


class CifTimer:
    window_seconds = 25.0

    def __init__(self, folder: Path, encoder: Path) -> None:
        """Load the folder that `wordclock train` wrote, and that of the English `hmm` timer."""
        self._encoder = PhoneEncoder(encoder)
        self._head = open_session(folder / HEAD)

    def time(self, samples: Floats, texts: Sequence[str], language: str) -> list[Word]:
        if len(samples) < HOP:
            return spread(texts, 0)
        weights, states = self._head.run(None, {"scores": self._encoder.encode(samples)})
        tokens, edges = fire(weights, states, 1 / FIRINGS)
        firings = force_align(log_softmax(tokens), self._encoder.pronounce(texts))
        # A word's first or last token may take in a whole pause, so the word is widened from the tokens between them.
        inset = np.minimum(np.diff(firings) / 2, 1)
        spans = np.interp(firings + inset * (1, -1), np.arange(len(edges)), edges)
        return widen(texts, spans, np.tanh(np.log(PAUSE_WEIGHT / weights)), _WIDENING)
