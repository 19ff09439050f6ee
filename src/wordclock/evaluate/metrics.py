"""Text and timing figures for pairs of clips."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from wordclock.evaluate.pairing import pair_words
from wordclock.formats.spacing import is_unspaced
from wordclock.transcript import Word

EDGE_TOLERANCES_MS = (20, 50)
WORD_TOLERANCES_MS = (80, 160, 240)
SLACK_MS = 1e-6  # Keeps an error of exactly the tolerance inside it, whatever floating point makes of it.

Figures = dict[str, float | int | None]

_NOT_COMPARED = re.compile(r"[\W_]")


@dataclass(frozen=True, slots=True)
class Clip:
    """The words of one recording. Their times mean nothing unless it is `timed`."""

    words: Sequence[Word]
    timed: bool


def score(clips: Iterable[tuple[Clip, Clip]]) -> Figures:
    """Figures over all (reference, hypothesis) pairs. Timing covers the pairs in which both sides have times."""
    texts: list[tuple[list[str], list[str]]] = []
    errors: list[tuple[float, float]] = []
    references = hypotheses = 0
    for reference, hypothesis in clips:
        (truth, true_words), (guess, guessed_words) = comparable(reference), comparable(hypothesis)
        texts.append((truth, guess))
        if reference.timed and hypothesis.timed:
            pairs = [(true_words[i], guessed_words[j]) for i, j in pair_words(truth, guess)]
            errors += [(1000 * (h.start - r.start), 1000 * (h.end - r.end)) for r, h in pairs]
            references, hypotheses = references + len(truth), hypotheses + len(guess)
    figures: Figures = {"clips": len(texts), "words": sum(len(truth) for truth, _ in texts), "wer": _error_rate(texts)}
    characters = [("".join(truth), "".join(guess)) for truth, guess in texts]
    if any(truth and is_unspaced(truth) for truth, _ in characters):
        figures["cer"] = _error_rate(characters)
    if references:
        figures |= {"timed_words": references} | _timing(errors, references, hypotheses)
    return figures


def comparable(clip: Clip) -> tuple[list[str], list[Word]]:
    """The words that have a letter or digit: in lower case without punctuation, and as they are."""
    keys = [_NOT_COMPARED.sub("", unicodedata.normalize("NFC", word.text).lower()) for word in clip.words]
    return [key for key in keys if key], [word for key, word in zip(keys, clip.words, strict=True) if key]


def _error_rate(texts: Sequence[tuple[Sequence[str], Sequence[str]]]) -> float | None:
    edits = sum(Levenshtein.distance(truth, guess, score_hint=0) for truth, guess in texts)
    return _ratio(100 * edits, sum(len(truth) for truth, _ in texts))


def _timing(errors: list[tuple[float, float]], references: int, hypotheses: int) -> Figures:
    edges = [abs(error) for both in errors for error in both]
    figures: Figures = {
        "mae_ms": _ratio(sum(edges), len(edges)),
        "start_bias_ms": _ratio(sum(start for start, _ in errors), len(errors)),
        "end_bias_ms": _ratio(sum(end for _, end in errors), len(errors)),
    }
    for ms in EDGE_TOLERANCES_MS:
        figures[f"within_{ms}"] = _ratio(100 * sum(edge <= ms + SLACK_MS for edge in edges), len(edges))
    for ms in WORD_TOLERANCES_MS:
        right = [abs(start) + abs(end) for start, end in errors if max(abs(start), abs(end)) <= ms + SLACK_MS]
        figures[f"precision_{ms}"] = _ratio(100 * len(right), hypotheses)
        figures[f"recall_{ms}"] = _ratio(100 * len(right), references)
        figures[f"avg_diff_{ms}"] = _ratio(sum(right), 2 * len(right))
    return figures


def _ratio(total: float, count: int) -> float | None:
    return round(total / count, 1) if count else None
