import pytest

from wordclock.text.lexicon import Lexicon


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon()
