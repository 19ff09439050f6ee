"""Beam search in which the decoder and its CTC head score each token together.

The decoder knows the language, but may loop, skip or invent. The head cannot: it must account for each frame once.
"""

import math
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
_PER_LETTER = 0.7  # About what a letter costs. Without this credit, texts that get nowhere would fill the beam.
_MARGIN = 3.0  # Nats behind the best at which a text is given up.


@dataclass(frozen=True)
class _Text:
    """`decoded` is the decoder's log-probability. `token`, with its own, is chosen and not yet given to `writer`."""

    writer: Writer
    decoded: float
    prefix: Prefix
    letters: int = 0
    marked: bool = False  # Its last token has no letters. The head has no say on those, so two in a row are barred.
    token: tuple[int, float] | None = None

    @property
    def score(self) -> float:
        return (1 - _CTC_WEIGHT) * self.decoded + _CTC_WEIGHT * self.prefix.score

    @property
    def promise(self) -> float:
        return self.score + _PER_LETTER * self.letters


@torch.no_grad()
def joint_search(writer: Writer, letters: Letters, scores: Floats) -> list[Word]:
    """The best words that `writer` can go on to, given the log-probabilities `scores` from `letters`."""
    ended: list[_Text] = []

    def tokens_after(text: _Text, opens_word: bool) -> Iterator[_Text]:
        logs = text.writer.text_scores()
        for length, tokens, prefix in letters.continuations(
            text.prefix, scores, int(logs[: len(letters.spaced)].argmax())
        ):
            allowed = [token for token in tokens if opens_word or not letters.spaced[token]]
            if allowed and (length or not text.marked):
                token = allowed[int(logs[allowed].argmax())]
                log = float(logs[token])
                chosen = token, math.exp(log)
                yield _Text(text.writer, text.decoded + log, prefix, text.letters + length, not length, chosen)

    def words_after(text: _Text) -> Iterator[_Text]:
        goes_on, ends = text.writer.going_on()
        whole = text.prefix._replace(score=text.prefix.complete)
        ended.append(replace(text, decoded=text.decoded + ends, prefix=whole))
        if text.writer.has_room():
            writer = text.writer.fork()
            writer.open_word()
            yield from tokens_after(replace(text, writer=writer, decoded=text.decoded + goes_on), opens_word=True)

    candidates = list(words_after(_Text(writer, 0.0, empty_prefix(scores, BLANK))))
    while True:
        best = max(ended, key=lambda text: text.score)
        # Scores only fall, so a text behind one that has ended cannot win.
        ranked = sorted((text for text in candidates if text.score > best.score), key=lambda text: -text.promise)
        beam, candidates = [text for text in ranked[:_BEAM] if text.promise > ranked[0].promise - _MARGIN], []
        if not beam:
            return best.writer.result()
        for text in beam:
            assert text.token
            writer = text.writer.fork()
            writer.add_token(*text.token)
            closes, stays = writer.closing()
            longer = replace(text, writer=writer, decoded=text.decoded + stays)
            closed = replace(text, decoded=text.decoded + closes, prefix=extend(text.prefix, SPACE, scores, BLANK))
            full = len(writer.tokens) >= LONGEST_WORD
            if not full and longer.score > closed.score - _MARGIN:
                candidates += tokens_after(longer, opens_word=False)
            if full or closed.score > longer.score - _MARGIN:
                closed = replace(closed, writer=writer.fork())
                closed.writer.close_word()
                candidates += words_after(closed)
