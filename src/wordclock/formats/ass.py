"""ASS subtitles with a karaoke time for each word."""

from collections.abc import Iterator

from wordclock.formats.captions import Caption, captions
from wordclock.formats.markup import mark_up, tags_for
from wordclock.formats.spacing import one_line
from wordclock.formats.style import SubtitleStyle
from wordclock.transcript import Transcript

CANVAS = {"PlayResX": "1920", "PlayResY": "1080"}
FONT_SIZE, OUTLINE, MARGIN = 64, 3, 54
WHITE, YELLOW = (255, 255, 255), (255, 221, 0)


def to_ass(transcript: Transcript, name: str, style: SubtitleStyle) -> str:
    """The text is white. With `highlight_words`, each word turns yellow as it is spoken."""
    from pysubs2 import Color, SSAFile, SSAStyle

    file = SSAFile()
    file.info.update(CANVAS, Title=one_line(name))
    file.styles["Default"] = SSAStyle(
        fontsize=FONT_SIZE,
        primarycolor=Color(*(YELLOW if style.highlight_words else WHITE)),
        secondarycolor=Color(*WHITE),
        outline=OUTLINE,
        marginv=MARGIN,
    )
    return file.to_string("ass", header_notice="") + "".join(map(_dialogue, captions(transcript, style)))


def _dialogue(caption: Caption) -> str:
    """pysubs2 would write every time from ten hours on as 9:59:59.99, though it and the players read longer ones."""
    start = _centiseconds(caption.start)
    end = max(_centiseconds(caption.end), start + 1)
    text = mark_up(caption.text, "ass", [*tags_for(caption.segment.cue, "ass"), *_karaoke(caption)])
    return f"Dialogue: 0,{_clock(start)},{_clock(end)},Default,{caption.name.replace(',', ';')},0,0,0,,{text}\n"


def _clock(centiseconds: int) -> str:
    seconds, rest = divmod(centiseconds, 100)
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{rest:02}"


def _karaoke(caption: Caption) -> Iterator[tuple[int, str]]:
    """A length before each heard word, and one with no text for each pause."""
    cursor = _centiseconds(caption.start)
    for word, place in caption.heard_words():
        start, end = _centiseconds(word.start), _centiseconds(min(word.end, caption.end))
        if start > cursor:
            yield place.start, f"{{\\k{start - cursor}}}"
        yield place.start, f"{{\\k{end - start}}}"
        cursor = end


def _centiseconds(seconds: float) -> int:
    return round(seconds * 100)
