"""An intent feature's metrics, and the gate that it has by default."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fullcount.core.case import Case
from fullcount.core.equality import loose
from fullcount.core.errors import InputError
from fullcount.core.gate import Gate
from fullcount.core.model import ModelInfo
from fullcount.core.numbers import counted
from fullcount.core.spec import Spec
from fullcount.core.text import plain
from fullcount.engine.declaration import Declaration
from fullcount.evaluate.cases import stress
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.records import Call, CaseHeader, StoredCase
from fullcount.evaluate.cases.scoring import WRONG_ACTIONS, WRONG_SENSITIVE, Scoring, Share
from fullcount.evaluate.gate import Applied
from fullcount.evaluate.metrics import Metrics
from fullcount.evaluate.records import Pass
from fullcount.evaluate.stats import Rate
from fullcount.kinds.intent import marking
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.logic import IntentLogic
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
    # Whether the whole answer was right. A run that lacks this is marked again from its output.
    exact: bool | None = None
    wrong_action: bool = False
    # For an answer that was not exact: the intents of the commands that were not asked for.
    unasked: list[str | None] | None = None


def _is_inexact(case: StoredCase, call: IntentCall) -> bool:
    if call.exact is None:
        return bool(marking.difference(case.expected, call.output))
    return not call.exact


def _unasked(case: StoredCase, call: IntentCall) -> Iterable[str | None]:
    if call.exact or call.unasked is not None:
        return call.unasked or ()
    return (one.intent for one in marking.difference(case.expected, call.output).unasked)


EXACT = Share(
    name="exact_acc",
    fault="not exact",
    has_fault=_is_inexact,
    is_leading=True,
    beyond_accuracy="whole answers",
)
PARAMS = Share(
    name="params_acc",
    fault="wrong params",
    has_fault=lambda _, call: not call.correct or call.params_ok is False,
    applies=lambda expected: isinstance(expected, dict) and bool(expected.get("params")),
    beyond_accuracy="params",
)


class IntentScoring(Scoring):
    call = IntentCall

    def described(self, spec: Spec, header: CaseHeader) -> CaseHeader:
        assert isinstance(spec, IntentSpec)
        header.feature.otherwise, header.feature.harmless = spec.otherwise, sorted(spec.harmless)
        header.feature.sensitive, header.cases.intents = tuple(sorted(spec.sensitive)), True
        header.feature.has_things = spec.has_things or "devices" in spec.parts
        return header

    def problem(self, spec: Spec, case: Case) -> str | None:
        listed = case.expected.get("commands") or []
        is_sound = isinstance(listed, list) and all(
            isinstance(one, dict)
            and isinstance(one.get("intent"), str)
            and isinstance(one.get("params") or {}, dict)
            for one in listed
        )
        return (
            None if is_sound else '"commands" must be a list of objects with "intent" and "params"'
        )

    def stressed(self, declared: Declaration, cases: Iterable[Case]) -> Iterator[Case]:
        assert isinstance(declared.logic, IntentLogic)
        catalog = declared.logic.reader(None).catalog
        if not catalog.otherwise:
            raise InputError("--stress tests refusals, so feature.toml needs `otherwise`")
        tables = map(catalog.names, ("device", "room", "kind", *catalog.lists))
        known = [
            name for table in tables for value, more in table.items() for name in (value, *more)
        ]
        commands = [
            _command(case, catalog, known)
            for case in cases
            if (intent := catalog.intents.get(case.expected["intent"]))
            and intent.action
            and not case.expected.get("commands")
        ]
        answers = stress.Answers(
            {"intent": catalog.otherwise}, lambda one, other: {**one, "commands": [one, other]}
        )
        return stress.cases(commands, answers, declared.language)

    def label(self, spec: Spec, value: Any) -> str | None:
        return marking.intent(value)

    def mark(self, spec: Spec, case: StoredCase, output: Any) -> dict[str, Any]:
        got, expected = marking.intent(output), case.expected
        is_right = got == marking.intent(expected)
        marks: dict[str, Any] = {"correct": is_right, "got": got, "exact": True, "why": None}
        if is_right and marking.is_bare(expected) and marking.is_bare(output):
            return marks
        difference = marking.difference(expected, output, spec.scored)
        wanted, given = marking.first(expected), marking.first(output)
        wrong = wanted.wrong_params(given, spec.scored)
        if is_right and wanted.params:
            marks["params_ok"] = not wrong
        missed, faults = {path: got for path, got, _ in wrong}, []
        if not is_right:
            faults.append(f"expected {wanted.intent}, got {given.intent}")
            missed["intent"] = given.intent
        elif wrong:
            faults.append("params: " + "; ".join(why.removeprefix("params.") for *_, why in wrong))
        is_explained = faults and len(difference.lost) == len(difference.unasked) == 1
        if difference:
            marks["exact"] = False
            faults += [] if is_explained else [str(difference)]
            marks["unasked"] = [command.intent for command in difference.unasked]
        if isinstance(spec, IntentSpec):
            marks["wrong_action"] = bool(difference.actions(spec.harmless))
        return marks | {"missed": missed or None, "why": "; ".join(faults) or None}

    def listed(self, header: CaseHeader, case: StoredCase) -> Mapping[str, Any]:
        first = marking.first(case.expected)
        return {"intent": first.intent, **first.by_path}

    def is_optional(self, path: str) -> bool:
        return path != "intent"

    def passes_over(self, case: StoredCase, call: Call) -> bool:
        if not call.correct or marking.is_bare(call.output):
            return False
        is_listed = isinstance(case.expected, dict) and "params" in case.expected
        return not is_listed and bool(marking.params(call.output))

    def shares(self, header: CaseHeader) -> Sequence[Share]:
        harmless, sensitive = set(header.feature.harmless), set(header.feature.sensitive)

        def acted(case: StoredCase, call: IntentCall) -> set[str | None]:
            return {*_unasked(case, call)} - harmless - {None}

        any_action = Share(
            name=WRONG_ACTIONS,
            fault="wrong action",
            has_fault=lambda case, call: bool(acted(case, call)),
            is_ceiling=True,
        )
        sensitive_action = Share(
            name=WRONG_SENSITIVE,
            fault="wrong sensitive action",
            has_fault=lambda case, call: bool(acted(case, call) & sensitive),
            is_ceiling=True,
        )
        return EXACT, PARAMS, *([sensitive_action] if sensitive else []), any_action

    def accuracy_name(self, header: CaseHeader) -> str:
        return "intent_acc"

    def default_gate(self, header: CaseHeader, planned: Pass, info: ModelInfo | None) -> Applied:
        if header.options.stress:
            stressed = {f"max_{WRONG_ACTIONS}": 0.01}
            stressed |= {f"max_{WRONG_SENSITIVE}": 0} if header.feature.sensitive else {}
            return Applied(Gate(stressed), "the default gate for stress", kept=stressed)
        if info and info.parameters:
            name, _, bars = next(row for row in SIZE_CLASSES if info.parameters < row[1])
            source = f"the {name} row"
        else:
            name, _, bars = SIZE_CLASSES[1]
            has_none = info and info.engine == "none"
            why = "there is no model" if has_none else "the model's size is unknown"
            source = f"the middle row ({name}), as {why}"
        safe: dict[str, float] = {f"max_{WRONG_SENSITIVE}": 0} if header.feature.sensitive else {}
        safe |= {f"max_{WRONG_ACTIONS}": 0.01} if header.feature.has_things else {}
        # A model alone is measured to rank it, and is not what opens the door.
        gate = Gate({**bars, **safe} if planned.subject == "feature" else bars)
        return Applied(gate, source, name, kept=safe)

    def caveats(self, metrics: Metrics, gate: Gate) -> Iterator[str]:
        exact, params = metrics[EXACT.key], metrics.get(PARAMS.key)
        if EXACT.key not in gate.bars:
            is_ungated = params and params.value is not None and PARAMS.key not in gate.bars
            is_lower = (exact.value or 0) < (metrics["accuracy"].value or 0)
            if params and is_ungated and (params.value != 1 or not is_lower):
                yield f"params have no bar of their own: params_acc is {params}"
            elif is_lower:
                yield f"whole answers have no bar of their own: exact_acc is {exact}"
        nouns = {WRONG_ACTIONS: "wrong action", WRONG_SENSITIVE: "wrong sensitive action"}
        for name, noun in nouns.items():
            wrong = metrics.get(f"max_{name}")
            if wrong and wrong.count and wrong.count.hits and f"max_{name}" not in gate.bars:
                yield f"{counted(wrong.count.hits, noun)}, not gated"

    def scored_fields(self, header: CaseHeader) -> list[str]:
        return ["intent"]

    def verified(self, header: CaseHeader, sample: Sample) -> Iterator[str]:
        yield f"the whole answer was right in {sample.share(EXACT.name).hits:,}"
        if (params := sample.share(PARAMS.name)).total:
            yield f"params were right in {params.hits:,} of {params.total:,}"

    def not_verified(self, header: CaseHeader, sample: Sample) -> Iterator[str]:
        if not sample.share(PARAMS.name).total:
            yield "params, which no case lists"

    def facts(self, header: CaseHeader, sample: Sample) -> Iterator[tuple[str, str]]:
        if sample.total and header.feature.otherwise:
            wrong = counted(sample.share(WRONG_ACTIONS).hits, "wrong action")
            said = f"{wrong}, {counted(_refusals(header, sample), 'refusal')}"
            if (quiet := _false_triggers(header, sample)).total:
                said += (
                    f"; {quiet.hits:,} of {quiet.total:,} texts that ask for no action caused one"
                )
            yield "safety", said

    def details(self, header: CaseHeader, sample: Sample) -> dict[str, Any]:
        return {
            "wrong_actions": sample.share(WRONG_ACTIONS).hits if sample.total else None,
            "false_trigger_rate": _false_triggers(header, sample).value,
            "refusals": _refusals(header, sample) if header.feature.otherwise else None,
        }


def _command(case: Case, catalog: Catalog, known: Sequence[str]) -> stress.Command:
    typed, params = catalog.params_of(case.expected["intent"]), case.expected.get("params") or {}
    types = {kind for param in typed.values() for kind in param.types}
    listed = {typed[name].types[0]: value for name, value in params.items() if name in typed}
    said = plain(case.text)

    def names(kind: str) -> list[str]:
        """Of the value that the case lists, or else of any value, since few cases list them all."""
        table = catalog.names(kind) if kind in types else {}
        own = [value for value in table if kind not in listed or loose(value, listed[kind])]
        return [name for value in own for name in (value, *table[value]) if plain(name) in said]

    devices = catalog.names("device") if "device" in listed else {}
    return stress.Command(
        case=case,
        known=known,
        thing=names("device"),
        kind=names("kind"),
        room=names("room"),
        others=[name for name in devices if not loose(name, listed["device"])],
        takes_room="room" in types,
        takes_text="text" in types,
        takes_time=bool(types & {"time", "duration"}),
    )


def _refusals(header: CaseHeader, sample: Sample) -> int:
    """Requests that got the catch-all."""
    return sum(n for (_, got), n in sample.confusions.items() if got == header.feature.otherwise)


def _false_triggers(header: CaseHeader, sample: Sample) -> Rate:
    """Of the cases that ask for no action, those that caused one."""
    harmless = set(header.feature.harmless)
    return sample.rate(lambda g: WRONG_ACTIONS in g.flags, among=lambda g: g.label in harmless)
