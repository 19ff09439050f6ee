"""Words of any language as a few broad classes of sound, on which scripts, accents and recognisers mostly agree."""

import re
from collections.abc import Sequence
from functools import lru_cache

from wordclock.text.numerals import in_words
from wordclock.text.romanising import MAYBE_VOWEL, romanised
from wordclock.text.speakers import English, Sounds
from wordclock.text.words import HAN

# Each class, with the English phones that it may be heard as.
VOWELS = {
    "a": "AA AE AH AW AY",
    "e": "EH EY AE IH AH ER",
    "i": "IY IH Y EY",
    "o": "AO OW OY AA AH UH",
    "u": "UW UH W OW",
}
CONSONANTS = {
    "p": "P B", "t": "T D DH TH", "k": "K G", "f": "F V TH W", "s": "S Z TH", "x": "SH ZH CH JH", "m": "M", "n": "N NG",
    "l": "L", "r": "R ER D", "h": "HH K",
}  # fmt: skip
CLASS_OF_PHONE = {phone: name for name, own in reversed((VOWELS | CONSONANTS).items()) for phone in own.split()}
ANY = "?"
CLASSES = (*VOWELS, *CONSONANTS, *map(str.upper, CONSONANTS), ANY)  # A vowel may follow a capital.

_CLASS_OF_LETTER = {"sh": "x", "zh": "x", "ch": "x", "kh": "h", "th": "t", "ph": "p", "ng": "n", "x": "ks"} | dict(
    zip("bdgqcvwyzj", "ptkkkfuisx", strict=True)
)
_LETTER = re.compile(f"([szcktp]h|ng|[a-z])({MAYBE_VOWEL}?)")
_DIGIT = re.compile(r"\d")
_LONG_NUMBER = 3  # Digits. It may be a date, a code or a label, which rules do not foresee.
# An unknown sound may be as short as any other, so these set the least that a word lasts. Zeros are seldom said.
_SOUNDS_PER_DIGIT = 7
_SOUNDS_PER_SIGN = 3  # Such as a kanji, or `&`.
_MOST_DIGITS = 12
_REMEMBERED_WORDS = 50_000


def coarse_sounds(words: Sequence[str], language: str) -> list[Sounds]:
    """How each word may sound. A long number may also be any sounds, and so may a Han character outside Chinese."""
    spelled = [
        _sounds(word, tuple(ways), language) for word, ways in zip(words, in_words(words, language), strict=True)
    ]
    if language != "en":
        return spelled
    return [_from_phones(listed) or sounds for listed, sounds in zip(English().sounds(words), spelled, strict=True)]


def _from_phones(sounds: Sounds) -> Sounds:
    return tuple(tuple((tuple(map(CLASS_OF_PHONE.__getitem__, part[0])),) for part in reading) for reading in sounds)


@lru_cache(_REMEMBERED_WORDS)
def _sounds(word: str, ways: tuple[str, ...], language: str) -> Sounds:
    known = [[_classes(part, language) for part in way.split()] for way in ways if not _DIGIT.search(way)]
    digits = [int(digit) for digit in _DIGIT.findall(word)]
    if language != "zh" and HAN.search(word):
        unknown = [ANY * _SOUNDS_PER_SIGN]
    elif len(digits) >= _LONG_NUMBER or not any(map(any, known)):
        unknown = [ANY * _SOUNDS_PER_DIGIT for digit in digits if digit] or [ANY * _SOUNDS_PER_SIGN]
    else:
        unknown = []
    voiced = (tuple((tuple(part),) for part in way if part) for way in [*known, unknown[:_MOST_DIGITS]])
    return tuple(filter(None, dict.fromkeys(voiced)))


def _classes(word: str, language: str) -> str:
    def classify(match: re.Match[str]) -> str:
        sound = _CLASS_OF_LETTER.get(match[1], match[1])
        return sound.upper() if match[2] and sound not in VOWELS else sound

    return re.sub(r"(.)\1+", r"\1", "".join(map(classify, _LETTER.finditer(romanised(word, language)))))
