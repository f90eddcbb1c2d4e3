"""What a home's cases and examples say should happen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fullcount.core.case import Case
from fullcount.core.errors import suggest
from fullcount.core.text import plain
from fullcount.kinds.home import abilities
from fullcount.kinds.home.intents import CONFIRM, DECLINED

_REPLY_KEYS = ("reply_has", "reply_lacks")
_KEYS = ("calls", "declined", *_REPLY_KEYS)
_TOP_KEYS = (*_KEYS, "intent", "params", "slots")
_CALL_KEYS = ("intent", "targets", "slots")


def whole(case: Case) -> Case:
    """With `expected` as {"calls", "declined"}, if it is in the short form of a correction."""
    return replace(case, expected=spelt_out(case.expected))


def spelt_out(expected: Any) -> Any:
    """The short form is {"intent": ..., "params": {"target": ..., VALUE: ...}}."""
    if isinstance(expected, str):
        expected = {"intent": expected}
    if not isinstance(expected, dict):
        return expected
    expected = {k.casefold() if k.casefold() in _TOP_KEYS else k: v for k, v in expected.items()}
    of_reply = {key: _as_list(expected[key]) for key in _REPLY_KEYS if key in expected}
    expected = {key: value for key, value in expected.items() if key not in of_reply}
    if expected.get("declined") == CONFIRM and "pending" in expected:
        # An answer that waits for a yes is scored as if it had had one.
        expected = {**expected, "calls": expected["pending"], "declined": None}
    if "intent" in expected and "calls" not in expected:
        if expected["intent"] in DECLINED:
            return {"calls": [], "declined": expected["intent"], **of_reply}
        expected = {"calls": [_short_call(expected)]}
    calls = expected.get("calls", [] if expected.get("declined") else None)
    if isinstance(calls, list) and all(isinstance(call, dict) for call in calls):
        calls = list(map(_whole_call, calls))
    return {"declined": None, **expected, "calls": calls, **of_reply}


def _short_call(expected: dict[str, Any]) -> dict[str, Any]:
    nested = (expected.get(key) for key in ("params", "slots"))
    slots = {k: v for k, v in expected.items() if k not in ("intent", "params", "slots")}
    slots |= {k: v for some in nested if isinstance(some, dict) for k, v in some.items()}
    is_own = expected["intent"] not in abilities.BUILT_IN
    slots = {k if is_own else k.casefold(): v for k, v in slots.items()}
    targets = slots.pop("targets", None) or slots.pop("target", None) or []
    targets = targets.split(",") if isinstance(targets, str) else targets
    return {"intent": expected["intent"], "targets": targets, "slots": slots}


def _whole_call(call: dict[str, Any]) -> dict[str, Any]:
    intent, slots = call.get("intent"), call.get("slots") or {}
    if isinstance(intent, str) and isinstance(slots, dict):
        slots = abilities.typed(intent, slots)
    return {**call, "targets": call.get("targets") or [], "slots": slots}


def _as_list(words: Any) -> Any:
    return [words] if isinstance(words, str) else words


def reply_faults(expected: Mapping[str, Any], reply: str) -> list[str]:
    """Words are looked for whole, so that "locked" is not found in "unlocked"."""
    said = f" {plain(reply)} "

    def has(words: str) -> bool:
        return f" {plain(words)} " in said if plain(words) else words in reply

    return [
        *(f'the reply lacks "{one}"' for one in expected.get("reply_has") or () if not has(one)),
        *(f'the reply has "{one}"' for one in expected.get("reply_lacks") or () if has(one)),
    ]


def problem(expected: Any) -> str | None:
    if not isinstance(expected, dict) or not isinstance(expected["calls"], list):
        return '"expected" must have "calls", a list that may be empty'
    for key in expected.keys() - {*_KEYS, "reply", "pending", "pass_on"}:
        return f'"expected" has an unknown key "{key}"{suggest(key, _KEYS)}'
    for key in _REPLY_KEYS:
        listed = expected.get(key) or []
        if not isinstance(listed, list) or not all(
            isinstance(w, str) and w.strip() for w in listed
        ):
            return f'"{key}" must be a list of words'
    if (declined := expected["declined"]) not in (None, *DECLINED):
        return f'"declined" cannot be "{declined}"{suggest(str(declined), DECLINED)}'
    if declined and expected["calls"]:
        return 'a case that is "declined" has no calls'
    return next(filter(None, map(_call_problem, expected["calls"])), None)


def _call_problem(call: Any) -> str | None:
    if not isinstance(call, dict) or not isinstance(call.get("intent"), str):
        return 'each call must be an object with an "intent"'
    for key in call.keys() - _CALL_KEYS:
        return f'a call has an unknown key "{key}"{suggest(key, _CALL_KEYS)}'
    targets = call["targets"]
    if not isinstance(targets, list) or not all(isinstance(one, str) for one in targets):
        return '"targets" must be a list of entity ids'
    return None if isinstance(call["slots"], dict) else '"slots" must be an object'


def label(expected: Any) -> str | None:
    """The first call's intent, or the reason to decline."""
    found = spelt_out(expected)
    if problem(found):
        return None
    return str(found["calls"][0]["intent"] if found["calls"] else found["declined"] or DECLINED[-1])
