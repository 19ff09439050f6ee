"""Praat TextGrids."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from wordclock.formats.spacing import one_line, spaced
from wordclock.formats.voices import shown_names, speech_of
from wordclock.text.words import split_words
from wordclock.transcript import Transcript, Word

SHORTEST_GRID = 0.001  # Seconds. Praat refuses a grid with no length.
SILENCE_LABELS = frozenset({"", "<eps>", "<sil>", "sil", "sp", "{sl}"})
MAX_SPEAKER_OVERLAP = 0.4  # Of the labelled time. Two tiers that describe the same speech come near 0.5.

_INTERVAL_COUNT = re.compile(r'"IntervalTier".*\n.*\n.*\n.*\n\D*(\d+)')


def to_textgrid(transcript: Transcript) -> str:
    """The long form, with a `words` tier, and a `phones` tier when there are phones; or such tiers for each speaker."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    names = shown_names(transcript)
    heard: defaultdict[str, list[Word]] = defaultdict(list)
    for segment in filter(speech_of, transcript.segments):
        heard[names[segment.speaker]] += (word for word in segment.words if word.heard)
    entries = {}
    for name, words in (heard or {"": []}).items():
        prefix = name and f"{name} - "
        entries[f"{prefix}words"] = [(word.start, word.end, one_line(word.text).strip()) for word in words]
        if phones := [(p.start, p.end, p.phone) for word in words for p in word.phones if p.end > p.start]:
            entries[f"{prefix}phones"] = phones
    extent = {"xmin": 0, "xmax": max(transcript.duration, SHORTEST_GRID)}
    tiers = [{"class": "IntervalTier", "name": name, "entries": rows, **extent} for name, rows in entries.items()]
    return str(getTextgridAsStr({"tiers": tiers, **extent}, "long_textgrid", includeBlankSpaces=True))


def parse_textgrid(text: str) -> tuple[str, list[Word] | None]:
    """The text of a TextGrid, and its timed words unless its intervals are whole utterances."""
    tiers = [tier for tier in interval_tiers(text) if tier_role(tier) != "phone"]
    if not tiers:
        raise ValueError("has no interval tier of words or utterances")
    word_tiers = [tier for tier in tiers if tier_role(tier) == "word"]
    entries = [entry for tier in word_tiers or tiers for entry in tier["entries"]]
    labels = [Word(label, float(start), float(end)) for start, end, label in entries]
    labels = sorted((w for w in labels if w.text.lower() not in SILENCE_LABELS), key=lambda word: word.start)
    if not word_tiers and _overlap(labels) > MAX_SPEAKER_OVERLAP:
        names = ", ".join(repr(tier["name"]) for tier in tiers)
        raise ValueError(f'the tiers {names} label the same speech; rename the one to use "words"')
    if not word_tiers and any(len(split_words(label.text)) > 1 for label in labels):
        return "\n".join(label.text for label in labels), None
    pieces = spaced(label.text for label in labels)
    return "".join(pieces), [replace(label, text=piece) for label, piece in zip(labels, pieces, strict=True)]


def interval_tiers(text: str) -> list[dict[str, Any]]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    if not text.lstrip().startswith("File type"):
        raise ValueError("not a TextGrid in Praat's text form")
    try:
        grid = parseTextgridStr(text.strip() + "\n", includeEmptyIntervals=True)
    except (PraatioException, IndexError, ValueError) as error:
        raise ValueError("the TextGrid is damaged or cut short") from error
    tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
    if sum(len(tier["entries"]) for tier in tiers) < sum(map(int, _INTERVAL_COUNT.findall(text))):
        raise ValueError("the TextGrid is cut short: it has fewer intervals than it states")
    return tiers


def tier_role(tier: dict[str, Any]) -> str:
    """`word` for tiers named like "words", "Word" or "Ann - words", and likewise `phone`."""
    return str(tier["name"]).rpartition(" - ")[2].strip().lower().removesuffix("s")


def _overlap(labels: list[Word]) -> float:
    """The share of the labels' time that earlier labels also cover."""
    shared = total = reached = 0.0
    for label in labels:
        shared += max(0.0, min(label.end, reached) - label.start)
        total += label.end - label.start
        reached = max(reached, label.end)
    return shared / total if total else 0.0
