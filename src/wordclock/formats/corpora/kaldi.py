"""Kaldi data folders."""

import re
import wave
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from wordclock.errors import InputError, OutputError
from wordclock.formats.corpora.clips import Clip, Create, Media, span
from wordclock.formats.corpora.names import Numbering, folded
from wordclock.formats.corpora.rows import Row, audio_file, each, numbered, read_listing
from wordclock.formats.reading import NOT_TEXT, naming, number
from wordclock.formats.tables import ctm_line

T = TypeVar("T")

TABLES = ("wav.scp", "segments", "text", "utt2spk", "utt2lang")
"""The files that are read."""

_COMMAND = re.compile(r"^\||\|\s*$")
_NOT_A_FILE = re.compile(r"^-$|:\d+(\[.*\])?$")  # Standard input, or a place in an archive.
_NOT_IN_TOKENS = re.compile(r"[\s\x00-!\x7f]")
_JOINERS = "-!"  # Between a speaker and an id. The second sorts before all that a token may hold, so it cannot fail.
_TO_THE_END = -1


class _Table(Generic[T]):
    """A file's values by the first word of their lines. `keys` also has those of the lines that are bad."""

    def __init__(self, path: Path, parse: Callable[[str, str, int], T]) -> None:
        self.values: dict[str, T] = {}
        self.keys: set[str] = set()
        self._parse = parse
        with naming(path):
            text = read_listing(path) if path.exists() else ""
            if "\0" in text:
                raise ValueError(NOT_TEXT)
        self.errors = [error for error in each(path, numbered(text), self._add) if error]

    def _add(self, line: str, number: int) -> None:
        key, *rest = line.split(maxsplit=1)
        if key in self.keys:
            raise ValueError(f"{key} is listed twice")
        self.keys.add(key)
        self.values[key] = self._parse(key, "".join(rest).strip(), number)


def read_kaldi(folder: Path) -> list[Row | InputError]:
    """A row for each utterance, and an error for each bad line. A recording that is refused gives one error in all."""

    def recording(key: str, source: str, line: int) -> Row:
        return Row(_file(source, folder), line, key, recording=key, listing=folder / "wav.scp")

    def segment(key: str, fields: str, line: int) -> Row | None:
        name, start, end, channel = _segment_fields(fields)
        if name not in recordings.keys:
            raise ValueError(f"wav.scp has no recording {name}")
        if name not in recordings.values:
            return None
        duration = None if end == _TO_THE_END else span(start, end)
        audio = recordings.values[name].audio
        return Row(audio, line, key, duration=duration, offset=start, channel=channel, recording=name, listing=listing)

    def text(key: str, words: str, line: int) -> str:
        if key not in utterances.keys:
            raise ValueError(f"{listing.name} has no {key}")
        return words

    recordings = _Table(folder / "wav.scp", recording)
    if not recordings.keys:
        raise InputError(f"{folder / 'wav.scp'}: lists no recordings")
    listing = folder / ("segments" if (folder / "segments").exists() else "wav.scp")
    segments = _Table(folder / "segments", segment)
    utterances = segments if listing.name == "segments" else recordings
    if not utterances.keys:
        raise InputError(f"{listing}: lists no utterances")
    texts = _Table(folder / "text", text)
    speakers = _Table(folder / "utt2spk", lambda key, name, line: name if name and name != key else None)
    languages = _Table(folder / "utt2lang", lambda key, code, line: code or None)
    rows = [
        replace(row, text=texts.values.get(key), speaker=speakers.values.get(key), language=languages.values.get(key))
        for key, row in utterances.values.items()
        if row
    ]
    return [*recordings.errors, *segments.errors, *texts.errors, *speakers.errors, *languages.errors, *rows]


def _file(source: str, folder: Path) -> Path:
    if _COMMAND.search(source):
        raise ValueError("the source is a command, and wordclock runs none; give the path of a file")
    if _NOT_A_FILE.search(source):
        raise ValueError("the source is standard input or a place in an archive; give the path of a file")
    return audio_file(source, Path(), folder)


def _segment_fields(line: str) -> tuple[str, float, float, int | None]:
    fields = line.split()
    if len(fields) not in (3, 4) or not all(map(str.isdecimal, fields[3:])):
        raise ValueError("expected an utterance, a recording, a start, an end and perhaps a channel's number")
    times = {"start": fields[1], "end": fields[2]}
    return fields[0], number(times, "start"), number(times, "end"), int(fields[3]) if fields[3:] else None


