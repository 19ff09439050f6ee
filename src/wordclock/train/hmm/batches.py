"""Training batches: pieces of labelled speech, each put through a made-up room, line and background."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wordclock.audio.grid import HOP, Floats
from wordclock.timers.hmm.scorer import STRIDE, spectra
from wordclock.timers.hmm.states import PAUSE
from wordclock.train import noises
from wordclock.train.hmm.drawls import drawl, filler
from wordclock.train.hmm.labels import Manners, Utterance

_PIECE = 2**16  # Samples: about four seconds, and a fast length for a Fourier transform.
_SPEEDS = tuple(length / _PIECE for length in (57344, 61440, 65536, 65536, 69120, 73728))  # Also fast lengths.
_MOST_BACKGROUNDS = 60  # Of each kind.
_STEPS_PER_BACKGROUND = 30  # A short run hears too few to repay making them all.
_BABBLERS = 6


class Batches:
    def __init__(
        self, utterances: Sequence[Utterance], chances: Sequence[float], manners: Manners, steps: int, seed: int
    ) -> None:
        self._utterances, self._manners = utterances, manners
        self._chances = np.array(chances) / sum(chances)
        rng, count = np.random.default_rng(seed), min(1 + steps // _STEPS_PER_BACKGROUND, _MOST_BACKGROUNDS)
        kinds = (noises.hiss, noises.hiss, noises.hiss, noises.music, noises.music, noises.knocks)
        self._backgrounds = [kind(rng, 2 * _PIECE) for kind in kinds for _ in range(count)]
        self._rumbles = [noises.rumble(rng, 2 * _PIECE) for _ in range(count)]
        self._babbles = [self._babble(rng, 2 * _PIECE) for _ in range(count)]

    def draw(self, rng: Generator, rows: int, frames: int) -> tuple[Floats, NDArray[np.intp]]:
        """Power spectra (rows, groups, STRIDE, bins) and classes (rows, frames). Pieces run on from row to row."""
        pieces: list[tuple[Floats, NDArray[np.intp]]] = []
        while sum(len(labels) for _, labels in pieces) < rows * frames:
            pieces.append(self._piece(rng))
        power, labels = (np.concatenate(parts)[: rows * frames] for parts in zip(*pieces, strict=True))
        return power.reshape(rows, frames // STRIDE, STRIDE, -1), labels.reshape(rows, frames)

    def _piece(self, rng: Generator) -> tuple[Floats, NDArray[np.intp]]:
        utterance = self._utterances[rng.choice(len(self._utterances), p=self._chances)]
        if (manner := rng.random()) < 0.3:
            utterance = (filler if manner < 0.18 else drawl)(rng, utterance, self._manners)
        speed = rng.choice(_SPEEDS)
        taken = round(_PIECE * speed)
        spare = len(utterance.samples) - taken
        # A piece may hang over either end, where there is then only the background, or digital silence.
        first = int(rng.integers(min(spare, 0) - 8000, max(spare, 0) + 8000))
        piece = np.zeros(taken, np.float32)
        held = utterance.samples[max(first, 0) : max(first + taken, 0)]
        piece[max(-first, 0) :][: len(held)] = held
        speechless = rng.random() < 0.07
        samples = self._degrade(rng, piece * (not speechless), speechless)

        hop = round(HOP * 2 ** rng.triangular(-0.4, 0, 0.65))  # A longer hop is faster talk at the same pitch.
        power = spectra(samples, hop)
        # Reading a random point of each frame teaches the network the fraction of it that a state fills.
        positions = (first + (np.arange(len(power)) + rng.random(len(power))) * hop * speed) / HOP
        labels = utterance.classes[np.searchsorted(utterance.starts, positions) - 1]
        labels[speechless | (positions < utterance.starts[0]) | (positions * HOP >= len(utterance.samples))] = PAUSE
        kept = slice(None) if speechless else _near_speech(labels, int(rng.integers(10, 80)))
        return power[kept], labels[kept]

    def _degrade(self, rng: Generator, piece: Floats, speechless: bool) -> Floats:
        spectrum = np.zeros(_PIECE // 2 + 1, np.complex64)
        source = np.fft.rfft(piece, norm="ortho")[: len(spectrum)]
        spectrum[: len(source)] = source
        if rng.random() < 0.25:
            spectrum *= np.fft.rfft(noises.room(rng), _PIECE, norm="ortho")
        samples = noises.unit(np.fft.irfft(spectrum, norm="ortho"))
        if rng.random() < 0.4:
            samples = noises.unit(samples * noises.smooth_curve(rng, _PIECE, 5, knots=10))
        for sounds, chance, below_speech in (  # The last is a range in decibels.
            (self._backgrounds, 1 if speechless else 0.55, (0, 32)),
            (self._backgrounds, 0.1, (10, 35)),
            (self._rumbles, 0.15, (-10, 15)),
            (self._babbles, 0 if speechless else 0.08, (14, 30)),
        ):
            if rng.random() < chance:
                sound = sounds[rng.integers(len(sounds))][rng.integers(_PIECE) :][:_PIECE]
                samples += sound * np.float32(10 ** (-rng.uniform(*below_speech) / 20))
        if rng.random() < 0.12:
            samples = (samples * np.float32(2 ** rng.uniform(-2, 2))).clip(-1, 1)
        if rng.random() < 0.75:
            gains = noises.channel(rng, len(spectrum))
            samples = np.asarray(np.fft.irfft(np.fft.rfft(samples, norm="ortho") * gains, norm="ortho"))
        if rng.random() < 0.25:
            samples += rng.standard_normal(_PIECE, np.float32) * np.float32(
                samples.std() * 10 ** (-rng.uniform(8, 45) / 20)
            )
        return noises.unit(samples) * np.float32(0.03 * 10 ** (rng.normal(0, 7) / 20))

    def _babble(self, rng: Generator, length: int) -> Floats:
        talkers = (self._utterances[n].samples for n in rng.integers(len(self._utterances), size=_BABBLERS))
        return noises.unit(
            np.sum([noises.unit(np.resize(one[::-1], length).astype(np.float32)) for one in talkers], axis=0)
        )


def _near_speech(labels: NDArray[np.intp], margin: int) -> slice:
    spoken = np.flatnonzero(labels != PAUSE)
    return slice(max(spoken[0] - margin, 0), spoken[-1] + margin) if len(spoken) else slice(None)
