"""Pick from a log of calls the texts that are worth labelling, and put the best first.

Logged texts differ from labelled ones where their neighbours are logged texts too.
"""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core import strict_json
from fullcount.core.encoder import Encoder, Floats
from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import fingerprint
from fullcount.core.text import plain
from fullcount.engine.call_log import FORMAT
from fullcount.engine.fast.familiar import units
from fullcount.files import copies, decode

# Of the log's newest texts, and of the labelled ones, this many each are compared.
MOST_COMPARED = 1500
# In a log that has drifted, a text is of a new sort if it is more typical of the log than this
# share of the labelled texts are.
_NEW = 0.95
# Newness is worth as much as doubt at its highest, and next to nothing for a usual text.
_STEEPNESS = 8
# With fewer on either side, nothing could be told.
FEWEST = 20
_NEIGHBOURS = 15
# A log has drifted if no more than so many of the shuffles cluster as much as it does.
_SHUFFLES, _MOST_AS_CLUSTERED = 1000, 10


@dataclass
class Logged:
    """A text, once for each room that it was said in."""

    text: str
    answer: Any
    situation: dict[str, Any]
    # Why it is worth labelling, if it is, and the chance that its answer is wrong.
    why: str | None
    doubt: float
    seen: int = 0
    newness: float = 0.0
    is_new: bool = False

    @property
    def worth(self) -> float:
        return (self.doubt + self.newness**_STEEPNESS) * math.log2(1 + self.seen)

    def to_json(self) -> dict[str, Any]:
        """The feature's answer is never the label."""
        why = "a new sort" if self.is_new else self.why
        entry = {"text": self.text, "expected": None, "why": why, "answer": self.answer}
        return entry | {"seen": self.seen} | self.situation


def read(log: Path, known: Container[str], notes: list[str]) -> list[Logged]:
    """The texts that are not `known`, in the order in which they were first said."""
    found: dict[tuple[str, str], Logged] = {}
    good, bad = 0, list[int]()
    for number, line in enumerate(decode.lines(log), 1):
        try:
            call = strict_json.loads(line)
            if call["format"] != FORMAT:
                raise InputError(f"{log}:{number}: {other_format(call['format'], FORMAT)}")
            text, logged = plain(call["text"]), _logged(call)
        except (ValueError, LookupError, TypeError, AttributeError):
            bad += [number] if line.strip() else []
            continue
        good += 1
        if text and text not in known:
            key = text, str(call.get("area"))
            earlier = found.get(key, logged)
            found[key] = earlier if earlier.why else logged
            found[key].seen = earlier.seen + 1
    if bad and not good:
        raise InputError(f"{log}:{bad[0]}: not a log of calls")
    if bad:
        notes.append(f"{log}:{bad[0]}: passed over {len(bad):,} damaged lines, starting here")
    return list(found.values())


def by_doubt(logged: Sequence[Logged]) -> list[Logged]:
    return sorted((one for one in logged if one.why or one.is_new), key=lambda one: -one.worth)


def against(
    logged: Sequence[Logged],
    labelled: Sequence[str],
    as_read: Callable[[str], str],
    encoder: Encoder,
) -> tuple[list[Logged], bool]:
    """Those worth labelling beside the `labelled` texts, and whether the log has drifted."""
    older, newest = logged[:-MOST_COMPARED], logged[-MOST_COMPARED:]
    sample = sorted(labelled, key=fingerprint)[:MOST_COMPARED]
    texts = [*(as_read(one.text) for one in newest), *map(as_read, sample)]
    # Copies of a text count as one.
    heads, places = np.unique(copies.families(texts), return_inverse=True)
    is_logged = heads < len(newest)
    if min(is_logged.sum(), (~is_logged).sum()) < FEWEST:
        return by_doubt(logged), False
    encoded = encoder.documents(texts)[:, encoder.passage_columns]
    vectors = units(encoded - encoded.mean(axis=0))
    newness, has_drifted = _contrast(vectors[heads], is_logged)
    for one, own in zip(newest, newness[places], strict=False):
        one.newness, one.is_new = float(own), bool(has_drifted and own >= _NEW)
    return _varied(newest, vectors[: len(newest)]) + by_doubt(older), has_drifted


def _varied(logged: Sequence[Logged], vectors: Floats) -> list[Logged]:
    """Each next text is the one that is worth most, less what those before it teach already."""
    worth = np.array([one.worth for one in logged])
    is_left = np.array([bool(one.why or one.is_new) for one in logged])
    taught, ordered = np.zeros(len(logged)), []
    while is_left.any():
        best = int(np.argmax(np.where(is_left, worth * (1 - taught**2), -np.inf)))
        is_left[best], taught = False, np.maximum(taught, vectors @ vectors[best])
        ordered.append(logged[best])
    return ordered


def _logged(call: dict[str, Any]) -> Logged:
    why, confidence = _doubt(call), call.get("confidence")
    doubt = 1.0 if confidence is None or why in ("fell back", "declined") else 1 - confidence
    situation: dict[str, Any] = {key: call[key] for key in ("lang", "area") if key in call}
    return Logged(call["text"], call.get("output"), situation, why, doubt)


def _doubt(call: dict[str, Any]) -> str | None:
    if call["fallback"] or call["status"] != "answered":
        return "fell back" if call["fallback"] else None
    if not call["sure"]:
        return "unsure"
    output = call["output"] if isinstance(call.get("output"), dict) else {}
    # A command that waits for a yes was understood.
    is_declined = isinstance(output.get("declined"), str | dict) and not output.get("pending")
    return "declined" if is_declined else None


def _contrast(vectors: Floats, is_logged: NDArray[Any]) -> tuple[NDArray[Any], bool]:
    """Each text's newness, and whether the logged ones have drifted from the rest.

    Newness is the share of labelled texts that have fewer logged neighbours than this one has. It
    is spread evenly from 0 to 1 if the two do not differ.
    """
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, -np.inf)
    nearest = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    shares = is_logged[nearest].mean(axis=1)
    newness = np.searchsorted(np.sort(shares[~is_logged]), shares) / (~is_logged).sum()
    random, own = np.random.default_rng(0), _clustering(is_logged, nearest)
    shuffled = (_clustering(random.permutation(is_logged), nearest) for _ in range(_SHUFFLES))
    return newness, sum(one >= own for one in shuffled) <= _MOST_AS_CLUSTERED


def _clustering(is_logged: NDArray[Any], nearest: NDArray[Any]) -> float:
    """Squared, so that a small new sort counts for as much as a slight shift of the whole."""
    excess = is_logged[nearest[is_logged]].mean(axis=1) - is_logged.mean()
    return float((np.maximum(excess, 0) ** 2).sum())
