"""When each word in a recording was spoken.

>>> import wordclock
>>> for word in wordclock.transcribe("talk.mp4").words:
...     print(word.text, word.start, word.end, word.probability)
"""

from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordclock.errors import InputError, InputWarning, ModelError, OptionError, OutputError, WordclockError
from wordclock.formats import load
from wordclock.formats.scripts import Script, read_script
from wordclock.transcript import Phone, Segment, Span, Transcript, Word

if TYPE_CHECKING:
    from wordclock.audio.recording import Source
    from wordclock.pipeline.engine import Engine

__all__ = [
    "SAMPLE",
    "Engine",
    "InputError",
    "InputWarning",
    "ModelError",
    "OptionError",
    "OutputError",
    "Phone",
    "Segment",
    "Span",
    "Transcript",
    "Word",
    "WordclockError",
    "align",
    "load",
    "read_script",
    "transcribe",
]

# The first import of a subpackage binds its name here, so that must happen before the function `align` is defined.
import_module("wordclock.align")

SAMPLE = Path(__file__).parent / "data" / "sample.flac"
"""A few seconds of synthesised speech. Its text is beside it, as `sample.txt`."""


def transcribe(audio: "Source", *, sample_rate: int | None = None, **options: Any) -> Transcript:
    """The words of a recording, with their times.

    `audio` is a path, a binary file object, or samples with their rate: as a pair, or with `sample_rate`.
    The options are those of `Engine`.
    """
    return _engine(**options).transcribe(_source(audio, sample_rate))


def align(audio: "Source", text: str | Script, *, sample_rate: int | None = None, **options: Any) -> Transcript:
    """Times for the words of `text`, which is a string or what `read_script` returns. The rest is as `transcribe`."""
    return _engine(**options).align(_source(audio, sample_rate), text)


def __getattr__(name: str) -> Any:
    """`Engine` brings in NumPy, Numba and ONNX Runtime, so it is imported on first use."""
    if name != "Engine":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from wordclock.pipeline.engine import Engine

    return Engine


@lru_cache(maxsize=1)
def _engine(**options: Any) -> "Engine":
    engine: Engine = __getattr__("Engine")(**options)
    return engine


def _source(audio: Any, sample_rate: int | None) -> Any:
    return audio if sample_rate is None else (audio, sample_rate)
