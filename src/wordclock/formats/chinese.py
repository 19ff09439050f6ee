"""Guessing where one Chinese word ends and the next begins.

pypinyin's phrases are the only word list that is installed, and they lack most everyday words. So a known pair of
characters is one clue among several. The list also tells which characters tend to open a word, and which to close it.
"""

import math
import re
from collections import Counter
from functools import cache

from wordclock.formats.spacing import is_unspaced

# Each clue adds to the log-odds that a place is a bad one for a break.
PRIOR = 0.5
KNOWN_PAIR = 2.7
NEIGHBOURING_PAIR = -1.7  # For each of the two characters that makes a known pair with its other neighbour.
LEANING = 0.5
GRAMMAR = 2.5

_GOOD_END = re.compile("(?:[的了着是们]|之后|以后|时候)$")
_GOOD_START = re.compile("[在是和但而或与对把被从将给也都就还]|因为|所以|如果|虽然|然后|以及|不过|可是|为了|由于|通过")
_BAD_END = re.compile("(?:[不很最第每各该这那把被]|[一两几])$")
_BAD_START = re.compile("[的了着们吗呢吧啊]")
_NUMBER_GOES_ON = re.compile(
    "[0-9零一二两三四五六七八九十百千万亿点][零一二三四五六七八九十百千万亿点个年月日元岁次名位]"
)


def cohesion(before: str, after: str) -> float:
    """Log-odds that the end of `before` belongs with the start of `after`. Two characters of each are looked at."""
    last, first = before[-1], after[0]
    if _BAD_START.match(first) or _NUMBER_GOES_ON.match(last + first):
        return math.inf
    pairs, leanings = _word_list()
    odds = PRIOR + KNOWN_PAIR * (last + first in pairs)
    odds += NEIGHBOURING_PAIR * ((before[-2:] in pairs) + (after[:2] in pairs))
    odds += LEANING * (leanings.get(last, 0.0) - leanings.get(first, 0.0))
    clues = bool(_BAD_END.search(before)) - bool(_GOOD_END.search(before)) - bool(_GOOD_START.match(after))
    return odds + GRAMMAR * clues


def touches_han(before: str, after: str) -> bool:
    """Whether the two meet with no space, and a Chinese character on either side."""
    return not after[:1].isspace() and bool(before and after) and is_unspaced(before[-1] + after[0])


@cache
def _word_list() -> tuple[frozenset[str], dict[str, float]]:
    """The pairs of characters that occur inside words, and each character's log-odds of opening rather than closing."""
    from pypinyin.constants import PHRASES_DICT

    # A phrase of four characters is nearly always two words of two.
    words = [word for phrase in PHRASES_DICT for word in ((phrase[:2], phrase[2:]) if len(phrase) == 4 else (phrase,))]
    opens, closes = Counter(word[0] for word in words), Counter(word[-1] for word in words)
    pairs = frozenset(word[i : i + 2] for word in words for i in range(len(word) - 1))
    return pairs, {one: math.log((opens[one] + 2) / (closes[one] + 2)) for one in opens | closes}
