"""Audio or video as a stream of 16 kHz mono samples, on the clock that a media player shows."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from wordclock.audio.grid import HOP, SAMPLE_RATE, Floats
from wordclock.errors import InputError, InputWarning

Source = str | os.PathLike[str] | BinaryIO | tuple[NDArray[Any], int]

MAX_HOURS = 48
_BLOCK_SECONDS = 10
_CLOCK_SLACK = 0.03  # Seconds that a timestamp may stray from the sample count, through rounding in the container.
_CLOCK_RESET = 1.0  # A timestamp that goes back by more seconds than this starts a new clock, as in joined streams.
_SHORTFALL = 0.5  # Seconds by which the sound may fall short of its declared length.
_MAX_CHANNELS = 64


class Recording:
    """Iterate once for blocks of samples. `seconds` grows as they are read; `expected_seconds` is the header's claim."""

    def __init__(self, source: Source) -> None:
        self.name = "audio" if isinstance(source, tuple) else _name_of(source)
        self.expected_seconds: float | None = None
        self._source = source
        self._samples = 0

    @property
    def seconds(self) -> float:
        return self._samples / SAMPLE_RATE

    def __iter__(self) -> Iterator[Floats]:
        source = self._source
        blocks = self._slice(*source) if isinstance(source, tuple) else self._decode(source)
        try:
            for block in _mix_down(blocks):
                if not np.isfinite(block).all():
                    raise InputError(f"{self.name}: some samples are not numbers (NaN or infinity)")
                self._samples += len(block)
                self._check_length(self.seconds)
                yield block
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: not audio or video that can be decoded ({error.strerror})") from error
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or error}") from error
        if self._samples < HOP:
            raise InputError(f"{self.name}: holds no sound")

    def read(self) -> Floats:
        """The whole recording at once."""
        return np.concatenate(list(self))

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_HOURS * 3600:
            raise InputError(f"{self.name}: longer than the limit of {MAX_HOURS} hours")

    def _slice(self, samples: NDArray[Any], rate: int) -> Iterator[Floats]:
        samples = np.atleast_2d(samples)
        if samples.shape[0] > samples.shape[1]:
            samples = samples.T
        if (
            samples.ndim > 2
            or len(samples) > _MAX_CHANNELS
            or samples.dtype.name not in ("int16", "int32", "float16", "float32", "float64")
        ):
            raise InputError(
                f"samples must be floats, int16 or int32 in one or two axes, not {samples.dtype} {samples.shape}"
            )
        if not 1000 <= rate <= 768_000:
            raise InputError(f"{rate} is not a sample rate in hertz")
        self.expected_seconds = samples.shape[1] / rate
        scale = np.float32(1 / np.iinfo(samples.dtype).max if samples.dtype.kind == "i" else 1)
        resampler = _Resampler()
        for start in range(0, samples.shape[1] if samples.size else 0, int(rate) * _BLOCK_SECONDS):
            block = samples[:, start : start + int(rate) * _BLOCK_SECONDS].astype(np.float32) * scale
            packed = np.ascontiguousarray(block.T).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=f"{len(block)} channels")
            frame.sample_rate = int(rate)
            yield from resampler.feed(frame)
        yield from resampler.flush()

    def _decode(self, source: str | os.PathLike[str] | BinaryIO) -> Iterator[Floats]:
        with Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as file:
            if file.seekable() and not _has_bytes(file):
                raise InputError(f"{self.name}: the file is empty")
            # With no protocol allowed, a playlist cannot make the decoder open another file or a URL.
            with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
                yield from self._follow_clock(container)

    def _follow_clock(self, container: InputContainer) -> Iterator[Floats]:
        """Place each frame at its timestamp: a late one follows silence, and an early one is dropped."""
        if not container.streams.audio:
            raise InputError(f"{self.name}: has no audio track")
        stream = max(container.streams.audio, key=lambda track: av.stream.Disposition.default in track.disposition)
        if container.duration:
            self.expected_seconds = container.duration / av.time_base
            self._check_length(self.expected_seconds)
        origin = max(container.start_time or 0, 0) / av.time_base
        resampler, position, damaged = _Resampler(), 0.0, False
        for frame in _decode_frames(container, stream):
            if frame is None:
                damaged = True
                continue
            lag = 0.0 if frame.time is None else frame.time - origin - position
            if lag < -_CLOCK_RESET:
                origin += lag
            elif lag < -max(_CLOCK_SLACK, frame.samples / frame.sample_rate):
                continue
            elif lag > _CLOCK_SLACK:
                self._check_length(position + lag)
                yield from resampler.flush()
                yield from _silence(round(lag * SAMPLE_RATE))
                position += lag
            position += frame.samples / frame.sample_rate
            yield from resampler.feed(frame)
        yield from resampler.flush()
        declared = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
        if position and (damaged or position < declared - _SHORTFALL):
            message = f"{self.name}: truncated or damaged; using the {position:.1f} s that it holds"
            warnings.warn(message, InputWarning, stacklevel=2)


class _Resampler:
    """Turns frames into 16 kHz blocks of (samples, channels). Frames are pooled first, as each conversion is slow."""

    def __init__(self) -> None:
        self._kind: tuple[int, str, str] | None = None

    def feed(self, frame: av.AudioFrame) -> Iterator[Floats]:
        kind = (frame.sample_rate, frame.format.name, frame.layout.name)
        if kind != self._kind:
            yield from self.flush()
            self._kind, self._pool = kind, av.AudioFifo()
            self._converter = av.AudioResampler("flt", rate=SAMPLE_RATE)
        frame.pts = None
        self._pool.write(frame)
        if self._pool.samples >= _BLOCK_SECONDS * frame.sample_rate:
            yield from self._convert(self._pool.read())

    def flush(self) -> Iterator[Floats]:
        if self._kind:
            self._kind = None
            if self._pool.samples:
                yield from self._convert(self._pool.read())
            yield from self._convert(None)

    def _convert(self, frame: av.AudioFrame | None) -> Iterator[Floats]:
        for converted in self._converter.resample(frame):
            yield np.asarray(converted.to_ndarray(), np.float32).reshape(converted.samples, -1)


def _name_of(source: str | os.PathLike[str] | BinaryIO) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "name", "audio"))


def _has_bytes(file: BinaryIO) -> bool:
    start = file.tell()
    found = bool(file.read(1))
    file.seek(start)
    return found


def _decode_frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame | None]:
    """Yield the frames that can be decoded, and None wherever the file is damaged."""
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
                if packet.is_corrupt:
                    yield None
            except av.InvalidDataError:
                yield None
    except (av.InvalidDataError, av.EOFError):
        yield None


def _silence(samples: int) -> Iterator[Floats]:
    step = _BLOCK_SECONDS * SAMPLE_RATE
    for start in range(0, samples, step):
        yield np.zeros((min(step, samples - start), 1), np.float32)


def _mix_down(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Average the channels, turning one of a stereo pair over where the two would cancel."""
    for block in blocks:
        if block.shape[1] == 2:
            left, right = block.T
            opposed = 4 * (left * right).sum() < -(left * left + right * right).sum()
            yield (left - right if opposed else left + right) / 2
        else:
            yield block.mean(axis=1)
