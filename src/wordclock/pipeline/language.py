"""Refusing what is not English, which the models would turn into confident nonsense."""

from collections.abc import Iterable, Sequence

from wordclock.errors import InputError
from wordclock.text.lexicon import english_lexicon
from wordclock.transcript import Word

_FEWEST_WORDS = 6
_ENOUGH_WORDS = 300
_ENGLISH_SHARE = 0.6  # Of the words, in the dictionary.
_LAST_LATIN = "\u024f"


class LanguageCheck:
    """Watches recognised words as they come. With `trusted`, the user has said that they are English."""

    def __init__(self, name: str, trusted: bool) -> None:
        self._name, self._settled = name, trusted
        self._known: list[bool] = []

    def add(self, words: Iterable[Word]) -> None:
        if not self._settled:
            plain = (word.text.strip(' .,;:!?"').lower() for word in words)
            self._known += [word in english_lexicon() for word in plain if word.isalpha()]
            if len(self._known) >= _ENOUGH_WORDS:
                self.finish()

    def finish(self) -> None:
        self._settled = True
        if len(self._known) >= _FEWEST_WORDS and sum(self._known) < _ENGLISH_SHARE * len(self._known):
            raise InputError(f"{self._name}: the speech does not seem to be English; if it is, give the language as en")


def require_latin_script(name: str, words: Sequence[str]) -> None:
    foreign = sum(not word.isascii() and any(c.isalpha() and c > _LAST_LATIN for c in word) for word in words)
    if 2 * foreign > len(words):
        raise InputError(f"{name}: its text is not English, and the hmm timer knows no other language")
