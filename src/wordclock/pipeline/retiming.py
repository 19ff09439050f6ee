"""Timing a text of any length with a model that hears one window at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from wordclock.audio.grid import to_frames, to_seconds
from wordclock.audio.window import Window
from wordclock.pipeline.reel import Reel
from wordclock.transcript import Word, unheard

_PADDING = 0.8  # Seconds on each side of a window's words.
_LONG_GAP = 3.0
_NEAR_NUMBER = 6  # Words on each side.
_LEEWAY = 0.1  # Seconds by which a timer may move their edges.
_MOST_TOKENS = 420  # Of Whisper's 448 positions.
_TOKENS_PER_DIGIT, _TOKENS_PER_ASCII, _TOKENS_PER_OTHER = 4, 0.4, 1.2  # Characters, in the costlier languages.


def stretches(reel: Reel, words: Sequence[Word], longest: float) -> Iterator[tuple[Window, list[Word]]]:
    """Windows that do not overlap, cut in the widest gaps between the heard words, each with its own words."""
    heard = [word for word in words if word.heard]
    tokens = [0, *accumulate(_tokens(word.text) for word in heard)]
    first = floor = 0
    while first < len(heard):
        last = first + 1
        while (
            last < len(heard)
            and heard[last].end - heard[first].start <= longest - 2 * _PADDING
            and heard[last].start - heard[last - 1].end < _LONG_GAP
            and tokens[last + 1] - tokens[first] <= _MOST_TOKENS
        ):
            last += 1
        if last < len(heard):
            last = max(range(last, (first + last) // 2, -1), key=lambda n: heard[n].start - heard[n - 1].end)
        end = heard[last - 1].end + _PADDING
        if last < len(heard):
            end = min(end, (heard[last - 1].end + heard[last].start) / 2)
        start = max(to_frames(heard[first].start - _PADDING), floor)
        floor = max(min(to_frames(end), reel.tape.frames), start)
        origin = to_seconds(start)
        yield (
            reel.window(start, floor),
            [replace(w, start=w.start - origin, end=w.end - origin) for w in heard[first:last]],
        )
        first = last


def _tokens(text: str) -> float:
    return sum(
        _TOKENS_PER_DIGIT if c.isdigit() else _TOKENS_PER_ASCII if c.isascii() else _TOKENS_PER_OTHER for c in text
    )


def merged(words: Sequence[Word], timed: Iterator[Word]) -> Iterator[Word]:
    """`words`, with those that were heard taken from `timed`, and the others put at the end of the word before.

    The rough search chose among the readings of a number, where a timer may only guess. So near one, its times hold.
    """
    position = 0.0
    numbers = [any(map(str.isdigit, word.text)) for word in words]
    for n, word in enumerate(words):
        exact = next(timed) if word.heard else None
        if exact and any(numbers[max(n - _NEAR_NUMBER, 0) : n + _NEAR_NUMBER + 1]):
            ceiling = next((later.end for later in words[n + 1 : n + 2] if later.heard), math.inf)
            moved = max(abs(exact.start - word.start), abs(exact.end - word.end))
            exact = exact if moved <= _LEEWAY and position < exact.end < ceiling else word
        if exact and exact.end > max(exact.start, position):
            yield replace(exact, start=max(exact.start, position))
            position = exact.end
        else:
            yield unheard(word.text, position)
