"""Made-up backgrounds, rooms and lines to put training speech through."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wordclock.audio.grid import SAMPLE_RATE, Floats

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def smooth_curve(rng: Generator, points: int, decibels: float, knots: int = 8) -> Floats:
    """Random gains that change slowly from one point to the next."""
    curve = np.interp(np.linspace(0, 1, points) ** 0.6, np.linspace(0, 1, knots), rng.normal(0, decibels, knots))
    return np.asarray(10 ** (curve / 20), np.float32)


def hiss(rng: Generator, length: int) -> Floats:
    """Noise of any colour, steady or swelling."""
    spectrum = np.fft.rfft(rng.standard_normal(length, np.float32))
    tilt = (np.linspace(0, SAMPLE_RATE / 2, len(spectrum)) + 60) ** -rng.uniform(-0.2, 1.2)
    noise = np.fft.irfft(spectrum * tilt * smooth_curve(rng, len(spectrum), 5, 14), length)
    return unit(noise * smooth_curve(rng, length, rng.choice([0, 0, 4]), 16))


def rumble(rng: Generator, length: int) -> Floats:
    """Gusts of low noise, as from wind, traffic or a knocked microphone."""
    hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) / (1 + (hertz / rng.uniform(40, 200)) ** 3), length)
    return unit(noise * smooth_curve(rng, length, rng.uniform(0, 12), 30))


def knocks(rng: Generator, length: int, spacing: float | None = None) -> Floats:
    """Bursts that die away: at random like clicks and steps, or every `spacing` seconds like drums."""
    sounds = [
        hiss(rng, 8000) * np.exp(-np.arange(8000) / (SAMPLE_RATE * 10 ** rng.uniform(-2.7, -1))) for _ in range(3)
    ]
    starts = np.arange(0, length, int(spacing * SAMPLE_RATE)) if spacing else rng.integers(0, length, 15)
    track = np.zeros(length + 8000)
    for start in starts:
        track[start : start + 8000] += sounds[rng.integers(3)] * rng.uniform(0.3, 1)
    return unit(track[:length])


def music(rng: Generator, length: int) -> Floats:
    """One to four instruments playing in one key, with or without drums."""
    beat, key = rng.uniform(0.12, 0.6), rng.uniform(0, 12)
    track = np.zeros(length + 8 * SAMPLE_RATE)
    for _ in range(rng.integers(1, 5)):
        harmonics = np.arange(1, rng.choice([2, 5, 12, 24]))
        wave = (smooth_curve(rng, len(harmonics), 6) / harmonics ** rng.uniform(0.5, 2)) @ np.sin(
            np.outer(harmonics, np.linspace(0, 2 * np.pi, 1024, endpoint=False))
        )
        octave, attack, decay = rng.integers(0, 4), 10 ** rng.uniform(-2.7, -1), 10 ** rng.uniform(-1, 1)
        vibrato, ring, start = rng.choice([0, 0, 0.004, 0.012]), rng.choice([1, 1, 2]), 0
        chord = np.array([[0], [0], [0, 4, 7], [0, 3, 7]][rng.integers(4)])[:, None]
        while start < length:
            held = int(beat * rng.choice([1, 1, 2, 4]) * SAMPLE_RATE)
            t = np.arange(held * ring) / SAMPLE_RATE
            pitch = 55 * 2 ** (octave + (key + rng.choice(_SCALE) + chord) / 12)
            cycles = pitch * (t + vibrato * np.sin(35 * t) / 35)
            envelope = np.minimum(t / attack, 1) * np.exp(-t / decay) * np.minimum((t[-1] - t) / 0.02, 1)
            track[start : start + len(t)] += wave[(cycles * 1024).astype(int) % 1024].sum(axis=0) * envelope
            start += held
    return unit(unit(track[:length]) + rng.choice([0, 0.3, 0.8]) * knocks(rng, length, beat))


def room(rng: Generator) -> Floats:
    """An impulse response: the direct sound, and a tail that falls by 60 dB in 0.15 to 0.9 s."""
    t = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    tail = rng.standard_normal(len(t)) * 1000 ** (-t / rng.uniform(0.15, 0.9)) * (t > 0.003)
    tail *= 10 ** (-rng.uniform(-3, 15) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(tail, np.float32)


def channel(rng: Generator, bins: int) -> Floats:
    """Gains by frequency: an uneven microphone, and at times a telephone line or a low sample rate."""
    hertz = np.linspace(1, SAMPLE_RATE / 2, bins, dtype=np.float32)
    gains = smooth_curve(rng, len(hertz), 4)
    kind = rng.random()
    if kind < 0.35:
        gains /= 1 + np.exp(
            ((hertz - (rng.uniform(3000, 4000) if kind < 0.25 else rng.uniform(4000, 7500))) / 50).clip(
                max=rng.uniform(6, 14)
            )
        )
    if kind < 0.18:
        gains /= 1 + (rng.uniform(150, 400) / hertz) ** 5
    return gains


def unit(samples: NDArray[Any]) -> Floats:
    """Scaled to a mean power of one."""
    return np.asarray(samples / (np.sqrt(np.mean(samples**2)) + 1e-12), np.float32)


def disturbed(rng: Generator, track: Floats) -> Floats:
    """Speech of unit power at some level, and at times in a room, through a line, or before a background."""
    if rng.random() < 0.5:
        size = 1 << len(track).bit_length()
        spectrum = np.fft.rfft(track, size) * (np.fft.rfft(room(rng), size) if rng.random() < 0.3 else 1)
        track = unit(np.fft.irfft(spectrum * channel(rng, len(spectrum)))[: len(track)])
    if rng.random() < 0.6:
        background = (hiss, hiss, music)[rng.integers(3)](rng, 2**17)
        track = track + np.resize(background, len(track)) * np.float32(10 ** (-rng.uniform(10, 45) / 20))
    return track * np.float32(10 ** (-rng.uniform(18, 45) / 20))
