"""How far to believe that a word was spoken where the search put it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordclock.audio.grid import Floats
from wordclock.timers.hmm.graphs import FILLER
from wordclock.timers.hmm.states import STATES_PER_PHONE

Doubles = NDArray[np.float64]

_LEAST_LIKELY = 1e-4
_SLOPE = 1.3  # Log-odds for each nat of fit, from a logistic regression on training texts with some words made wrong.
_EVEN_FIT = -3.3  # Where a word is as likely wrong as right, if one in four is wrong to begin with.
_NEIGHBOURS = 6  # Words in a run.
UNHEARD_LEAD = -3.5
FILLER_LEAD = -2.5  # Added for each side of a word that borders on speech without text.
_LEAST_LEAD = -1.8


def evidence(posteriors: Floats, columns: NDArray[np.int32], firsts: NDArray[np.intp]) -> Floats:
    """A row for each unit (a phone, pause or filler) of a path that reads `columns`, given the units' first frames.

    It begins with the unit's fit and its murk: the mean log-probability of its phone, and the phones' mean entropy.
    The right phone is expected to fit by minus the murk, so their sum, the lead, is near zero in any noise.
    """
    states = np.exp(posteriors)
    phones = np.column_stack([states[:, 0], sum(states[:, 1 + n :: STATES_PER_PHONE] for n in range(STATES_PER_PHONE))])
    logs, frames = np.log(phones.clip(_LEAST_LIKELY, 1)), np.arange(len(phones))
    chosen = (columns + STATES_PER_PHONE - 1) // STATES_PER_PHONE
    fit, state_fit = logs[frames, chosen], posteriors[frames, columns].clip(np.log(_LEAST_LIKELY))
    lengths = np.diff(firsts, append=len(phones))
    sums = np.add.reduceat(np.column_stack([fit, -(phones * logs).sum(axis=1), state_fit, np.sqrt(phones)]), firsts)
    extremes = np.maximum.reduceat(fit, firsts), np.minimum.reduceat(fit, firsts)
    names = chosen[firsts, None] == np.arange(phones.shape[1])
    parts = [sums / lengths[:, None], *extremes, np.log(lengths), columns[firsts] == FILLER, names]
    return np.column_stack(parts).astype(np.float32)


def probabilities(fits: Doubles) -> Doubles:
    """From each word's fit, as a mean over its phones."""
    return np.asarray(1 / (1 + np.exp(_SLOPE * (_EVEN_FIT - fits))))


def in_good_company(leads: Sequence[float], before: Sequence[float] = ()) -> NDArray[np.bool_]:
    """Whether each word is in a run that fits on the whole. `before` has the leads of the words just before these.

    A few words of any text can be found in any speech, so one that fits among misfits is there by chance.
    """
    every = np.array([*before[-_NEIGHBOURS:], *leads])
    run = min(_NEIGHBOURS, len(every))
    fitting = np.convolve(every, np.ones(run) / run, "valid") >= _LEAST_LEAD
    return np.asarray(np.convolve(fitting, np.ones(run))[len(every) - len(leads) :] > 0)
