"""Ranked alternatives for a stretch of speech, and how they join."""

from collections.abc import Iterable, Sequence

Choices = Sequence[str]
"""Phrases of lower-case spoken words, likeliest first. An empty phrase means that nothing is said."""

MOST_CHOICES = 8


def either(*groups: Iterable[str]) -> list[str]:
    """The phrases of all groups in order, each once."""
    return list(dict.fromkeys(phrase for group in groups for phrase in group))


def then(*parts: Choices | str) -> list[str]:
    """The likeliest ways to say the parts one after another: those whose ranks have the smallest sum."""
    ranks = {"": 0}
    for part in parts:
        tails = list(enumerate([part] if isinstance(part, str) else part))
        joined = [(f"{head} {tail}".strip(), rank + cost) for head, rank in ranks.items() for cost, tail in tails]
        ranks = {}
        for phrase, rank in sorted(joined, key=lambda pair: pair[1])[:MOST_CHOICES]:
            ranks.setdefault(phrase, rank)
    return list(ranks)
