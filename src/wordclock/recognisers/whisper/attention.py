"""Word times from where Whisper's decoder looks: dynamic time warping over its cross-attention."""

import numpy as np
from numpy.typing import NDArray

from wordclock.align.dtw import Band, Step, warp
from wordclock.align.slots import Spans
from wordclock.audio.grid import Floats
from wordclock.timers.widening import Widening

# These were fitted on training speech.
LAGS = {384: 11, 1280: 2}  # Frames by which the heads of tiny and turbo look later than the others', by their widths.
WIDENING = Widening(start=1, end=-7, inside=46, outside=14, pause_cost=10)
_TAILS = 0.2  # Of a token's attention, left out at each end.
_REACH = 45  # Frames. The decoder looks at the start of a token, so a word lasts until the next, by this much at most.
_FRAMES_PER_STEP = 2
_STEPS = (Step(1, 1, 1), Step(0, 1, 1))
_TINY = 1e-12


def attended_spans(attention: Floats, rows: NDArray[np.int64], ticks: int) -> Spans:
    """The frames that each word's tokens look at, or NaN if there are more tokens than steps.

    `attention` is (heads, tokens, steps), and `rows` is that of a `Layout`. The decoder looks at a token's sound in the
    row before it. The path gives each step to a token, and within a token's steps the attention shows where it lies.
    """
    looks = attention[:, rows[0, 0] : -1, : (ticks + 1) // _FRAMES_PER_STEP] + _TINY
    looks /= looks.sum(axis=2, keepdims=True)
    shares = (looks / looks.sum(axis=1, keepdims=True)).mean(axis=0)
    tokens, steps = shares.shape
    if tokens > steps:
        return np.full((len(rows), 2), np.nan)
    (path,) = warp(-shares.ravel(), Band(np.zeros(tokens, np.intp), np.full(tokens, steps)), _STEPS).pieces
    running = np.append(0, np.cumsum(looks.mean(axis=0)[path[:, 0], path[:, 1]], dtype=np.float64))
    edges = running[np.searchsorted(path[:, 0], np.arange(tokens + 1))]
    firsts, lasts = (rows[:, 1:3] - 1 - rows[0, 0]).T
    tails = _TAILS * np.diff(edges)
    wanted = np.column_stack([edges[firsts] + tails[firsts], edges[lasts + 1] - tails[lasts]])
    starts, ends = _FRAMES_PER_STEP * np.interp(wanted, running, np.arange(steps + 1)).T
    return np.column_stack([starts, np.minimum(ends + _REACH, np.append(starts[1:], ticks))])
