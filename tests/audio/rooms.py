"""What two microphones in one room pick up."""

import numpy as np

from speech import RATE

DELAY = 60  # Samples for sound to cross the table.


def interview(left, right, bleed, echo=0.0):
    """As (2, samples). Each voice reaches the far microphone `bleed` decibels down, and rings for `echo` seconds."""
    rng, ringing = np.random.default_rng(0), round(echo * RATE)
    tail = rng.standard_normal(ringing) * np.logspace(0, -3, ringing)
    path = np.concatenate([np.zeros(DELAY), [np.linalg.norm(tail) or 1], tail])
    path *= 10 ** (bleed / 20) / np.linalg.norm(path)
    voices, size = np.stack([left, right]), 1 << (len(left) + len(path)).bit_length()
    far = np.fft.irfft(np.fft.rfft(voices[::-1], size) * np.fft.rfft(path, size))[:, : len(left)]
    return voices + far + rng.normal(0, 0.0005, voices.shape)
