"""Getting the timed words of one window."""

from wordclock.audio.grid import to_frames
from wordclock.pipeline.speech import Window, speech_probability, untranscribed
from wordclock.recognisers import Recogniser
from wordclock.timers.hmm.timer import HmmTimer
from wordclock.transcript import Span, Word

_WORTH_A_RETRY = 0.4  # Seconds of speech that got no words.
_RETRY_PADDING = to_frames(0.3)


def hear(window: Window, recogniser: Recogniser, timer: HmmTimer, phones: bool) -> tuple[list[Word], list[Span]]:
    """The window's words, and the speech that has none.

    A recogniser may pass over a sentence that is quieter than the rest, or in another voice, so speech that is left
    without words is tried once more on its own.
    """

    def words_in(part: Window) -> list[Word]:
        timed = timer.refine(part.scores, part.first_frame, recogniser.recognise(part.samples), phones)
        return [word for word in timed if word.heard]

    speaking = speech_probability(window.scores) > 0.5
    words = words_in(window)
    for span in list(untranscribed(speaking, window.first_frame, words)):
        if span.end - span.start >= _WORTH_A_RETRY:
            before = [word for word in words if word.end <= span.start]
            after = words[len(before) :]
            start = max(
                [
                    to_frames(span.start) - _RETRY_PADDING,
                    window.first_frame,
                    *(to_frames(w.end) + 1 for w in before[-1:]),
                ]
            )
            end = min([to_frames(span.end) + _RETRY_PADDING, *(to_frames(w.start) - 1 for w in after[:1])])
            words = before + words_in(window.part(start - window.first_frame, end - window.first_frame)) + after
    return words, list(untranscribed(speaking, window.first_frame, words))
