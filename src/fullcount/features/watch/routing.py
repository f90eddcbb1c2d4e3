"""Pick the rules worth verifying, by how near a sentence's meaning is to theirs."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fullcount.core.encoder import Encoder, Floats
from fullcount.features.watch import wording
from fullcount.features.watch.quotes import simplified
from fullcount.features.watch.rules import Rule

# Below this a sentence has nothing to do with a rule, however it ranks.
_LEAST_SIMILARITY = 0.1
_KEPT_VECTORS = 4096


class Match(NamedTuple):
    """A rule against some sentences, of which `sentence` is the nearest."""

    sentence: int
    similarity: float
    # The rule's best place among the rules for any sentence, from 0.
    rank: int
    # How much nearer the sentence is to an example that should fire than to one that should not.
    leaning: float


class Router:
    def __init__(self, encoder: Callable[[], Encoder]) -> None:
        self._vector: Callable[[str], Floats] = functools.lru_cache(_KEPT_VECTORS)(
            lambda text: encoder().encode(simplified(text)).sentence
        )

    def warm(self, rules: Sequence[Rule]) -> None:
        self.match(["Ready."], rules)

    def match(self, sentences: Sequence[str], rules: Sequence[Rule]) -> list[Match]:
        if not rules:
            return []
        said = np.array([self._vector(sentence) for sentence in sentences])
        near = np.array(
            [self._nearest(said, [wording.read(rule.text).trigger, *rule.fires]) for rule in rules]
        )
        ranks = (near[None] > near[:, None]).sum(axis=1)
        ranks[near < _LEAST_SIMILARITY] = max(len(rules), 99)
        return [
            Match(best, float(row[best]), int(rank.min()), self._leaning(said[best], rule))
            for rule, row, rank, best in zip(
                rules, near, ranks, near.argmax(axis=1).tolist(), strict=True
            )
        ]

    def _nearest(self, said: Floats, texts: Sequence[str]) -> Floats:
        nearest: Floats = (np.array([self._vector(text) for text in texts]) @ said.T).max(axis=0)
        return nearest

    def _leaning(self, said: Floats, rule: Rule) -> float:
        # An example counts only from here up, where it says much the same as the sentence.
        alike = 0.6
        fires, quiet = (
            max(float(self._nearest(said, texts)), alike) if texts else alike
            for texts in (rule.fires, rule.quiet)
        )
        return fires - quiet
