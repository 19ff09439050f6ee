"""CTC prefix scores, with which a CTC head has its say in another decoder's search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordclock.align.compiling import compiled

Doubles = NDArray[np.float64]


class Prefix(NamedTuple):
    """Some labels. `score` is the log-probability that the whole text begins with them.

    `paths` (2, frames + 1) is that of having written just these after each count of frames: ending in the `last` label,
    and ending in the blank.
    """

    score: float
    last: int
    paths: Doubles

    @property
    def complete(self) -> float:
        """The log-probability that the labels are the whole text."""
        return float(np.logaddexp(*self.paths[:, -1]))


def empty_prefix(scores: NDArray[np.float32], blank: int) -> Prefix:
    """`scores` are log-probabilities as (frames, labels)."""
    blanks = np.append(0.0, np.cumsum(scores[:, blank], dtype=np.float64))
    return Prefix(0.0, blank, np.stack([np.full_like(blanks, -np.inf), blanks]))


def extend(prefix: Prefix, label: int, scores: NDArray[np.float32], blank: int) -> Prefix:
    score, paths = _extend(scores, prefix.paths, label, label == prefix.last, blank)
    return Prefix(score, label, paths)


@compiled(lambda scores, *_: 4 * len(scores))
def _extend(
    scores: NDArray[np.float32], before: Doubles, label: int, doubled: bool, blank: int
) -> tuple[float, Doubles]:
    score, paths = -np.inf, np.full_like(before, -np.inf)
    for frame in range(len(scores)):
        ready = before[1, frame] if doubled else np.logaddexp(before[0, frame], before[1, frame])
        score = np.logaddexp(score, ready + scores[frame, label])
        paths[0, frame + 1] = np.logaddexp(paths[0, frame], ready) + scores[frame, label]
        paths[1, frame + 1] = np.logaddexp(paths[0, frame], paths[1, frame]) + scores[frame, blank]
    return score, paths
