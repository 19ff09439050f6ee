"""Any script in Latin letters, roughly as it sounds. Most letters are read from their names in Unicode."""

import re
import unicodedata
from functools import cache, lru_cache

from wordclock.text.words import HAN

MAYBE_VOWEL = "ə"  # After a consonant, in scripts that leave vowels unwritten.
_NO_VOWEL = "\b"  # Takes away the vowel that the letter before has of itself.
_REMEMBERED_WORDS = 50_000

_VOWELLESS = ("ARABIC", "HEBREW", "THAI", "LAO")
_ALPHABETS = ("CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN")
_WHOLE_SYLLABLES = ("HIRAGANA", "KATAKANA", "HANGUL", "ETHIOPIC")
_KILLER = re.compile("VIRAMA|AL-LAKUNA|ASAT|COENG|HALANTA|SUKUN")
_NASAL = re.compile("ANUSVARA|BINDI|TIPPI|NIKAHIT|NIGGAHITA")
_QUALIFIERS = re.compile(r" WITH .*|\b(?:FINAL|SHORT|BARRED|STRAIGHT|CHILLU|KHANDA|VOCALIC|CANDRA|GREAT|FARSI) ")
_LEADING_VOWEL = re.compile("([เ-ไເ-ໄ])((?:[กขคตปพผ][รลว]|[หຫ][งญนมยรลวງຍນມລວ])(?=.)|.)")
_SILENT_CONSONANT = re.compile("[หຫ](?=[งญนมยรลวງຍນມລວ])|.[\u0e34\u0e38]?[\u0e4c\u0ecc]|^[อອ]")


def _letters(entries: str) -> dict[str, str]:
    """Parse `letters=sound` entries."""
    pairs = (entry.split("=") for entry in entries.split())
    return {letter: sound for letters, sound in pairs for letter in letters}


# Letters whose names mislead.
_MISNAMED = _letters("""
    л=l м=m н=n р=r с=s ф=f ң=ng ҫ=th е=e ё=yo й=y ы=i ъ=a ь= щ=shch ј=y і=i ї=yi є=ye ў=w ә=a г=g х=kh ћ=ch љ=ly њ=ny
    һ=h ғ=g ρ=r η=i υ=i β=v χ=kh φ=f ծցცწ=ts ձძ=dz խხ=kh ճჭ=ch ը=e ի=i ւ=v և=ev յ=y
    اآأٱ=a إ=i ءعٔ= ةہۃ=a و=u ؤۆ=o يیئۍ=i ى=a ےې=e ں=n ھ= ق=kə چ=chə ث=sə ذ=zə
    אע=a ו=o י=i ח=khə ה=hə ײ=ey װ=və
    ۇ=u َ=a ِ=i ُ=u
    ා=a ැෑ=e ිී=i ුූ=u ෘ=ru ෙේ=e ෛ=ai ොෝ=o ෞ=au
    อອ=o ะัາະັ=a ็= ึืຶື=u ົ=o ຼ=lə ຽ=ia ๆໆฯ= ญ=yə จຈ=chə
    っッー= しシ=shi ちチ=chi つツ=tsu ふフ=fu じぢジヂ=ji をヲ=o
    ß=ss æ=e ø=o œ=e đ=d ð=th þ=th ı=i ł=w ħ=h ə=e ɛ=e ɔ=o ɓ=b ɗ=d ƙ=k ŋ=ng
    šşșśṣ=sh čć=ch žżź=zh ț=ts ñň=ny ř=rzh ä=e ċ=ch ġ=j ğ=
""")

# Where a language's spelling departs from the usual values of its letters. Each rule is `pattern>sound`.
_SOFT = "(?=[eiéèêíîy])"
_SPELLINGS = {
    "af nl": "sch>sk ch>kh (?<!n)g>kh ij>ey oe>u w>v j>y",
    "az tr": "c>j ç>ch x>kh",
    "br fr ht oc": f"ç>s c{_SOFT}>s gn>ny g{_SOFT}>zh j>zh ch>sh (?<![szp])h> e?au>o ou>u oi>wa [ae]i>e qu>k",
    "fr": "(?<=..)(?:es?|[sdtxz])$>",
    "bs cs hr hu lt lv pl sk sl sq": "sz>sh cz>ch cs>ch rz>zh ch>kh c(?!h)>ts j>y w>v ç>ch xh>j",
    "ca gl pt": f"ç>s c{_SOFT}>s g{_SOFT}>zh j>zh ch>sh x>sh [ln]h>ly ^h> qu>k ã>an",
    "cy": "ll>sh dd>th ch>kh u>i ff>f si(?=[aoe])>sh",
    "da et fi fo is nn no sv": "s[jk]j?(?=[äöøy])>sh sj>sh j>y å>o ^hv>v y(?![aeiou])>u",
    "de lb": "t?sch>sh ^s(?=[pt])>sh ch>kh t?z>ts ei>ai eu>oi äu>oi ie>i v>f w>v j>y (?<=[aeiouäöü])h> er$>a",
    "el": "ο[υύ]>u α[ιί]>e [εο][ιί]>i α[υύ]>af ε[υύ]>ef μπ>b ντ>d",
    "es eu": f"c{_SOFT}>s (?<!c)h> g{_SOFT}>kh j>kh ll>y qu>k tx>ch v>b",
    "ha id jw ms so su": "c(?!h)>ch",
    "hy": "ու>u",
    "it ro": f"sc{_SOFT}>sh ch>k gh>g c{_SOFT}>ch g{_SOFT}>j gn>ny gli>ly ^h>",
    "ja": "零>zero 一>ichi 二>ni 三>san 四>yon 五>go 六>roku 七>nana 八>hachi 九>kyu "
    "十>ju 百>hyaku 千>sen 万>man 点>ten",
    "la": "ae>e j>y",
    "mi": "wh>f",
    "mt": "għ> h> x>sh j>y z>ts",
    "tk": "ç>ch y>i",
    "uz": "x>kh",
    "vi": "^d>z gi>z tr>ch x>s nh>ny th>t",
}


