"""CMUdict, read from the installed pocketsphinx package."""

from bisect import bisect_left
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from wordclock.errors import ModelError

Pronunciation = tuple[str, ...]

PHONES = (
    "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY", "F", "G", "HH", "IH", "IY", "JH", "K",
    "L", "M", "N", "NG", "OW", "OY", "P", "R", "S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH",
)  # fmt: skip


class Dictionary:
    """Lines such as `read R EH D` and `read(2) R IY D`, searched by bisection, so that loading parses nothing."""

    def __init__(self) -> None:
        package = find_spec("pocketsphinx")
        if package is None or package.origin is None:
            raise ModelError("the English dictionary is missing: install the pocketsphinx package")
        path = Path(package.origin).parent / "model" / "en-us" / "cmudict-en-us.dict"
        try:
            self._lines = sorted(path.read_text(encoding="utf-8").splitlines())
        except OSError as error:
            raise ModelError(f"{path}: cannot read the English dictionary: {error.strerror}") from error

    def __iter__(self) -> Iterator[str]:
        return (line.partition(" ")[0] for line in self._lines if "(" not in line)

    def look_up(self, word: str) -> tuple[Pronunciation, ...]:
        """Every pronunciation of a lower-case word; none if it is not listed."""
        lines = self._between(f"{word} ", f"{word}!") + self._between(f"{word}(", f"{word})")
        return tuple(tuple(line.split()[1:]) for line in lines)

    def _between(self, low: str, high: str) -> list[str]:
        return self._lines[bisect_left(self._lines, low) : bisect_left(self._lines, high)]
