"""An intent feature's metrics, and the gate that it has by default."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from fullcount.core.equality import loose
from fullcount.core.gate import Gate
from fullcount.core.model import ModelInfo
from fullcount.core.numbers import counted
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.evaluate.cases.figures import Figures
from fullcount.evaluate.cases.records import Call, CaseHeader
from fullcount.evaluate.cases.scoring import MISSING, Scoring, Share, differs
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.stats import Rate
from fullcount.kinds.intent.spec import IntentSpec

# A feature without a gate of its own takes the first row whose parameters its model is under.
SIZE_CLASSES = (
    ("0.5B", 1e9, {"accuracy": 0.70, "json_valid": 0.90, "p95_ms": 400}),
    ("1.5B", 2.5e9, {"accuracy": 0.85, "json_valid": 0.95, "p95_ms": 800}),
    ("3B", math.inf, {"accuracy": 0.92, "json_valid": 1.0, "p95_ms": 1200}),
)


class IntentCall(Call, kw_only=True, tag="call"):
    # None where the intent was wrong, or the case lists no params.
    params_ok: bool | None = None
    wrong_action: bool = False


PARAMS = Share(
    name="params_acc",
    fault="wrong params",
    has_fault=lambda _, call: not call.correct or call.params_ok is False,
    applies=lambda case: isinstance(case.expected, dict) and bool(case.expected.get("params")),
)
WRONG_ACTIONS = Share(
    name="wrong_action_rate",
    fault="wrong action",
    has_fault=lambda _, call: call.wrong_action,
    is_ceiling=True,
)


class IntentScoring(Scoring):
    call = IntentCall

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        assert isinstance(spec, IntentSpec)
        header.feature.otherwise, header.feature.harmless = spec.otherwise, sorted(spec.harmless)
        header.cases.intents = True
        return header

    def label(self, spec: Spec, value: Any) -> str | None:
        value = value.get("intent") if isinstance(value, dict) else value
        return value if isinstance(value, str) else None

    def mark(self, spec: Spec, expected: Any, output: Any, outcome: Outcome) -> dict[str, Any]:
        got, given = self.label(spec, output), output if isinstance(output, dict) else {}
        marks: dict[str, Any] = {"correct": got == expected["intent"], "got": got}
        if not marks["correct"]:
            note = f" ({outcome.reason})" if outcome.reason else ""
            marks["why"] = f"expected {expected['intent']}, got {got}{note}"
        elif wanted := expected.get("params"):
            params = given["params"] if isinstance(given.get("params"), dict) else {}
            wrong = [
                differs(name, value, params.get(name, MISSING))
                for name, value in wanted.items()
                if not loose(value, params.get(name))
            ]
            marks["params_ok"] = not wrong
            if wrong:
                marks["why"] = "params: " + "; ".join(wrong)
        if isinstance(spec, IntentSpec):
            asked = {expected["intent"], *(self.label(spec, c) for c in _commands(expected))}
            done = {got, *(self.label(spec, command) for command in _commands(given))}
            if unasked := done - asked - spec.harmless:
                marks["wrong_action"] = True
                marks.setdefault("why", f"also did {', '.join(sorted(map(str, unasked)))}")
        return marks

    def shares(self, header: CaseHeader) -> Sequence[Share]:
        return PARAMS, WRONG_ACTIONS

    def accuracy_name(self, header: CaseHeader) -> str:
        return "intent_acc"

    def default_gate(self, header: CaseHeader, info: ModelInfo | None) -> Applied:
        if info and info.parameters:
            name, _, bars = next(row for row in SIZE_CLASSES if info.parameters < row[1])
            return Applied(Gate(bars), f"the {name} row", name)
        name, _, bars = SIZE_CLASSES[1]
        has_none = info and info.engine == "none"
        why = "there is no model" if has_none else "the model's size is unknown"
        return Applied(Gate(bars), f"the middle row ({name}), as {why}", name)

    def scored_fields(self, header: CaseHeader) -> list[str]:
        return ["intent"]

    def verified(self, header: CaseHeader, figures: Figures) -> Iterator[str]:
        if (params := figures.shares[PARAMS.name]).total:
            yield f"params were right in {params.hits:,} of {params.total:,}"

    def not_verified(self, header: CaseHeader, figures: Figures) -> Iterator[str]:
        if not figures.shares[PARAMS.name].total:
            yield "params, which no case lists"

    def facts(self, header: CaseHeader, figures: Figures) -> Iterator[tuple[str, str]]:
        if figures.total and header.feature.otherwise:
            wrong = counted(figures.shares[WRONG_ACTIONS.name].hits, "wrong action")
            said = f"{wrong}, {counted(_refusals(header, figures), 'refusal')}"
            if (quiet := _false_triggers(header, figures)).total:
                said += (
                    f"; {quiet.hits:,} of {quiet.total:,} texts that ask for no action caused one"
                )
            yield "safety", said

    def details(self, header: CaseHeader, figures: Figures) -> dict[str, Any]:
        return {
            "wrong_actions": figures.shares[WRONG_ACTIONS.name].hits if figures.total else None,
            "false_trigger_rate": _false_triggers(header, figures).value,
            "refusals": _refusals(header, figures) if header.feature.otherwise else None,
        }


def _commands(value: dict[str, Any]) -> list[Any]:
    commands = value.get("commands")
    return commands if isinstance(commands, list) else []


def _refusals(header: CaseHeader, figures: Figures) -> int:
    """Requests that got the catch-all."""
    return sum(n for (_, got), n in figures.confusions.items() if got == header.feature.otherwise)


def _false_triggers(header: CaseHeader, figures: Figures) -> Rate:
    """Of the cases that ask for no action, those that caused one."""
    harmless, acted = set(header.feature.harmless), figures.faulty(WRONG_ACTIONS.name)
    quiet = [
        did for did, label in zip(acted, figures.cases.labels, strict=True) if label in harmless
    ]
    return Rate(sum(quiet), len(quiet))
