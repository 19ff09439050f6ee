"""Formats with one record a line: CTM, TSV and plain text."""

import csv
import io
import re

from wordclock.formats.spacing import one_line
from wordclock.formats.voices import shown_names
from wordclock.transcript import Segment, Transcript, Word

_FORMULA = re.compile(r"[=@]|[+-](?![\d.,]+$)")


def to_ctm(transcript: Transcript, name: str) -> str:
    """Channels count from 1, and all the words of one come before those of the next."""
    recording = re.sub(r"[\s;]", "_", name) or "_"
    rows = [((segment.channel or 0) + 1, word) for segment, word in _heard_in_order(transcript)]
    return "".join(f"{ctm_line(recording, *row)}\n" for row in sorted(rows, key=lambda row: row[0]))


def ctm_line(recording: str, channel: int, word: Word) -> str:
    text = "".join(word.text.split())
    return f"{recording} {channel} {word.start:.3f} {word.end - word.start:.3f} {text} {word.probability:.3f}"


def to_tsv(transcript: Transcript) -> str:
    """A row for each heard word, with a fourth column if there are several speakers."""
    names = shown_names(transcript)
    columns = ["start", "end", "text", *(["speaker"] if any(names.values()) else [])]
    output = io.StringIO()
    table = csv.writer(output, delimiter="\t", lineterminator="\n")
    table.writerow(columns)
    for segment, word in _heard_in_order(transcript):
        row = [round(word.start * 1000), round(word.end * 1000), _cell(word.text), _cell(names[segment.speaker])]
        table.writerow(row[: len(columns)])
    return output.getvalue()


def to_txt(transcript: Transcript) -> str:
    labels = {speaker: name and f"{name}: " for speaker, name in shown_names(transcript).items()}
    return "".join(f"{labels[segment.speaker]}{one_line(segment.text).strip()}\n" for segment in transcript.segments)


def _heard_in_order(transcript: Transcript) -> list[tuple[Segment, Word]]:
    heard = ((segment, word) for segment in transcript.segments for word in segment.words if word.heard)
    return sorted(heard, key=lambda pair: pair[1].start)


def _cell(text: str) -> str:
    """An apostrophe goes before a text that a spreadsheet would run as a formula."""
    text = one_line(text).strip()
    return f"'{text}" if _FORMULA.match(text) else text
