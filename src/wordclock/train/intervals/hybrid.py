"""Beam search in which the decoder and its CTC head score each token together.

The decoder knows the language, but may loop, skip or invent. The head cannot: it must account for each frame once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch

from wordclock.align.prefixes import Prefix, empty_prefix, extend
from wordclock.audio.grid import Floats
from wordclock.train.intervals.letters import BLANK, SPACE, Letters
from wordclock.train.intervals.writing import LONGEST_WORD, Writer
from wordclock.transcript import Word

_CTC_WEIGHT = 0.6
_BEAM = 3
_MARGIN = 4.0  # Nats behind the best at which a text is given up.


@dataclass(frozen=True)
class _Text:
    """`decoded` is the decoder's log-probability. `token`, with its own, is chosen and not yet given to `writer`."""

    writer: Writer
    decoded: float
    prefix: Prefix
    token: tuple[int, float] | None = None

    @property
    def score(self) -> float:
        return (1 - _CTC_WEIGHT) * self.decoded + _CTC_WEIGHT * self.prefix.score


@torch.no_grad()
def joint_search(writer: Writer, letters: Letters, scores: Floats) -> list[Word]:
    """The best words that `writer` can go on to, given the log-probabilities `scores` from `letters`."""
    ended: list[_Text] = []

    def tokens_after(text: _Text, opens_word: bool) -> Iterator[_Text]:
        logs = text.writer.text_scores()
        for tokens, prefix in letters.continuations(text.prefix, scores):
            if allowed := [token for token in tokens if opens_word or not letters.spaced[token]]:
                token = allowed[int(logs[allowed].argmax())]
                yield _Text(text.writer, text.decoded + float(logs[token]), prefix, (token, float(logs[token].exp())))

    def words_after(text: _Text) -> Iterator[_Text]:
        goes_on, ends = text.writer.going_on()
        whole = text.prefix._replace(score=text.prefix.complete)
        ended.append(_Text(text.writer, text.decoded + ends, whole))
        if text.writer.has_room():
            writer = text.writer.fork()
            writer.open_word()
            yield from tokens_after(_Text(writer, text.decoded + goes_on, text.prefix), opens_word=True)

    candidates = list(words_after(_Text(writer, 0.0, empty_prefix(scores, BLANK))))
    while True:
        candidates.sort(key=lambda text: -text.score)
        # Scores only fall, so a text behind one that has ended cannot win.
        least = max([text.score for text in ended] + [text.score - _MARGIN for text in candidates[:1]])
        beam, candidates = [text for text in candidates[:_BEAM] if text.score > least], []
        if not beam:
            return max(ended, key=lambda text: text.score).writer.result()
        for text in beam:
            assert text.token
            writer = text.writer.fork()
            writer.add_token(*text.token)
            closes, stays = writer.closing()
            longer = _Text(writer, text.decoded + stays, text.prefix)
            closed = _Text(writer, text.decoded + closes, extend(text.prefix, SPACE, scores, BLANK))
            full = len(writer.tokens) >= LONGEST_WORD
            if not full and longer.score > closed.score - _MARGIN:
                candidates += tokens_after(longer, opens_word=False)
            if full or closed.score > longer.score - _MARGIN:
                closed = replace(closed, writer=writer.fork())
                closed.writer.close_word()
                candidates += words_after(closed)
