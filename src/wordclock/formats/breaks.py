"""How much it hurts to break a text between two words."""

import re

from wordclock.text.words import ends_sentence
from wordclock.transcript import Word

LONG_PAUSE = 1.0  # Seconds. No segment or cue runs across one.
CLEAR_PAUSE = 0.4  # Seconds. A pause this long is as good a place as a comma.

SENTENCE, CLAUSE, CONJUNCTION, PREPOSITION, PLAIN, BOUND = 0.0, 1.0, 2.5, 3.5, 6.0, 12.0

_CLAUSE_END = re.compile(r"[,;:…—–，、；：)）][\"'”’»」』]*$|--$|\.\.\.$")
_CONJUNCTIONS = re.compile(
    "and|but|or|nor|so|yet|because|although|though|while|whereas|if|unless|until|when|where|which|who|whose|that|than"
    "|[和但而或与及]"
)
_PREPOSITIONS = re.compile(
    "about|across|after|against|among|as|at|before|behind|between|by|during|for|from|in|into|like|near|of|on|onto"
    "|over|since|through|to|towards?|under|upon|with|within|without"
)
_LEADS_ON = re.compile(
    r"an?|the|my|your|his|its|our|their|these|those|each|every|some|any|no|very|i|we|he|she|they|(?:mrs?|ms|dr|prof|st)\.?"
    r"|good|bad|new|old|great|big|small|little|long|high|young|own|other|same|first|last|next|many|few|\d+"
    r"|\w{3,}(?:ous|ful|less|ical|able|ible)"
)
_CHINESE_PARTICLES = frozenset("的了着")


def break_cost(before: Word, after: Word) -> float:
    """From `SENTENCE`, the best place, to `BOUND`, as between an article and its noun."""
    if ends_sentence(before.text, after.text):
        return SENTENCE
    if _CLAUSE_END.search(before.text):
        return CLAUSE
    last, first = before.text.strip().lower(), after.text.strip().lower()
    if _CONJUNCTIONS.fullmatch(first):
        cost = CONJUNCTION
    elif _PREPOSITIONS.fullmatch(first) or last in _CHINESE_PARTICLES:
        cost = PREPOSITION
    else:
        cost = PLAIN
    if _LEADS_ON.fullmatch(last) or _PREPOSITIONS.fullmatch(last) or _CONJUNCTIONS.fullmatch(last):
        cost += BOUND - PLAIN
    return CLAUSE + (cost - CLAUSE) * max(0.0, 1 - (after.start - before.end) / CLEAR_PAUSE)
