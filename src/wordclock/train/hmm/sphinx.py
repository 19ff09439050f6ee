"""First labels, from PocketSphinx's forced alignment."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
from pocketsphinx import Decoder

from wordclock.formats.corpora.rows import Row
from wordclock.runtime.threads import available_cores
from wordclock.text.lexicon import PHONES, english_lexicon
from wordclock.text.spoken import readings
from wordclock.text.words import split_words
from wordclock.timers.hmm.states import PAUSE, Inventory
from wordclock.train.corpus import Notebook, read_samples
from wordclock.train.hmm.labels import Manners, Utterance

ENGLISH = Inventory(PHONES)
ENGLISH_MANNERS = Manners(
    stops=[ENGLISH.first_state[phone] for phone in ("P", "T", "K", "B", "D", "G", "CH", "JH")],
    vowels=[state for phone, state in ENGLISH.first_state.items() if phone[0] in "AEIOU"],
    nasals=[ENGLISH.first_state[phone] for phone in ("M", "N")],
    uh=[ENGLISH.first_state["AH"]],
    um=[ENGLISH.first_state["M"]],
)
_FRAME_OFFSET = 0.6  # Its longer window is centred this many frames later than ours.


def sphinx_labels(rows: list[Row], notebook: Notebook) -> list[Utterance]:
    """The rows that PocketSphinx can align."""
    with ProcessPoolExecutor(available_cores(), multiprocessing.get_context("spawn")) as pool:
        alignments = notebook.map("Labelling", _states, rows, pool)
    aligned = [(row, states) for row, states in zip(rows, alignments, strict=True) if states]
    return [
        Utterance(read_samples(row), *map(np.array, zip(*states, strict=True)))
        for row, states in notebook.progress.track("Reading", aligned, len(aligned))
    ]


@cache
def _decoder() -> Decoder:
    return Decoder(lm=None, bestpath=False, silprob=0.1, loglevel="FATAL")


def _states(row: Row) -> list[tuple[int, float]]:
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
