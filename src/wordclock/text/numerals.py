"""Numbers in languages other than English, spelled by Unicode's rules."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from wordclock.text.amounts import ANY_LANGUAGE, DECIMAL_POINTS, SIGNS, by_language
from wordclock.text.choices import Choices, either, then

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_LONGEST_WORD = 100  # Characters. The rest of a longer word is not voiced.
_LONGEST_CARDINAL = 12  # Digits.
_LONGEST_UNGROUPED = 6  # A longer number with no separators is more often a label than an amount.
_YEARS = range(1100, 2100)
_YEARS_IN_HUNDREDS = "af da de fo is lb nl nn no sv"
_DECIMALS_BY_DIGIT = "hi ja ko th zh"
_DECIMAL_FULL_STOP = "am ar as bn cy gu he hi ja km kn ko ml mr ms mt my ne pa si sw ta te th tl ur zh"
_MOST_FORMS = 2  # Genders and cases of one number.
_REMEMBERED = 4096
# Filipino is Tagalog. The others have no rules, and borrow those of a relative whose numbers sound much the same.
_RULES_OF = by_language("""
    tl=fil, as bn gu mr pa sa sd si ur=hi, kn ml te=ta, ba tt=kk, tk uz=az, ht=fr, gl=pt, oc=ca, tg=fa, yi=de, jw=id,
    br=cy, la=it
""")
_ARABIC_MARKS = str.maketrans("٫٬٪", ".,%")

_SIGN = f"[{''.join(SIGNS)}]"
_SPACED_THOUSANDS = re.compile(r"[^\w\s]*[1-9]\d{0,2}(?:[^\S\r\n]\d{3})+(?:[.,]\d+)?[^\w\s]*(?!\S)")
_MAYBE_ORDINAL = re.compile(r"\W*(\d{1,3})(?:\.|-?[^\W\d]{1,3})\W*")
_MOST_GROUPS = _LONGEST_CARDINAL // 3


def in_words(words: Sequence[str], language: str) -> list[Choices]:
    """Each word with its numbers and their signs spelled out, likeliest way first.

    Digits stay as they are in a language that has no rules.
    """
    spelled: list[Choices] = []
    while (n := len(spelled)) < len(words):
        if grouped := _SPACED_THOUSANDS.match("".join(words[n : n + _MOST_GROUPS]).lstrip()):
            spelled += _shared_out(grouped[0].split(), language)
        else:
            dated = language == "zh" and any("年" in following for following in words[n + 1 : n + 2])
            spelled.append(_word(words[n].strip()[:_LONGEST_WORD], dated, language))
    return spelled


@lru_cache(_REMEMBERED)
def _word(word: str, dated: bool, language: str) -> Choices:
    plain = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", word))
    plain = plain.translate(_ARABIC_MARKS)
    pieces: list[Choices | str] = []
    position = 0
    for match in _amounts("," if language in _DECIMAL_FULL_STOP.split() else ".").finditer(plain):
        pieces += [plain[position : match.start()], _amount(match, dated, language)]
        position = match.end()
    ordinal = _MAYBE_ORDINAL.fullmatch(plain)
    ordinals = _spell(int(ordinal[1]), language, "ORDINAL") if ordinal else []
    return either(then(*pieces, plain[position:]), ordinals) if pieces else [word]


@cache
def _amounts(separator: str) -> re.Pattern[str]:
    """`1.250` has thousands where that is the language's `separator`. `1.250.000` has them anywhere."""
    groups = rf"(?:,\d{{2,3}})+,\d{{3}}|(?:\.\d{{3}}){{2,}}|(?:[{separator}'’]\d{{3}})+"
    decimal = r"(?<!\d[.,])(?P<units>{0})[.,](?P<decimals>\d+)(?![.,]?\d)"
    grouped = rf"[1-9]\d{{,2}}(?>{groups})(?!\d)"
    number = decimal.format(rf"{grouped}|(?!{grouped})\d+") + rf"|(?P<whole>{grouped}|\d+)"
    return re.compile(rf"(?P<before>{_SIGN})?(?:{number})(?P<after>{_SIGN})?|(?P<alone>{_SIGN})")


def _shared_out(groups: list[str], language: str) -> list[Choices]:
    """`43 000` is one number in two words. Each takes its part of what is said."""

    def said(*parts: str) -> str:
        return _word("'".join(parts), False, language)[0]

    whole, cuts = said(*groups), [0]
    for n, group in enumerate(groups[1:], 1):
        if group.startswith("000"):  # It takes the word for thousands.
            cut = cuts[-1] + len(said(groups[n - 1].lstrip("0"))) + 1
        else:
            cut = len(said(*groups[:n], *["000"] * (len(groups) - n)))
        cuts.append(min(max(cut, cuts[-1] + 2), len(whole) - 2 * (len(groups) - n)))
    return [[whole[start:end].strip()] for start, end in pairwise([*cuts, len(whole)])]


def _amount(match: re.Match[str], dated: bool, language: str) -> Choices:
    numbers = [""] if match["alone"] else _number(match, dated, language)
    if not (sign := match["before"] or match["after"] or match["alone"]):
        return numbers
    phrase = SIGNS[sign].get(language, SIGNS[sign][ANY_LANGUAGE])
    return [phrase.replace("#", number).strip() for number in numbers]


def _number(match: re.Match[str], dated: bool, language: str) -> Choices:
    whole, decimals = re.sub(r"\D", "", match["whole"] or match["units"]), match["decimals"]
    if not _rules(language):
        return [whole + (f".{decimals}" if decimals else "")]
    if decimals:
        parts = either(_integer(decimals, language)[:1], _digits(decimals, language))
        units = _integer(whole, language)[:1]
        return then(units, [_point(language), ""], parts[::-1] if language in _DECIMALS_BY_DIGIT.split() else parts)
    cardinals = _integer(whole, language)
    if whole != match[0] or len(whole) <= 2:
        return cardinals
    if len(whole) > _LONGEST_UNGROUPED:
        return either(_digits(whole, language), cardinals)
    years = _spell(int(whole), language, "YEAR") if len(whole) == 4 and int(whole) in _YEARS else []
    likeliest = years if dated or language in _YEARS_IN_HUNDREDS.split() else []
    return either(likeliest, cardinals, years, _digits(whole, language))


def _integer(written: str, language: str) -> Choices:
    label = len(written) > _LONGEST_CARDINAL or (written.startswith("0") and len(written) > 1)
    return ([] if label else _spell(int(written), language)) or _digits(written, language)


def _digits(written: str, language: str) -> Choices:
    return [" ".join(_spell(int(digit), language)[0] for digit in written)]


def _point(language: str) -> str:
    seven = _spell(7, language)[0]
    return (
        DECIMAL_POINTS.get(_RULES_OF.get(language, language))
        or _spell("7.7", language)[0].removeprefix(seven).removesuffix(seven).strip()
    )


@lru_cache(_REMEMBERED)
def _spell(value: int | str, language: str, purpose: str = "CARDINAL") -> Choices:
    from unicode_rbnf.engine import FormatPurpose, NoRuleForNumberError

    if not (rules := _rules(language)):
        return []
    try:
        result = rules.format_number(value, FormatPurpose[purpose])
    except (NoRuleForNumberError, ValueError):  # Some languages lack ordinals, or have only the first few.
        return []
    forms = (text for name, text in result.text_by_ruleset.items() if not re.search("financial|days", name))
    return [text.replace("\u200b", "").replace("〇", "零") for text in either([result.text], forms)[:_MOST_FORMS]]


@cache
def _rules(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    code = _RULES_OF.get(language, language)
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None
