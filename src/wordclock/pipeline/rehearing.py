"""A recogniser's say on the words that the `hmm` timer is unsure of. The rest of the audio is not heard again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Indel

from wordclock.audio.grid import to_frames, to_seconds
from wordclock.pipeline.recognition import clipped
from wordclock.text.speakers import likeliest, speaker_for
from wordclock.transcript import Word, unheard

_SURE = 0.9
_CONTEXT = 2  # Sure words on each side of the unsure ones.
_PADDING = to_frames(0.7)
_AGREED, _DISAGREED = 30, 0.2  # What the recogniser's word does to the odds that the written one is right.
_UNHEARD = 0.2  # The probability of a word that the timer did not hear, before the recogniser has its say.


def reheard(
    words: Sequence[Word], frames: int, language: str, recognise: Callable[[int, int], Iterable[Word]]
) -> list[Word]:
    """`recognise` gives the timed words from one frame to another, on the recording's clock."""
    result, speaker = list(words), speaker_for(language)
    for first, last in _unsure(words):
        floor = words[first - 1].end if first else 0.0
        ceiling = words[last].start if last < len(words) else to_seconds(frames)
        heard = list(recognise(max(to_frames(floor) - _PADDING, 0), min(to_frames(ceiling) + _PADDING, frames)))
        if not heard:
            continue
        written, spoken = (
            list(map(likeliest, speaker.sounds([word.text for word in side]))) for side in (words[first:last], heard)
        )
        agreed = {
            block.a + n: heard[block.b + n]
            for block in Indel.editops(written, spoken).as_matching_blocks()
            for n in range(block.size)
            if block.size > 1 or words[first + block.a].heard  # Any speech has some word of any text.
        }
        result[first:last] = _revised(words[first:last], agreed, floor, ceiling)
    return result


def _unsure(words: Sequence[Word]) -> list[list[int]]:
    """The first word of each stretch, and the word after its last. A sure word lies between any two."""
    stretches: list[list[int]] = []
    for n, word in enumerate(words):
        if word.probability < _SURE:
            first, last = max(n - _CONTEXT, 0), min(n + 1 + _CONTEXT, len(words))
            if stretches and first <= stretches[-1][1]:
                stretches[-1][1] = last
            else:
                stretches.append([first, last])
    return stretches


def _revised(words: Sequence[Word], agreed: dict[int, Word], floor: float, ceiling: float) -> Iterator[Word]:
    """An unsure word that the recogniser also wrote takes its time, if the sure words round it leave room for that."""
    ceilings = [ceiling]
    for word in reversed(words):
        ceilings.append(word.start if word.probability >= _SURE else ceilings[-1])
    for n, word in enumerate(words):
        if word.probability < _SURE:
            prior = word.probability if word.heard else _UNHEARD
            odds = prior / (1 - prior) * (_AGREED if n in agreed else _DISAGREED)
            fits = [
                one
                for one in (agreed.get(n, word), word)
                if one.heard and max(one.start, floor) < min(one.end, ceilings[-n - 2])
            ]
            if fits:
                inside = clipped(fits[0], floor, ceilings[-n - 2])
                word = replace(inside, text=word.text, probability=round(odds / (1 + odds), 3))
            else:
                word = unheard(word.text, floor)
        floor = word.end
        yield word
