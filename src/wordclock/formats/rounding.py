"""Putting times on a format's grid without losing a word's length."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from wordclock.transcript import Phone, Segment, Span, Transcript, Word


def rounded(transcript: Transcript, ticks_per_second: int) -> Transcript:
    """The transcript in whole ticks. Words stay in order inside the recording, and a heard one lasts a tick or more."""
    words = transcript.words
    spans = [(word.start, word.end, int(word.heard)) for word in words]
    ticks = _snap(spans, ticks_per_second, 0, round(transcript.duration * ticks_per_second))
    moved = (_move(word, start, end, ticks_per_second) for word, (start, end) in zip(words, ticks, strict=True))
    segments = tuple(Segment(tuple(islice(moved, len(s.words))), s.cue) for s in transcript.segments)
    duration = max(round(transcript.duration, 3), segments[-1].end if segments else 0.0)
    untranscribed = tuple(Span(round(span.start, 3), round(span.end, 3)) for span in transcript.untranscribed)
    return Transcript(segments, transcript.language, duration, untranscribed)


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
