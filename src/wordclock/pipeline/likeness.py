"""How much each frame sounds like each broad class of sound, by an English phone model and by recognised words."""

from collections.abc import Sequence

import numpy as np

from wordclock.audio.grid import Floats, to_frames
from wordclock.text.coarse import ANY, CLASSES, CONSONANTS, VOWELS, coarse_sounds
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


class Likeness:
    """`heard` has the recognised sounds as their letters, and `edges` (sounds, 2) their frames."""

    def __init__(self, recognised: Sequence[Word], language: str, tape: Tape, english: Inventory) -> None:
        self._tape, self._pooling = tape, _pooling(english)
        sounds = ["".join(likeliest(ways)) for ways in coarse_sounds([word.text for word in recognised], language)]
        self.heard = "".join(sounds).lower()
        grids = (
            np.linspace(to_frames(word.start), to_frames(word.end), len(own) + 1).round()
            for word, own in zip(recognised, sounds, strict=True)
        )
        pairs = (np.column_stack([grid[:-1], grid[1:]]) for grid in grids)
        self.edges = np.concatenate([np.zeros((0, 2)), *pairs]).astype(np.intp)

    def scores(self, start: int, end: int) -> Floats:
        """The log of how much likelier each class is in a frame than in the speech around it.

        The columns are those of `BROAD`, and then the filler's.
        """
        posteriors = np.exp(self._tape.read(start, end))
        pause, speech = posteriors[:, PAUSE, None], 1 - posteriors[:, PAUSE, None]
        usual = self._pooling.mean(axis=0)
        phonetic = _ratios(posteriors @ self._pooling, speech, usual)
        present = self._present(start, end)
        weight = _RECOGNISED_WEIGHT * present.any(axis=1, keepdims=True)
        plain = (1 - weight) * phonetic + weight * _ratios(present, speech, _USUAL_SHARE)
        vowels, consonants = np.split(plain, [len(VOWELS) * STATES_PER_PHONE], axis=1)
        opened, lasts = consonants.copy(), np.s_[:, STATES_PER_PHONE - 1 :: STATES_PER_PHONE]
        opened[lasts] = np.maximum(opened[lasts], vowels.max(axis=1, keepdims=True).clip(max=_VOWEL_RATIO))
        unknown = np.tile(_ANY_RATIO * speech, STATES_PER_PHONE)
        filler = np.maximum(_FILLER_RATIO, _PAUSE_RATIO * pause)
        return np.log(
            np.hstack([_PAUSE_RATIO * pause, plain, opened, unknown, filler]) + _LEAST_RATIO, dtype=np.float32
        )

    def _present(self, start: int, end: int) -> Floats:
        """Whether each class was recognised near each frame."""
        present = np.zeros((end - start, len(_PLAIN) * STATES_PER_PHONE), np.float32)
        for n in range(*np.searchsorted(self.edges[:, 0], [start, end])):
            if self.heard[n] != ANY:
                first, last = self.edges[n] - start
                column = BROAD.first_state[self.heard[n]] - 1
                present[max(first - _BLUR, 0) : last + _BLUR, column : column + STATES_PER_PHONE] = 1
        return present


def _pooling(english: Inventory) -> Floats:
    """Sums the English phones' states into the same states of the vowel and consonant classes."""
    members = np.array([[phone in own.split() for own in _PLAIN.values()] for phone in english.phones])
    return np.pad(np.kron(members, np.eye(STATES_PER_PHONE)), ((1, 0), (0, 0))).astype(np.float32)


def _ratios(shares: Floats, speech: Floats, usual: Floats | float) -> Floats:
    common = ((shares * speech).sum(axis=0) + _USUAL_FRAMES * usual) / (speech.sum() + _USUAL_FRAMES)
    return np.asarray(shares / common.clip(1e-3), np.float32)
