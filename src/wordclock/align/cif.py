"""Continuous integrate-and-fire (Dong and Xu, 2020): frames add up their weights, and each full measure is a token."""

import numpy as np
from numpy.typing import NDArray

from wordclock.align.hmm import SILENT, Arc, GraphBuilder, viterbi
from wordclock.align.slots import Slots, Spans, spans_along

FIRINGS = 4  # For each label, so that a search can make up for weights that come to a little more or less than one.
_LONGEST = 2 * FIRINGS  # Firings. A label that takes more than this pays no more.
_STRAY_COST = 0.25  # Nats, times the square of the firings that a label has too many or too few.
_FILLER = -1  # An extra last column of the scores, for firings that belong to no label.
_FILLER_SCORE = -3.0
_FILLER_COST = 4.0


def fire(
    weights: NDArray[np.float32], states: NDArray[np.float32], threshold: float
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The weighted mean of `states` (frames, width) for each token, and the edges of the tokens in frames.

    A frame that fills a token gives the rest of its weight to the next. What is left at the end fires if it is half a
    token or more. Weights must be above zero.
    """
    levels = np.append(0.0, np.cumsum(weights, dtype=np.float64))
    sums = np.vstack([np.zeros(states.shape[1]), np.cumsum(weights[:, None] * states, axis=0, dtype=np.float64)])
    marks = np.minimum(np.arange(int(levels[-1] / threshold + 0.5) + 1) * threshold, levels[-1])
    reached = np.column_stack([np.interp(marks, levels, column) for column in sums.T])
    tokens = np.diff(reached, axis=0) / np.diff(marks)[:, None]
    return tokens.astype(np.float32), np.interp(marks, levels, np.arange(len(levels)))


def force_align(scores: NDArray[np.float32], slots: Slots) -> Spans:
    """The firings of each slot, given their log-probabilities as (firings, labels).

    A label should take `FIRINGS` of them. Counting alone would carry one wrong weight into all that follows, so a
    label may take more or fewer at a cost, and firings between slots may be left out.
    """
    builder, states = GraphBuilder(), []
    start = builder.add(SILENT)
    entries = [(start, 0.0), (builder.add(_FILLER, (start, 0.0)), 0.0)]
    for runs in slots:
        first, exits = len(builder.columns), []
        for run in runs:
            arcs = entries
            for label in run:
                arcs = _add_label(builder, label, arcs)
            exits += arcs
        states.append(range(first, len(builder.columns)))
        if exits:
            end = builder.add(SILENT, *exits)
            entries = [(end, 0.0), (builder.add(_FILLER, (end, _FILLER_COST)), 0.0)]
    builder.add(SILENT, *entries)
    path = viterbi(np.pad(scores, ((0, 0), (0, 1)), constant_values=_FILLER_SCORE), builder.graph())
    return spans_along(path, states, np.ones(len(path), bool))


def _add_label(builder: GraphBuilder, label: int, arcs: list[Arc]) -> list[Arc]:
    """A chain of one state for each firing. Returns the way out of it."""
    exits = []
    for count in range(1, _LONGEST + 1):
        state = builder.add(label, *arcs, loops=count == _LONGEST)
        arcs = [(state, 0.0)]
        exits.append((state, _STRAY_COST * (count - FIRINGS) ** 2))
    return [(builder.add(SILENT, *exits), 0.0)]
