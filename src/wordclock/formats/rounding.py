"""Putting times on a format's grid without losing a word's length."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from wordclock.formats.voices import overlapped
from wordclock.transcript import Phone, Span, Transcript, Word


def rounded(transcript: Transcript, ticks_per_second: int) -> Transcript:
    """The transcript in whole ticks. Words stay in order inside the recording, and a heard one lasts a tick or more.

    If speakers talk over one another, the order holds for each of them alone.
    """
    at_once = any(overlapped(transcript.segments))
    lanes = [(segment.speaker if at_once else None, segment) for segment in transcript.segments]
    words: defaultdict[str | None, list[Word]] = defaultdict(list)
    for lane, segment in lanes:
        words[lane] += segment.words
    moved = {lane: _in_order(own, ticks_per_second, transcript.duration) for lane, own in words.items()}
    segments = tuple(replace(s, words=tuple(islice(moved[lane], len(s.words)))) for lane, s in lanes)
    duration = max([round(transcript.duration, 3), *(segment.end for segment in segments)])
    untranscribed = tuple(Span(round(span.start, 3), round(span.end, 3)) for span in transcript.untranscribed)
    return replace(transcript, segments=segments, duration=duration, untranscribed=untranscribed)


def _in_order(words: Sequence[Word], rate: int, duration: float) -> Iterator[Word]:
    ticks = _snap([(word.start, word.end, int(word.heard)) for word in words], rate, 0, round(duration * rate))
    return (_move(word, start, end, rate) for word, (start, end) in zip(words, ticks, strict=True))


def _move(word: Word, first: int, last: int, rate: int) -> Word:
    start, end = first / rate, last / rate
    if not word.phones:
        return word if (start, end) == (word.start, word.end) else replace(word, start=start, end=end)
    least = int(last - first >= len(word.phones))
    ticks = _snap([(phone.start, phone.end, least) for phone in word.phones], rate, first, last)
    edges = [start, *(tick / rate for tick, _ in ticks[1:]), end]
    phones = tuple(Phone(phone.phone, edges[i], edges[i + 1]) for i, phone in enumerate(word.phones))
    return replace(word, start=start, end=end, phones=phones)


def _snap(spans: Sequence[tuple[float, float, int]], rate: int, first: int, last: int) -> list[tuple[int, int]]:
    """Round each (start, end, fewest ticks), so that none overlap and all lie from `first` to `last` if they can."""
    ticks = []
    cursor = first
    for start, end, least in spans:
        opens = max(round(start * rate), cursor)
        cursor = max(round(end * rate), opens + least)
        ticks.append((opens, cursor))
    cursor = max(last, first + sum(least for _, _, least in spans))
    for i in reversed(range(len(ticks))):
        if ticks[i][1] <= cursor:
            break
        ticks[i] = (min(ticks[i][0], cursor - spans[i][2]), cursor)
        cursor = ticks[i][0]
    return ticks
