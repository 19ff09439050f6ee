"""How `align` does outside English: `python benchmarks/every_language.py SPEECH WORK [LANGUAGE...]`.

Nobody has labelled word edges in these languages, so pieces whose edges are known are spliced: phrases from eSpeak NG,
and whole clips of real speech.
"""

import argparse
import subprocess
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from material import Material, table

from wordclock import Engine, Word
from wordclock.audio.grid import HOP, SAMPLE_RATE, Floats
from wordclock.audio.recording import Recording
from wordclock.text.words import split_words

SENTENCES = Path(__file__).with_name("sentences.tsv")  # A language, a sentence cut at bars, and a wrong text.
VOICES = {"no": "nb", "zh": "cmn-latn-pinyin"}
AUDIBLE_DECIBELS = 30  # Below the loudest 10 ms.
REAL = {"kerstin-de": AUDIBLE_DECIBELS, "aishell-dev": 20}  # AISHELL's room is not quiet.
CLIPS = 12
MARGIN = np.zeros(SAMPLE_RATE // 2, np.float32)
HEADER = ("Language", "Right text heard", "Wrong text heard", "Mean error, ms", "Number's worse edge, ms")


class Spliced(NamedTuple):
    """`edges` (pieces, 2) has the start and end of each piece of the text, in seconds."""

    language: str
    samples: Floats
    pieces: list[str]
    edges: Floats
    wrong_text: str


def splice(language: str, pieces: list[str], sounds: Sequence[Floats], gap: Floats, wrong_text: str) -> Spliced:
    parts = [MARGIN, *(part for sound in sounds for part in (sound, gap)), MARGIN]
    edges = np.cumsum([len(part) for part in parts])[:-2].reshape(-1, 2) / SAMPLE_RATE
    return Spliced(language, np.concatenate(parts), pieces, edges, wrong_text)


def trimmed(path: Path, decibels: float) -> Floats:
    samples = Recording(path).read()
    power = np.convolve(samples**2, np.ones(HOP), "same")
    audible = np.flatnonzero(power > power.max() * 10 ** (-decibels / 10))
    return samples[audible[0] : audible[-1]]


def synthesised(work: Path, languages: Sequence[str]) -> Iterator[Spliced]:
    """Each piece is said alone, and they are joined with no gap. In `written=said`, eSpeak cannot read the first."""
    for line in SENTENCES.read_text(encoding="utf-8").splitlines():
        language, sentence, wrong_text = line.split("\t")
        if languages and language not in languages:
            continue
        pieces, sounds = [piece.split("=") for piece in sentence.split("|")], []
        for piece in pieces:
            voice, path = VOICES.get(language, language), work / "piece.wav"
            subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", path, piece[-1]], check=True)
            sounds.append(trimmed(path, AUDIBLE_DECIBELS))
        yield splice(language, [piece[0] for piece in pieces], sounds, MARGIN[:0], wrong_text)


def real(material: Material, languages: Sequence[str]) -> Iterator[Spliced]:
    for name, decibels in REAL.items():
        rows = material.rows(name)[-2 * CLIPS :]
        if languages and rows[0].language not in languages:
            continue
        texts, sounds = [f" {row.text}" for row in rows], [trimmed(row.audio, decibels) for row in rows[:CLIPS]]
        yield splice(rows[0].language, texts[:CLIPS], sounds, MARGIN, "".join(texts[CLIPS:]))


def errors(case: Spliced, words: Sequence[Word]) -> Floats:
    """In milliseconds, as (pieces, 2)."""
    firsts = np.cumsum([0, *(len(split_words(piece)) for piece in case.pieces)])
    return 1000 * np.abs([(words[a].start, words[b - 1].end) for a, b in pairwise(firsts)] - case.edges)


def measure(engine: Engine, case: Spliced) -> list[object]:
    right, wrong = (
        engine.align((case.samples, SAMPLE_RATE), text, case.language).words
        for text in ("".join(case.pieces), case.wrong_text)
    )
    off = errors(case, right)
    numbers = off[[any(map(str.isdigit, piece)) for piece in case.pieces]]
    heard = [f"{np.mean([word.heard for word in words]):.0%}" for words in (right, wrong)]
    return [case.language, *heard, round(off.mean()), round(numbers.max()) if numbers.size else None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("languages", nargs="*")
    arguments = parser.parse_args()
    engine, material = Engine(), Material(arguments.speech, arguments.work)
    for cases in (real(material, arguments.languages), synthesised(arguments.work, arguments.languages)):
        print(table(HEADER, (measure(engine, case) for case in cases)), end="\n\n")


if __name__ == "__main__":
    main()
