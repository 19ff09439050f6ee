"""What the writers of whole corpora take: timed utterances, and a place to put files."""

import json
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from wordclock.transcript import Word

Create = Callable[[Path], AbstractContextManager[BufferedIOBase]]  # Opens a file that appears whole or not at all.


@dataclass(frozen=True, slots=True)
class Media:
    """A recording as its file holds it. `path` is absolute."""

    id: str
    path: Path
    rate: int
    channels: int
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


@dataclass(frozen=True, slots=True)
class Clip:
    """An utterance. All times are on the recording's clock. No two clips of a corpus share an `id`."""

    id: str
    media: Media
    start: float
    end: float
    words: tuple[Word, ...]
    language: str
    speaker: str | None
    channel: int | None
    extra: dict[str, Any] | None

    @property
    def duration(self) -> float:
        return span(self.start, self.end)

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words).strip()


def span(start: float, end: float) -> float:
    """The seconds between two times, without the dust that subtraction leaves."""
    return round(end - start, 7)


def write_records(file: BufferedIOBase, records: Iterable[dict[str, Any]]) -> None:
    """One JSON object a line, without the keys that have no value."""
    for record in records:
        present = {key: value for key, value in record.items() if value is not None}
        file.write(json.dumps(present, ensure_ascii=False).encode() + b"\n")
