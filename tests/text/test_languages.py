"""Numbers, sounds and spellings outside English."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordclock.recognisers.catalogue import WHISPER_LANGUAGES
from wordclock.text.coarse import CLASSES, coarse_sounds
from wordclock.text.numerals import in_words
from wordclock.text.romanising import romanised
from wordclock.text.speakers import likeliest, speaker_for
from wordclock.text.telling import written_language
from wordclock.text.words import split_words


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        ("de", "1.347,50€", "eintausenddreihundertsiebenundvierzig Komma fünfzig euro"),
        ("de", "1998", "neunzehnhundertachtundneunzig"),
        ("de", "1.250.000", "eine Million zweihundertfünfzigtausend"),
        ("de", "0,125", "null Komma einhundertfünfundzwanzig"),
        ("de", "007", "null null sieben"),
        ("fr", "1 250 000 €", "un million|deux cent cinquante|mille|euro"),
        ("fr", "50 %", "cinquante|pour cent"),
        ("fr", "3\n100 ans", "trois|cent|ans"),
        ("es", "$20", "veinte dólares"),
        ("pl", "3,5", "trzy przecinek pięć"),
        ("tr", "%35", "yüzde otuz beş"),
        ("hi", "१,२५,००० ₹50", "एक लाख पच्चीस हज़ार|पचास रुपये"),
        ("ar", "٣٫٥٪", "ثلاثة فاصل خمسة بالمئة"),
        ("zh", "1998年1998个", "一九九八|年|一千九百九十八|个"),
        ("zh", "３５％", "百分之三十五"),
        ("zh", "3.141", "三 点 一 四 一"),
        ("zh", "8100236", "八 一 零 零 二 三 六"),
        ("ja", "1998年", "千九百九十八|年"),
        ("eu", "%35", "ehuneko 35"),
    ],
)
def test_a_number_is_spelled_as_its_language_says_it(language, text, said):
    assert [ways[0] for ways in in_words(split_words(text), language)] == said.split("|")


@pytest.mark.parametrize("language", sorted(WHISPER_LANGUAGES))
def test_every_language_has_sounds_for_numbers(language):
    words = split_words("0 0. 7 21. 999e 1998 43 000 3,5% $2.50 12.03.2021 999999999999 12345678901234567890")
    assert all(map(likeliest, coarse_sounds(words, language)))


def test_a_number_with_an_ending_may_be_an_ordinal():
    assert "dritte" in in_words([" 3."], "de")[0]
    assert "troisième" in in_words([" 3e"], "fr")[0]


def test_trained_timers_get_letters_and_each_reading_of_a_number():
    plain, number, silent = speaker_for("de").sounds(["Straße,", " 1998", " &"])
    assert plain == (((tuple("straße"),),),)
    assert ["".join(likeliest([way]))[:8] for way in number] == ["neunzehn", "eintause", "einsneun"]
    assert silent == ()


@pytest.mark.parametrize(
    ("language", "word", "latin"),
    [
        ("sr", "чаша", "chasha"),
        ("sr", "čaša", "chasha"),
        ("el", "ούτε", "ute"),
        ("ka", "ვაშლი", "vashli"),
        ("hi", "बच्चे", "bəchche"),
        ("th", "แม่", "mae"),
        ("ko", "사과", "sagwa"),
        ("ja", "すし", "sushi"),
        ("zh", "小", "shiao"),
        ("de", "Schwester", "shvesta"),
    ],
)
def test_romanising(language, word, latin):
    assert romanised(word, language) == latin


def test_hindi_and_urdu_have_the_same_consonants():
    hindi, urdu = ("".join(likeliest(ways)).lower() for ways in coarse_sounds(["किताब", "کتاب"], "hi"))
    assert re.sub("[aeiou]", "", hindi) == re.sub("[aeiou]", "", urdu) == "ktp"


@given(st.text() | st.text("12 0.,%€'年"), st.sampled_from(sorted(WHISPER_LANGUAGES)))
def test_any_text_has_known_classes_of_sound(text, language):
    words = split_words(text)
    sounds = coarse_sounds(words, language)
    assert len(sounds) == len(words)
    assert {sound for ways in sounds for way in ways for (part,) in way for sound in part} <= set(CLASSES)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Zorblat bought fortytwo kumquats", "en"),
        ("naïve café", "en"),
        ("Los Angeles", "en"),
        ("42", "en"),
        ("Guten Morgen", None),
        ("Der Hund bellt.", None),
        ("Tengo 25 años", None),
        ("J'ai faim", None),
        ("我用iPhone 15打开了GitHub。", None),
        ("今日は寒い", "ja"),
        ("สวัสดีครับ", "th"),
    ],
)
def test_what_a_short_text_tells_of_its_language(text, language):
    assert written_language(split_words(text)) == language
