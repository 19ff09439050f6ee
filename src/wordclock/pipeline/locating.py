"""Finding a text in a recording whose language has no `hmm` timer."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from wordclock.align.anchors import find_anchors
from wordclock.text.speakers import speaker_for
from wordclock.timers.hmm.tape import Tape
from wordclock.timers.hmm.timer import HmmTimer
from wordclock.transcript import Word

_SHORT_TEXT = 150  # Sounds. A text this short may be too short for anchors,
_ALIKE = 50  # so it need only be this alike, in percent, to some part of what was recognised.
_NEAR = 40  # Sounds from an anchor within which a word counts as heard.
_EVEN_PACE = 0.4  # Between two anchors, the most by which the counts of written and recognised sounds may differ.


def locate(
    texts: Sequence[str], recognised: Sequence[Word], language: str, tape: Tape, listener: HmmTimer
) -> list[Word]:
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
