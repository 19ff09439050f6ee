"""Transcripts with known times, for the tests of readers and writers."""

from dataclasses import replace
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st

from wordclock.formats.scripts import Script
from wordclock.text.words import split_words
from wordclock.transcript import Segment, Transcript, Word

VERSION_1 = Path(__file__).parent / "data" / "version1.json"
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def timed_words(text, length=0.3, pauses=None, unheard=()):
    """Words of equal length from 0 s on, with `pauses[i]` seconds before word `i`."""
    words, clock = [], 0.0
    for index, word in enumerate(split_words(text)):
        start = round(clock + (pauses or {}).get(index, 0), 6)
        heard = word.strip() not in unheard
        clock = round(start + length * heard, 6)
        words.append(Word(word, start, clock, float(heard), heard))
    return words


def timed(script, duration=600.0, language="en", **options):
    script = Script(script) if isinstance(script, str) else script
    return Transcript(script.segments(timed_words(script.text, **options)), language, duration)


def conversation(*turns, length=0.3):
    """Each turn is a speaker, a start and a text. The speakers get channels in order of appearance."""
    speakers = list(dict.fromkeys(speaker for speaker, *_ in turns))
    segments = [
        Segment(tuple(timed_words(text, length, {0: start})), speaker=speaker, channel=speakers.index(speaker))
        for speaker, start, text in turns
    ]
    return _joined(segments, 600.0)


def _joined(segments, duration):
    segments = sorted(segments, key=lambda segment: segment.start)
    for i, segment in enumerate(segments):
        first, *rest = segment.words
        segments[i] = replace(segment, words=(replace(first, text=" " * (i > 0) + first.text.lstrip()), *rest))
    return Transcript(tuple(segments), "en", duration)


@st.composite
def calls(draw):
    """Two speakers who take no notice of each other."""
    sides = draw(transcripts()), draw(transcripts())
    segments = [replace(s, speaker="AB"[n], channel=n) for n, side in enumerate(sides) for s in side.segments]
    return _joined(segments, max(side.duration for side in sides))


@st.composite
def transcripts(draw):
    tokens = [
        "a",
        "the",
        "and",
        "Yes.",
        "boat,",
        "extraordinary",
        "我",
        "书。",
        "<b>",
        "{\\b1}",
        '"',
        "-->",
        "x\\N",
        "&",
    ]
    pieces = st.tuples(st.sampled_from([" ", " ", " ", "\t", "\n", "\n\n"]), st.sampled_from(tokens))
    text = "".join(map("".join, draw(st.lists(pieces, max_size=30))))
    words, clock = [], 0.0
    for word in split_words(text):
        start = clock + draw(st.sampled_from([0, 0, 0, 0.0004, 0.05, 0.5, 3]))
        length = draw(st.sampled_from([0, 0.0002, 0.004, 0.07, 0.3, 0.3, 1.2345]))
        clock = start + length
        words.append(Word(word, start, clock, 0.5, heard=length > 0))
    return Transcript(Script(text).segments(words), "en", max(1.0, clock + draw(st.sampled_from([0, 2]))))
