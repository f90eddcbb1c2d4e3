"""Whether one outcome is right for one case, and if not, why."""

import json
from typing import Any

from fullcount.core.case import Case
from fullcount.core.equality import exact, loose
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.core.text import clip
from fullcount.engine.imports import describe

_MISSING = object()


def is_intent(spec: Spec, expected: Any) -> bool:
    """A plain function whose cases name an intent is scored as an intent feature is."""
    if spec.kind != "function":
        return spec.kind == "intent"
    return (
        isinstance(expected, dict)
        and "intent" in expected
        and expected.keys() <= {"intent", "params"}
    )


def label_of(spec: Spec, value: Any) -> str | None:
    """The class that an expected value or an output belongs to."""
    if isinstance(value, dict):
        value = value.get(spec.shape.label_field or "intent")
    return value if isinstance(value, str) else None


def judge(spec: Spec, case: Case, outcome: Outcome, output: Any) -> dict[str, Any]:
    """The keys that a result's line gains. `output` is the outcome's, as JSON data."""
    expected = case.expected
    if not outcome.ok:
        word = (
            "fallback" if outcome.fallback else "outage" if outcome.cause == "outage" else "error"
        )
        return {"correct": False, "why": f"{word}: {outcome.reason}"}
    if is_intent(spec, expected):
        return _intent(spec, expected, output, outcome.reason)
    got = label_of(spec, output)
    found = {} if got is None else {"got": got}
    if not isinstance(expected, dict):
        faults = (
            []
            if exact(expected, output)
            else [f"expected {_shown(expected)}, got {_shown(output)}"]
        )
    elif not isinstance(output, dict):
        faults = [f"expected an object, got {_shown(output)}"]
    else:
        faults = []
        for name, same in (getattr(spec, "scored", {}) or dict.fromkeys(expected, exact)).items():
            try:
                if name in expected and (
                    name not in output or not same(expected[name], output[name])
                ):
                    faults.append(_differs(name, expected[name], output.get(name, _MISSING)))
            except Exception as error:
                faults.append(f"comparing {name} raised {describe(error)}")
    return (
        {"correct": False, "why": "; ".join(faults), **found}
        if faults
        else {"correct": True, **found}
    )


def _intent(spec: Spec, expected: dict[str, Any], output: Any, note: str | None) -> dict[str, Any]:
    got = label_of(spec, output)
    found: dict[str, Any] = {"correct": got == expected["intent"], "got": got}
    given = output if isinstance(output, dict) else {}
    if not found["correct"]:
        found["why"] = f"expected {expected['intent']}, got {got}" + (f" ({note})" if note else "")
    elif wanted := expected.get("params"):
        params = given["params"] if isinstance(given.get("params"), dict) else {}
        wrong = [
            _differs(k, v, params.get(k, _MISSING))
            for k, v in wanted.items()
            if not loose(v, params.get(k))
        ]
        found["params_ok"] = not wrong
        if wrong:
            found["why"] = "params: " + "; ".join(wrong)
    if spec.kind == "intent":
        asked = {expected["intent"], *(label_of(spec, c) for c in _commands(expected))}
        done = {got, *(label_of(spec, command) for command in _commands(given))}
        if unasked := done - asked - getattr(spec, "harmless", frozenset()):
            found["wrong_action"] = True
            found.setdefault("why", f"also did {', '.join(sorted(map(str, unasked)))}")
    return found


def _commands(value: dict[str, Any]) -> list[Any]:
    commands = value.get("commands")
    return commands if isinstance(commands, list) else []


def _differs(name: str, expected: Any, got: Any) -> str:
    return (
        f"{name}: expected {_shown(expected)}, got {'nothing' if got is _MISSING else _shown(got)}"
    )


def _shown(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False), 80)
