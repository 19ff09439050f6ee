"""Measuring results against a reference."""

from os import PathLike
from pathlib import Path

from wordclock.errors import InputError
from wordclock.evaluate.clips import paired_clips
from wordclock.evaluate.metrics import Figures, score

__all__ = ["Figures", "evaluate"]


def evaluate(reference: str | PathLike[str], hypothesis: str | PathLike[str]) -> Figures:
    """Text and timing figures. Each side is a manifest, a folder of results, or one result, TextGrid or text."""
    figures = score(paired_clips(Path(reference), Path(hypothesis)))
    if not figures["words"]:
        raise InputError(f"{reference}: has no words to compare with")
    return figures
