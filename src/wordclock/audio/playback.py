"""A recording in the forms that a web page needs: a small MP4 audio file, and the outline of its waveform."""

from collections.abc import Iterable
from fractions import Fraction
from typing import IO

import av
import numpy as np

from wordclock.audio.grid import SAMPLE_RATE, Floats

BIT_RATE = 24_000
PEAK_RATE = 200  # Peaks a second.
STEPS_PER_DECIBEL = 2.5  # A peak is one byte, and 255 is full scale.

_SAMPLES_PER_PEAK = SAMPLE_RATE // PEAK_RATE


def encode_for_playback(blocks: Iterable[Floats], file: IO[bytes]) -> bytes:
    """Write blocks of samples to `file`, which must be able to seek, and give their peaks.

    The codec is AAC, which Chrome, Firefox and Safari all play. With MP4's index and its note of the encoder's delay, a
    jump lands on the very sample. In an MP3 file, Chrome misses by up to 60 ms even at a constant bit rate.
    """
    peaks, written = bytearray(), 0
    rest: Floats = np.zeros(0, np.float32)
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono", options={"aac_coder": "fast"})
        stream.bit_rate = BIT_RATE
        for block in filter(len, blocks):
            frame = av.AudioFrame.from_ndarray(block.clip(-1, 1)[None], format="fltp", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), written
            container.mux(stream.encode(frame))
            written += len(block)
            rest = np.concatenate([rest, block])
            whole, rest = np.split(rest, [len(rest) - len(rest) % _SAMPLES_PER_PEAK])
            peaks += _peaks(whole)
        container.mux(stream.encode())
    return bytes(peaks)


def _peaks(samples: Floats) -> bytes:
    heights = np.abs(samples).reshape(-1, _SAMPLES_PER_PEAK).max(axis=1)
    steps = 255 + STEPS_PER_DECIBEL * 20 * np.log10(np.maximum(heights, np.finfo(np.float32).tiny))
    return bytes(steps.round().clip(0, 255).astype(np.uint8))