@lru_cache(_REMEMBERED_WORDS)
def romanised(word: str, language: str) -> str:
    """The letters of a word as `a` to `z` and `MAYBE_VOWEL`. Consonants are as in English, and vowels as in Spanish.

    Han characters are read as Mandarin. Digits and spaces are kept.
    """
    word = _SILENT_CONSONANT.sub("", _LEADING_VOWEL.sub(r"\2\1", unicodedata.normalize("NFKC", word).lower()))
    latin = "".join(map(_letter, _respelled(word, language)))
    return re.sub(f"{MAYBE_VOWEL}?{_NO_VOWEL}|{MAYBE_VOWEL}(?=[aeiou])", "", latin)


def _respelled(word: str, language: str) -> str:
    rules = _rules(language)
    pattern = "|".join(f"({pattern})" for pattern, _ in rules)
    core = word.strip(" \"'“”«».,;:!?()")
    return re.sub(pattern, lambda match: rules[(match.lastindex or 1) - 1][1], core) if rules else word


@cache
def _rules(language: str) -> list[list[str]]:
    own = (rules for codes, rules in _SPELLINGS.items() if language in codes.split())
    return [rule.split(">") for rules in own for rule in rules.split()]


@cache
def _letter(letter: str) -> str:
    if letter in _MISNAMED:
        return _MISNAMED[letter]
    if letter == " " or letter.isdecimal() or "a" <= letter <= "z":
        return letter
    if HAN.match(letter):
        return _pinyin(letter)
    if unicodedata.category(letter)[0] not in "LM":
        return ""
    script, _, name = unicodedata.name(letter, "").partition(" ")
    if script in _WHOLE_SYLLABLES:
        return _syllable(script, name.split()[-1].lower()) if letter.isalpha() else ""
    if len(parts := unicodedata.normalize("NFD", letter)) > 1 and letter.isalpha():
        return _letter(parts[0])
    return _by_name(script, name)


def _by_name(script: str, name: str) -> str:
    """A letter's name mostly begins with its sound: DEVANAGARI LETTER KHA, THAI CHARACTER KO KAI."""
    if _KILLER.search(name):
        return _NO_VOWEL
    if _NASAL.search(name):
        return "n"
    found = re.search(r"(?:LETTER|CHARACTER|VOWEL SIGN|VOWEL|MEDIAL) (.*)", _QUALIFIERS.sub("", name))
    if not found or script in ("MODIFIER", "COMBINING") or found[1].startswith("MAI "):
        return ""
    words = found[1].lower().split()
    own = words[0 if script in _VOWELLESS and words[0] != "sara" else -1]
    if "VOWEL SIGN" in name or words[0] == "sara":
        own = words[1] if words[0] == "sara" else words[0] if script == "LAO" else own
        return _NO_VOWEL + re.sub(r"(.)\1", r"\1", own)[:2]
    consonants = re.sub(r"(.)\1+", r"\1", re.split("[aeiou]", own)[0])
    if not consonants or script in _ALPHABETS:
        return consonants + own[-1] * (own in ("ya", "yu")) or own[0]
    if script not in _VOWELLESS:
        consonants = re.sub("^ch?", "ch", re.sub("(?<=[^cs])h", "", consonants))
    return _NO_VOWEL * bool(re.search("SUBJOINED|MEDIAL", name)) + consonants + MAYBE_VOWEL


def _syllable(script: str, name: str) -> str:
    if script == "HANGUL":
        return re.sub(r"(.)\1", r"\1", name.replace("eo", "o").replace("eu", "u").replace("ae", "e")).replace("c", "ch")
    if script == "ETHIOPIC":  # The sixth order, which Unicode ends with one E, is often a bare consonant.
        return re.sub(r"(.)\1", r"\1", re.sub("(?<=[^e])e$", MAYBE_VOWEL, name)).replace("c", "ch").replace("x", "h")
    return name


def _pinyin(character: str) -> str:
    from pypinyin import lazy_pinyin

    spelling = "".join(lazy_pinyin(character, errors="ignore"))
    changes = {"x": "sh", "q": "ch", "zh": "j", "c": "ts", "z": "dz", "v": "u", "ian": "ien", "ui": "uei", "ong": "ung"}
    return re.sub("zh|c(?!h)|[xqzv]|ian$|ui|ong", lambda match: changes[match[0]], spelling)
