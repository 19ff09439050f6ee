"""English words for numbers. Every function takes a number as it is written and gives the ways to say it."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from wordclock.text.choices import Choices, either, then

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_LONGEST_CARDINAL = 15  # Digits, which reach to the trillions.
_LONGEST_UNGROUPED = 6  # A longer number without commas is more often a label than an amount.
_YEARS = (range(1100, 2000), range(2010, 2100))  # Those that are mostly read in pairs.
_REMEMBERED_NUMBERS = 1024
_PARTS = {"2": [("half", "halves")], "4": [("quarter", "quarters"), ("fourth", "fourths")]}


def number(written: str) -> Choices:
    """A number that may be an amount, a year or a label."""
    if not written.isdigit():
        return amount(written)
    if len(written) > 1 and written.startswith("0"):
        return either(digits(written), pairs(written) if len(written) == 4 else [], cardinal(written)[:1])
    if len(written) <= 2:
        return cardinal(written)
    if len(written) > _LONGEST_UNGROUPED:
        return either(digits(written), cardinal(written))
    if any(int(written) in years for years in _YEARS):
        return either(pairs(written), cardinal(written)[:2], _in_hundreds(written), digits(written))
    return either(cardinal(written), pairs(written), digits(written), _in_hundreds(written))


def amount(written: str) -> Choices:
    """A quantity, which may have commas and a decimal point."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if not decimals:
        return either(cardinal(whole), _in_hundreds(whole))
    units = cardinal(whole) if whole.strip("0") else ["zero", "", "oh", "nought"] if whole else ["", "zero"]
    as_pair = _pair(decimals) if len(decimals) == 2 else []
    return either(
        then(units, "point", either(digits(decimals), as_pair)),
        then(units[:1], as_pair),
        then(units[:1], "and a half") if decimals == "5" and whole.strip("0") else [],
    )


def cardinal(written: str) -> Choices:
    if len(written) > _LONGEST_CARDINAL:
        return digits(written)
    if not int(written):
        return ["zero", "oh"]
    plain = _with_and(written, "spellout-cardinal")
    return either(plain, (f"a {phrase[4:]}" for phrase in plain if phrase.startswith("one ")))


def ordinal(written: str) -> Choices:
    if len(written) > _LONGEST_CARDINAL:
        return digits(written)
    plain = _with_and(written, "spellout-ordinal")
    return either(plain, (phrase.removeprefix("one ") for phrase in plain))


def digits(written: str) -> Choices:
    """One digit at a time."""
    plain = " ".join(_spell(int(digit)) for digit in written)
    with_oh = plain.replace("zero", "oh")
    doubled = [re.sub(r"\b(\w+) \1\b", r"double \1", with_oh)] if len(written) > 2 else []
    return either([plain, with_oh], doubled)


def pairs(written: str) -> Choices:
    """Three or four digits read as a year or a house number is: "nineteen oh five", "two twenty one"."""
    if len(written) not in (3, 4) or written.endswith("000"):
        return []
    return then(_pair(written[:-2])[:1], minutes(written[-2:]))


def minutes(written: str) -> Choices:
    """The two digits that end a time or a year."""
    return ["hundred"] if written == "00" else _pair(written)


def fraction(numerator: str, denominator: str) -> Choices:
    """`3/4` as "three quarters"."""
    name = ordinal(denominator)[-1]
    names = _PARTS.get(denominator, [(name, f"{name}s")])
    if numerator == "1":
        return then(["one", "an" if name.startswith("e") else "a", ""], [singular for singular, _ in names])
    return then(cardinal(numerator)[:1], [many for _, many in names])


def plural(phrase: str) -> str:
    """`nineteen ninety` as "nineteen nineties"."""
    return re.sub("y$", "ie", phrase) + ("es" if phrase.endswith("x") else "s")


def _pair(written: str) -> Choices:
    return [f"oh {_spell(int(written))}"] if written.startswith("0") else [_spell(int(written))]


def _in_hundreds(written: str) -> Choices:
    """`1520` as "fifteen hundred and twenty"."""
    if len(written) != 4 or "0" in written[:2]:
        return []
    rest = int(written[2:])
    return then(_spell(int(written[:2])), "hundred", then(["and", ""], _spell(rest)) if rest else "")


def _with_and(written: str, rules: str) -> Choices:
    """Without "and", as in America, and with it, as in Britain."""
    return either([_spell(int(written), rules), _spell(int(written), f"{rules}-verbose")])


@lru_cache(_REMEMBERED_NUMBERS)
def _spell(value: int, rules: str = "spellout-cardinal") -> str:
    return " ".join(re.findall("[a-z]+", _engine().format_number(value, ruleset_names=[rules]).text))


@cache
def _engine() -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")
