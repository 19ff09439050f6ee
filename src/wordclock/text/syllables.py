"""The syllables of scripts that put no spaces between words. Finding their words would take a dictionary."""

import re


def _tai(consonant: str, before: str, sign: str, cluster: str, glide: str, open_end: str, silent: str) -> str:
    """Thai and Lao. A vowel is written `before` its consonant, as a `sign` after it, or with a consonant's letter."""
    bare = f"(?!{sign}|{silent})"
    onset = f"{before}(?:{cluster}|{consonant})|{cluster}(?={sign}|{glide})|{consonant}"
    final = f"(?<!{open_end})(?!{cluster}{sign}){consonant}{bare}(?!{glide}{bare}{consonant}{bare})"
    left_over = f"{consonant}(?!{consonant}|{sign}|{silent})"
    return f"(?:{onset}){sign}*(?:{glide}{bare})?(?:{final})?(?:{consonant}{{,2}}{sign}?{silent})?(?:{left_over})?"


_THAI = _tai(
    consonant="[ก-ฮ]",
    before="[เ-ไ]",
    sign="[\u0e30-\u0e3a\u0e45\u0e47-\u0e4b\u0e4d]",
    cluster="(?:[กขคปพ][รล]|ตร|ผล|[กขค]ว|ห[งญนมยรลว]|อย(?=[\u0e39\u0e48]|าก))",
    glide="(?:[อว]|(?<=\u0e35)ย|(?<=\u0e35[\u0e48-\u0e4b])ย)",
    open_end="[\u0e30\u0e33]",
    silent="\u0e4c",
)
_LAO = _tai(
    consonant="[ກ-ຮໜ-ໟ]",
    before="[ເ-ໄ]",
    sign="[\u0eb0-\u0ebd\u0ec8-\u0ecb\u0ecd]",
    cluster="(?:[ກຂຄ]ວ|ຫ[ງຍນມລວ])",
    glide="[ອວ]",
    open_end="[\u0eb0\u0eb3]",
    silent="\u0ecc",
)
# A letter, the letters below it and its signs, then a consonant that has no vowel.
_KHMER = "[ក-ឳ](?:\u17d2[ក-ឳ]|[\u17b4-\u17d3])*(?:[ក-អ](?![\u17b4-\u17ca\u17d0\u17d2]|[ក-អ]\u17cb)[\u17cb-\u17d1]*)?"
# A letter and its signs, with any consonant whose vowel is killed or that is stacked.
_MYANMAR = "[က-ဪဿ၌-၏](?:\u1039[က-အ]|[\u102b-\u103e]|[က-အ](?=\u1037?[\u1039\u103a]))*"
# A doubled consonant, a long vowel and a closing "n" stay with their syllable.
_KANA = "[っッｯ]?[ぁ-ゖァ-ヺｦ-ﾝ][ぁぃぅぇぉゃゅょゎっんゝゞァィゥェォャュョヮッンヽヾーｧ-ｰﾝ-ﾟ\u3099\u309a]*"
_STRAY = "[ฯๆຯໆៗ]"  # The signs that repeat or shorten a word.

SYLLABLE = re.compile("|".join([_KANA, _THAI, _LAO, _KHMER, _MYANMAR, _STRAY]))
