"""Connectionist temporal classification (Graves and others, 2006).

Each frame writes a label or the blank; repeats are merged, and then blanks dropped. `scores` are log-probabilities as
(frames, labels).
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordclock.align.hmm import SILENT, Graph, GraphBuilder, forward_backward, viterbi
from wordclock.align.hotwords import START, Hotwords
from wordclock.align.slots import Slots, Spans, spans_along

Labels = tuple[int, ...]


def loss(scores: NDArray[np.float32], labels: Sequence[int], blank: int) -> float:
    """Minus the log-probability of the labels, over all their paths. It is infinite if they do not fit."""
    return -float(forward_backward(scores, *_graph([[labels]], blank)[0])[0])


def force_align(scores: NDArray[np.float32], slots: Slots, blank: int) -> Spans:
    """The frames from each slot's first label to its last, on the best path through any of their alternatives."""
    graph, states = _graph(slots, blank)
    path = viterbi(scores, graph)
    return spans_along(path, states, graph.columns[path] != blank)


def greedy_search(scores: NDArray[np.float32], blank: int) -> Labels:
    """The labels of the best single path."""
    best = scores.argmax(axis=1)
    return tuple(best[(np.diff(best, prepend=blank) != 0) & (best != blank)].tolist())


def beam_search(scores: NDArray[np.float32], blank: int, width: int, hotwords: Hotwords, floor: float) -> Labels:
    """Prefix beam search: the labels whose paths have the greatest sum, with the bonus of the hotwords among them.

    A label is not tried where its log-probability is below `floor`.
    """
    # Each prefix has the scores of its paths that end in the blank, and of those that end in its last label.
    beam: dict[Labels, list[float]] = {(): [0.0, -math.inf]}
    states: dict[Labels, str] = {(): START}
    for row in scores:
        grown: dict[Labels, list[float]] = defaultdict(lambda: [-math.inf, -math.inf])
        for prefix, (closed, held) in beam.items():
            either = np.logaddexp(closed, held)
            grown[prefix][0] = either + row[blank]
            if prefix:
                grown[prefix][1] = np.logaddexp(grown[prefix][1], held + row[prefix[-1]])
            for label in set(hotwords.choices(states[prefix], row, width + 1, floor)) - {blank}:
                longer = (*prefix, label)
                states[longer], bonus = hotwords.advance(states[prefix], label)
                before = closed if prefix[-1:] == (label,) else either
                grown[longer][1] = np.logaddexp(grown[longer][1], before + row[label] + bonus)
        beam = dict(sorted(grown.items(), key=lambda item: -np.logaddexp.reduce(item[1]))[:width])
        states = {prefix: states[prefix] for prefix in beam}
    return max(beam, key=lambda prefix: np.logaddexp.reduce(beam[prefix]) + hotwords.finish(states[prefix]))


def _graph(slots: Slots, blank: int) -> tuple[Graph, list[range]]:
    """Each label is followed by a blank, which may be left out unless the next label is the same.

    The ranges are the states of each slot.
    """
    builder, states = GraphBuilder(), []
    start = builder.add(SILENT)
    entries = [start, builder.add(blank, (start, 0.0))]
    for runs in slots:
        first, exits = len(builder.columns), []
        for run in runs:
            sources = entries
            for label in run:
                state = builder.add(label, *((source, 0.0) for source in sources if builder.columns[source] != label))
                sources = [state, builder.add(blank, (state, 0.0))]
            exits += sources
        states.append(range(first, len(builder.columns)))
        entries = exits or entries
    builder.add(SILENT, *((source, 0.0) for source in entries))
    return builder.graph(), states
