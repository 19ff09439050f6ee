"""Timing a text of any length with a model that hears one window at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz

from wordclock.align.anchors import find_anchors
from wordclock.audio.grid import to_frames, to_seconds
from wordclock.audio.window import Window
from wordclock.pipeline.reel import Reel
from wordclock.text.speakers import speaker_for
from wordclock.transcript import Word

_PADDING = 0.8  # Seconds on each side of a window's words.
_LONG_GAP = 3.0
_SHORT_TEXT = 150  # Sounds. A text this short may be too short for anchors,
_ALIKE = 50  # so it need only be this alike, in percent, to some part of what was recognised.
_NEAR = 40  # Sounds from an anchor within which a word counts as heard.
_EVEN_PACE = 0.4  # Between two anchors, the most by which the counts of written and recognised sounds may differ.


def locate(texts: Sequence[str], recognised: Sequence[Word], language: str) -> list[Word]:
    """Rough times for written words, from the recognised words that sound like them."""
    codes: dict[str, int] = {}
    written, heard = (
        [
            bytes(codes.setdefault(phone, len(codes) % 256) for spoken in (sounds or [()])[0] for phone in spoken[0])
            for sounds in speaker_for(language).sounds(words)
        ]
        for words in (texts, [word.text for word in recognised])
    )
    flat_written, flat_heard = b"".join(written), b"".join(heard)
    here, there = find_anchors(np.frombuffer(flat_heard, np.uint8), np.frombuffer(flat_written, np.uint8))
    edges = np.cumsum([0, *map(len, written)])
    if len(here):  # Past the outer anchors, both go on at the same pace.
        here, there = (np.concatenate([[at[0] - _NEAR], at, [at[-1] + _NEAR]]) for at in (here, there))
        span = np.searchsorted(there, edges[:-1]).clip(1, len(there) - 1)
        steps, heard_steps = np.diff(there)[span - 1], np.diff(here)[span - 1]
        near = np.minimum(abs(edges[:-1] - there[span]), abs(edges[:-1] - there[span - 1]))
        inside = (there[0] <= edges[:-1]) & (edges[:-1] <= there[-1])
        found = inside & ((steps <= _NEAR) | (near <= 1) | (abs(steps - heard_steps) <= _EVEN_PACE * steps))
    else:
        match = fuzz.partial_ratio_alignment(flat_written, flat_heard) if len(flat_written) <= _SHORT_TEXT else None
        found = np.full(len(texts), bool(match and match.score >= _ALIKE and flat_heard))
        here = np.array([match.dest_start, match.dest_end] if match else [0, 0])
        there = edges[[0, -1]]
    if not found.any():
        return [Word(text, 0.0, 0.0, 0.0, heard=False) for text in texts]
    moments = np.array(
        [
            np.linspace(word.start, word.end, len(sounds) + 1)[n : n + 2]
            for word, sounds in zip(recognised, heard, strict=True)
            for n in range(len(sounds))
        ]
    )
    firsts, lasts = (
        np.interp(at, there, here).round().astype(int).clip(0, len(moments) - 1) for at in (edges[:-1], edges[1:] - 1)
    )
    return [
        Word(
            text,
            float(moments[first, 0]),
            float(moments[last, 1]),
            _agreement(sounds, flat_heard[first : last + 1]),
            heard=bool(ok and sounds),
        )
        for text, sounds, first, last, ok in zip(texts, written, firsts, lasts, found, strict=True)
    ]


def _agreement(written: bytes, heard: bytes) -> float:
    return round(fuzz.ratio(written, heard) / 100, 3)


def stretches(reel: Reel, words: Sequence[Word], longest: float) -> Iterator[tuple[Window, list[Word]]]:
    """Windows that do not overlap, cut in the widest gaps between the heard words, each with its own words."""
    heard = [word for word in words if word.heard]
    first = floor = 0
    while first < len(heard):
        last = first + 1
        while (
            last < len(heard)
            and heard[last].end - heard[first].start <= longest - 2 * _PADDING
            and heard[last].start - heard[last - 1].end < _LONG_GAP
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


def merged(words: Sequence[Word], timed: Iterator[Word]) -> Iterator[Word]:
    """`words`, with those that were heard taken from `timed`, and the others put at the end of the word before."""
    position = 0.0
    for word in words:
        exact = next(timed) if word.heard else None
        if exact and exact.end > max(exact.start, position):
            yield replace(exact, start=max(exact.start, position))
            position = exact.end
        else:
            yield Word(word.text, position, position, 0.0, heard=False)
