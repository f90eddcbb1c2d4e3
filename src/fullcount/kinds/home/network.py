"""The learned reader's network: from a clause's spans to its verb, its sort and each span's role.

Each span is the sum of its features' vectors. Three convolutions let it see its neighbours, and the
last one the whole clause too. training/fit_reader.py makes the weights.
"""

import functools
import math
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fullcount.commands.tagging import Span
from fullcount.core.encoder import Floats
from fullcount.kinds.home import intents
from fullcount.kinds.home.names import HouseNames

FILE = Path(__file__).with_name("network.npz")
# How far each convolution looks to either side.
REACHES = (1, 2, 1)
_KEPT_VECTORS = 5_000

# The verbs that a command can have; then the requests that patterns and templates fill in; then a
# target with nothing asked of it, a request that a home cannot serve, and no request at all.
COMMANDS = (
    "on", "off", "toggle", "open", "close", "lock", "unlock", "stop", "pause", "resume", "next",
    "previous", "mute", "unmute", "dock", "up", "down", "set", "ask",
)  # fmt: skip
VERBS = (*COMMANDS, "timer", "list", "search", "announce", "topic", "bare", "other", "talk")
# The sort of thing that a command is about, even if it names none.
SORTS = (
    "any", "light", "tint", "player", "climate", "fan", "cover", "lock", "vacuum", "mower",
    "humidifier", "coffee",
)  # fmt: skip
# What a span does in its sentence. "when" is a time or a condition.
ROLES = ("other", "target", "value", "when", "aside")

_KEPT_WORDS = 2_000
_GRAM_SIZES = (3, 5)
_LONGEST_SPELT = 24


class Guess(NamedTuple):
    """Probabilities."""

    verbs: dict[str, float]
    sorts: dict[str, float]
    # For each span: of each role, and that a new command starts with it.
    roles: list[dict[str, float]]
    starts: list[float]


def described(
    spans: Sequence[Span], names: HouseNames, is_asked: bool, follows: bool
) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """For each span, the features of its spelling, and those of what is known about it."""
    assert names.lexicon.pack
    language = names.lexicon.pack.code
    whole = of_text(language, is_asked, follows)
    return [(of_words(span.words, language), (*of_span(span, names), *whole)) for span in spans]


def guess(spans: Sequence[Span], names: HouseNames, is_asked: bool, follows: bool) -> Guess:
    """`spans` is not empty, and `names` are in a language that has a pack."""
    both = described(spans, names, is_asked, follows)
    both = [(spelling, tuple(map(_as_fitted, known))) for spelling, known in both]
    hidden = np.array([_vector(spelling, "") + _vector(known, "#") for spelling, known in both])
    for layer, reach in enumerate(REACHES):
        found = _convolved(hidden, reach, f"layer{layer}")
        if layer == len(REACHES) - 1:
            found += _layer(hidden.max(0), "context")
        hidden = hidden + np.maximum(found, 0) if layer else np.maximum(found, 0)
    whole = np.maximum(_layer(hidden.max(0), "whole"), 0)
    verbs, sorts = (_softmax(_layer(whole, head).tolist()) for head in ("verbs", "sorts"))
    roles, starts = (map(_softmax, _layer(hidden, head).tolist()) for head in ("roles", "starts"))
    return Guess(
        dict(zip(VERBS, verbs, strict=True)),
        dict(zip(SORTS, sorts, strict=True)),
        [dict(zip(ROLES, row, strict=True)) for row in roles],
        [chance for _, chance in starts],
    )


@functools.cache
def load() -> dict[str, Floats]:
    with np.load(FILE) as stored:
        arrays = dict(stored)
    return {k: np.ascontiguousarray(v, np.float32) if "." in k else v for k, v in arrays.items()}


@functools.lru_cache(_KEPT_VECTORS)
def _vector(some: tuple[str, ...], mark: str) -> Floats:
    """A feature that was too rare to be fitted counts for nothing."""
    weights, keys = load(), np.array(hashed(some, mark), np.uint32)
    rows = np.searchsorted(weights["keys"], keys).clip(max=len(weights["keys"]) - 1)
    scales = weights["scales"][rows] * (weights["keys"][rows] == keys)
    summed: Floats = (
        scales @ weights["vectors"][rows].astype(np.float32) / math.sqrt(len(some) or 1)
    )
    return summed


def _convolved(hidden: Floats, reach: int, name: str) -> Floats:
    """In three products, each too small for the maths library to wake its threads for."""
    before, own, after = load()[f"{name}.weight"].reshape(3, hidden.shape[1], -1)
    found: Floats = hidden @ own + load()[f"{name}.bias"]
    found[reach:] += hidden[:-reach] @ before
    found[:-reach] += hidden[reach:] @ after
    return found


def _layer(given: Floats, name: str) -> Floats:
    return given @ load()[f"{name}.weight"] + load()[f"{name}.bias"]


def _softmax(scores: list[float]) -> list[float]:
    most = max(scores)
    raised = [math.exp(score - most) for score in scores]
    total = sum(raised)
    return [one / total for one in raised]


@functools.lru_cache(_KEPT_WORDS)
def of_words(words: tuple[str, ...], language: str) -> tuple[str, ...]:
    """Runs of letters are shared between languages, so that related ones learn together."""
    found = []
    for word in words:
        edged = f"<{word[:_LONGEST_SPELT]}>"
        found += [f"{language} {word}", f"{language} {edged[:5]}*"]
        found += [edged[at : at + n] for n in _GRAM_SIZES for at in range(len(edged) - n + 1)]
    return tuple(found)


def of_span(span: Span, names: HouseNames) -> list[str]:
    """What the pack and the home know of it, in terms that are the same in every language."""
    found = sorted("color" if cue.startswith("color:") else cue for cue in span.cues)
    found.append("cues " + " ".join(found))
    for term in span.terms:
        found.append(f"kind:{term.kind}" if term.kind else (term.group or "word")[:4])
        found += ["plural"] if term.is_plural else []
        found += ["in a place's name"] if names.areas.having.get(term.stems[-1]) else []
    found += {f"whole {one.partition('.')[0]}" for one in sorted(span.spelt)[:3]}
    if len(span.terms) == 1 and not span.spelt:
        found += [f"part {one}" for one in names.domains_with(span.terms[0].stems[-1])]
    if span.number is not None:
        found += ["number", f"number {min(int(abs(span.number)).bit_length(), 10)}"]
    flags = {"unknown": span.is_unknown, "length": span.seconds, "pause": span.is_after_pause}
    return [*found, *(name for name, is_so in flags.items() if is_so)]


@functools.cache
def _as_fitted(feature: str) -> str:
    """A kind that the weights have never seen counts as a known one with the same domains."""
    if (kind := feature.removeprefix("kind:")) == feature:
        return feature
    sorts, own = intents.SORTS, intents.SORTS[kind]
    alike = [f"kind:{one}" for one in (kind, *sorts) if sorts[one].domains == own.domains]
    return next((one for one in alike if hashed([one], "#")[0] in load()["keys"]), alike[0])


def of_text(language: str, is_asked: bool, follows: bool) -> list[str]:
    """`follows` is whether the conversation has had a turn before."""
    return [f"in {language}", *["?"] * is_asked, *["follows"] * follows]


def hashed(features: Iterable[str], mark: str) -> list[int]:
    """`mark` keeps what is known of a span apart from a run of letters that is spelt the same."""
    return [zlib.crc32(f"{mark}{one}".encode()) for one in features]
