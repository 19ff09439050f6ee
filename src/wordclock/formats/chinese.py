"""Where a line of Chinese or Japanese may break. BudouX finds the words, and a little grammar ranks their edges."""

import re
from functools import cache
from itertools import accumulate
from typing import Any

from wordclock.formats.spacing import is_unspaced

CONTEXT = 3  # The characters on each side that BudouX looks at.

_KANA = re.compile("[\u3041-\u30ff]")
_GOOD_END = re.compile("(?:[的了着是们]|之后|以后|时候)$")
_GOOD_START = re.compile("[在是和但而或与对把被从将给也都就还]|因为|所以|如果|虽然|然后|以及|不过|可是|为了|由于|通过")
_BAD_END = re.compile("[不很最第每各该这那把被一两几]$")
_BAD_START = re.compile("[的了着们吗呢吧啊]")
_NUMBER_GOES_ON = re.compile(
    "[0-9零一二两三四五六七八九十百千万亿点][零一二三四五六七八九十百千万亿点个年月日元岁次名位]"
)


def touches_han(before: str, after: str) -> bool:
    """Whether the two meet with no space, and a Chinese or Japanese character on either side."""
    return not after[:1].isspace() and bool(before and after) and is_unspaced(before[-1] + after[0])


def in_word(before: str, after: str) -> bool:
    """Whether the end of `before` and the start of `after` belong together."""
    if _BAD_START.match(after) or _NUMBER_GOES_ON.match(before[-1] + after[0]):
        return True
    parser = _parser(japanese=bool(_KANA.search(before + after)))
    return len(before) not in accumulate(map(len, parser.parse(before + after)))


def opens_phrase(before: str, after: str) -> bool:
    return bool(_GOOD_END.search(before) or _GOOD_START.match(after))


def leads_on(before: str) -> bool:
    return bool(_BAD_END.search(before))


@cache
def _parser(japanese: bool) -> Any:
    import budoux

    return budoux.load_default_japanese_parser() if japanese else budoux.load_default_simplified_chinese_parser()
