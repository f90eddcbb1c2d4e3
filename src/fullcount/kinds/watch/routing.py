"""Pick the rules worth verifying, by how near a sentence's meaning is to theirs."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fullcount.core import limits
from fullcount.core.encoder import Encoder, Floats
from fullcount.kinds.watch import exact, wording
from fullcount.kinds.watch.quotes import has_chinese, joined, simplified
from fullcount.kinds.watch.rules import Rule
from fullcount.language import pack

# Below this a sentence has nothing to do with a rule, however it ranks.
_LEAST_SIMILARITY, _LEAST_PLAIN_SIMILARITY = 0.05, 0.1
# About how near the next rule is among a dozen. It stands in where there are few.
_RIVAL = 0.3
_KEPT_VECTORS = 4096
_COMMA, _SHORTEST_CLAUSE = re.compile("[,，]"), 4


class Match(NamedTuple):
    """A rule against some sentences."""

    # The rule's best place among the rules for any sentence, from 0.
    rank: int
    # How much nearer the text is to this rule than to any other.
    lead: float
    # How much nearer the sentences are together than the nearest is alone.
    gain: float = 0.0
    # How near the nearest sentence is to the rule's nearest example of either sort. It is squared,
    # so that one that says much the same counts for far more than one on the same topic.
    fires: float = 0.0
    quiet: float = 0.0


class Router:
    def __init__(self, encoder: Callable[[], Encoder]) -> None:
        self._vector: Callable[[str], Floats] = functools.lru_cache(_KEPT_VECTORS)(
            lambda text: encoder().encode(simplified(text)).sentence
        )

    def warm(self, rules: Sequence[Rule]) -> None:
        self.match(["Ready."], rules)

    def match(
        self, sentences: Sequence[str], rules: Sequence[Rule], *, is_plain: bool = False
    ) -> list[Match]:
        """`is_plain` goes by the vectors as they are. It serves a language model that judges alone,
        whose recordings hold a window's replies in this order."""
        if not rules:
            return []
        matches = self._match(sentences, rules, is_plain)
        for clause in _clauses(sentences[0]) if len(sentences) == 1 and not is_plain else ():
            matches = [
                whole._replace(rank=min(whole.rank, part.rank), lead=max(whole.lead, part.lead))
                for whole, part in zip(matches, self._match([clause], rules, False), strict=True)
            ]
        return matches

    def _match(
        self, sentences: Sequence[str], rules: Sequence[Rule], is_plain: bool
    ) -> list[Match]:
        vectors = self._vectors if is_plain else self.telling
        said = vectors([*sentences, joined(sentences)])
        table = np.array([(vectors(_signs(rule)) @ said.T).max(axis=0) for rule in rules])
        for row, rule in zip(table, rules, strict=True):
            # A word that is said is a match, whatever the sentence is about.
            if found := exact.sentence_with(wording.read(rule.text).words, sentences):
                row[sentences.index(found)] = 1.0
        near, overall = table[:, :-1], (table[:, :-1].max(axis=1) + table[:, -1]) / 2
        ranks = (near[None] > near[:, None]).sum(axis=1)
        least = _LEAST_PLAIN_SIMILARITY if is_plain else _LEAST_SIMILARITY
        ranks[near < least] = limits.RULES.most
        matches = []
        for index, rule in enumerate(rules):
            best, rival = int(near[index].argmax()), np.delete(overall, index).max(initial=_RIVAL)
            lead, gain = float(overall[index] - rival), float(table[index, -1] - near[index, best])
            examples = (self._nearest(sentences[best], some) for some in (rule.fires, rule.quiet))
            match = Match(int(ranks[index].min()), lead, gain, *examples)
            # An amount past the rule's limit may be all that a sentence adds: "It is $900. Buy it."
            is_past = not is_plain and _has_amount_past(rule, joined(sentences))
            matches.append(match._replace(rank=0, gain=1.0) if is_past else match)
        return matches

    def _vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([self._vector(text) for text in texts])

    def telling(self, texts: Sequence[str]) -> Floats:
        """Their vectors, less what they share with small talk."""
        usual = self._vectors([one for each in pack.for_rules() for one in each.rules.small_talk])
        apart = self._vectors(texts) - usual.mean(axis=0)
        unit: Floats = apart / np.maximum(np.linalg.norm(apart, axis=1, keepdims=True), 1e-6)
        return unit

    def _nearest(self, sentence: str, examples: Sequence[str]) -> float:
        if not examples:
            return 0.0
        vectors = self.telling([sentence, *examples])
        return float((vectors[1:] @ vectors[0]).max(initial=0.0)) ** 2


def _clauses(sentence: str) -> list[str]:
    """Whisper joins Chinese sentences with commas, and the rest would drown the telling one."""
    parts = [part.strip() for part in _COMMA.split(sentence)] if has_chinese(sentence) else []
    return [part for part in parts if len(part) >= _SHORTEST_CLAUSE] if parts[1:] else []


def _signs(rule: Rule) -> list[str]:
    triggers = [trigger.text for trigger in wording.read(rule.text).triggers]
    return [*(triggers or [rule.text]), *rule.fires]


def _has_amount_past(rule: Rule, text: str) -> bool:
    bounds = (trigger.limit for trigger in wording.read(rule.text).triggers)
    return any(one.takes(said) for one in bounds if one for said in one.said(simplified(text)))
