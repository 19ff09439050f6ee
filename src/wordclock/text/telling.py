"""What the spelling of a text tells of its language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from wordclock.text.amounts import by_language
from wordclock.text.lexicon import english_lexicon

_SHORTEST_WORD = 4  # Letters. The dictionary has the shorter words of many languages.
_FEWEST_WORDS = 6
_ENGLISH_SHARE = 0.45
_CONVINCING_SHARE = 0.65
_LAST_LATIN = "\u024f"
_UNKNOWN_WORD, _KNOWN_WORD, _FOREIGN_ENOUGH = 0.5, -0.125, 0.8  # In clues. An unknown word may be a name.

_ENGLISH_CLUE = re.compile(
    "the|and|of|to|that|it|you|he|she|we|they|this|with|for|have|has|had|are|were|not|but|from|what|there|his|her|my"
    r"|is|at|be|by|our|your|who|how|can|would|yes|hello|thanks?|please|.*(?:ght|[^e]ed|ly|ness|['’](?:s|t|ll|re|ve))"
)
# Everyday words of other languages. The dictionary has many of them, as names.
_FOREIGN_CLUE = re.compile(
    "der|das|ist|und|ich|nicht|eine?|sie|wir|wie|mit|auf|zu|guten|danke|bitte|nein|het|een|ik|niet|zijn|goed|jag|och"
    "|jeg|ikke|og|det|les?|est|je|vous|nous|une|et|du|il|elle|pas|avec|oui|merci|bonjour|(?:[cdjlmn]|qu)['’][aeiouh].+"
    "|el|que|es|una|por|para|muy|hola|gracias|buen[oa]s|estoy|che|di|sono|gli|grazie|ciao|buon.*|uma|eu|bom|obrigad[oa]"
    "|nie|jest|jsem|tak|bir|ve|bu|merhaba|yang|saya|ini|tidak|selamat|ang|mga|az|egy|nem|ja|olen|kwa"
)
_ARTICLES = ("de", "la", "las", "los", "un", "en", "del")  # English has them in names.
_SOLE_USERS = by_language("""
    am=ETHIOPIC, bo=TIBETAN, el=GREEK, gu=GUJARATI, hy=ARMENIAN, ka=GEORGIAN, km=KHMER, kn=KANNADA, ko=HANGUL, lo=LAO,
    ml=MALAYALAM, my=MYANMAR, pa=GURMUKHI, si=SINHALA, ta=TAMIL, te=TELUGU, th=THAI, ja=HIRAGANA KATAKANA
""")
_SCRIPT_SHARE = 0.2  # Of the words. Japanese may have no more kana than this.


def written_language(words: Iterable[str]) -> str | None:
    """English, or a language that has a script to itself. It is None where the audio has to tell."""
    words = list(words)
    if seems_english(words):
        return "en"
    scripts = Counter(unicodedata.name(next(filter(str.isalpha, word), " "), "").partition(" ")[0] for word in words)
    counts = {code: sum(scripts[name] for name in names.split()) for code, names in _SOLE_USERS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= _SCRIPT_SHARE * len(words) else None


def seems_english(words: Iterable[str], strictly: bool = False) -> bool:
    """Unless `strictly`, it is true also where nothing tells either way."""
    plain = [word.strip().strip('.,;:!?¿¡"“”«»()').lower() for word in words]
    foreign = sum(not word.isascii() and any(c.isalpha() and c > _LAST_LATIN for c in word) for word in plain)
    known = [word in english_lexicon() for word in plain if word.isalpha() and len(word) >= _SHORTEST_WORD]
    if sum(map(_foreignness, plain)) >= _FOREIGN_ENOUGH:
        return False
    if strictly:
        return not foreign and sum(known) >= _CONVINCING_SHARE * len(known)
    known_enough = len(known) < _FEWEST_WORDS or sum(known) >= _ENGLISH_SHARE * len(known)
    return known_enough and 2 * foreign <= len(plain)


def _foreignness(word: str) -> float:
    """1 for a clear sign of another language, and -1 for one of English."""
    if _FOREIGN_CLUE.fullmatch(word):
        return 1
    if _ENGLISH_CLUE.fullmatch(word):
        return -1
    if word in _ARTICLES:
        return _UNKNOWN_WORD
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    if not bare.isalpha() or max(bare) > _LAST_LATIN:
        return 0
    if bare in english_lexicon():
        return _KNOWN_WORD if len(bare) >= _SHORTEST_WORD else 0
    return _UNKNOWN_WORD if word.isascii() else 1
