"""From written words to the ways that they may sound, in English, Mandarin, or any language by its letters."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Protocol, TypeVar

from wordclock.text.lexicon import Pronunciation, english_lexicon
from wordclock.text.numerals import in_words
from wordclock.text.spoken import readings

Sounds = tuple[tuple[tuple[Pronunciation, ...], ...], ...]
"""How a written word may sound: its readings, the spoken words of each, and the pronunciations of each of those."""

Phone = TypeVar("Phone", str, int)

_MOST_HETERONYMS = 3


class Speaker(Protocol):
    def sounds(self, words: Sequence[str]) -> list[Sounds]:
        """For each written word, how it may sound. One that cannot be voiced has no readings."""
        ...


def speaker_for(language: str) -> Speaker:
    if language == "en":
        return English()
    return Mandarin(language) if language == "zh" else Letters(language)


def likeliest(sounds: Sequence[Sequence[Sequence[Sequence[Phone]]]]) -> tuple[Phone, ...]:
    """The phones of a word's first reading, each part in its first pronunciation."""
    return tuple(phone for spoken in (sounds or [()])[0] for phone in spoken[0])


class English:
    """CMUdict's phones."""

    def __init__(self) -> None:
        self._pronounce = lru_cache(maxsize=50_000)(english_lexicon().pronounce)

    def sounds(self, words: Sequence[str]) -> list[Sounds]:
        return [tuple(tuple(map(self._pronounce, reading)) for reading in word) for word in readings(words)]


class Letters:
    """Each letter is a phone. Digits are read as a number where Unicode has the language's rules for that."""

    def __init__(self, language: str) -> None:
        self._language = language

    def sounds(self, words: Sequence[str]) -> list[Sounds]:
        return [tuple(dict.fromkeys(filter(None, map(self._read, ways)))) for ways in in_words(words, self._language)]

    def _read(self, phrase: str) -> tuple[tuple[Pronunciation, ...], ...]:
        words = unicodedata.normalize("NFKC", phrase).lower().split()
        return tuple(spoken for word in words for spoken in self._voice(word))

    def _voice(self, word: str) -> tuple[tuple[Pronunciation, ...], ...]:
        letters = tuple(letter for letter in word if unicodedata.category(letter)[0] in "LM")
        return ((letters,),) if letters else ()


class Mandarin(Letters):
    """The initials and finals of pinyin, without tones."""

    def _voice(self, word: str) -> tuple[tuple[Pronunciation, ...], ...]:
        return tuple(filter(None, map(_syllables, word)))


@cache
def _syllables(character: str) -> tuple[Pronunciation, ...]:
    from pypinyin import Style, pinyin
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    found = pinyin(character, Style.NORMAL, heteronym=True, errors="ignore")
    spellings = found[0][:_MOST_HETERONYMS] if found else []
    return tuple(tuple(filter(None, (to_initials(one), to_finals(one) or "en"))) for one in spellings)
