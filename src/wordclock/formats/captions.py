"""What subtitles show, and when. The subtitle formats only spell it out."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from wordclock.formats.layout import GAP_SECONDS, MAX_SECONDS, MIN_SECONDS, Limits, lay_out
from wordclock.formats.spacing import is_unspaced
from wordclock.formats.style import SubtitleStyle
from wordclock.transcript import Cue, Segment, Transcript, Word

LINE_COUNT = 2
LINE_WIDTH, UNSPACED_LINE_WIDTH = 42, 16
ENGLISH_SPEED, OTHER_SPEED, UNSPACED_SPEED = 20, 17, 9  # Characters that an adult reads in a second.
SHORTEST = 0.01  # Seconds: the least that every subtitle format can express.


@dataclass(frozen=True, slots=True)
class Caption:
    """Text on screen from `start` to `end`. The segment's text holds the line breaks."""

    start: float
    end: float
    segment: Segment

    @property
    def text(self) -> str:
        return self.segment.text.strip()

    def heard_words(self) -> Iterator[tuple[Word, range]]:
        """Each heard word, with its place in `text`."""
        words = self.segment.words
        stops = accumulate((len(word.text) for word in words[1:]), initial=len(words[0].text.lstrip()))
        for word, stop in zip(words, stops, strict=True):
            if word.heard:
                yield word, range(stop - len(word.text.lstrip()), stop)


def captions(transcript: Transcript, style: SubtitleStyle) -> list[Caption]:
    """The cues that the text came with, unless `style` sets a limit; otherwise new ones."""
    unspaced = is_unspaced(transcript.text)
    segments = list(transcript.segments)
    if style.limits or not all(segment.cue for segment in segments):
        limits = Limits(
            style.max_line_width or (UNSPACED_LINE_WIDTH if unspaced else LINE_WIDTH),
            style.max_line_count or (1 if style.max_words_per_line else LINE_COUNT),
            style.max_words_per_line or sys.maxsize,
        )
        segments = [Segment(tuple(words)) for words in lay_out(segments, limits)]
    speed = UNSPACED_SPEED if unspaced else ENGLISH_SPEED if transcript.language == "en" else OTHER_SPEED
    starts = [next((word.start for word in segment.words if word.heard), None) for segment in segments]
    following = iter([*(start for start in starts if start is not None), math.inf])
    upcoming = next(following)
    result: list[Caption] = []
    for silent, run in groupby(zip(segments, starts, strict=True), key=lambda pair: pair[1] is None):
        if silent:
            cues = [(segment, segment.cue) for segment, _ in run if segment.cue]
            result += _between(cues, result[-1] if result else None, upcoming)
            continue
        for segment, _ in run:
            upcoming = next(following)
            result.append(_timed(segment, speed, upcoming, transcript.duration))
    return result


def _timed(segment: Segment, speed: int, upcoming: float, duration: float) -> Caption:
    """Show the words while they are spoken, and then for as long as reading takes and the next cue allows."""
    heard = [word for word in segment.words if word.heard]
    start, spoken = heard[0].start, heard[-1].end
    wanted = min(max(math.ceil(100 * len(segment.text.strip()) / speed) / 100, MIN_SECONDS), MAX_SECONDS)
    if segment.cue:
        wanted = min(wanted, segment.cue.end - segment.cue.start)
    earliest = min(spoken, max(heard[-1].start + SHORTEST, round((start + spoken) / 2, 2)))
    end = min(max(spoken, start + wanted), upcoming - GAP_SECONDS, duration)
    return Caption(start, round(max(end, earliest), 3), segment)


def _between(cues: list[tuple[Segment, Cue]], previous: Caption | None, upcoming: float) -> Iterator[Caption]:
    """Cues with no speech, such as a sound effect, move with the cue before them and shrink to the room there is."""
    cursor = previous.end if previous else 0.0
    shift = previous.start - previous.segment.cue.start if previous and previous.segment.cue else 0.0
    lengths = [max(SHORTEST, min(cue.end - cue.start, (upcoming - cursor) / len(cues))) for _, cue in cues]
    needed = sum(lengths)
    for (segment, cue), length in zip(cues, lengths, strict=True):
        start = round(min(max(cursor, min(cue.start + shift, upcoming - needed)), upcoming), 3)
        cursor, needed = round(start + length, 3), needed - length
        yield Caption(start, cursor, segment)


def highlights(caption: Caption) -> Iterator[tuple[Caption, range]]:
    """The caption once for each heard word, with that word's place in the text, and once for each pause."""
    cursor = caption.start
    for word, place in caption.heard_words():
        if word.start > cursor:
            yield replace(caption, start=cursor, end=word.start), range(0)
        cursor = min(word.end, caption.end)
        yield replace(caption, start=word.start, end=cursor), place
    if caption.end > cursor:
        yield replace(caption, start=cursor), range(0)
