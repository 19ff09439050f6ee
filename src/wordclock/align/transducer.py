"""The lattice of a transducer: RNN-T (Graves, 2012), and TDT (Xu and others, 2023), which also predicts durations.

A node is a step of the audio and a count of tokens written. From it the model writes the next token or the blank, and
moves on by one of its durations; the blank moves at least one step. RNN-T is the case whose only duration is 0. A path
starts at (0, 0), and ends when it leaves the last step with every token written.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordclock.align.compiling import compiled
from wordclock.align.hmm import Ints
from wordclock.align.slots import Spans

BLANK, TOKEN, DURATIONS = 0, 1, 2  # Where each begins among a node's log-probabilities.


class Lattice(NamedTuple):
    """`nodes` is (steps, tokens + 1, 2 + durations). A node that was pruned away holds minus infinity."""

    nodes: NDArray[np.float32]
    durations: Ints


def lattice_sum(lattice: Lattice) -> float:
    """The log-likelihood of the text, over all paths. The transducer's loss is minus this."""
    return float(_forward(*lattice, True)[0][-1, -1])


def force_align(lattice: Lattice) -> Ints:
    """The nodes of the best path as (nodes, 2), each a step and a count of tokens. It is empty if there is no path."""
    reached, sources = _forward(*lattice, False)
    node, path = (len(reached) - 1, reached.shape[1] - 1), []
    while node != (0, 0) and reached[node] > -np.inf:
        path.append(node := tuple(sources[node]))
    return np.array(path[::-1], np.int32).reshape(-1, 2)


def prune(rough: Lattice, reach: int) -> NDArray[np.bool_]:
    """The nodes that are worth an exact score, as (steps, tokens + 1): those near the best path of a cheap lattice.

    This is the idea of Kuang and others (2022). Near is within `reach` steps, with the same count of tokens.
    """
    kept = np.zeros(rough.nodes.shape[:2], bool)
    for step, written in (*force_align(rough), (len(kept), -1)):
        kept[max(step - reach, 0) : step + reach + 1, written] = True
    return kept


def expected_spans(lattice: Lattice) -> Spans:
    """Forward-backward: for each token, the mean step at which it is written, and that plus its mean duration."""
    reached = _forward(*lattice, True)[0]
    return _backward(*lattice, reached) if reached[-1, -1] > -np.inf else np.full((reached.shape[1] - 1, 2), np.nan)


@compiled(lambda nodes, *_: nodes.size)
def _forward(nodes: NDArray[np.float32], durations: Ints, summing: bool) -> tuple[NDArray[np.float64], Ints]:
    """The score of the sum, or else the best, of the paths into each node, and the node that the best came from.

    An extra last step stands for all that lie past the audio.
    """
    steps, counts = nodes.shape[:2]
    reached, sources = np.full((steps + 1, counts), -np.inf), np.zeros((steps + 1, counts, 2), np.int32)
    reached[0, 0] = 0.0
    for step in range(steps):
        for written in range(counts):
            node = nodes[step, written]
            for move in range(2 if written + 1 < counts else 1):
                leaving = reached[step, written] + node[move]
                for n in range(len(durations) if leaving > -np.inf else 0):
                    target = min(step + max(durations[n], 1 - move), steps), written + move
                    score = leaving + node[DURATIONS + n]
                    if summing:
                        reached[target] = np.logaddexp(reached[target], score)
                    elif score > reached[target]:
                        reached[target] = score
                        sources[target] = step, written
    return reached, sources


@compiled(lambda nodes, *_: nodes.size)
def _backward(nodes: NDArray[np.float32], durations: Ints, reached: NDArray[np.float64]) -> Spans:
    steps, counts = nodes.shape[:2]
    rest, means = np.full((steps + 1, counts), -np.inf), np.zeros((counts - 1, 2))
    rest[-1, -1] = 0.0
    for step in range(steps - 1, -1, -1):
        for written in range(counts - 1, -1, -1):
            node = nodes[step, written]
            for move in range(2 if written + 1 < counts else 1):
                for n in range(len(durations) if reached[step, written] + node[move] > -np.inf else 0):
                    target = min(step + max(durations[n], 1 - move), steps), written + move
                    score = rest[target] + node[move] + node[DURATIONS + n]
                    rest[step, written] = np.logaddexp(rest[step, written], score)
                    if move == TOKEN:
                        share = np.exp(reached[step, written] + score - reached[-1, -1])
                        means[written, 0] += share * step
                        means[written, 1] += share * (step + durations[n])
    return means
