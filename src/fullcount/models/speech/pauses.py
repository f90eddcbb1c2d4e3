"""The short pauses inside a phrase, at which a speaker may change language."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE

_STEP = RATE // 100
# The stop before a "p" or a "t" is shorter than this.
_PAUSE_STEPS = 13
# A pause is this far, in decibels, from the quietest of the phrase towards its loud parts.
_QUIET = 0.3
# A shorter sound stays with its neighbour, as it says too little of its language.
_LEAST_PIECE = int(0.7 * RATE)


def pieces(sound: Floats) -> list[range]:
    """The whole of `sound`, cut in the middle of each pause."""
    if len(sound) < 2 * _LEAST_PIECE:
        return [range(len(sound))]
    is_quiet = _quiet_steps(sound)
    loud = np.flatnonzero(~is_quiet) * _STEP
    cuts, since = [0], int(loud[0])
    for is_pause, run in groupby(range(len(is_quiet)), lambda at: bool(is_quiet[at])):
        start, *rest = run
        end = (start + 1 + len(rest)) * _STEP
        is_room = min(start * _STEP - since, loud[-1] - end) >= _LEAST_PIECE
        if is_pause and len(rest) + 1 >= _PAUSE_STEPS and is_room:
            cuts.append((start * _STEP + end) // 2)
            since = end
    return [range(start, stop) for start, stop in zip(cuts, [*cuts[1:], len(sound)], strict=True)]


def voiced(sound: Floats) -> NDArray[np.bool_]:
    """For each sample, whether it is too loud to be in a pause."""
    return np.repeat(~_quiet_steps(sound), _STEP)


def _quiet_steps(sound: Floats) -> NDArray[np.bool_]:
    steps = sound[: len(sound) // _STEP * _STEP].reshape(-1, _STEP)
    decibels = 10 * np.log10(np.square(steps).mean(axis=1) + 1e-7)
    floor, loud = np.percentile(decibels, [3, 90])
    return np.asarray(decibels < floor + _QUIET * (loud - floor))
