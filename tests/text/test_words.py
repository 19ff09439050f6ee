import time
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.text.words import ends_sentence, split_words


@pytest.mark.parametrize(
    "marked",
    [
        '"Wait,"| she| said —| really?',
        "said—|really",
        "said--|really",
        "wait...|no",
        "pages| 10–20| of| Paris–|Rome",
        "a| well-known| don’t| nai\u0308ve",
        "It| cost| $43,000.50| at| 3:05| or| -5| or| .5",
        "you| &| me| +| 5| %| =| it",
        "... so| ( yes )| « non »| ¿qué?",
        "- Hello —|\n- Hi|\r\n\r\nthere",
        "see| https://example.com/a?b=c| or| jo@example.com.",
        "你|好，|世|界！",
        "他|说：|“你|好”",
        "我|用|iPhone| 15|打|开|了|GitHub。",
        "iPhone|（苹|果）",
        "コー|ヒー|を|飲|ん|で、|ちょっ|と|待|って。|人|々",
        "เมื่อ|วาน|ฉัน|ซื้อ|มะ|ม่วง|347|ลูก| ครับ| เปอร์|เซ็นต์| อยู่|โรง|เรียน",
        "ຂ້ອຍ|ຮຽນ|ພາ|ສາ|ລາວ",
        "ខ្ញុំ|រៀន|ភា|សា|ខ្មែរ។|អ្នក|ទាំង|អស់",
        "ကျွန်|တော့်|ညီ|မ|၃၄၇|လုံး|ဝယ်|ခဲ့|တယ်။",
        "བཀྲ་|ཤིས་|བདེ་|ལེགས།| ང་",
        "नमस्ते।|आप| مرحبا،|كيف| ٣٥٪",
        "good ❤️| night",
        "<script>| {\\b1} -->| =1+1",
    ],
)
def test_words_are_cut_at_the_bars(marked):
    assert split_words(f" {marked.replace('|', '')}\n") == marked.split("|")


@pytest.mark.parametrize("text", ["", " \n", "... — ?!", "🎉", "♪ ♪"])
def test_nothing_speakable_gives_no_words(text):
    assert split_words(text) == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text("ab1我 \n.-–—,(“”&\u0301"))
def test_words_rebuild_the_text_and_each_is_one_word(text):
    words = split_words(text)
    assert "".join(words) == text.strip() or not (words or any(map(str.isalnum, text)))
    assert all(split_words(word) == [word.strip()] and word == word.rstrip() for word in words)


@given(st.text(st.characters(min_codepoint=0xE00, max_codepoint=0x109F, categories=["L", "M"])))
def test_no_mark_is_parted_from_its_letter(text):
    words = split_words(f"ก{text}")
    assert "".join(words) == f"ก{text}"
    assert not any(unicodedata.category(word[0]).startswith("M") for word in words)


@pytest.mark.parametrize("unit", ["a", "a ", ". ", "-", "(", "我", "ก", "က်", "っ"])
def test_long_texts_are_quick(unit):
    start = time.process_time()
    split_words(f"a {unit * 50_000} a")
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("word", "following"),
    [
        (" home.", " Then"),
        (' go?"', " She"),
        (" I.", " You"),
        (" no.", " It"),
        (" 1990.", " 20"),
        (" well...", " Then"),
        ("界。", "你"),
        (" Dr.", ""),
        (" थे।", " आज"),
        (" حالك؟", " أنا"),
        (" գնեց։", " Այսօր"),
        (" መጣች።", " ዛሬ"),
        (" κάνεις;", " Καλά"),
        (" იყიდა.", " დღეს"),
    ],
)
def test_sentence_ends(word, following):
    assert ends_sentence(word, following)


@pytest.mark.parametrize(
    ("word", "following"),
    [
        (" Dr.", " Smith"),
        (" MRS.", " SMITH"),
        (" J.", " Smith"),
        (" U.S.", " Army"),
        (" (e.g.", " Paris"),
        (" No.", " 5"),
        (' go?"', " she"),
        (" etc.", " and"),
        (" well...", " I"),
        (" home,", " Tom"),
        (" home;", " Tom"),
    ],
)
def test_sentence_goes_on(word, following):
    assert not ends_sentence(word, following)
