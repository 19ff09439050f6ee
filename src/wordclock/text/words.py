"""Cutting a text into written words, and finding where its sentences end."""

import re
import unicodedata
from itertools import pairwise

from wordclock.text.amounts import SIGNS
from wordclock.text.syllables import SYLLABLE

HAN = re.compile("[\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_SPOKEN_SYMBOLS = "&+=@×÷±¢§％٪￥" + "".join(SIGNS)
_OPENERS = "¿¡"
_FULL_STOPS = "。｡！？।॥؟۔։።፧។៕။།༎\u037e"
_BREAKS = "—―…，、､；：،؛፡፣፤၊་༌" + _FULL_STOPS
# The Greek question mark and the Armenian full stop, as keyboards type them.
_LOOK_ALIKE = re.compile("[ά-ώ];|[ա-և]:")
_CLOSERS = "\"'”’»)]}」』）》*_"

# Words are found in a string that has one class letter for each character of the text:
# h Han or the start of an unspaced syllable, m combining mark or the rest of such a syllable, a other letter, 0 digit,
# $ spoken symbol, ( opening mark, ! mark that parts two words, ~ en dash, "-" and "." themselves,
# "," other punctuation, / line break, and a space for other white space.
_WORD = re.compile(r"hm*|[a0$](?:[a0$m,(]|-(?!-)|\.(?!\.)|(?<=0)~(?=[0$]))*")

_TITLES = "mr mrs ms mx messrs dr prof rev fr hon gen col capt lt sgt gov sen rep pres st mt ft"
_NEVER_LAST = frozenset(f"{_TITLES} vs v cf e.g i.e approx".split())
_BEFORE_NUMBERS = re.compile(r"nos?|vol|fig|ch|sec|art|pp?|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec")
_INITIALS = re.compile(r"[A-HJ-Z]|(?:[A-Z]\.)+[A-Z]")


def split_words(text: str) -> list[str]:
    """Cut `text` into words that join to `text.strip()`, or into none if nothing in it can be spoken.

    A word carries its leading white space and its punctuation. Each Han character is a word, and so is each syllable
    of kana, Thai, Lao, Khmer, Myanmar and Tibetan.
    """
    text = text.strip()
    uniform = SYLLABLE.sub(lambda syllable: "一".ljust(len(syllable[0]), "\u0301"), text)  # As a Han with marks.
    classes = uniform.translate({ord(character): _classify(character) for character in set(uniform)})
    spans = [match.span() for match in _WORD.finditer(classes)]
    if not spans:
        return []
    cuts = [_cut(classes, start, end, following) for (start, end), (following, _) in pairwise(spans)]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def ends_sentence(word: str, following: str) -> bool:
    """Whether a sentence ends with `word`, given the word after it (empty at the end of the text)."""
    word = word.strip().rstrip(_CLOSERS + " \u00a0")
    if word.endswith(tuple(_FULL_STOPS)) or _LOOK_ALIKE.fullmatch(word[-2:]):
        return True
    upcoming = next(filter(str.isalnum, following), "")
    if word.endswith(("...", "…")):
        return not upcoming or (upcoming.isupper() and following.strip() != "I")
    if not word.endswith((".", "!", "?")):
        return False
    if not upcoming:
        return True
    if upcoming.islower() and upcoming.title() != upcoming:  # Georgian starts no sentence with a capital.
        return False
    if not word.endswith("."):
        return True
    stem = word[:-1].lstrip("\"'“‘([")
    numbered = upcoming.isdigit() and _BEFORE_NUMBERS.fullmatch(stem.lower())
    return not (numbered or stem.lower() in _NEVER_LAST or _INITIALS.fullmatch(stem))


def _classify(character: str) -> str:
    category = unicodedata.category(character)
    if HAN.match(character):
        return "h"
    if category[0] in "LNM":
        return {"L": "a", "N": "0", "M": "m"}[category[0]]
    if character.isspace():
        return "/" if character in "\r\n" else " "
    if character in _SPOKEN_SYMBOLS:
        return "$"
    if category in ("Ps", "Pi") or character in _OPENERS:
        return "("
    if character in _BREAKS:
        return "!"
    return {"-": "-", ".": ".", "–": "~"}.get(character, ",")


def _cut(classes: str, start: int, end: int, following: int) -> int:
    """Where the word found from `start` to `end` gives way to the word found at `following`.

    The marks between them stay with the first, up to a line break, an opening mark or else the last white space.
    """
    end = start + len(classes[start:end].rstrip("(-.,"))
    kept = re.split("[(/]", classes[end:following], maxsplit=1)[0]
    if " " in kept and classes[end + len(kept)] != "/":
        kept = kept[: kept.rindex(" ")]
    return end + len(kept.rstrip())
