"""Telling English from other languages by its words, where nobody has said which is spoken."""

from collections.abc import Iterable

from wordclock.errors import InputError
from wordclock.text.lexicon import english_lexicon
from wordclock.transcript import Word

_SHORTEST_WORD = 4  # Letters. The dictionary has the shorter words of many languages.
_FEWEST_WORDS = 6
_ENOUGH_WORDS = 200
_ENGLISH_SHARE = 0.45
_LAST_LATIN = "\u024f"


def seems_english(words: Iterable[str]) -> bool:
    """True also where there are too few words to tell."""
    plain = [word.strip().strip('.,;:!?"“”«»()').lower() for word in words]
    foreign = sum(not word.isascii() and any(c.isalpha() and c > _LAST_LATIN for c in word) for word in plain)
    known = [word in english_lexicon() for word in plain if word.isalpha() and len(word) >= _SHORTEST_WORD]
    known_enough = len(known) < _FEWEST_WORDS or sum(known) >= _ENGLISH_SHARE * len(known)
    return known_enough and 2 * foreign <= len(plain)


def require_english(words: Iterable[Word], name: str) -> Iterable[Word]:
    """Pass the words on, and raise if the first few hundred are not English."""
    seen: list[str] = []

    def check() -> None:
        if not seems_english(seen):
            raise InputError(
                f"{name}: the speech does not seem to be English; name its language, such as --language de"
            )

    for word in words:
        if len(seen) < _ENOUGH_WORDS:
            seen.append(word.text)
            if len(seen) == _ENOUGH_WORDS:
                check()
        yield word
    check()
