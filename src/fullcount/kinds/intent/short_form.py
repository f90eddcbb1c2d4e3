"""Asking the embedded model: it picks a short label, and then only the params still missing."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence

from fullcount.core.case import Case
from fullcount.core.model import Choice, Message, Prefix, Request
from fullcount.core.text import spoken, words
from fullcount.kinds.intent.catalog import Catalog, Param
from fullcount.kinds.intent.utterance import Reader, Utterance

NO_VALUE = "none"
_MAX_TOKENS = 32
# The prompt is read once and saved, but every later token has to look back over all of it.
_MOST_SHOTS = 60
_MOST_SHOTS_AN_INTENT = 4
# The model chooses among this many of the fast stage's best, which nearly always hold the answer.
_CANDIDATES = 5
# How many units of log-probability one unit of the fast stage's score is worth.
_PRIOR_WEIGHT = 25.0
_MOST_SPAN_WORDS, _MOST_SPAN_STARTS = 6, 40


def labels(catalog: Catalog) -> dict[str, str]:
    """Each intent's label: its name as words, without a namespace where that leaves it unique."""
    full = {name: spoken(name) for name in catalog.intents}
    short = {name: spoken(name.rpartition(".")[2]) for name in full}
    if catalog.otherwise:
        # Whatever the catch-all is called, this is the word that a model reaches for.
        short[catalog.otherwise] = "other"
    for longer in (full, {name: name for name in full}):
        uses = Counter(short.values())
        short |= {name: longer[name] for name, label in short.items() if uses[label] > 1}
    return short


def prefix(reader: Reader, examples: Sequence[Case], basis: str) -> Prefix:
    catalog = reader.catalog
    named = labels(catalog)
    lines = ["Label each text with one of these intents."]
    for name, intent in catalog.intents.items():
        about = intent.description or ("anything else" if name == catalog.otherwise else "")
        lines.append(f"{named[name]}: {about}" if about else named[name])
    turns = [Message("system", "\n".join(lines))]
    for case in _shots(catalog, examples):
        intent, given = case.expected["intent"], case.expected.get("params", {})
        asked = [n for n, p in catalog.params_of(intent).items() if n in given and is_askable(p)]
        answer = "".join([named[intent], *(f", {name}: {given[name]}" for name in asked)])
        turns += [Message("user", reader.read(case.text).general), Message("assistant", answer)]
    return Prefix(tuple(turns), basis, is_list=True)


def is_askable(param: Param) -> bool:
    """Numbers and names of things are never left to the model, which would make one up."""
    listed = set(param.types) - {"number", "duration", "time", "kind", "room", "device"}
    return param.needed and param.implied is None and bool(listed)


class ShortForm:
    def __init__(self, catalog: Catalog, fixed: Prefix) -> None:
        self._catalog, self._prefix, self._labels = catalog, fixed, labels(catalog)
        self.intents = {label: name for name, label in self._labels.items()}

    def label_request(
        self, said: Utterance, text: str, scores: Mapping[str, float] | None
    ) -> Request:
        """With the fast stage's `scores`, the model chooses among its best, and leans its way."""
        priors = dict.fromkeys(self._labels, 0.0 if scores is None else -math.inf)
        for name in sorted(scores or (), key=lambda n: -(scores or {})[n])[:_CANDIDATES]:
            priors[name] = _PRIOR_WEIGHT * (scores or {})[name]
        if scores is not None and (otherwise := self._catalog.otherwise):
            priors[otherwise] = _PRIOR_WEIGHT * scores[otherwise]
        choice = Choice({self._labels[name]: prior for name, prior in priors.items()})
        return self._request(said, text, choice)

    def param_request(self, said: Utterance, text: str, intent: str, name: str) -> Request:
        """The value is one from the param's lists, or for open text, a run of the text's words."""
        types = self._catalog.params_of(intent)[name].types
        values = [value for kind in types for value in self._catalog.names(kind)]
        if "text" in types:
            starts = words(said.general)[:_MOST_SPAN_STARTS]
            values += [
                said.general[first.start : last.end]
                for at, first in enumerate(starts)
                for last in starts[at : at + _MOST_SPAN_WORDS]
            ]
        choice = Choice({f" {value}": 0.0 for value in (*values, NO_VALUE)})
        return self._request(said, text, choice, f"{self._labels[intent]}, {name}:")

    def _request(self, said: Utterance, text: str, choice: Choice, start: str = "") -> Request:
        """`said` is read from `text`, and may lack the end of a very long one."""
        shown = Message("user", said.general + text[len(said.text) :])
        return Request(self._prefix, (shown,), choice, _MAX_TOKENS, start, original=text)


def _shots(catalog: Catalog, examples: Sequence[Case]) -> list[Case]:
    """As many of each intent as fit, spread through its examples, in a fixed shuffled order."""
    by_intent: dict[str, list[Case]] = {}
    for case in examples:
        by_intent.setdefault(case.expected["intent"], []).append(case)
    each = min(_MOST_SHOTS // len(catalog.intents), _MOST_SHOTS_AN_INTENT)
    chosen = []
    for name, cases in by_intent.items():
        # The catch-all has the most ground to cover.
        count = min(each * (3 if name == catalog.otherwise else 1), len(cases))
        chosen += [cases[n * len(cases) // count] for n in range(count)]
    chosen = chosen or [cases[0] for cases in by_intent.values()][:_MOST_SHOTS]
    order = random.Random(0)
    return sorted(chosen, key=lambda _: order.random())
