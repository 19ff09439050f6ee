from concurrent.futures import ThreadPoolExecutor

import pytest

from wordclock.errors import ModelError
from wordclock.text import dictionary
from wordclock.text.lexicon import PHONES, Lexicon


def sounds(lexicon, word):
    return [" ".join(phones) for phones in lexicon.pronounce(word)]


def test_the_phones_are_those_of_the_dictionary():
    entries = dictionary.Dictionary()
    used = {phone for word in list(entries)[::20] for phones in entries.look_up(word) for phone in phones}
    assert sorted(used) == list(PHONES)
    assert len(PHONES) == 39


def test_membership(lexicon):
    assert all(word in lexicon for word in ["'bout", "a", "don't", "zywicki"])
    assert not any(word in lexicon for word in ["", "zorblat", "kumqua", "我"])


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("read", ["R EH D", "R IY D"]),
        ("a", ["AH", "EY"]),
        ("a.", ["EY"]),
        ("d.'s", ["D IY Z"]),
        ("kumquats", ["K AH M K W AA T S"]),
        ("walrus's", ["W AO L R AH S IH Z"]),
        ("banjo's", ["B AE N JH OW Z"]),
        ("ummmm", ["AH M"]),
        ("mm-hmm", ["M HH M", "AH M HH AH M"]),
    ],
)
def test_listed_words_and_rules(lexicon, word, expected):
    assert sounds(lexicon, word) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("zorblat", "Z AO R B L AE T"),
        ("zorblat's", "Z AO R B L AE T S"),
        ("flimping", "F L IH M P IH NG"),
        ("xkcd", "EH K S K EY S IY D IY"),
        ("ietf", "AY IY T IY EH F"),
    ],
)
def test_unlisted_words_are_guessed(lexicon, word, expected):
    assert word not in lexicon
    assert expected in sounds(lexicon, word)


@pytest.mark.parametrize("word", ["", "'s", "我", "ab" * 5000, "w" * 10_000, "a" + "'s" * 5000], ids=len)
def test_any_word_has_a_bounded_pronunciation(lexicon, word):
    assert all(0 < len(phones) < 500 and set(phones) <= set(PHONES) for phones in lexicon.pronounce(word))


def test_threads_share_a_lexicon(lexicon):
    words = ["zorblat", "cat", "flimping", "kumquats"] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(Lexicon().pronounce, words)) == list(map(lexicon.pronounce, words))


def test_a_missing_dictionary_names_its_package(monkeypatch):
    monkeypatch.setattr(dictionary, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match="install the pocketsphinx package"):
        Lexicon()
