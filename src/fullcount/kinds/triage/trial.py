"""Whether a language model has earned a say in close calls, by beating the fast stage on examples.

A small model is usually worse than the fast stage even there, so none is taken on trust.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fullcount.core.case import Case
from fullcount.core.fingerprint import fingerprint
from fullcount.engine.fast.fields import Head, Tried
from fullcount.models import progress

# A category is in a close call if it is at least this likely, beside the best.
_CLOSE = 1 / 3
# Where the two differ, the model has to win this many more than it loses, and is out once it has
# lost that many more. One that wins 40% of them gets a say in under one trial of ten.
_WINS_TO_PASS, _LOSSES_TO_FAIL = 5, 2
_MOST_ASKED = 48


@dataclass(frozen=True)
class CloseCall:
    text: str
    # The fast stage's choice first.
    options: Sequence[str]
    right: str


def close(ranked: Sequence[str], chances: Sequence[float]) -> list[str]:
    pairs = zip(ranked, chances, strict=True)
    return [value for value, chance in pairs if chance >= _CLOSE * chances[0]]


def close_calls(head: Head, tried: Tried, examples: Sequence[Case]) -> list[CloseCall]:
    """In an order that a new example does not upset, so that earlier answers serve again."""
    found = []
    for row, truth, chances in zip(tried.rows, tried.truth, tried.chances, strict=True):
        order = np.argsort(-chances)
        options = close([head.values[at] for at in order], chances[order].tolist())
        if len(options) > 1:
            found.append(CloseCall(examples[row].text, options, head.values[truth]))
    return sorted(found, key=lambda call: fingerprint(call.text))[:_MOST_ASKED]


def is_passed(calls: Sequence[CloseCall], ask: Callable[[CloseCall], str | None]) -> bool:
    """`ask` gives the model's choice, or None if it made none, which ends the trial."""
    lead = 0
    for call in progress.track(calls, len(calls), "Trying the model on close calls, once"):
        if (chosen := ask(call)) is None:
            return False
        lead += (chosen == call.right) - (call.options[0] == call.right)
        if not -_LOSSES_TO_FAIL < lead < _WINS_TO_PASS:
            break
    return lead >= _WINS_TO_PASS
