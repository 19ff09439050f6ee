"""The interval code of arXiv 2608.24041: word times as tokens among the words.

    relative   <|0.45|> Okay<|0.40|><|0.25|> let's<|0.30|>    a gap before each word, and its length after it
    authors    <|0.45|> Okay<|0.65|> let's<|0.30|>            from one word's start to the next; pauses are lost
    absolute   <|0.45|> Okay<|0.85|><|1.10|> let's<|1.40|>    each start and end, up to 30 s

Times are rounded to 10 ms before their differences are taken, so rounding never adds up. In the two relative forms
`<|5.00|>` means "five seconds, and the next token too", so an interval may be of any length.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from wordclock.errors import InputError
from wordclock.transcript import Word

Form = Literal["relative", "authors", "absolute"]
Item = str | int  # A word, or a timestamp token by its number of ticks.

TICKS_PER_SECOND = 100
LONGEST_INTERVAL = 500
LATEST_TIME = 3000

_TOKEN = re.compile(r"<\|(\d{1,2})\.(\d\d)\|>")


def token_count(form: Form) -> int:
    return 1 + (LATEST_TIME if form == "absolute" else LONGEST_INTERVAL)


def encode(words: Sequence[Word], form: Form = "relative") -> list[Item]:
    items: list[Item] = []
    cursor = 0

    def move_to(seconds: float) -> None:
        nonlocal cursor
        tick = max(round(seconds * TICKS_PER_SECOND), cursor)
        if form != "absolute":
            whole, rest = divmod(tick - cursor, LONGEST_INTERVAL)
            items.extend([*[LONGEST_INTERVAL] * whole, rest])
        elif tick <= LATEST_TIME:
            items.append(tick)
        else:
            raise InputError(
                f"absolute timestamps end at {LATEST_TIME // TICKS_PER_SECOND} s, and cannot say {seconds} s"
            )
        cursor = tick

    for n, word in enumerate(words, 1):
        move_to(word.start)
        items.append(word.text)
        if form != "authors" or n == len(words):
            move_to(word.end)
    return items


def decode(items: Iterable[Item], form: Form = "relative") -> list[Word]:
    events = list(_events(items, form))
    period = 2 if form == "authors" else 3
    texts, starts, ends = events[1::period], events[::period], events[2::period]
    well_formed = len(events) % period == (1 if form == "authors" and texts else 0) and all(
        isinstance(event, str) == (n % period == 1) for n, event in enumerate(events)
    )
    if not well_formed:
        raise InputError(f"the words and timestamps are not in the order of the {form} form")
    return [Word(str(text), float(start), float(end)) for text, start, end in zip(texts, starts, ends, strict=False)]


def write(words: Sequence[Word], form: Form = "relative") -> str:
    """The code as text."""
    if any(_TOKEN.search(word.text) for word in words):
        raise InputError("a word that looks like a timestamp token cannot be written in the interval code")
    return "".join(
        item if isinstance(item, str) else f"<|{item / TICKS_PER_SECOND:.2f}|>" for item in encode(words, form)
    )


def read(text: str, form: Form = "relative") -> list[Word]:
    parts = _TOKEN.split(text)
    items: list[Item] = []
    for n in range(0, len(parts), 3):
        items += [parts[n]] if parts[n].strip() else []
        items += [int("".join(parts[n + 1 : n + 3]))] if n + 1 < len(parts) else []
    return decode(items, form)


def _events(items: Iterable[Item], form: Form) -> Iterator[str | float]:
    """The words, and the times in seconds that the tokens add up to."""
    cursor = 0
    for item in items:
        if isinstance(item, str):
            yield item
            continue
        if item >= token_count(form) or (form == "absolute" and item < cursor):
            raise InputError(f"<|{item / TICKS_PER_SECOND:.2f}|> cannot stand here in the {form} form")
        cursor = item if form == "absolute" else cursor + item
        if form == "absolute" or item != LONGEST_INTERVAL:
            yield cursor / TICKS_PER_SECOND
