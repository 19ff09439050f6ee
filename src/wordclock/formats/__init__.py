"""Readers and writers. Importing this package is cheap: third-party libraries load when a format needs them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from wordclock.errors import OptionError, writing
from wordclock.files import atomic
from wordclock.formats.ass import to_ass
from wordclock.formats.page import to_html
from wordclock.formats.results import load, to_json
from wordclock.formats.rounding import rounded
from wordclock.formats.style import SubtitleStyle
from wordclock.formats.subtitles import to_srt, to_vtt
from wordclock.formats.tables import to_ctm, to_tsv, to_txt
from wordclock.formats.textgrid import to_textgrid
from wordclock.transcript import Transcript

__all__ = ["FORMATS", "Format", "SubtitleStyle", "load", "render", "save"]


@dataclass(frozen=True, slots=True)
class Format:
    """`writer` takes a transcript with rounded times, the recording's name and the subtitle style.

    It gives the text of the file, which may come in pieces.
    """

    extension: str
    writer: Callable[[Transcript, str, SubtitleStyle], str | Iterable[str]]
    ticks_per_second: int = 1000


FORMATS = {
    "json": Format(".json", lambda transcript, name, style: to_json(transcript)),
    "srt": Format(".srt", lambda transcript, name, style: to_srt(transcript, style)),
    "vtt": Format(".vtt", lambda transcript, name, style: to_vtt(transcript, style)),
    "ass": Format(".ass", to_ass, ticks_per_second=100),
    "ctm": Format(".ctm", lambda transcript, name, style: to_ctm(transcript, name)),
    "textgrid": Format(".TextGrid", lambda transcript, name, style: to_textgrid(transcript)),
    "tsv": Format(".tsv", lambda transcript, name, style: to_tsv(transcript)),
    "txt": Format(".txt", lambda transcript, name, style: to_txt(transcript)),
    "html": Format(".html", lambda transcript, name, style: to_html(transcript, name)),
}
DEFAULT_STYLE = SubtitleStyle()


def render(transcript: Transcript, format: str, *, name: str = "audio", style: SubtitleStyle = DEFAULT_STYLE) -> str:
    """The text of a file in `format`. CTM, ASS and HTML record the recording's `name`."""
    if format not in FORMATS:
        raise OptionError(f"unknown output format {format!r}; choose from {', '.join(FORMATS)}")
    return "".join(pieces_of(transcript, FORMATS[format], name, style))


def pieces_of(transcript: Transcript, format: Format, name: str, style: SubtitleStyle) -> Iterable[str]:
    text = format.writer(rounded(transcript, format.ticks_per_second), name, style)
    return [text] if isinstance(text, str) else text


def save(transcript: Transcript, path: str | PathLike[str], *, audio: Any = None, **style_options: Any) -> None:
    """Write the format that the extension of `path` names. The other options are the fields of `SubtitleStyle`.

    `audio` is the recording for HTML to play, in place of the transcript's own.
    """
    path = Path(path)
    formats = {entry.extension.lower(): entry for entry in FORMATS.values()}
    if path.suffix.lower() not in formats:
        extensions = ", ".join(entry.extension for entry in FORMATS.values())
        raise OptionError(f"{path}: the extension names no output format; use one of {extensions}")
    options = [field.name for field in fields(SubtitleStyle)]
    if unknown := style_options.keys() - options:
        raise OptionError(f"unknown option {min(unknown)!r}; choose from audio, {', '.join(options)}")
    style = SubtitleStyle(**style_options)
    transcript = transcript if audio is None else replace(transcript, audio=audio)
    with writing(path):
        pieces = pieces_of(transcript, formats[path.suffix.lower()], path.stem, style)
        with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
