"""Grouping a stream of timed words into segments."""

from collections.abc import Iterable, Iterator

from wordclock.formats.breaks import CLEAR_PAUSE, LONG_PAUSE, break_cost
from wordclock.text.words import ends_sentence
from wordclock.transcript import Segment, Word

MAX_SECONDS = 30.0
MAX_WORDS = 80
WRAPPED_LINE = 60  # Characters. A line this long was probably broken by an editor, not by its author.


def group_words(words: Iterable[Word]) -> Iterator[Segment]:
    """Yield each segment as soon as the word after it arrives.

    A segment ends at a sentence's end, a long pause or a deliberate line break. One that grows too long is cut at the
    best place in its second half.
    """
    held: list[Word] = []
    for word in words:
        if held and _starts_segment(held, word):
            yield Segment(tuple(held))
            held = []
        held.append(word)
        if len(held) > MAX_WORDS or word.end - next((w for w in held if w.heard), word).start > MAX_SECONDS:
            places = reversed(range(max(1, len(held) // 2), len(held)))
            if cut := min(places, key=lambda i: break_cost(held, i), default=0):
                yield Segment(tuple(held[:cut]))
                held = held[cut:]
    if held:
        yield Segment(tuple(held))


def _starts_segment(held: list[Word], word: Word) -> bool:
    if ends_sentence(held[-1].text, word.text):
        return True
    pause = word.start - next((w.end for w in reversed(held) if w.heard), word.start) if word.heard else 0.0
    text = word.text.lstrip()
    line_breaks = word.text.count("\n", 0, len(word.text) - len(text))
    if line_breaks != 1:
        return line_breaks > 1 or pause >= LONG_PAUSE
    line = "".join(w.text for w in held).rpartition("\n")[2]
    return pause >= CLEAR_PAUSE or (len(line) < WRAPPED_LINE and not text[:1].islower())
