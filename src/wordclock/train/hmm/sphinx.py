"""First labels, from PocketSphinx's forced alignment."""

from functools import cache

from pocketsphinx import Decoder

from wordclock.formats.manifests import Row
from wordclock.text.lexicon import PHONES, english_lexicon
from wordclock.text.spoken import readings
from wordclock.text.words import split_words
from wordclock.timers.hmm.states import PAUSE, Inventory
from wordclock.train.corpus import read_samples

ENGLISH = Inventory(PHONES)
_FRAME_OFFSET = 0.6  # Its longer window is centred this many frames later than ours.


@cache
def _decoder() -> Decoder:
    return Decoder(lm=None, bestpath=False, silprob=0.1, loglevel="FATAL")


def sphinx_states(row: Row) -> list[tuple[int, float]]:
    """The class and first frame of each state in turn, or nothing if the text does not fit the audio."""
    decoder, lexicon = _decoder(), english_lexicon()
    samples = read_samples(row)
    spoken = [word for forms in readings(split_words(row.text or "")) if forms for word in forms[0]]
    for word in spoken:
        if not decoder.lookup_word(word):
            decoder.add_word(word, " ".join(lexicon.pronounce(word)[0]), False)
    # Unless it is told of a pause at each end, it often stretches the first and last phones over them.
    padded = " ".join(["<sil>", *spoken, "<sil>"])
    try:
        for prepare in (lambda: decoder.set_align_text(padded), decoder.set_alignment):
            prepare()
            decoder.start_utt()
            decoder.process_raw(samples.tobytes(), full_utt=True)
            decoder.end_utt()
    except RuntimeError:
        return []
    states, number = [], 0
    for word in decoder.get_alignment():
        if word.name.startswith(("<", "[")):
            states.append((PAUSE, word.start))
        else:
            states += [(ENGLISH.first_state[p.name] + n, state.start) for p in word for n, state in enumerate(p)]
            number += 1
    return [(state, start + _FRAME_OFFSET) for state, start in states] if number == len(spoken) else []