class _Utterance(NamedTuple):
    """The fields from `speaker` on are what the tables hold for it. `ctm` has a line for each word."""

    id: str
    speaker: str
    segment: str
    text: str
    duration: str
    language: str
    ctm: str


def write_kaldi(clips: Iterable[Clip], folder: Path, create: Create) -> None:
    """Kaldi takes a recording to be one channel, so a channel that has its own utterances gets a WAV file."""
    recordings: dict[str, tuple[Path, float]] = {}
    recording_id, utterance_id = Numbering(folded), Numbering()

    @cache
    def recording(media: Media, channel: int | None) -> str:
        if channel is None:
            if _COMMAND.search(str(media.path)) or "\n" in str(media.path):
                raise OutputError(f"Kaldi would not take {str(media.path)!r} for the name of a file")
            name, path = recording_id(_token(media.id)), media.path
        else:
            name = recording_id(re.sub(r"[^\w.-]", "_", f"{media.id}-{channel + 1}"))
            path = folder.absolute() / "wav" / f"{name}.wav"
            _write_channel(media, channel, path, create)
        recordings[name] = path, media.seconds
        return name

    utterances = [
        _utterance(clip, utterance_id(_token(clip.id)), recording(clip.media, clip.channel)) for clip in clips
    ]
    for name, lines in _tables(_by_id(utterances), sorted(recordings.items())):
        with create(folder / name) as file:
            file.writelines(f"{line}\n".encode() for line in lines)


def _token(text: str) -> str:
    return _NOT_IN_TOKENS.sub("_", text)


def _utterance(clip: Clip, id: str, recording: str) -> _Utterance:
    """By Kaldi's custom, an utterance whose speaker is not known is its own speaker."""
    ctm = "\n".join(ctm_line(recording, 1, word) for word in clip.words if word.heard)
    segment, text = f"{recording} {clip.start} {round(clip.end, 7)}", " ".join(clip.text.split())
    return _Utterance(id, _token(clip.speaker or id), segment, text, str(clip.duration), _token(clip.language), ctm)


def _by_id(utterances: list[_Utterance]) -> list[tuple[str, _Utterance]]:
    """In order. Kaldi needs that to be the speakers' order too, and where it is not, their names go before the ids."""
    ordered = sorted(utterances, key=lambda one: (one.speaker, one.id))
    ids = [one.id for one in ordered]
    for joiner in _JOINERS:
        if ids != sorted(set(ids)):
            ids = [f"{one.speaker}{joiner}{one.id}" for one in ordered]
    return list(zip(ids, ordered, strict=True))


def _tables(
    utterances: list[tuple[str, _Utterance]], recordings: list[tuple[str, tuple[Path, float]]]
) -> Iterator[tuple[str, Iterable[str]]]:
    fields = {"utt2uniq": "id", "utt2spk": "speaker", "utt2dur": "duration", "utt2lang": "language"}
    for name, field in {**fields, "segments": "segment", "text": "text"}.items():
        yield name, [f"{id} {getattr(one, field)}".rstrip() for id, one in utterances]
    spoken = defaultdict(list)
    for id, one in utterances:
        spoken[one.speaker].append(id)
    yield "spk2utt", (" ".join([speaker, *ids]) for speaker, ids in spoken.items())
    lines = [line for _, one in utterances for line in one.ctm.splitlines()]
    yield "ctm", sorted(lines, key=lambda line: ((words := line.split())[0], float(words[2])))
    yield "reco2dur", (f"{name} {round(seconds, 7)}" for name, (_, seconds) in recordings)
    yield "wav.scp", (f"{name} {path}" for name, (path, _) in recordings)


def _write_channel(media: Media, channel: int, path: Path, create: Create) -> None:
    from wordclock.audio.grid import SAMPLE_RATE
    from wordclock.audio.recording import Recording

    with create(path) as file, wave.open(file, "wb") as sound:  # type: ignore[call-overload]
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for block in Recording(media.path).channels():
            samples = block[:, min(channel, block.shape[1] - 1)]  # A hole in the track has one channel.
            sound.writeframes((samples.clip(-1, 1) * (2**15 - 1)).round().astype("int16").tobytes())
