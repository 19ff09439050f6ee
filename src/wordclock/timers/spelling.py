"""Written words as the letters of what is said for them, for models that write letters."""

import unicodedata
from collections.abc import Container, Sequence

from wordclock.text.speakers import Letters
from wordclock.text.spoken import readings


def spellings(texts: Sequence[str], language: str) -> list[list[str]]:
    """For each written word, the ways to say it, likeliest first: in lower case, with numbers spelled out."""
    if language == "en":
        return [[" ".join(reading).replace(".", "") for reading in word] for word in readings(texts)]
    return [
        [" ".join("".join(spoken[0]) for spoken in reading) for reading in word]
        for word in Letters(language).sounds(texts)
    ]


def within(alphabet: Container[str], spelling: str) -> str:
    """The spelling with letters that are not in the alphabet made plain (é to e, ß to ss), or else left out."""
    plain = (one if one in alphabet else unicodedata.normalize("NFKD", one.casefold()) for one in spelling)
    return "".join(letter for letter in "".join(plain) if letter in alphabet).strip()
