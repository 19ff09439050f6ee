"""Getting the timed words of one window."""

from typing import NamedTuple

from wordclock.audio.grid import to_frames
from wordclock.audio.window import Window
from wordclock.pipeline.speech import is_speech, untranscribed
from wordclock.recognisers import Recogniser
from wordclock.timers import Timer
from wordclock.transcript import Span, Word

_RETRY_PADDING = to_frames(0.3)


class Hearing(NamedTuple):
    words: list[Word]
    untranscribed: list[Span]
    language: str


def hear(window: Window, recogniser: Recogniser, timer: Timer, language: str | None) -> Hearing:
    """The window's words, and the speech that has none.

    A recogniser may pass over a sentence that is quieter than the rest, or in another voice, so speech that is left
    without words is tried once more on its own.
    """
    rough, spoken = recogniser.recognise(window.samples, language)

    def timed(part: Window, words: list[Word]) -> list[Word]:
        return [word for word in timer.refine(part, words, spoken) if word.heard]

    speaking, origin = is_speech(window.scores), window.first_frame
    words = timed(window, rough)
    for span in list(untranscribed(speaking, origin, words)):
        start, end = to_frames(span.start) - _RETRY_PADDING, to_frames(span.end) + _RETRY_PADDING
        before = [word for word in words if word.end <= span.start]
        after = words[len(before) :]
        start = max([start, origin, *(to_frames(word.end) + 1 for word in before[-1:])])
        end = min([end, *(to_frames(word.start) - 1 for word in after[:1])])
        part = window.part(start - origin, end - origin)
        if span.end - span.start >= recogniser.retry_seconds and len(part.scores) < len(window.scores):
            words = before + timed(part, recogniser.recognise(part.samples, spoken).words) + after
    return Hearing(words, list(untranscribed(speaking, origin, words)), spoken)
