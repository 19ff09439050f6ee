import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordclock import InputError, Word, intervals

WORDS = [Word(" Okay", 0.45, 0.85), Word(" let's", 1.1, 1.4)]


@pytest.mark.parametrize(
    ("form", "text", "tokens"),
    [
        ("relative", "<|0.45|> Okay<|0.40|><|0.25|> let's<|0.30|>", 501),
        ("authors", "<|0.45|> Okay<|0.65|> let's<|0.30|>", 501),
        ("absolute", "<|0.45|> Okay<|0.85|><|1.10|> let's<|1.40|>", 3001),
    ],
)
def test_each_form(form, text, tokens):
    assert (intervals.write(WORDS, form), intervals.token_count(form)) == (text, tokens)
    first = Word(" Okay", 0.45, 1.1) if form == "authors" else WORDS[0]
    assert intervals.read(text, form) == [first, WORDS[1]]
    assert intervals.read(intervals.write([], form), form) == []


def test_a_long_gap_or_word_takes_several_tokens():
    assert intervals.encode([Word("a", 12.3, 17.3)]) == [500, 500, 230, "a", 500, 0]


@given(st.lists(st.tuples(st.floats(0, 12), st.floats(0.02, 7)), max_size=300))
def test_rounding_never_adds_up(steps):
    words, now = [], 0
    for gap, length in steps:
        words.append(Word(" w", now + gap, now := now + gap + length))
    for read, true in zip(intervals.read(intervals.write(words)), words, strict=True):
        assert (read.start, read.end) == pytest.approx((true.start, true.end), abs=0.00501)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("word<|0.10|>", "relative"),
        ("<|0.10|> word", "relative"),
        ("<|0.10|> a<|0.10|> b<|0.10|>", "relative"),
        ("<|5.01|> a<|0.10|>", "relative"),
        ("<|0.10|><|0.10|> a<|0.10|>", "authors"),
        ("<|2.00|> a<|1.00|>", "absolute"),
    ],
)
def test_ill_formed_code_is_refused(text, form):
    with pytest.raises(InputError, match=form):
        intervals.read(text, form)


def test_what_cannot_be_written_is_refused():
    with pytest.raises(InputError, match="end at 30 s"):
        intervals.write([Word("a", 29, 31)], "absolute")
    with pytest.raises(InputError, match="looks like a timestamp"):
        intervals.write([Word("<|0.10|>", 0, 1)])
