"""What a text is about, by a regression on its words and cues. training/fit_topics.py fits it.

The network knows orders, and takes everything else for one class. This tells those apart.
"""

import functools
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.commands.tagging import Span, Tagged
from fullcount.kinds.home import network
from fullcount.kinds.home.names import HouseNames

FILE = Path(__file__).with_name("topics.npz")
# What a home can answer; what it can say that it cannot do; an order; and all the rest.
ANSWERED = ("state", "weather", "calendar", "list", "time")
UNABLE = ("alarm", "reminder", "lists")
TOPICS = (*ANSWERED, *UNABLE, "order", "general")
# Cues whose values make no difference to the topic.
_UNVALUED = ("day:", "weekday:", "month:", "week:", "hours:", "ordinal:", "level:", "kelvin:")
_MOST_PAIRED = 24


def described(said: Tagged, names: HouseNames) -> list[int]:
    """The keys of its features. Those that are not spelling are the same in every language."""
    assert names.lexicon.pack
    language, tags = names.lexicon.pack.code, [_tags(span, names) for span in said.spans]
    words = ["^", *(word for span in said.spans for word in span.words), "$"]
    spelling = [*network.of_words(tuple(words[1:-1]), language)]
    spelling += [f"{language} {one} {other}" for one, other in pairwise(words)]
    known = list(dict.fromkeys([*["?"] * said.is_asked, *(tag for some in tags for tag in some)]))
    ordered = pairwise([["^"], *tags, ["$"]])
    known += [f"{a} & {b}" for a, b in combinations(sorted(known[:_MOST_PAIRED]), 2)]
    known += [f"{a} > {b}" for first, second in ordered for a in first for b in second]
    return sorted({*network.hashed(spelling, ""), *network.hashed([f"in {language}", *known], "#")})


def guess(said: Tagged, names: HouseNames) -> dict[str, float]:
    """The probability of each topic."""
    stored, keys = _load(), np.array(described(said, names), np.uint32)
    rows = np.searchsorted(stored["keys"], keys).clip(max=len(stored["keys"]) - 1)
    summed = stored["weights"][rows[stored["keys"][rows] == keys]].sum(0, dtype=np.int32)
    scores = summed * stored["scale"] / len(keys) ** 0.25
    raised = np.exp(scores - scores.max())
    return dict(zip(TOPICS, (raised / raised.sum()).tolist(), strict=True))


def word_keys(words: Iterable[str], topic: str, language: str) -> list[int]:
    return network.hashed(words, f"{language} {topic} ")


def is_wording(words: Sequence[str], topic: str, language: str) -> bool:
    """Whether the words have been seen in questions on this topic, other than as a name."""
    return _wording().issuperset(word_keys(words, topic, language))


def _tags(span: Span, names: HouseNames) -> list[str]:
    found = (one for one in network.of_span(span, names) if not one.startswith(("cues", "part")))
    return [one.partition(":")[0] if one.startswith(_UNVALUED) else one for one in found]


@functools.cache
def _load() -> dict[str, NDArray[Any]]:
    with np.load(FILE) as stored:
        return dict(stored)


@functools.cache
def _wording() -> frozenset[int]:
    return frozenset(_load()["wording"].tolist())
