"""Finding the places where spoken examples occur, in a recording of any length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from wordclock.align.codebook import quantise
from wordclock.align.dtw import Costs, Indices, Step, subsequence
from wordclock.audio.grid import Floats, to_seconds
from wordclock.audio.recording import Recording, Source
from wordclock.pipeline.matching.examples import Example, Query, read_examples
from wordclock.pipeline.matching.listening import listen, sounds_of
from wordclock.pipeline.matching.matches import TOP, Match, Search
from wordclock.pipeline.options import Options

# From half to twice the example's pace. Each of its frames counts once on any path, so totals can be compared.
_STEPS = (Step(1, 1, 1), Step(1, 2, 1, 0.02), Step(2, 1, 2, 0.02))
_LONGEST_STRETCH = 2
_CHANCE = 0.5  # The score that some part of any speech reaches.
_SHARED = 0.33  # How much of each end of a match may overlap a better one. It is then cut back.


class _Candidate(NamedTuple):
    """`evidence` grows with the length too, so that "sixteen" wins over the "six" in it."""

    evidence: float
    start: int
    end: int
    score: float
    label: str | None


def find(query: Query, audio: Source, search: Search, options: Options) -> list[Match]:
    """The places in `audio` that sound like an example of `query`, best first. No two overlap."""
    recording, examples = Recording(audio), read_examples(query, options)
    chunks = (sounds_of(scores) for _, scores in listen(recording, options, "Searching"))
    return search_sounds(examples, chunks, search)


def search_sounds(examples: Sequence[Example], chunks: Iterable[Floats], search: Search) -> list[Match]:
    """As `find`, on unit vectors. The recording's come in chunks, and only their matches are kept."""
    groups = list(_groups(examples, search.codebook))
    reach = _LONGEST_STRETCH * max(len(example.sounds) for example in examples)
    kept: list[_Candidate] = []
    held, first_frame = examples[0].sounds[:0], 0
    for chunk in chunks:
        sounds = np.concatenate([held, chunk])
        found: list[_Candidate] = []
        for codes, members in groups:
            costs = np.square(1 - codes @ sounds.T)
            for label, rows in members:
                found += _candidates(costs, rows, label, first_frame, len(held), search.min_score)
        kept += _apart(found)
        held = sounds[-reach:]
        first_frame += len(sounds) - len(held)
    top = TOP if search.top is None and examples[0].label is None else search.top
    return sorted(_trimmed(_apart(kept)), key=lambda match: -match.score)[: top or None]


def _groups(
    examples: Sequence[Example], codebook: int | None
) -> Iterator[tuple[Floats, list[tuple[str | None, Indices]]]]:
    """Vectors to compare the recording with, and the examples that are spelled with them, as numbers of rows."""
    if codebook is None:
        for label, sounds in examples:
            yield sounds, [(label, np.arange(len(sounds)))]
        return
    codes, rows = quantise(np.concatenate([example.sounds for example in examples]), codebook)
    spelled = np.split(rows, list(accumulate(len(example.sounds) for example in examples)))
    yield codes, [(example.label, own) for example, own in zip(examples, spelled, strict=False)]


def _candidates(
    costs: Costs, rows: Indices, label: str | None, first_frame: int, seen: int, min_score: float
) -> Iterator[_Candidate]:
    """The matches of one example that end after the first `seen` columns."""
    totals, starts = subsequence(costs, rows, _STEPS)
    scores = 1 - np.sqrt(totals / len(rows))
    around = np.pad(scores, 1)
    peaks = (scores >= min_score) & (scores > around[:-2]) & (scores >= around[2:])
    for last in (seen + np.flatnonzero(peaks[seen:])).tolist():
        start, score = first_frame + int(starts[last]), float(scores[last])
        yield _Candidate((score - _CHANCE) * len(rows), start, first_frame + last + 1, score, label)


def _apart(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """The candidates that no better one overlaps by more than their ends, in order of time."""
    origin = min((one.start for one in candidates), default=0)
    taken = np.zeros(max((one.end for one in candidates), default=0) - origin, np.bool_)
    kept = []
    for one in sorted(candidates, key=lambda one: -one.evidence):
        frames, margin = taken[one.start - origin : one.end - origin], int(_SHARED * (one.end - one.start))
        if not frames[margin : len(frames) - margin].any():
            frames[:] = True
            kept.append(one)
    return sorted(kept, key=lambda one: one.start + one.end)


def _trimmed(candidates: Sequence[_Candidate]) -> Iterator[Match]:
    """Where two neighbours overlap, the better keeps its edge."""
    edges = [[one.start, one.end] for one in candidates]
    for n, (before, after) in enumerate(pairwise(candidates)):
        if before.end > after.start:
            edges[n][1] = edges[n + 1][0] = before.end if before.evidence >= after.evidence else after.start
    for one, (start, end) in zip(candidates, edges, strict=True):
        yield Match(to_seconds(start), to_seconds(end), round(one.score, 3), one.label)
