"""SRT and WebVTT, in both directions.

pysubs2 is not used for these: it takes backslashes and braces in the text for ASS codes, drops a cue's last line when
that is a number, and reads WebVTT's identifiers and notes as speech.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from wordclock.formats.captions import Caption, captions, highlights
from wordclock.formats.markup import JOINER, mark_up, tags_for
from wordclock.formats.style import SubtitleStyle
from wordclock.transcript import Cue, Transcript

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})(?!\S)(.*)$", re.MULTILINE)
_BROKEN_TIMING = re.compile(r"^[ \t]*\d+:\d+[:.,]\d\S*[ \t]*[-–—]+[ \t]*>.*", re.MULTILINE)
_WORD_TIME = re.compile(rf"<{_TIME}>")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s(.*)>")
_TAGS = {"srt": re.compile(r"(</?[a-zA-Z][^<>\n]*>|\{\\[^{}\n]*\})"), "vtt": re.compile(r"(</?[a-zA-Z][^<>\n]*>)")}
_NEXT_CUE = {  # What stands between a cue's text and the next cue's times: a counter, an identifier or other blocks.
    "srt": re.compile(r"\n[ \t\ufeff]*\d+\n\Z|\n\n.+\n\Z|\n\n\d+\n+\Z"),
    "vtt": re.compile(r"\n\n(?:(?:NOTE|STYLE|REGION)\b|.+\n\Z)"),
}


@dataclass(frozen=True, slots=True)
class _Block:
    """A cue as it is written. `since` is when its words came on screen, which is earlier if they are highlighted."""

    start: float
    end: float
    since: float
    text: str
    preamble: str
    settings: str

    def spell(self, format: str) -> str:
        timing = f"{_clock(self.start, format)} --> {_clock(self.end, format)} {self.settings}".rstrip()
        return f"{self.preamble}{timing}\n{self.text}\n\n"


def to_srt(transcript: Transcript, style: SubtitleStyle) -> str:
    """Players differ over cues that overlap, so what is on screen together becomes one cue."""
    blocks = (block for caption in captions(transcript, style) for block in _blocks(caption, "srt", style))
    return "".join(f"{number}\n{block.spell('srt')}" for number, block in enumerate(_stacked(blocks), 1))


def to_vtt(transcript: Transcript, style: SubtitleStyle) -> str:
    blocks = (block for caption in captions(transcript, style) for block in _blocks(caption, "vtt", style))
    return "WEBVTT\n\n" + "".join(block.spell("vtt") for block in sorted(blocks, key=lambda block: block.start))


def _blocks(caption: Caption, format: str, style: SubtitleStyle) -> Iterator[_Block]:
    """The caption once, or with highlighting once for each word and pause. Word times take highlighting's place."""
    cue, text = caption.segment.cue, caption.text
    preamble, settings = (cue.preamble, cue.settings) if cue and cue.format == format else ("", "")
    tags = tags_for(cue, format)
    opening = mark_up(caption.label, format, ()) if format == "srt" else _voice_tag(caption)
    word_times = style.word_times and format == "vtt"
    if word_times:
        inside = ((word, place) for word, place in caption.heard_words() if caption.start < word.start < caption.end)
        tags += [(place.start, f"<{_clock(word.start, format)}>") for word, place in inside]
    for shown, underlined in highlights(caption) if style.highlight_words and not word_times else [(caption, range(0))]:
        marked = opening + mark_up(text, format, tags, underlined)
        yield _Block(shown.start, shown.end, caption.start, marked, preamble, settings)
        preamble = ""


def _voice_tag(caption: Caption) -> str:
    """Nothing, if there is no name to give or the cue has its own tag."""
    cue = caption.segment.cue
    return f"<v {mark_up(caption.name, 'vtt', ())}>" if caption.name and not (cue and voice_of(cue)) else ""


def voice_of(cue: Cue) -> str | None:
    """The speaker that a cue's `<v Name>` tags name, unless they name several."""
    names = {html.unescape(match[1]).strip() for _, tag in cue.tags if (match := _VOICE.fullmatch(tag))}
    return (names.pop() or None) if len(names) == 1 and cue.format == "vtt" else None


def _stacked(blocks: Iterable[_Block]) -> Iterator[_Block]:
    """A block for each stretch in which the screen does not change, with the older text above the newer."""
    waiting = sorted(blocks, key=lambda block: block.start)[::-1]
    edges = sorted({edge for block in waiting for edge in (block.start, block.end)})
    shown: list[_Block] = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start <= start:
            shown.append(waiting.pop())
        if shown := [block for block in shown if block.end > start]:
            text = "\n".join(block.text for block in sorted(shown, key=lambda block: block.since))
            yield replace(shown[0], start=start, end=end, text=text)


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
