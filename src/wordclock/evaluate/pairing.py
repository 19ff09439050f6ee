"""Pairing equal words along a cheapest edit path.

Several paths are often equally cheap, and the choice moves the timing figures. This one is traced from the end, and
prefers a match or substitution, then a deletion, then an insertion. rapidfuzz breaks ties another way, so the edit
table is built here, a column at a time in the bits of an integer (Myers's method, in Hyyrö's form).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

BLOCK = 512  # Columns held at once. The others are computed again from the first column of their block.
CACHED_WORDS = 2048


def pair_words(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[int, int]]:
    """The indices of the paired words, from the last pair to the first."""
    if reference == hypothesis:
        return [(i, i) for i in reversed(range(len(reference)))]
    places = defaultdict(list)
    for index, word in enumerate(reference):
        places[word].append(index)

    @lru_cache(CACHED_WORDS)
    def matches(word: str) -> int:
        return sum(1 << index for index in places.get(word, ()))

    def columns(first: int, last: int, rows: int, rises: int, falls: int) -> Iterator[tuple[int, int, int]]:
        """Bit `i` says whether cell `i + 1` is above or below the cell over it, and level with its diagonal."""
        ones = (1 << rows) - 1
        rises, falls = rises & ones, falls & ones
        for word in hypothesis[first:last]:
            equal = matches(word) & ones
            level = ((((equal & rises) + rises) ^ rises) | equal | falls) & ones
            gains = (falls | (ones ^ (level | rises))) << 1 | 1
            rises, falls = ((level & rises) << 1 | (ones ^ (level | gains))) & ones, level & gains
            yield rises, falls, level

    i, j = len(reference), len(hypothesis)
    checkpoints = [((1 << i) - 1, 0)]
    for done, (rises, falls, _) in enumerate(columns(0, j - j % BLOCK, i, *checkpoints[0]), 1):
        if done % BLOCK == 0:
            checkpoints.append((rises, falls))
    pairs = []
    while i and j:
        first = (j - 1) // BLOCK * BLOCK
        block = list(columns(first, j, i, *checkpoints[first // BLOCK]))
        while i and j > first:
            rises, _, level = block[j - 1 - first]
            same = reference[i - 1] == hypothesis[j - 1]
            if same or not level >> (i - 1) & 1:
                i, j = i - 1, j - 1
                if same:
                    pairs.append((i, j))
            elif rises >> (i - 1) & 1:
                i -= 1
            else:
                j -= 1
    return pairs
