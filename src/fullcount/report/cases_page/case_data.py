"""Every case and call of a run as JSON lines, for the table that cases.js draws.

Users' values are written out here, since JavaScript would round large numbers and reorder keys.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import to_builtins

from fullcount.core.numbers import milliseconds
from fullcount.core.text import visible
from fullcount.evaluate.cases import tally
from fullcount.evaluate.cases.records import Call, Prompt, StoredCase, StoredExchange
from fullcount.evaluate.cases.scored import ScoredPass

# The keys of a call that the page takes as results.jsonl has them.
_AS_STORED = (
    "type", "pass", "case", "run", "translated", "why", "stage", "confidence", "sure", "cause",
    "host",
)  # fmt: skip
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_readable = json.JSONEncoder(ensure_ascii=False).encode


def lines(passes: Sequence[ScoredPass]) -> Iterator[str]:
    """Each has only the keys that differ from the line before, with null for one that has gone.

    With no "<" in them, nothing can close their script element or open a comment.
    """
    before: dict[str, Any] = {}
    for one in map(_spelt_out, _records(passes)):
        changed = {key: one.get(key) for key in one | before if one.get(key) != before.get(key)}
        yield _compact(changed).replace("<", "\\u003c") + "\n"
        before = one


def _records(passes: Sequence[ScoredPass]) -> Iterator[dict[str, Any]]:
    run = passes[0].run
    for name, share in passes[0].cases.shares.items():
        yield {"type": "fault", "flag": name, "name": share.fault, "isHarm": share.is_ceiling}
    for at, (_, case) in enumerate(run.cases(StoredCase)):
        yield {
            "type": "case",
            "id": visible(case.id),
            "text": case.text,
            "expected": _readable(case.expected),
            "label": case.label and visible(case.label),
            "meta": _readable(case.meta) if case.meta else None,
            "leaked": case.leaked or None,
            "flags": [sorted(one.tally.grades[at].flags) for one in passes],
        }
    for offset, line in tally.events(run, Call):
        if isinstance(line, Prompt):
            yield to_builtins(line)
        elif isinstance(line, Call):
            scored = passes[line.number]
            ms = line.ms if scored.latency.calls else None
            yield {key: held for key, held in to_builtins(line).items() if key in _AS_STORED} | {
                "isShown": scored.tally.shown[line.case] == offset,
                "got": line.got and visible(line.got),
                "output": _readable(line.output),
                "ms": ms,
                "time": None if ms is None else milliseconds(ms),
                "exchanges": list(map(_exchange, line.exchanges)) or None,
            }


def _exchange(exchange: StoredExchange) -> dict[str, Any]:
    tool = exchange.tool or {}
    stored: dict[str, Any] = to_builtins(exchange)
    return stored | {
        "key": None,
        "tool": f"{tool['name']}({_readable(tool['arguments'])})" if tool else None,
        "result": _readable(tool["result"]) if "result" in tool else None,
        "error": tool.get("error"),
    }


def _spelt_out(value: Any) -> Any:
    """With no control character in a text but its line ends, and no key that holds None."""
    if isinstance(value, dict):
        return {key: _spelt_out(held) for key, held in value.items() if held is not None}
    if isinstance(value, list | tuple):
        return list(map(_spelt_out, value))
    return "\n".join(map(visible, value.split("\n"))) if isinstance(value, str) else value
