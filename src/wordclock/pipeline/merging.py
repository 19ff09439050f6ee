"""One transcript from those of a recording's parts or channels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wordclock.audio.grid import to_frames
from wordclock.formats.spacing import spaced
from wordclock.pipeline.speech import untranscribed
from wordclock.transcript import Phone, Segment, Span, Transcript, Word


def shifted(transcript: Transcript, offset: float, duration: float) -> Transcript:
    """The transcript of a part that starts at `offset`, on the clock of a recording that lasts for `duration`."""

    def times(span: Word | Phone | Span) -> tuple[float, float]:
        return min(round(span.start + offset, 3), duration), min(round(span.end + offset, 3), duration)

    def move(word: Word) -> Word:
        start, end = times(word)
        return replace(word, start=start, end=end, phones=tuple(Phone(p.phone, *times(p)) for p in word.phones))

    segments = tuple(replace(segment, words=tuple(map(move, segment.words))) for segment in transcript.segments)
    return Transcript(segments, transcript.language, duration, tuple(Span(*times(s)) for s in transcript.untranscribed))


def merged(transcripts: Sequence[Transcript], audio: object) -> Transcript:
    """The segments of transcripts on one clock, in order of their starts. The language is that of most words."""
    segments = sorted((segment for one in transcripts for segment in one.segments), key=lambda segment: segment.start)
    words: Counter[str] = Counter()
    for one in transcripts:
        words[one.language] += len(one.words)
    duration = transcripts[0].duration
    speaking = np.zeros(to_frames(duration), bool)
    for span in (span for one in transcripts for span in one.untranscribed):
        speaking[to_frames(span.start) : to_frames(span.end)] = True
    missed = tuple(Span(s.start, min(s.end, duration)) for s in untranscribed(speaking, 0, covered(segments)))
    return Transcript(tuple(_joined(segments)), words.most_common(1)[0][0], duration, missed, audio)


def _joined(segments: Sequence[Segment]) -> Iterator[Segment]:
    """Each segment with the white space that it needs after its new neighbour."""
    for segment, text in zip(segments, spaced(segment.text.lstrip() for segment in segments), strict=True):
        first, *rest = segment.words
        space = text.removesuffix(segment.text.lstrip())
        yield replace(segment, words=(replace(first, text=space + first.text.lstrip()), *rest))


def covered(segments: Sequence[Segment]) -> Iterator[Word]:
    """The heard words in order, each without the time that an earlier one covers."""
    reached = 0.0
    for word in sorted((word for segment in segments for word in segment.words), key=lambda word: word.start):
        if word.heard and word.end > reached:
            yield replace(word, start=max(word.start, reached))
            reached = word.end
