"""A recording that is decoded once and kept on disk, so that any part of it can be read, any number of times."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from wordclock.audio.grid import HOP, SAMPLE_RATE, Floats
from wordclock.audio.recording import Decoded, Recording, Source
from wordclock.errors import InputError, spooling

_IN_MEMORY = 2**23  # Bytes for each channel.
_BLOCK = 1000 * HOP
_SAMPLE_BYTES = np.float32().itemsize


class Spool:
    """Any number of threads may read it."""

    def __init__(self, name: str, files: list[IO[bytes]], samples: int) -> None:
        self.name, self.channels, self.seconds = name, len(files), samples / SAMPLE_RATE
        self._files, self._samples, self._lock = files, samples, threading.Lock()

    def blocks(self, first: int = 0, last: int | None = None, channel: int | None = None) -> Iterator[Floats]:
        """The samples from `first` to `last`, as (samples, channels). All blocks but the last hold whole frames."""
        files = self._files if channel is None else [self._files[channel]]
        last = self._samples if last is None else last
        for start in range(first, last, _BLOCK):
            block = np.zeros((len(files), min(_BLOCK, last - start)), np.float32)
            with self._lock:
                for row, file in zip(block, files, strict=True):
                    file.seek(start * _SAMPLE_BYTES)
                    samples = np.frombuffer(file.read(row.nbytes), np.float32)
                    row[: len(samples)] = samples
            yield block.T

    def part(self, name: str, start: float = 0, end: float = float("inf"), channel: int | None = None) -> Decoded:
        """The sound between two times, of one channel or all. It may end early, where the recording does."""
        if channel is not None and channel >= self.channels:
            raise InputError(f"{name}: there is no channel {channel}; counting from 0, the last is {self.channels - 1}")
        if start >= self.seconds:
            raise InputError(f"{name}: starts after the end of the recording, which lasts {self.seconds:.2f} s")
        first, last = (round(min(time, self.seconds) * SAMPLE_RATE) for time in (start, end))
        return Decoded(name, (last - first) / SAMPLE_RATE, partial(self.blocks, first, last, channel))


@contextmanager
def open_spool(source: Source, mixed: bool = False) -> Iterator[Spool]:
    """Decode a recording. If it is `mixed`, only the mix of its channels is kept."""
    recording, samples = Recording(source), 0
    files: list[IO[bytes]] = []
    with ExitStack() as stack:
        with spooling(recording.name):
            for block in (block[:, None] for block in recording) if mixed else recording.channels():
                while len(files) < block.shape[1]:
                    files.append(stack.enter_context(SpooledTemporaryFile(_IN_MEMORY)))
                for file, channel in zip(files, block.T, strict=False):
                    file.seek(samples * _SAMPLE_BYTES)  # A channel that was absent for a while is silent there.
                    file.write(channel.tobytes())
                samples += len(block)
        yield Spool(recording.name, files, samples)
