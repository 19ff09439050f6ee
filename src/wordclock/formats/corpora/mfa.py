"""The Montreal Forced Aligner's TextGrids: a tier for each speaker, and an interval for each utterance."""

from pathlib import Path

from wordclock.formats.corpora.clips import span
from wordclock.formats.corpora.rows import Row
from wordclock.formats.reading import naming, read_text
from wordclock.formats.textgrid import SILENCE_LABELS, interval_tiers, tier_role
from wordclock.text.words import split_words

_NOT_SPEAKERS = ("note", "phone")
_UNNAMED = ("", "utterance", "text")


def read_utterances(grid: Path, audio: Path, speaker: str | None, channels: int) -> list[Row]:
    """The utterances in order of time, or none if the TextGrid labels single words.

    The tiers are shared out in order among `channels`, if there are enough of them. `speaker` is for a tier that
    names none.
    """
    with naming(grid):
        tiers = [tier for tier in interval_tiers(read_text(grid)) if tier_role(tier) not in _NOT_SPEAKERS]
        if any(tier_role(tier) == "word" for tier in tiers):
            return []
        rows = [
            Row(
                audio,
                text=text,
                speaker=speaker if tier_role(tier) in _UNNAMED else tier["name"].strip(),
                offset=float(start),
                duration=span(float(start), float(end)),
                channel=index * channels // len(tiers) if 1 < channels <= len(tiers) else None,
                listing=grid,
            )
            for index, tier in enumerate(tiers)
            for start, end, text in tier["entries"]
            if text.lower() not in SILENCE_LABELS and split_words(text)
        ]
    phrases = any(len(split_words(row.text or "")) > 1 for row in rows)
    return sorted(rows, key=lambda row: row.start) if phrases else []
