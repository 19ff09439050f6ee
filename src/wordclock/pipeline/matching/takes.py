"""Which frames of two takes or edits of a recording are the same moment."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wordclock.align.dtw import Costs, Doubles, Indices, Step
from wordclock.align.multiscale import Frames, warp_frames
from wordclock.audio.features import mel_filters
from wordclock.audio.grid import Floats, to_frames
from wordclock.audio.recording import Recording
from wordclock.errors import InputError
from wordclock.pipeline.matching.listening import listen, sounds_of
from wordclock.pipeline.options import Options
from wordclock.pipeline.speech import is_speech
from wordclock.timers.hmm.scorer import spectra
from wordclock.timers.hmm.states import PAUSE

MAX_HOURS = 12

_BANDS = 16
_LEVEL_REACH = to_frames(1)
_DYNAMIC_RANGE = 1e-4  # Below the loudest band nearby. Codecs and rooms differ most in what is fainter.
_DIGITAL_SILENCE = 1e-16
_QUICK, _SLOW = 1, 7  # Frames on each side in two means of the spectrum, whose difference is its movement.
_CLEAR_MOVEMENT = 3.0  # Nats. Steady noise moves far less.
_MOVEMENT_WEIGHT = 0.5

_ALIKE = 0.36  # The cosine above which two frames are worth pairing.
_ANY_PAIR = 0.01  # Gained by each pair, so that pauses are paired too.
_UNEQUAL = 0.4  # For pairing speech with a pause.
# A step that bends gains less than a straight one could, or a path would reach into what was put in or cut out.
_STEPS = (Step(1, 1, 1), Step(1, 2, 1.2, 0.12), Step(2, 1, 1.2, 0.12), Step(1, 3, 1.3, 0.25), Step(3, 1, 1.3, 0.25))
_GAP = 3.0  # A frame of speech that is paired with itself gains about 0.75.

_NEAR = to_frames(0.6)  # Pieces with less speech than this between them are one group.
_BREAK = to_frames(0.12)  # With less than this, they are one run.
_SURE = 42.0  # What a run must gain to be more than chance.
_FILLING = 0.2  # What any other group must gain for each frame of speech in its hole, in the take that has less there.


class Take(NamedTuple):
    """`frames` are vectors of about unit length in speech, and near zero in a pause."""

    frames: NDArray[np.float16]
    speaking: NDArray[np.bool_]


class Pairs(NamedTuple):
    """The `old` frames that are in the new take, in rising order, with where each starts and ends there: (pairs, 2).

    `shared` is the product of the two takes' vectors, and `energy` the mean of their squares.
    """

    old: Indices
    new: Doubles
    shared: Floats
    energy: Floats


def read_take(recording: Recording, options: Options) -> Take:
    """The phones' scores hold across speakers. The spectrum's movement also covers what is not heard as speech."""
    frames, speaking = [], []
    for samples, scores in listen(recording, options, "Listening to"):
        if max(recording.seconds, recording.expected_seconds or 0) > MAX_HOURS * 3600:
            raise InputError(f"{recording.name}: longer than the limit of {MAX_HOURS} hours for a transfer")
        if len(scores):
            phones = sounds_of(np.delete(scores, PAUSE, axis=1)) * (1 - np.exp(scores[:, [PAUSE]]))
            frames.append(np.hstack([phones, _MOVEMENT_WEIGHT * _movement(samples)]).astype(np.float16))
            speaking.append(is_speech(scores))
    return Take(np.concatenate(frames), np.concatenate(speaking))


def _movement(samples: Floats) -> Floats:
    def around(values: Floats, reach: int) -> Floats:
        return sliding_window_view(np.pad(values, ((reach, reach), (0, 0)), "edge"), 2 * reach + 1, axis=0)

    power = spectra(samples) @ mel_filters(_BANDS)
    level = around(power.max(axis=1, keepdims=True), _LEVEL_REACH).max(axis=2)
    logs = np.log(power + _DYNAMIC_RANGE * level + _DIGITAL_SILENCE)
    movement = around(logs, _QUICK).mean(axis=2) - around(logs, _SLOW).mean(axis=2)
    return np.asarray(movement / np.hypot(np.linalg.norm(movement, axis=1, keepdims=True), _CLEAR_MOVEMENT))


def pair_frames(old: Take, new: Take) -> Pairs:
    """What the takes have in common, in the same order and not by chance. Their frames are centred in place."""
    _centre(old.frames, new.frames)
    pieces = warp_frames(old.frames, new.frames, _cost, _STEPS, _GAP).pieces
    rows = np.concatenate([np.zeros(0, np.intp), *(np.arange(piece[0, 0], piece[-1, 0] + 1) for piece in pieces)])
    spans = np.concatenate([np.zeros((0, 2)), *map(_spans, pieces)])
    one, other = old.frames[rows], new.frames[spans.mean(axis=1).astype(np.intp)]
    pairs = Pairs(rows, spans, _products(one, other), (_products(one, one) + _products(other, other)) / 2)
    kept = _beyond_chance(pairs, old, new)
    return Pairs._make(values[kept] for values in pairs)


def _spans(piece: Indices) -> Doubles:
    """Where each row of a piece starts and ends among the columns, on a line through the middles of its cells."""
    rows, columns = np.vstack([piece[0], piece + 0.5, piece[-1] + 1]).T
    edges = np.interp(np.arange(rows[0], rows[-1] + 1), rows, columns)
    return np.column_stack([edges[:-1], edges[1:]])


def _products(first: Frames, second: Frames) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second, dtype=np.float32))


def _centre(*takes: NDArray[np.float16]) -> None:
    """Take out, in place, the direction that all speech shares. Else any two long stretches would be alike."""
    mean = sum(frames.sum(axis=0, dtype=np.float32) for frames in takes)
    direction = mean / (np.linalg.norm(mean) or 1)
    for frames in takes:
        for block in np.array_split(frames, 1 + len(frames) // 4096):
            wide = block.astype(np.float32)
            block[:] = wide - np.outer(wide @ direction, direction)


def _cost(first: Costs, second: Costs) -> Costs:
    """Negative for frames that are alike, and near zero for two pauses."""
    one, other = _products(first, first), _products(second, second)
    unequal = np.subtract.outer(np.sqrt(one), np.sqrt(other)) ** 2
    asked = np.add.outer(_ALIKE / 2 * one - _ANY_PAIR, _ALIKE / 2 * other)
    return np.asarray(asked + _UNEQUAL * unequal - first @ second.T)


def _beyond_chance(pairs: Pairs, old: Take, new: Take) -> NDArray[np.bool_]:
    """Whether each pair is in a long run that is nearly unbroken, or in a group that fills the hole between two."""
    spoken = [np.cumsum(take.speaking) for take in (old, new)]
    at = np.column_stack([spoken[0][pairs.old], spoken[1][pairs.new[:, 0].astype(np.intp)]])
    passed = np.diff(at, axis=0, prepend=at[:1]).sum(axis=1)  # The speech of both takes since the pair before.
    gaps = (np.diff(pairs.old, prepend=-1) > 1) | (pairs.new[:, 0] > np.roll(pairs.new[:, 1], 1))
    gains = pairs.shared - _ALIKE * pairs.energy - _GAP * gaps

    def totals(firsts: NDArray[np.bool_]) -> Doubles:
        groups = np.cumsum(firsts)
        return np.asarray(np.bincount(groups, gains)[groups], np.float64)

    sure = totals(passed >= _BREAK) >= _SURE
    bounds = np.concatenate([[[0, 0]], at[sure], [[spoken[0][-1], spoken[1][-1]]]])
    holes = np.diff(bounds, axis=0).min(axis=1)[np.cumsum(sure) - sure]
    return np.asarray(sure | (totals((passed >= _NEAR) | np.diff(sure, prepend=False)) >= _FILLING * holes))
