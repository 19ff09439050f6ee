"""JSON-lines manifests, and the names that the results of a corpus run take."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordclock.errors import InputError
from wordclock.formats.reading import interval, naming, number, objects, optional, parse_object, read_text, required
from wordclock.transcript import Word

MANIFEST_SUFFIXES = (".jsonl", ".ndjson")

_AUDIO_KEY = re.compile(r'\s*\{.*"audio(?:_filepath)?"\s*:')


@dataclass(frozen=True, slots=True)
class Row:
    """One recording of a manifest. `line` counts from 1, and the text of `words` is as the manifest gives it."""

    audio: Path
    line: int
    id: str | None = None
    text: str | None = None
    language: str | None = None
    speaker: str | None = None
    duration: float | None = None
    words: tuple[Word, ...] | None = None


def is_manifest(path: Path) -> bool:
    """Whether a file is a manifest. NeMo names its manifests `.json`, so there the first line decides."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.suffix.lower() in MANIFEST_SUFFIXES
    with naming(path):
        return bool(_AUDIO_KEY.match(read_text(path, errors="replace")))


def read_manifest(path: str | os.PathLike[str]) -> list[Row | InputError]:
    """A row or an error for each line that is not blank. Raises InputError if the whole file is unusable."""
    path = Path(path)
    with naming(path):
        text = read_text(path, errors="surrogateescape")
        if not text.strip():
            raise ValueError("the manifest is empty")
    rows: list[Row | InputError] = []
    for line, record in enumerate(text.split("\n"), 1):
        if record.strip():
            try:
                with naming(f"{path}, line {line}"):
                    record.encode()  # Fails if the line held bytes that are not UTF-8.
                    rows.append(_row(parse_object(record.removeprefix("\ufeff")), path.parent, line))
            except InputError as error:
                rows.append(error)
    return rows


def _row(record: dict[str, Any], folder: Path, line: int) -> Row:
    key = "audio_filepath" if "audio_filepath" in record and "audio" not in record else "audio"
    audio = required(record, key, str)
    if not Path(audio).name or "\0" in audio:
        raise ValueError(f'"{key}" must name a file, not {audio!r}')
    if number(record, "offset", 0.0):
        raise ValueError('"offset" is not supported; cut that part of the recording into its own file')
    words = tuple(Word(required(word, "word", str), *interval(word)) for word in objects(record, "words"))
    return Row(
        audio=folder / audio,
        line=line,
        id=_label(record, "id"),
        text=optional(record, "text", str),
        language=optional(record, "language", str) or optional(record, "lang", str),
        speaker=_label(record, "speaker"),
        duration=None if record.get("duration") is None else number(record, "duration"),
        words=None if record.get("words") is None else words,
    )


def _label(record: dict[str, Any], key: str) -> str | None:
    return str(record[key]) if type(record.get(key)) is int else optional(record, key, str)


def result_names(audio: Sequence[Path], root: Path | None = None) -> list[Path]:
    """A relative path for each recording's results, to which the format's extension is appended.

    With `root`, the tree below it is mirrored. Without, the names are the stems if those are unique, and otherwise
    mirror the tree below the recordings' common folder. Names that still clash keep their extensions, and then get a
    number. No two are the same, even to a file system that ignores case.
    """
    stems = [Path(path.stem) for path in audio]
    if root is None and len(set(map(_folded, stems))) == len(stems):
        return stems
    paths = [Path(os.path.normpath(path.absolute())) for path in audio]
    top = os.path.normpath(root.absolute()) if root else os.path.commonpath([path.parent for path in paths])
    files = [path.relative_to(top) for path in paths]
    uses = Counter(_folded(file.with_suffix("")) for file in files)
    names = [file if uses[_folded(file.with_suffix(""))] > 1 else file.with_suffix("") for file in files]
    taken = set(map(_folded, names))
    copies: Counter[str] = Counter()
    for index, name in enumerate(names):
        key = _folded(name)
        copies[key] += 1
        if copies[key] > 1:
            while f"{key}-{copies[key]}" in taken:
                copies[key] += 1
            names[index] = name.with_name(f"{name.name}-{copies[key]}")
    return names


def _folded(name: Path) -> str:
    return unicodedata.normalize("NFC", name.as_posix()).casefold()
