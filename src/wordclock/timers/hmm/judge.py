"""A small network that weighs the evidence of a search, and says how likely each word is to be right."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.grid import Floats
from wordclock.runtime.sessions import open_session
from wordclock.timers.hmm.search import Placement

JUDGE = "judge.onnx"
_CAUTION = 0.9  # Log-odds. One in twelve of the words that it learnt from was wrong; this makes that one in five.


class Case(NamedTuple):
    """A row for each phone, pause and filler. Placed word `n` has the rows from `spans[n, 0]` up to `spans[n, 1]`."""

    rows: Floats
    spans: NDArray[np.int64]


def case_of(found: Sequence[Placement | None]) -> Case:
    """The evidence of the placed words, marked with where each starts and ends, and where text was skipped."""
    numbers, placed = zip(*((n, at) for n, at in enumerate(found) if at), strict=True)
    rows = np.concatenate([at.evidence for at in placed])
    starts = np.cumsum([0, *(len(at.evidence) for at in placed[:-1])]) + [at.gaps for at in placed]
    ends = starts + [len(at.phones) for at in placed]
    skips = np.diff(numbers, prepend=-1, append=len(found)) > 1
    marks = np.zeros((len(rows), 4), np.float32)
    marks[starts, 0], marks[ends - 1, 1], marks[starts, 2], marks[ends - 1, 3] = 1, 1, skips[:-1], skips[1:]
    return Case(np.hstack([rows, marks]), np.column_stack([starts, ends]))


class Judge:
    def __init__(self, network: Path) -> None:
        self._session = open_session(network)

    def weigh(self, found: Sequence[Placement | None]) -> list[Placement | None]:
        """The placements with the network's probabilities."""
        if not any(found):
            return list(found)
        logits = self._session.run(None, case_of(found)._asdict())[0] - _CAUTION
        chances = iter(((1 + np.tanh(logits / 2)) / 2).tolist())
        return [at and replace(at, probability=round(next(chances), 3)) for at in found]
