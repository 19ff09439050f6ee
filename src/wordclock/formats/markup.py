"""Putting tags into a subtitle's text, and keeping the text itself from being read as tags."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable

from wordclock.transcript import Cue

JOINER = "\u2060"  # Invisible. SRT and ASS have no escapes, so it goes inside anything that looks like markup.

_COMMON_TAG = re.compile(r"<(/?)([ibu])(?:\.[^>]*)?>", re.IGNORECASE)
_PLACE_TAG = re.compile(r"\{\\an[1-9]\}")  # SRT borrows it from ASS.
_FULL_WIDTH_BRACES = str.maketrans("{}", "｛｝")


def _escape_srt(text: str) -> str:
    if re.search(r"\{(?:\\|\w:)", text):
        text = text.translate(_FULL_WIDTH_BRACES)
    return re.sub(r"<|--(?=>)|\\(?=[Nnh])", rf"\g<0>{JOINER}", text)


def _escape_vtt(text: str) -> str:
    return html.escape(text, quote=False)


def _escape_ass(text: str) -> str:
    return text.translate(_FULL_WIDTH_BRACES).replace("\\", "\\" + JOINER).replace("\n", "\\N")


_ESCAPES = {"srt": _escape_srt, "vtt": _escape_vtt, "ass": _escape_ass}


def tags_for(cue: Cue | None, format: str) -> list[tuple[int, str]]:
    """All of a cue's tags in the format that it came from; in another, those that mean the same there."""
    if cue is None or cue.format == format:
        return list(cue.tags) if cue else []
    common = [(at, match[1], match[2].lower()) for at, tag in cue.tags if (match := _COMMON_TAG.fullmatch(tag))]
    if format == "ass":
        places = [(at, tag) for at, tag in cue.tags if _PLACE_TAG.fullmatch(tag)]
        return places + [(at, f"{{\\{letter}{int(not slash)}}}") for at, slash, letter in common]
    return [(at, f"<{slash}{letter}>") for at, slash, letter in common]


def mark_up(text: str, format: str, tags: Iterable[tuple[int, str]], underlined: range = range(0)) -> str:
    """Escape `text`, and put each tag at its offset. Underlining closes before every tag, so that tags nest."""
    tags_at: defaultdict[int, str] = defaultdict(str)
    for offset, tag in tags:
        tags_at[offset] += tag
    cuts = sorted({0, len(text), underlined.start, underlined.stop, *tags_at})
    pieces = []
    for start, stop in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = _ESCAPES[format](text[start:stop])
        pieces += [tags_at[start], f"<u>{piece}</u>" if start in underlined else piece]
    return "".join(pieces)
