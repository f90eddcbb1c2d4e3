"""The fixed prompt of a structured feature: its instructions, keys, tools and worked examples."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from fullcount.core.case import Case
from fullcount.core.errors import RejectedError
from fullcount.core.fingerprint import canonical, fingerprint
from fullcount.core.model import Message
from fullcount.core.text import plain
from fullcount.engine import schemas
from fullcount.engine.tools import texts
from fullcount.kinds.structured.forms import Form

_SHOTS_A_TOOL = 2


def messages(
    form: Form, examples: Sequence[Case], labelled: Sequence[str], shown: Callable[[str], str]
) -> tuple[Message, ...]:
    """Examples are spread over the values of the first of the `labelled` fields.

    `shown` gives what the model sees of an example's text.
    """
    turns = _shots(form, examples, labelled)
    shots = (Message("user", shown(one.content)) if one.role == "user" else one for one in turns)
    return (Message("system", _system(form)), *shots)


def looked_up(form: Form, examples: Sequence[Case], prompt: Sequence[Message]) -> frozenset[str]:
    """What the prompt's tool results hold, unless an answer may have it without a tool."""
    results = texts([json.loads(one.content) for one in prompt if one.role == "tool"])
    unaided = texts([case.expected for case in examples if not case.meta.get("tool_calls")])
    stated = plain(f"{prompt[0].content} {_line(form.schema)}")
    return frozenset(one for one in results - unaided if one not in stated)


def _system(form: Form) -> str:
    parts = [
        form.instructions.strip(),
        f"Reply with one JSON object and nothing else. Its keys:\n{schemas.described(form.schema)}",
    ]
    if tools := form.policy.tools.tools:
        usage = "\n".join(tool.usage for tool in tools.values())
        parts.append(
            f"If you need a fact first, reply with a tool call instead. The tools:\n{usage}"
        )
    return "\n\n".join(filter(None, parts))


def _shots(form: Form, examples: Sequence[Case], labelled: Sequence[str]) -> list[Message]:
    """Whole answers as turns: some that show each tool, then one of each label in turn."""
    seen, shown, ranked = Counter[str](), Counter[str | None](), []
    for at, case in enumerate(examples):
        try:
            form.accept(case.expected)
        except RejectedError:
            continue
        kind = canonical(
            [case.expected.get(name) for name in labelled if name in case.expected][:1]
        )
        seen[kind] += 1
        tool = next((call["tool"] for call in case.meta.get("tool_calls", ())), None)
        shown[tool] += 1
        ranked.append((0 if tool and shown[tool] <= _SHOTS_A_TOOL else seen[kind], at, case))
    turns = []
    # Shuffled by a hash, since a small model copies the pattern of the last few.
    for _, _, case in sorted(
        sorted(ranked)[: form.settings.shots], key=lambda r: fingerprint(r[2].text)
    ):
        turns.append(Message("user", case.text))
        for call in case.meta.get("tool_calls", ()):
            asked = {"tool": call["tool"], "arguments": call["arguments"]}
            turns += [
                Message("assistant", _line(asked)),
                Message("tool", _line(call["result"]), call["tool"]),
            ]
        order = [
            name for name in form.schema.get("properties", case.expected) if name in case.expected
        ]
        turns.append(Message("assistant", _line({name: case.expected[name] for name in order})))
    return turns


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
