"""The sample and frame grids. Frame `i` covers the time from `i` to `i + 1` hops."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SAMPLE_RATE = 16_000
HOP = 160
FRAME_RATE = SAMPLE_RATE // HOP


def to_frames(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def to_seconds(frames: float) -> float:
    """Seconds, to the millisecond."""
    return round(float(frames) / FRAME_RATE, 3)
