"""A plain function is scored by its fields, or as an intent feature if its cases name intents."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.gate import Gate
from fullcount.core.spec import Spec
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.fields import WHOLE
from fullcount.evaluate.cases.records import Call, CaseHeader, StoredCase
from fullcount.evaluate.cases.scoring import Scoring, Share
from fullcount.evaluate.metrics import Metrics
from fullcount.files.columns import squeezed
from fullcount.kinds.intent.scoring import EXACT, PARAMS, IntentCall, IntentScoring

_INTENTS = IntentScoring()


class FunctionScoring(Scoring):
    """Nothing says which of a function's intents are actions, so wrong actions are not counted."""

    call = IntentCall

    def read(self, case: Case) -> Case:
        """`params` beside an intent belong to it, as they do for an intent feature."""
        if not isinstance(params := case.meta.get("params"), dict):
            return case
        expected = case.expected if isinstance(case.expected, dict) else {"intent": case.expected}
        if expected.keys() != {"intent"}:
            return case
        meta = {key: value for key, value in case.meta.items() if key != "params"}
        return replace(case, expected={**expected, "params": params}, meta=meta)

    def problem(self, spec: Spec, case: Case) -> str | None:
        is_intent = isinstance(case.expected, dict) and _names_an_intent(case.expected)
        return None if is_intent else super().problem(spec, case)

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        listed = header.cases.fields or [WHOLE]
        for path in spec.scored:
            if path not in listed and path.partition(".")[0] not in listed:
                raise InputError(
                    f'no case lists "{path}", which is to be scored{suggest(path, listed)}'
                )
        header.cases.intents = _names_an_intent(header.cases.fields)
        return header

    def label(self, spec: Spec, value: Any) -> str | None:
        return _INTENTS.label(spec, value)

    def mark(self, spec: Spec, case: StoredCase, output: Any) -> dict[str, Any]:
        if isinstance(case.expected, dict):
            if _names_an_intent(case.expected):
                return _INTENTS.mark(spec, case, output)
        elif isinstance(output, dict):
            # The case gives one bare value, so the answer is scored on the key of that name.
            keys = {squeezed(key): key for key in output}
            if key := keys.get(squeezed(case.column or "")) or keys.get("intent"):
                output = output[key]
        return super().mark(spec, case, output)

    def listed(self, header: CaseHeader, case: StoredCase) -> Mapping[str, Any]:
        is_intent = isinstance(case.expected, dict) and _names_an_intent(case.expected)
        return _INTENTS.listed(header, case) if is_intent else super().listed(header, case)

    def is_optional(self, path: str) -> bool:
        return path.startswith("params.") or path == "commands"

    def passes_over(self, case: StoredCase, call: Call) -> bool:
        return _INTENTS.passes_over(case, call)

    def shares(self, header: CaseHeader) -> Sequence[Share]:
        if header.cases.intents:
            return EXACT, PARAMS
        # Cases that list `commands` are scored field by field, but have a whole answer too.
        return (EXACT,) if _names_an_intent({*header.cases.fields} - {"commands"}) else ()

    def caveats(self, metrics: Metrics, gate: Gate) -> Iterator[str]:
        return _INTENTS.caveats(metrics, gate) if EXACT.key in metrics else iter(())

    def accuracy_name(self, header: CaseHeader) -> str:
        return _for(header).accuracy_name(header)

    def scored_fields(self, header: CaseHeader) -> list[str]:
        return _for(header).scored_fields(header)

    def verified(self, header: CaseHeader, sample: Sample) -> Iterator[str]:
        return _for(header).verified(header, sample)

    def not_verified(self, header: CaseHeader, sample: Sample) -> Iterator[str]:
        return _for(header).not_verified(header, sample)


def _names_an_intent(fields: Collection[str]) -> bool:
    return "intent" in fields and len(fields) == 1 + ("params" in fields)


def _for(header: CaseHeader) -> Scoring:
    return _INTENTS if header.cases.intents else Scoring()
