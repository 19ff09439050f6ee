"""Pronunciations of spoken English words."""

import re
from functools import cache, cached_property
from typing import TYPE_CHECKING

from wordclock.text.dictionary import PHONES, Dictionary, Pronunciation

if TYPE_CHECKING:
    from wordclock.text.spelling import SpellingModel

__all__ = ["PHONES", "Lexicon", "Pronunciation", "english_lexicon"]

_LONGEST_WORD = 64  # Letters. The rest of a longer word is not voiced.
_LONGEST_INITIALISM = 4
_SHORTEST_STEM = 3
_NEUTRAL: Pronunciation = ("AH",)

_SIBILANTS = frozenset({"S", "Z", "SH", "ZH", "CH", "JH"})
_VOICELESS = frozenset({"P", "T", "K", "F", "TH"})

# Fillers are written with letters repeated at will.
_FILLERS: dict[str, tuple[Pronunciation, ...]] = {
    "m+-?hm+": (("M", "HH", "M"), ("AH", "M", "HH", "AH", "M")),
    "hm+": (("HH", "M"),),
    "mm+": (("M",),),
    "u+h*m+": (("AH", "M"),),
    "e+r+m+": (("ER", "M"), ("AH", "M")),
    "u+h+": (("AH",),),
    "a+h+": (("AA",),),
    "sh+": (("SH",),),
}


class Lexicon:
    """CMUdict, with rules and a letter-to-sound model for other words. Any number of threads may share one."""

    def __init__(self) -> None:
        self._dictionary = Dictionary()

    def __contains__(self, word: str) -> bool:
        return bool(self._dictionary.look_up(word))

    def pronounce(self, spoken_word: str) -> tuple[Pronunciation, ...]:
        """One or more pronunciations of a lower-case word, likeliest first. `b.` is the name of the letter."""
        word = spoken_word[:_LONGEST_WORD]
        found = self._dictionary.look_up(word) or _filler(word) or self._inflected(word) or self._guessed(word)
        return tuple(dict.fromkeys(filter(None, found))) or (_NEUTRAL,)

    def _inflected(self, word: str) -> tuple[Pronunciation, ...]:
        """The possessive of any word, or the plural of a listed one."""
        stems: tuple[Pronunciation, ...] = ()
        if word.endswith("'s"):
            stems = self.pronounce(word[:-2])
        elif re.search("(?:s|x|z|ch|sh)es$", word) and word[:-1] not in self:
            stems = self._dictionary.look_up(word[:-2])
        elif word.endswith("s") and not word.endswith("ss") and len(word) > _SHORTEST_STEM:
            stems = self._dictionary.look_up(word[:-1])
        return tuple(map(_with_s, stems))

    def _guessed(self, word: str) -> tuple[Pronunciation, ...]:
        """The model's guesses, and the names of the letters if the word may be an initialism."""
        letters = re.findall("[a-z]", word)
        spelled = tuple(phone for letter in letters for phone in self._dictionary.look_up(f"{letter}.")[0])
        if not re.search("[aeiouy]", word):
            return spelled, *self._model.guess(word)[:1]
        guesses = self._model.guess(word)
        return (*guesses, spelled) if len(letters) <= _LONGEST_INITIALISM or not guesses else guesses

    @cached_property
    def _model(self) -> "SpellingModel":
        from wordclock.text.spelling import SpellingModel

        return SpellingModel()


@cache
def english_lexicon() -> Lexicon:
    return Lexicon()


def _filler(word: str) -> tuple[Pronunciation, ...]:
    return next((sounds for pattern, sounds in _FILLERS.items() if re.fullmatch(pattern, word)), ())


def _with_s(stem: Pronunciation) -> Pronunciation:
    if stem[-1] in _SIBILANTS:
        return *stem, "IH", "Z"
    return *stem, "S" if stem[-1] in _VOICELESS else "Z"
