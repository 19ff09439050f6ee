"""How far to believe that a word was spoken where the search put it."""

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.grid import Floats
from wordclock.timers.hmm.states import STATES_PER_PHONE

Doubles = NDArray[np.float64]

_LEAST_LIKELY = 1e-4
# A logistic regression, fitted on transcripts with some words made wrong: the weights of fit and murk, and a constant.
_WEIGHTS = np.array([1.5, 0.8])
_OFFSET = 4.0
_NEIGHBOURS = 6  # Words on one side, with the word itself.
_UNHEARD_LEAD = -3.5
_LEAST_LEAD = -2.0


def evidence(posteriors: Floats, columns: NDArray[np.int32]) -> Floats:
    """For each frame, its fit and its murk: the log-probability of the phone of `columns`, and the phones' entropy.

    The right phone is expected to fit by minus the murk, so their sum, the lead, is near zero in any noise.
    """
    states = np.exp(posteriors)
    phones = np.column_stack([states[:, 0], sum(states[:, 1 + n :: STATES_PER_PHONE] for n in range(STATES_PER_PHONE))])
    logs = np.log(phones.clip(_LEAST_LIKELY, 1))
    chosen = (columns + STATES_PER_PHONE - 1) // STATES_PER_PHONE
    return np.column_stack([logs[np.arange(len(logs)), chosen], -(phones * logs).sum(axis=1)])


def probabilities(words: Doubles) -> Doubles:
    """From each word's fit and murk, as means over its phones."""
    return np.asarray(1 / (1 + np.exp(-words @ _WEIGHTS - _OFFSET)))


def in_good_company(words: Doubles) -> NDArray[np.bool_]:
    """Whether each word begins or ends a run that fits on the whole. Words that were not placed are NaN.

    A few words of any text can be found in any speech, so one that fits among misfits is there by chance.
    """
    leads = np.nan_to_num(words.sum(axis=1), nan=_UNHEARD_LEAD).clip(_UNHEARD_LEAD)
    run = min(_NEIGHBOURS, len(leads))
    if not run:
        return np.zeros(0, np.bool_)
    fitting = np.convolve(leads, np.ones(run) / run, "valid") >= _LEAST_LEAD
    return np.asarray(np.convolve(fitting, np.ones(run)) > 0)
