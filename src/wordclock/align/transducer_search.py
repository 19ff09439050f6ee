"""Greedy and beam search for RNN-T and TDT, over the moves that `align/transducer.py` describes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordclock.align.hotwords import START, Hotwords
from wordclock.align.logs import log_softmax

Array = NDArray[np.float32]
_DURATION_MARGIN = 0.25  # Of the margin. An unlikely duration seldom changes the text, and brings more steps to score.


class Transducer(Protocol):
    """A prediction network and a joint network. At most `most_symbols` tokens are written at one step."""

    blank: int
    durations: Sequence[int]
    most_symbols: int

    def predict(self, token: int, state: Any = None) -> tuple[Array, Any]:
        """The prediction (1, width) and the state after a token. A text starts with the blank and no state."""
        ...

    def join(self, summed: Array) -> tuple[Array, Array]:
        """The logits of the tokens and of the durations, for rows that are each an encoded step plus a prediction."""
        ...


class Token(NamedTuple):
    id: int
    step: int
    steps: int
    probability: float


def greedy_search(model: Transducer, encoded: Array) -> Iterator[Token]:
    """At each step the model names a token or the blank, and how many steps to move on."""
    prediction, state = model.predict(model.blank)
    step = stalled = 0
    while step < len(encoded):
        (logits,), (lengths,) = model.join(prediction + encoded[step])
        token, steps = int(logits.argmax()), model.durations[lengths.argmax()]
        if token != model.blank:
            yield Token(token, step, steps, float(1 / np.exp(logits - logits[token]).sum()))
            prediction, state = model.predict(token, state)
        steps = max(steps, _must_move(model, token, stalled))
        stalled = 0 if steps else stalled + 1
        step += steps


class _Hypothesis(NamedTuple):
    score: float  # The log of the sum over its paths, with the bonus of its hotwords.
    tokens: tuple[Token, ...]
    hotword: str


_Pool = dict[tuple[int, ...], _Hypothesis]  # By the text.


def beam_search(model: Transducer, encoded: Array, width: int, hotwords: Hotwords, margin: float) -> tuple[Token, ...]:
    """The text whose paths have the greatest sum, with the bonus of its hotwords.

    Only texts that have reached the same step are compared. At most `width` of them go on, and no token or text
    that is `margin` nats behind the best.
    """

    @cache
    def predicted(text: tuple[int, ...]) -> tuple[Array, Any]:
        return model.predict(text[-1], predicted(text[:-1])[1]) if text else model.predict(model.blank)

    pools: dict[int, _Pool] = defaultdict(dict)
    pools[0][()] = _Hypothesis(0.0, (), START)
    for step in range(len(encoded)):
        floor = max((one.score for one in pools[step].values()), default=0) - margin
        for stalled in range(model.most_symbols):
            ranked = sorted(pools.pop(step, {}).items(), key=lambda item: -item[1].score)[:width]
            if not (beam := {text: one for text, one in ranked if one.score > floor}):
                break
            logits = model.join(np.concatenate([predicted(text)[0] for text in beam]) + encoded[step])
            for (text, one), scores, lengths in zip(beam.items(), *map(log_softmax, logits), strict=True):
                for token in {model.blank, *hotwords.choices(one.hotword, scores, width, scores.max() - margin)}:
                    for n in np.flatnonzero(lengths > lengths.max() - _DURATION_MARGIN * margin):
                        made = Token(token, step, model.durations[n], math.exp(scores[token]))
                        target = min(step + max(made.steps, _must_move(model, token, stalled)), len(encoded))
                        moved = one._replace(score=one.score + float(scores[token] + lengths[n]))
                        if token == model.blank:
                            _merge(pools[target], text, moved)
                        else:
                            _merge(pools[target], (*text, token), _extended(moved, made, hotwords.advance))
    return max(pools[len(encoded)].values(), key=lambda one: one.score + hotwords.finish(one.hotword)).tokens


def _must_move(model: Transducer, token: int, stalled: int) -> int:
    return int(token == model.blank or stalled + 1 >= model.most_symbols)


def _extended(one: _Hypothesis, token: Token, advance: Callable[[str, int], tuple[str, float]]) -> _Hypothesis:
    hotword, bonus = advance(one.hotword, token.id)
    return _Hypothesis(one.score + bonus, (*one.tokens, token), hotword)


def _merge(pool: _Pool, text: tuple[int, ...], one: _Hypothesis) -> None:
    """Paths with one text add up, and keep the steps of the likelier."""
    if other := pool.get(text):
        one = max(one, other)._replace(score=float(np.logaddexp(one.score, other.score)))
    pool[text] = one
