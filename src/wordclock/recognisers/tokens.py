"""From a model's tokens to words."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from wordclock.text.words import split_words

T = TypeVar("T")


def words_of(pieces: Sequence[tuple[str, T]], spaced: bool = True) -> Iterator[tuple[str, list[T]]]:
    """Each word in the tokens' texts, with the tokens of its letters. With `spaced` the first gets a space too."""
    owners = [token for piece, token in pieces for _ in piece]
    text = "".join(piece for piece, _ in pieces)
    at = len(text) - len(text.lstrip())
    for n, word in enumerate(split_words(text)):
        own = list(zip(owners[at : at + len(word)], word, strict=True))
        at += len(word)
        # Punctuation is often written long after its word, so it has no say in the time.
        letters = [token for token, character in own if character.isalnum()] or [own[-1][0]]
        yield " " * (word[0].isspace() or (spaced and not n)) + word.lstrip(), letters
