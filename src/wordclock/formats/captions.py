"""What subtitles show, and when. The subtitle formats only spell it out."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from wordclock.formats.layout import GAP_SECONDS, MAX_SECONDS, Limits, lay_out, reading_time
from wordclock.formats.spacing import is_unspaced
from wordclock.formats.style import SubtitleStyle
from wordclock.formats.voices import overlapped, shown_names, speech_of
from wordclock.transcript import Segment, Transcript, Word

LINE_COUNT = 2
LINE_WIDTH, UNSPACED_LINE_WIDTH = 42, 16
ENGLISH_SPEED, OTHER_SPEED, UNSPACED_SPEED = 20, 17, 9  # Characters that an adult reads in a second.
SHORTEST = 0.01  # Seconds: the least that every subtitle format can express.
FLICKER = 0.5  # Seconds. A shorter gap between cues is closed to `GAP_SECONDS`.


@dataclass(frozen=True, slots=True)
class Caption:
    """Text on screen from `start` to `end`. The segment's text holds the line breaks.

    `name` is the speaker's, if there are several. `label` shows it in a format that has no place for names. A `shared`
    caption may be on screen with another speaker's.
    """

    start: float
    end: float
    segment: Segment
    name: str = ""
    label: str = ""
    shared: bool = False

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
    limits, names = _limits(transcript, style), shown_names(transcript)
    if style.limits or not all(segment.cue for segment in transcript.segments):
        drafts = sorted(_laid_out(transcript.segments, names, limits), key=lambda draft: draft.start)
    else:
        drafts = list(_kept(transcript.segments, names))
    result: list[Caption] = []
    for spoken, run in groupby(_with_deadlines(drafts), key=lambda pair: bool(speech_of(pair[0].segment))):
        if spoken:
            result += (_timed(draft, limits.speed, deadline, transcript.duration) for draft, deadline in run)
        else:
            silent, deadlines = zip(*run, strict=True)
            result += _between(silent, result[-1] if result else None, deadlines[0])
    return result


def _limits(transcript: Transcript, style: SubtitleStyle) -> Limits:
    width, speed = LINE_WIDTH, ENGLISH_SPEED if transcript.language == "en" else OTHER_SPEED
    if is_unspaced(transcript.text):
        width, speed = UNSPACED_LINE_WIDTH, UNSPACED_SPEED
    return Limits(
        style.max_line_width or width,
        style.max_line_count or (1 if style.max_words_per_line else LINE_COUNT),
        style.max_words_per_line or sys.maxsize,
        style.reading_speed or speed,
    )


def _laid_out(segments: Sequence[Segment], names: dict[str | None, str], limits: Limits) -> Iterator[Caption]:
    """New cues, turn by turn, with the times of their speech. Speakers who talk at once share out the lines."""
    heard = sorted(filter(speech_of, segments), key=lambda one: next(w.start for w in one.words if w.heard))
    turns = groupby(zip(heard, overlapped(heard), strict=True), key=lambda pair: (pair[0].speaker, pair[1]))
    for (speaker, shared), run in turns:
        turn, label = [segment for segment, _ in run], _label(names[speaker])
        indent = min(len(label), limits.width // 2)
        if shared:
            cues = lay_out(turn, replace(limits, width=limits.width - indent, lines=max(1, limits.lines // 2)))
        else:
            cues = lay_out(turn, limits, indent)
        for index, words in enumerate(cues):
            segment = Segment(tuple(words), speaker=speaker)
            yield Caption(segment.start, segment.end, segment, names[speaker], label * (shared or not index), shared)


def _kept(segments: Sequence[Segment], names: dict[str | None, str]) -> Iterator[Caption]:
    """The cues of a subtitle file, with the times of their speech, or their old times if they have none."""
    previous = None
    for segment, shared in zip(segments, overlapped(segments), strict=True):
        name = names[segment.speaker]
        if times := speech_of(segment) or segment.cue:
            yield Caption(times.start, times.end, segment, name, _label(name) * (shared or name != previous), shared)
        previous = None if shared else name


def _label(name: str) -> str:
    return name and f"[{name}] "


def _with_deadlines(drafts: Sequence[Caption]) -> list[tuple[Caption, float]]:
    """Each draft, with the start of the next spoken one that cannot be on screen beside it."""
    anyone = alone = math.inf
    own: dict[str | None, float] = {}
    pairs = []
    for draft in reversed(drafts):
        speaker = draft.segment.speaker
        pairs.append((draft, min(alone, own.get(speaker, math.inf)) if draft.shared else anyone))
        if speech_of(draft.segment):
            anyone = own[speaker] = draft.start
            alone = alone if draft.shared else draft.start
    return pairs[::-1]


def _timed(draft: Caption, speed: int, deadline: float, duration: float) -> Caption:
    """Show the words while they are spoken, and then for as long as reading takes and the next cue allows."""
    start, spoken, cue = draft.start, draft.end, draft.segment.cue
    wanted = reading_time(len(draft.text), speed)
    end = max(spoken, start + (min(wanted, cue.end - cue.start) if cue else wanted))
    if not cue and deadline - end < FLICKER:
        end = max(end, start + MAX_SECONDS)
    last_word = max(word.start for word in draft.segment.words if word.heard)
    earliest = min(spoken, max(last_word + SHORTEST, round((start + spoken) / 2, 2)))
    return replace(draft, end=round(max(min(end, deadline - GAP_SECONDS, duration), earliest), 3))


def _between(drafts: Sequence[Caption], previous: Caption | None, deadline: float) -> Iterator[Caption]:
    """Cues with no speech, such as a sound effect, move with the cue before them and shrink to the room there is."""
    cursor = previous.end if previous else 0.0
    shift = previous.start - previous.segment.cue.start if previous and previous.segment.cue else 0.0
    lengths = [max(SHORTEST, min(draft.end - draft.start, (deadline - cursor) / len(drafts))) for draft in drafts]
    needed = sum(lengths)
    for draft, length in zip(drafts, lengths, strict=True):
        start = round(min(max(cursor, min(draft.start + shift, deadline - needed)), deadline), 3)
        cursor, needed = round(start + length, 3), needed - length
        yield replace(draft, start=start, end=cursor)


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
