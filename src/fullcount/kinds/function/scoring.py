"""A plain function is scored by its fields, or as an intent feature if its cases name intents."""

from collections.abc import Iterator, Sequence
from typing import Any

from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.evaluate.cases.figures import Figures
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.cases.scoring import Scoring, Share
from fullcount.kinds.intent.scoring import PARAMS, IntentCall, IntentScoring

_INTENTS = IntentScoring()
_INTENT_KEYS = {"intent", "params"}


class FunctionScoring(Scoring):
    """Nothing says which of a function's intents are actions, so wrong actions are not counted."""

    call = IntentCall

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        header.cases.intents = _names_an_intent(dict.fromkeys(header.cases.fields))
        return header

    def label(self, spec: Spec, value: Any) -> str | None:
        return _INTENTS.label(spec, value)

    def mark(self, spec: Spec, expected: Any, output: Any, outcome: Outcome) -> dict[str, Any]:
        if _names_an_intent(expected):
            return _INTENTS.mark(spec, expected, output, outcome)
        return super().mark(spec, expected, output, outcome)

    def shares(self, header: CaseHeader) -> Sequence[Share]:
        return (PARAMS,) if header.cases.intents else ()

    def accuracy_name(self, header: CaseHeader) -> str:
        return _for(header).accuracy_name(header)

    def scored_fields(self, header: CaseHeader) -> list[str]:
        return _for(header).scored_fields(header)

    def verified(self, header: CaseHeader, figures: Figures) -> Iterator[str]:
        return _for(header).verified(header, figures)

    def not_verified(self, header: CaseHeader, figures: Figures) -> Iterator[str]:
        return _for(header).not_verified(header, figures)


def _names_an_intent(expected: Any) -> bool:
    return isinstance(expected, dict) and "intent" in expected and expected.keys() <= _INTENT_KEYS


def _for(header: CaseHeader) -> Scoring:
    return _INTENTS if header.cases.intents else Scoring()
