"""Find the labels that are probably wrong: those that the other labelled texts speak against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fullcount.core.case import Case
from fullcount.core.encoder import Encoder
from fullcount.engine.fast import fields
from fullcount.files.settings import USUAL_PRECISION

# A label with fewer texts cannot be learned from the others, so all of them would seem wrong.
_FEWEST_TEXTS = 5


@dataclass(frozen=True)
class Suspect:
    case: Case
    field: str
    given: Any
    # How likely the given value is, and the value that is likelier.
    chance: float
    likelier: Any


def suspects(
    labelled: Sequence[Case],
    read: Callable[[Case], Case],
    encoder: Encoder,
) -> list[Suspect] | None:
    """Worst first, or None if no field has enough labels to tell.

    `read` gives a case's text as the feature reads it, and the fields that are to be checked.
    """
    texts = list(map(read, labelled))
    names = fields.learnable(sorted({name for case in texts for name in case.expected}), texts)
    if not names:
        return None
    stage, found = fields.fit(names, texts, encoder, USUAL_PRECISION, {}), []
    for head, tried in zip(stage.heads, stage.tried, strict=True):
        counts = np.bincount(tried.truth)
        for row, own, chances in zip(tried.rows, tried.truth, tried.chances, strict=True):
            if (best := chances.argmax()) != own and counts[own] >= _FEWEST_TEXTS:
                given, likelier = head.values[own], head.values[best]
                found.append(
                    Suspect(labelled[row], head.name, given, float(chances[own]), likelier)
                )
    return sorted(found, key=lambda suspect: suspect.chance)
