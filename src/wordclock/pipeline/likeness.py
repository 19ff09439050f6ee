"""How much each frame sounds like each broad class of sound, by an English phone model and by recognised words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.grid import Floats, to_frames
from wordclock.text.coarse import ANY, CLASS_OF_PHONE, CLASSES, CONSONANTS, VOWELS, coarse_sounds
from wordclock.text.speakers import likeliest
from wordclock.timers.hmm.states import PAUSE, STATES_PER_PHONE, Inventory
from wordclock.timers.hmm.tape import Tape
from wordclock.transcript import Word

BROAD = Inventory(CLASSES)
_PLAIN = VOWELS | CONSONANTS

_RECOGNISED_WEIGHT = 0.35  # The two sources are averaged, so either is enough where the other fails.
_BLUR = 3  # Frames by which a recognised sound may be out of place.
_USUAL_FRAMES = 100  # How common a class is in a stretch is judged as if it also had this much average speech,
_USUAL_SHARE = 0.2  # in which a class is recognised near this share of the frames.
_LEAST_RATIO = 0.05
_PAUSE_RATIO = 4.0  # Of a sure pause.
_VOWEL_RATIO = 1.6  # The most for a vowel that the text does not write.
_ANY_RATIO, _FILLER_RATIO = 2.4, 2.5  # For speech whose sounds are not known, and speech that has no text.


class Track(NamedTuple):
    """Classes of sound, with the frame at which each starts."""

    sounds: str
    starts: NDArray[np.intp]


class Likeness:
    """`tape` has the scores of the `english` phones."""

    def __init__(self, recognised: Sequence[Word], language: str, tape: Tape, english: Inventory) -> None:
        self._tape, self._phones = tape, english.phones
        self._members = np.array([[phone in own.split() for own in _PLAIN.values()] for phone in english.phones])
        sounds = ["".join(likeliest(ways)) for ways in coarse_sounds([word.text for word in recognised], language)]
        grids = (
            np.linspace(to_frames(word.start), to_frames(word.end), len(own) + 1).round()
            for word, own in zip(recognised, sounds, strict=True)
        )
        pairs = (np.column_stack([grid[:-1], grid[1:]]) for grid in grids)
        starts, self._ends = np.concatenate([np.zeros((0, 2)), *pairs]).astype(np.intp).T
        self.recognised = Track("".join(sounds).lower(), starts)

    def decoded(self) -> Track:
        """What the phone model hears with no text to go by."""
        phones, starts = self._tape.phones()
        return Track("".join(CLASS_OF_PHONE[self._phones[n]] for n in phones), starts)

    def scores(self, start: int, end: int) -> Floats:
        """The log of how much likelier each class is in a frame than in the speech around it.

        The columns are those of `BROAD`, and then the filler's.
        """
        posteriors = np.exp(self._tape.read(start, end))
        pause, speech = posteriors[:, PAUSE, None], 1 - posteriors[:, PAUSE, None]
        pooling = np.kron(self._members, np.eye(STATES_PER_PHONE, dtype=np.float32))  # State by state.
        phonetic = _ratios(posteriors[:, PAUSE + 1 :] @ pooling, speech, pooling.mean(axis=0))
        present = self._present(start, end)
        weight = _RECOGNISED_WEIGHT * present.any(axis=1, keepdims=True)
        plain = (1 - weight) * phonetic + weight * _ratios(present, speech, _USUAL_SHARE)
        vowels, consonants = np.split(plain, [len(VOWELS) * STATES_PER_PHONE], axis=1)
        opened, lasts = consonants.copy(), np.s_[:, STATES_PER_PHONE - 1 :: STATES_PER_PHONE]
        opened[lasts] = np.maximum(opened[lasts], vowels.max(axis=1, keepdims=True).clip(max=_VOWEL_RATIO))
        unknown = np.tile(_ANY_RATIO * speech + _PAUSE_RATIO / 2 * pause, STATES_PER_PHONE)
        filler = np.maximum(_FILLER_RATIO, _PAUSE_RATIO * pause)
        return np.log(
            np.hstack([_PAUSE_RATIO * pause, plain, opened, unknown, filler]) + _LEAST_RATIO, dtype=np.float32
        )

    def _present(self, start: int, end: int) -> Floats:
        """Whether each class was recognised near each frame."""
        present = np.zeros((end - start, len(_PLAIN)), np.float32)
        sounds, starts = self.recognised
        for n in range(*np.searchsorted(starts, [start, end])):
            if sounds[n] != ANY:
                frames = slice(max(starts[n] - _BLUR - start, 0), self._ends[n] + _BLUR - start)
                present[frames, list(_PLAIN).index(sounds[n])] = 1
        return present.repeat(STATES_PER_PHONE, axis=1)


def _ratios(shares: Floats, speech: Floats, usual: Floats | float) -> Floats:
    common = ((shares * speech).sum(axis=0) + _USUAL_FRAMES * usual) / (speech.sum() + _USUAL_FRAMES)
    return np.asarray(shares / common.clip(1e-3), np.float32)
