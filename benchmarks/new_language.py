"""Measure timers on speech whose words nobody has timed, and print a table of docs/new-language.md.

python benchmarks/new_language.py MANIFEST LANGUAGE TIMER...
"""

import argparse
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from material import rows_of, table

from wordclock import Engine, Word
from wordclock.audio.features import FFT_SIZE
from wordclock.audio.grid import HOP, SAMPLE_RATE, Floats
from wordclock.audio.recording import Recording
from wordclock.text.words import split_words
from wordclock.timers.hmm.scorer import spectra

_HUM_HZ = 150
_VOICE_HZ = 1500
_AUDIBLE_DB = 25  # Below the loudest 10 ms of a sentence.
_LONGEST_DIP = 10  # Frames of quiet within one sound, such as the closure of a stop.
_SHORTEST_VOICE = 6  # Frames.
_PASSAGE = 6  # Sentences.
_GAPS = (0.3, 1.5)  # Seconds.
_GAP_LEVEL = 2e-4
_HEADER = ("Timer", "At splices", "From `intervals`", "Heard", "Heard, all joined", "Right kept", "Wrong refused")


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
    """From the first sound that has a voice in it to the last. That leaves out hum, clicks and breaths."""
    power, hertz = spectra(clip), np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    whole, voice = (power[:, (hertz > _HUM_HZ) & (hertz < top)].sum(axis=1) for top in (SAMPLE_RATE, _VOICE_HZ))
    share = 10 ** (-_AUDIBLE_DB / 10)
    audible = np.flatnonzero(whole > whole.max() * share)
    sounds = np.split(audible, np.flatnonzero(np.diff(audible) > _LONGEST_DIP) + 1)
    voiced = [sound for sound in sounds if (voice[sound] > voice.max() * share).sum() >= _SHORTEST_VOICE]
    return clip[voiced[0][0] * HOP : (voiced[-1][-1] + 1) * HOP]


def align(engine: Engine, passages: Sequence[Splice]) -> list[list[Word]]:
    return [engine.align(passage.audio, passage.text).words for passage in passages]


def splice_error(results: Sequence[Sequence[Word]], passages: Sequence[Splice]) -> str:
    """Over the outer edges of each sentence, where the word at that edge was heard."""
    errors = [
        edge - truth
        for words, passage in zip(results, passages, strict=True)
        for (first, last), (start, end) in zip(passage.ends, passage.times, strict=True)
        for word, edge, truth in ((words[first], words[first].start, start), (words[last], words[last].end, end))
        if word.heard
    ]
    return _milliseconds(errors)


def distance(results: Sequence[Sequence[Word]], others: Sequence[Sequence[Word]]) -> str:
    """Over the words that both timers heard."""
    both = [(a, b) for a, b in zip(chain(*results), chain(*others), strict=True) if a.heard and b.heard]
    return _milliseconds([(a.start - b.start, a.end - b.end) for a, b in both])


def heard(results: Sequence[Sequence[Word]]) -> str:
    return f"{np.mean([word.heard for word in chain(*results)]):.1%}"


def _milliseconds(errors: Sequence[float] | Sequence[tuple[float, float]]) -> str:
    return f"{1000 * np.abs(errors).mean():.0f} ({1000 * np.median(np.abs(errors)):.0f})"


def verdicts(engine: Engine, clips: Sequence[Floats], texts: Sequence[str]) -> list[str]:
    """On each clip alone: with its own text, and with that of the clip half the manifest away."""
    right, wrong = (
        [engine.align((clip, SAMPLE_RATE), texts[n - shift]) for n, clip in enumerate(clips)]
        for shift in (0, len(texts) // 2)
    )
    return [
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
    passages = [splice(clips[n : n + _PASSAGE], texts[n : n + _PASSAGE]) for n in range(0, len(rows), _PASSAGE)]
    reference = align(Engine(timer="intervals", **options), passages)
    lines = [["`intervals`", splice_error(reference, passages), "", heard(reference), "", "", ""]]
    for timer in given.timers:
        engine = Engine(timer=timer, **options)
        results, joined = align(engine, passages), align(engine, [splice(clips, texts)])
        errors = splice_error(results, passages), distance(results, reference)
        lines.append([timer, *errors, heard(results), heard(joined), *verdicts(engine, clips, texts)])
    print(table(_HEADER, lines))


if __name__ == "__main__":
    main()
