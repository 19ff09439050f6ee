"""Finding the language where nobody has named it. English is tried first, as that needs no further model."""

from collections.abc import Iterable

from wordclock.audio.window import Window
from wordclock.errors import ModelError, OptionError
from wordclock.pipeline.models import Models
from wordclock.pipeline.recognition import Hearing
from wordclock.text.lexicon import english_lexicon

_SHORTEST_WORD = 4  # Letters. The dictionary has the shorter words of many languages.
_FEWEST_WORDS = 6
_ENGLISH_SHARE = 0.45
_CONVINCING_SHARE = 0.65
_LAST_LATIN = "\u024f"
_LEAST_SPEECH = 1.0  # Seconds.
_CONVINCING = 0.6  # The mean probability, over all the speech, of words that were taken as English.
_SURE = 0.7  # Whisper's probability of another language.


def seems_english(words: Iterable[str], strictly: bool = False) -> bool:
    """By spelling. Unless `strictly`, it is true also where there are too few words to tell."""
    plain = [word.strip().strip('.,;:!?"“”«»()').lower() for word in words]
    foreign = sum(not word.isascii() and any(c.isalpha() and c > _LAST_LATIN for c in word) for word in plain)
    known = [word in english_lexicon() for word in plain if word.isalpha() and len(word) >= _SHORTEST_WORD]
    if strictly:
        return not foreign and sum(known) >= _CONVINCING_SHARE * len(known)
    known_enough = len(known) < _FEWEST_WORDS or sum(known) >= _ENGLISH_SHARE * len(known)
    return known_enough and 2 * foreign <= len(plain)


def second_opinion(window: Window, hearing: Hearing, models: Models) -> str | None:
    """The language of a window that was heard as English, or None if it is too early to say.

    Parakeet does not say what it heard, and writes nonsense for a language that it lacks. So Whisper is asked, unless
    the words are convincing.
    """
    texts = [word.text for word in hearing.words]
    english = seems_english(texts)
    speech = sum(word.end - word.start for word in hearing.words)
    speech += sum(span.end - span.start for span in hearing.untranscribed)
    believed = sum(word.probability * (word.end - word.start) for word in hearing.words)
    if speech < _LEAST_SPEECH:
        return None
    if believed >= _CONVINCING * speech and seems_english(texts, strictly=True):
        return "en"
    try:
        language, probability = models.detector().detect(window.samples)
    except ModelError as error:
        if not english:
            raise OptionError(f"the speech does not seem to be English; name its language ({error})") from error
        return "en"  # Noisy English must not need a network.
    return language if probability >= _SURE or not english else "en" if hearing.words else None
