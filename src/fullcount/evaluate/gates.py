"""Which gate applies to a model, and how two gates differ."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fullcount.evaluate.bars import Gate

# An intent feature without a gate of its own takes the first row that its model is under.
SIZE_CLASSES = (
    ("0.5B", 1e9, Gate(accuracy=0.70, json_valid=0.90, p95_ms=400)),
    ("1.5B", 2.5e9, Gate(accuracy=0.85, json_valid=0.95, p95_ms=800)),
    ("3B", float("inf"), Gate(accuracy=0.92, json_valid=1.0, p95_ms=1200)),
)
_OTHER_KINDS = Gate(accuracy=0.8)
_CEILINGS = ("p50_ms", "p95_ms", "max_fallback_rate", "max_wrong_action_rate")


@dataclass(frozen=True)
class Applied:
    gate: Gate
    size_class: str | None
    # Where the gate comes from, in words.
    source: str
    # Each way in which it asks less than the feature's own.
    lowered: tuple[str, ...]


def applied(header: Mapping[str, Any], info: Mapping[str, Any]) -> Applied:
    options = header["options"]
    gate, size_class, source = _own(header["gate"], header["feature"]["kind"], info)
    original = gate
    if options.get("rescored_from"):
        original = _own(options["original_gate"], header["feature"]["kind"], info)[0]
    if options["min_accuracy"] is not None:
        gate, source = (
            replace(gate, accuracy=options["min_accuracy"]),
            f"{source}, with --min-accuracy",
        )
    return Applied(gate, size_class, source, tuple(loosened(original, gate)))


def loosened(before: Gate, after: Gate) -> list[str]:
    old, new = _flat(before), _flat(after)
    return [
        f"{name} from {_shown(was)} to {_shown(new.get(name))}"
        for name, was in old.items()
        if name not in new or (new[name] > was if name in _CEILINGS else new[name] < was)
    ]


def _own(
    stated: Mapping[str, Any] | None, kind: str, info: Mapping[str, Any]
) -> tuple[Gate, str | None, str]:
    if stated:
        gate = Gate(**stated)
        if gate.lower_bound and gate.accuracy is None:
            # It would otherwise bound nothing.
            gate = replace(gate, accuracy=_own(None, kind, info)[0].accuracy)
        return gate, None, "the feature's own gate"
    if kind != "intent":
        return _OTHER_KINDS, None, "the default gate"
    if size := info.get("parameters"):
        name, _, gate = next(row for row in SIZE_CLASSES if size < row[1])
        return gate, name, f"the {name} row"
    name, _, gate = SIZE_CLASSES[1]
    why = "there is no model" if info.get("engine") == "none" else "the model's size is unknown"
    return gate, name, f"the middle row ({name}), as {why}"


def _flat(gate: Gate) -> dict[str, Any]:
    flat = gate.to_json()
    labels = flat.pop("labels", {})
    return {**flat, **{f"label {name}": floor for name, floor in labels.items()}}


def _shown(value: float | bool | None) -> str:
    return "off" if value is None else "on" if value is True else f"{value:g}"
