"""Sound whose true word times are known: Flite's speech, and what lies between it."""

import os
import shutil
import subprocess
import tempfile
import wave
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from wordclock.audio.recording import Recording

RATE = 16_000
AUDIBLE_DECIBELS = 35  # Below the peak.
STORY = (
    "The small red boat sank near the harbour wall.",
    "A fisherman jumped into the freezing water.",
    "His sister watched from the kitchen window.",
    "She called the doctor and fetched some blankets.",
    "Several children gathered beside the church.",
    "They thought the storm was very very strange.",
    "Nobody could explain such a sudden change.",
    "The village baker brought cheese and soup.",
    "By midnight the beach was dark and silent.",
    "Seven workers pulled the wreck onto the sand.",
    "A judge from the city asked many questions.",
    "Each witness described a different picture.",
    "The newspaper printed a short dull report.",
    "Summer visitors still search for pieces of wood.",
    "The captain bought a bigger ship last spring.",
    "He painted it yellow with a purple stripe.",
    "His daughter studies physics at college.",
    "She plans to design safer bridges.",
    "Their garden produces apples and potatoes.",
    "Most evenings they play chess by the fire.",
    "The old dog sleeps under the table.",
    "Fresh snow covers the distant mountains.",
    "Tomorrow the market opens before sunrise.",
    "That is the finish of this simple story.",
)


@dataclass(frozen=True, eq=False)
class Sound:
    """`times` holds the start and end of each word of `text`, in seconds. `+` joins two sounds."""

    samples: np.ndarray
    text: str = ""
    times: tuple[tuple[float, float], ...] = ()

    @property
    def seconds(self):
        return len(self.samples) / RATE

    @property
    def audio(self):
        return self.samples, RATE

    def __add__(self, other):
        later = tuple((start + self.seconds, end + self.seconds) for start, end in other.times)
        return Sound(np.append(self.samples, other.samples), f"{self.text} {other.text}".strip(), self.times + later)

    def scaled(self, decibels):
        return replace(self, samples=self.samples * np.float32(10 ** (decibels / 20)))


@cache
def say(text, voice="slt", stretch=1.0):
    """`text` must be spelled as it is spoken, with no digits."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        listing = _synthesise(
            "flite", "-voice", voice, "--setf", f"duration_stretch={stretch}", "-psdur", "-t", text, "-o", path
        )
        with wave.open(str(path)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
    names, ends = zip(*(entry.split(":") for entry in listing.split()), strict=True)
    phones = [(float(ends[n - 1]), float(ends[n])) for n, name in enumerate(names) if name != "pau"]
    # With a comma after each word, Flite's pauses show how many phones each has.
    apart = _synthesise("flite", "-ps", "-t", ", ".join(word.strip(".,?") for word in text.split()), "-o", "none")
    edges = np.cumsum([0, *(len(word.split()) for word in apart.split("pau") if word.strip())])
    assert (len(edges) - 1, edges[-1]) == (len(text.split()), len(phones))
    # Before a pause, Flite counts the fading tail as part of the last phone. There the word ends with its sound.
    levels = np.sqrt(np.convolve(samples**2, np.ones(RATE // 100), "same"))
    audible = np.flatnonzero(levels > levels.max() * 10 ** (-AUDIBLE_DECIBELS / 20)) / RATE
    times = [(phones[a][0], phones[b - 1][1]) for a, b in pairwise(edges)]
    for n, (start, end) in enumerate(times):
        if n + 1 == len(times) or times[n + 1][0] > end:
            times[n] = start, float(audible[audible <= end][-1])
    return Sound(samples, text, tuple(times))


def foreign(text, voice):
    """eSpeak's speech, cut to its sound. It gives no word times, so `times` has the one span of the whole."""
    with tempfile.TemporaryDirectory() as folder:
        _synthesise("espeak-ng", "-v", voice, "-s", "145", "-w", path := Path(folder, "speech.wav"), text)
        samples = Recording(path).read()
    audible = np.flatnonzero(np.abs(samples) > np.abs(samples).max() * 10 ** (-AUDIBLE_DECIBELS / 20))
    samples = samples[audible[0] : audible[-1]]
    return Sound(samples, text, ((0, len(samples) / RATE),))


def read(sentences, voice="slt"):
    return sum((say(sentence, voice) for sentence in sentences), silence(0))


def silence(seconds):
    return Sound(np.zeros(round(seconds * RATE), np.float32))


def pink_noise(seconds, level=0.05):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(round(seconds * RATE)))
    samples = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 20 * seconds))
    return Sound((samples * level / samples.std()).astype(np.float32))


def music(seconds):
    """Plucked major chords, two a second."""
    time = np.arange(RATE // 2) / RATE
    partials = np.outer([1, 1.26, 1.5], np.arange(1, 6)).ravel()
    chords = [
        np.exp(-5 * time) * (np.sin(2 * np.pi * root * np.outer(time, partials)) @ (0.06 / partials))
        for root in (131, 147, 165, 175, 196, 220, 262)
    ]
    return Sound(np.random.default_rng(0).choice(chords, round(2 * seconds)).ravel().astype(np.float32))


def _synthesise(program, *arguments):
    if not shutil.which(program) and os.environ.get("CI") != "true":
        pytest.skip(f"needs a speech synthesiser (apt install {program}, or brew install {program})")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=True).stdout
