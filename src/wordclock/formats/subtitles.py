"""SRT and WebVTT, in both directions.

pysubs2 is not used for these: it takes backslashes and braces in the text for ASS codes, drops a cue's last line when
that is a number, and reads WebVTT's identifiers and notes as speech.
"""

import html
import re
from collections.abc import Iterator

from wordclock.formats.captions import captions, highlights
from wordclock.formats.markup import JOINER, mark_up, tags_for
from wordclock.formats.style import SubtitleStyle
from wordclock.transcript import Cue, Transcript

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})(?!\S)(.*)$", re.MULTILINE)
_BROKEN_TIMING = re.compile(r"^[ \t]*\d+:\d+[:.,]\d\S*[ \t]*[-–—]+[ \t]*>.*", re.MULTILINE)
_WORD_TIME = re.compile(rf"<{_TIME}>")
_TAGS = {"srt": re.compile(r"(</?[a-zA-Z][^<>\n]*>|\{\\[^{}\n]*\})"), "vtt": re.compile(r"(</?[a-zA-Z][^<>\n]*>)")}
_NEXT_CUE = {  # What stands between a cue's text and the next cue's times: a counter, an identifier or other blocks.
    "srt": re.compile(r"\n[ \t\ufeff]*\d+\n\Z|\n\n.+\n\Z|\n\n\d+\n+\Z"),
    "vtt": re.compile(r"\n\n(?:(?:NOTE|STYLE|REGION)\b|.+\n\Z)"),
}


def to_srt(transcript: Transcript, style: SubtitleStyle) -> str:
    return "".join(f"{number}\n{block}" for number, block in enumerate(_blocks(transcript, style, "srt"), 1))


def to_vtt(transcript: Transcript, style: SubtitleStyle) -> str:
    return "WEBVTT\n\n" + "".join(_blocks(transcript, style, "vtt"))


def _blocks(transcript: Transcript, style: SubtitleStyle, format: str) -> Iterator[str]:
    for caption in captions(transcript, style):
        cue, text = caption.segment.cue, caption.text
        tags = tags_for(cue, format)
        preamble, settings = (cue.preamble, cue.settings) if cue and cue.format == format else ("", "")
        for shown, underlined in highlights(caption) if style.highlight_words else [(caption, range(0))]:
            timing = f"{_clock(shown.start, format)} --> {_clock(shown.end, format)} {settings}".rstrip()
            yield f"{preamble}{timing}\n{mark_up(text, format, tags, underlined)}\n\n"
            preamble = ""


def _clock(seconds: float, format: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{',' if format == 'srt' else '.'}{milliseconds:03}"


def parse_cues(source: str, format: str) -> list[tuple[str, Cue]]:
    """The plain text of each cue that has any, with the rest of what the file says about it."""
    source = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", source)
    for match in _BROKEN_TIMING.finditer(source):
        if not _TIMING.match(match[0]):
            line = source.count("\n", 0, match.start()) + 1
            raise ValueError(f"line {line}: cannot read the times in {match[0].strip()!r:.60}")
    head, *parts = _TIMING.split(source)
    if not parts and head.strip() and not head.startswith("WEBVTT"):
        raise ValueError("has no cue times; if it is plain text, name it .txt")
    preamble = re.sub(r"\A\s*WEBVTT.*(?:\n.+)*", "", head) if format == "vtt" else ""
    cues = []
    for index in range(0, len(parts), 4):
        start, end, settings, body = parts[index : index + 4]
        ending = _NEXT_CUE[format].search(body if index + 4 < len(parts) else body.rstrip())
        following = body[ending.start() :] if ending and format == "vtt" else ""
        text, tags = _untag(body[: ending.start()] if ending else body, format)
        if text:
            cues.append((text, Cue(format, _seconds(start), _seconds(end), tags, preamble.lstrip(), settings.strip())))
        preamble = following if text else "".join(preamble.rpartition("\n\n")[:2]) + following
    return cues


def _seconds(clock: str) -> float:
    fields = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(field) * 60.0**place for place, field in enumerate(fields)), 3)


def _untag(body: str, format: str) -> tuple[str, tuple[tuple[int, str], ...]]:
    """The stripped text of a cue, and each tag with its offset there. Old word times are dropped."""
    body = "\n".join(filter(None, map(str.strip, _WORD_TIME.sub("", body).split("\n"))))
    text, tags = "", []
    for index, piece in enumerate(_TAGS[format].split(body)):
        if index % 2:
            tags.append((len(text), piece))
        else:
            piece = html.unescape(piece) if format == "vtt" else piece.replace(JOINER, "")
            text = re.sub(r"\n\s*\n", "\n", text + piece).lstrip()
    text = text.rstrip()
    return text, tuple((min(offset, len(text)), tag) for offset, tag in tags)
