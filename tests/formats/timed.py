"""Transcripts with known times, for the tests of readers and writers."""

from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st

from wordclock.formats.scripts import Script
from wordclock.text.words import split_words
from wordclock.transcript import Transcript, Word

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
