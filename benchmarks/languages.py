"""Measure timers on speech whose words nobody has timed, and print a table of docs/new-language.md.

python benchmarks/languages.py MANIFEST LANGUAGE TIMER...
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from material import rows_of, table

from wordclock import Engine, Word
from wordclock.audio.grid import HOP, SAMPLE_RATE, Floats
from wordclock.audio.recording import Recording
from wordclock.text.words import split_words

_AUDIBLE_DB = 25  # Below the loudest 10 ms of a sentence.
_SHORTEST_SOUND = 5  # Frames. A shorter one is a click.
_GAPS = (0.3, 1.5)  # Seconds.
_GAP_LEVEL = 2e-4
_HEADER = ("Timer", "Error at splices, ms", "From `intervals`, ms", "Words heard", "Right texts kept", "Wrong refused")


class Splice(NamedTuple):
    """Sentences end to end. Each has its first and last word's number in `ends`, and its start and end in `times`."""

    audio: tuple[Floats, int]
    text: str
    ends: list[tuple[int, int]]
    times: list[tuple[float, float]]


def splice(clips: Sequence[Floats], texts: Sequence[str]) -> Splice:
    """Each clip is cut to its sound, and has faint noise of a random length on each side."""
    rng, parts, ends, times, words = np.random.default_rng(0), [], [], [], 0
    for clip, text in zip(clips, texts, strict=True):
        parts += [_gap(rng), _sound(clip)]
        start, end = np.cumsum([len(part) for part in parts])[-2:] / SAMPLE_RATE
        times.append((start, end))
        ends.append((words, (words := words + len(split_words(text))) - 1))
    return Splice((np.concatenate([*parts, _gap(rng)]), SAMPLE_RATE), "\n".join(texts), ends, times)


def _gap(rng: np.random.Generator) -> Floats:
    return rng.normal(0, _GAP_LEVEL, round(rng.uniform(*_GAPS) * SAMPLE_RATE)).astype(np.float32)


def _sound(clip: Floats) -> Floats:
    power = (clip[: len(clip) // HOP * HOP].reshape(-1, HOP) ** 2).mean(axis=1)
    audible = power > power.max() * 10 ** (-_AUDIBLE_DB / 10)
    runs = np.flatnonzero(np.convolve(audible, np.ones(_SHORTEST_SOUND), "valid") == _SHORTEST_SOUND)
    return clip[runs[0] * HOP : (runs[-1] + _SHORTEST_SOUND) * HOP]


def splice_error(words: Sequence[Word], spliced: Splice) -> str:
    found = [(words[first].start, words[last].end) for first, last in spliced.ends]
    return _milliseconds(np.subtract(found, spliced.times))


def distance(words: Sequence[Word], others: Sequence[Word]) -> str:
    """Over the words that both timers heard."""
    both = [(one, other) for one, other in zip(words, others, strict=True) if one.heard and other.heard]
    return _milliseconds(np.array([(one.start - other.start, one.end - other.end) for one, other in both]))


def _milliseconds(errors: np.ndarray) -> str:
    return f"{1000 * np.abs(errors).mean():.0f} ({1000 * np.median(np.abs(errors)):.0f})"


def verdicts(engine: Engine, clips: Sequence[Floats], texts: Sequence[str]) -> list[str]:
    """On each clip alone: with its own text, and with that of the clip half the manifest away."""
    right, wrong = (
        [engine.align((clip, SAMPLE_RATE), texts[n - shift]) for n, clip in enumerate(clips)]
        for shift in (0, len(texts) // 2)
    )
    return [
        f"{np.mean([word.heard for result in right for word in result.words]):.1%}",
        f"{sum(result.matches_audio for result in right)} of {len(clips)}",
        f"{sum(not result.matches_audio for result in wrong)} of {len(clips)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("language")
    parser.add_argument("timers", nargs="+")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    rows, options = rows_of(given.manifest), {"language": given.language, "threads": given.threads}
    clips, texts = [Recording(row.audio).read() for row in rows], [row.text or "" for row in rows]
    spliced = splice(clips, texts)
    reference = Engine(timer="intervals", **options).align(spliced.audio, spliced.text).words
    lines = [["intervals", splice_error(reference, spliced), "", "", "", ""]]
    for timer in given.timers:
        engine = Engine(timer=timer, **options)
        words = engine.align(spliced.audio, spliced.text).words
        lines.append([timer, splice_error(words, spliced), distance(words, reference), *verdicts(engine, clips, texts)])
    print(table(_HEADER, lines))


if __name__ == "__main__":
    main()
