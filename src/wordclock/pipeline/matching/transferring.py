"""Carrying word times from one take or edit of a recording to another."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from wordclock.align.dtw import Doubles, Indices
from wordclock.audio.grid import FRAME_RATE, to_frames, to_seconds
from wordclock.audio.recording import Recording, Source
from wordclock.errors import InputError, InputWarning
from wordclock.formats.rounding import rounded
from wordclock.pipeline.matching.takes import Pairs, pair_frames, read_take
from wordclock.pipeline.merging import covered
from wordclock.pipeline.options import Options
from wordclock.pipeline.speech import untranscribed
from wordclock.transcript import Phone, Segment, Transcript, Word, unheard

Timed = TypeVar("Timed", Word, Phone)

_SLACK = 1.0  # Seconds by which a transcript and its recording may differ in length.
_INSERTION = to_frames(0.2)  # New speech of this length cannot be inside a word.
_SCRAP = to_frames(0.06)  # A shorter part at the end of a word does not take the word across a gap.
_LEAST_PAIRED = 0.5  # Of a word's frames,
_PAUSE_WEIGHT = 0.05  # among which a pause counts for this little. Other tools' words take in pauses.
_NEARBY = to_frames(1.5)
_SHORTFALL = 0.4  # A word that is this much less like its new place than its neighbours are was squeezed in there.
_SURE_LIKENESS = 0.8
_FAINT = 0.1  # Energy. A word with much less than this lies in silence, and is like any other silence.


def transfer(transcript: Transcript, from_audio: Source, to_audio: Source, options: Options) -> Transcript:
    """`transcript`, whose times are those of `from_audio`, with the times of `to_audio`."""
    source, target = Recording(from_audio), Recording(to_audio)
    old = read_take(source, options)
    _check_fit(transcript, source)
    new = read_take(target, options)
    weights, spoken = np.where(old.speaking, 1, _PAUSE_WEIGHT), np.cumsum(np.append(0, new.speaking))
    carry = partial(_carried, pairs=pair_frames(old, new), weights=weights, spoken=spoken)
    segments = tuple(_segments(transcript.segments, carry))
    moved = rounded(Transcript(segments, transcript.language, round(target.seconds, 3), audio=target.source), 1000)
    return replace(moved, untranscribed=tuple(untranscribed(new.speaking, 0, covered(moved.segments))))


def _check_fit(transcript: Transcript, source: Recording) -> None:
    """Catch recordings that were given the wrong way round. Other tools' results have no length but their words'."""
    last = max((word.end for word in transcript.words), default=0.0)
    if last > source.seconds + _SLACK:
        raise InputError(
            f"{source.name}: lasts {source.seconds:.1f} s, but the words go on to {last:.1f} s; "
            "name first the recording that they were timed on"
        )
    if transcript.duration > last and abs(transcript.duration - source.seconds) > _SLACK:
        message = (
            f"{source.name}: lasts {source.seconds:.1f} s, but the words were timed on {transcript.duration:.1f} s"
        )
        warnings.warn(message, InputWarning, stacklevel=2)


def _carried(word: Word, pairs: Pairs, weights: Doubles, spoken: Indices) -> Word | None:
    """The word at its new times, if it is there.

    `weights` say how much each old frame counts, and `spoken` how many of the new frames before each are speech.
    """
    first = math.floor(word.start * FRAME_RATE)
    last = max(math.ceil(word.end * FRAME_RATE), first + 1)
    own: Indices = np.arange(*np.searchsorted(pairs.old, [first, last]))
    if not word.heard or not len(own):
        return None
    own = _unbroken(own, pairs.new, spoken)
    likeness, nearby = (_likeness(pairs, max(own[0] - reach, 0), own[-1] + 1 + reach) for reach in (0, _NEARBY))
    if weights[pairs.old[own]].sum() < _LEAST_PAIRED * weights[first:last].sum() or likeness < nearby - _SHORTFALL:
        return None
    old_edges, new_edges = (pairs.old[own, None] + [0, 1]).ravel(), pairs.new[own].ravel()

    def moved(part: Timed) -> Timed:
        start, end = map(to_seconds, np.interp([part.start * FRAME_RATE, part.end * FRAME_RATE], old_edges, new_edges))
        return replace(part, start=start, end=end)

    probability = round(min(word.probability, likeness / _SURE_LIKENESS), 3)
    return replace(moved(word), probability=probability, phones=tuple(map(moved, word.phones)))


def _likeness(pairs: Pairs, start: int, end: int) -> float:
    """1 if these pairs hold the same sound, and about 0 if they are unrelated."""
    return max(float((pairs.shared[start:end].sum() + _FAINT) / (pairs.energy[start:end].sum() + _FAINT)), 0.0)


def _unbroken(own: Indices, new: Doubles, spoken: Indices) -> Indices:
    """Of a word's pairs, the longest run with no speech put into it, less the scraps that a gap parts from its ends."""
    put_in = spoken[new[own[1:], 0].astype(np.intp)] - spoken[new[own[:-1], 1].astype(np.intp)]
    own = max(np.split(own, np.flatnonzero(put_in >= _INSERTION) + 1), key=len)
    parts = np.split(own, np.flatnonzero(new[own[1:], 0] > new[own[:-1], 1]) + 1)
    solid = [part for part in parts if len(part) > _SCRAP] or [max(parts, key=len)]
    return np.asarray(own[(solid[0][0] <= own) & (own <= solid[-1][-1])])


def _segments(segments: Iterable[Segment], carry: Callable[[Word], Word | None]) -> Iterator[Segment]:
    """A word that is not there lies at the end of the word before, unless that is another speaker's, said over it."""
    latest: dict[str | None, tuple[float, float]] = {}  # The old and the new end of each speaker's last word.
    for segment in segments:
        words = []
        for word in segment.words:
            before = (new for speaker, (old, new) in latest.items() if speaker == segment.speaker or old <= word.start)
            position = max(before, default=0.0)
            words.append(carry(word) or unheard(word.text, position))
            latest[segment.speaker] = word.end, words[-1].end
        yield replace(segment, words=tuple(words))
