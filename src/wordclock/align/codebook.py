"""Vector quantisation: a few codes that stand for many frames."""

import numpy as np
from numpy.typing import NDArray

from wordclock.align.dtw import Indices

Vectors = NDArray[np.float32]

_ROUNDS = 8
_BLOCK = 4096  # Frames that are compared with the codes at once.


def quantise(frames: Vectors, size: int) -> tuple[Vectors, Indices]:
    """At most `size` codes, by k-means from frames that are spread evenly, and the nearest code to each frame."""
    codes = frames[np.linspace(0, len(frames) - 1, min(size, len(frames)), dtype=np.intp)]
    for _ in range(_ROUNDS):
        _, members, counts = np.unique(_nearest(frames, codes), return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(members, feature) for feature in frames.T])
        codes = (sums / counts[:, None]).astype(np.float32)
    return codes, _nearest(frames, codes)


def _nearest(frames: Vectors, codes: Vectors) -> Indices:
    halves = (codes**2).sum(axis=1) / 2
    blocks = (frames[n : n + _BLOCK] for n in range(0, len(frames), _BLOCK))
    return np.concatenate([(block @ codes.T - halves).argmax(axis=1) for block in blocks])
