"""Formats with one record a line: CTM, TSV and plain text."""

import csv
import io
import re

from wordclock.formats.spacing import one_line
from wordclock.transcript import Transcript

_FORMULA = re.compile(r"[=@]|[+-](?![\d.,]+$)")


def to_ctm(transcript: Transcript, name: str) -> str:
    recording = re.sub(r"[\s;]", "_", name) or "_"
    return "".join(
        f"{recording} 1 {w.start:.3f} {w.end - w.start:.3f} {''.join(w.text.split())} {w.probability:.3f}\n"
        for w in transcript.words
        if w.heard
    )


def to_tsv(transcript: Transcript) -> str:
    """A row for each heard word. An apostrophe goes before a word that a spreadsheet would run as a formula."""
    output = io.StringIO()
    table = csv.writer(output, delimiter="\t", lineterminator="\n")
    table.writerow(["start", "end", "text"])
    for word in transcript.words:
        if word.heard:
            text = one_line(word.text).strip()
            guard = "'" if _FORMULA.match(text) else ""
            table.writerow([round(word.start * 1000), round(word.end * 1000), guard + text])
    return output.getvalue()


def to_txt(transcript: Transcript) -> str:
    return "".join(one_line(segment.text).strip() + "\n" for segment in transcript.segments)
