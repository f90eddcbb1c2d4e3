"""Every case and call of a run as compact JSON, for the table that cases.js draws.

Rows are arrays, whose order cases.js mirrors. Text that repeats is a place in "texts". Values
are written out here, since JavaScript would round large numbers and reorder numeric keys.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from fullcount.core.numbers import milliseconds
from fullcount.core.text import visible
from fullcount.evaluate.cases import tally
from fullcount.evaluate.cases.records import Call, Message, Prompt, StoredCase, StoredExchange
from fullcount.evaluate.cases.scored import ScoredRun

_FLAGS = ("WRONG", "FALLBACK", "ERROR", "UNRUN", "CHANGED")
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_readable = json.JSONEncoder(ensure_ascii=False).encode


class _Texts:
    """Each text once. Place 0 stands for none."""

    def __init__(self) -> None:
        self.places: dict[str | None, int] = {None: 0}

    def __call__(self, text: str | None) -> int:
        return self.places.setdefault(text, len(self.places))

    def line(self, text: str | None) -> int:
        """A name, spelt as the rest of the page spells it."""
        return self(text and visible(text))

    def messages(self, messages: Iterable[Message]) -> list[list[int]]:
        return [[self(one["role"]), self(one["content"])] for one in messages]


def chunks(run: ScoredRun) -> Iterator[str]:
    """Safe inside a script element. Only the distinct texts are held in memory."""
    texts, prompts = _Texts(), dict[int, list[list[int]]]()
    flags = {name: getattr(tally, name) for name in _FLAGS}
    passes = [result.tally.flags.tolist() for result in run.passes]
    shares = run.headline.cases.shares
    faults = [[flag, share.fault, share.is_ceiling] for flag, share in shares.items()]
    yield f'{{"flags":{_json(flags)},"faults":{_json(faults)},"passes":{_json(passes)},"cases":'
    yield from _array(_case(case, texts) for _, case in run.run.cases(StoredCase))
    yield ',"calls":'
    yield from _array(_calls(run, texts, prompts))
    yield f',"prompts":{_json(prompts)},"texts":'
    yield from _array(text and "\n".join(map(visible, text.split("\n"))) for text in texts.places)
    yield "}"


def _case(case: StoredCase, texts: _Texts) -> list[Any]:
    return [
        visible(case.id),
        texts(case.text),
        texts(_readable(case.expected)),
        texts.line(case.label),
        texts(_readable(case.meta) if case.meta else None),
        int(case.leaked),
    ]


def _calls(
    run: ScoredRun, texts: _Texts, prompts: dict[int, list[list[int]]]
) -> Iterator[list[Any]]:
    for offset, line in tally.events(run.run, Call):
        if isinstance(line, Prompt):
            prompts[texts(line.id)] = texts.messages(line.messages)
        elif isinstance(line, Call):
            result = run.passes[line.number]
            timed = line.ms is not None and result.latency.calls
            yield [
                line.number,
                line.case,
                line.run,
                int(result.tally.shown[line.case] == offset),
                texts(line.stage),
                texts.line(line.got),
                texts(_readable(line.output)),
                texts(line.why),
                line.ms if timed else None,
                texts(milliseconds(line.ms) if timed else None),
                line.confidence,
                texts(_remarks(line)),
                texts(line.translated),
                [_exchange(one, texts) for one in line.exchanges],
            ]


def _remarks(call: Call) -> str | None:
    remarks = (
        "the fast stage was unsure" if not call.sure else None,
        f"cause: {call.cause}" if call.cause else None,
        f"on {call.host}" if call.host else None,
    )
    return " · ".join(filter(None, remarks)) or None


def _exchange(exchange: StoredExchange, texts: _Texts) -> list[Any]:
    reply, tool = exchange.reply, exchange.tool or {}
    remarks = (
        "no text" if reply.text is None else "empty" if not reply.text else None,
        None if reply.finished else "cut off",
        f"{reply.written_tokens:,} tokens" if reply.written_tokens else None,
        f"answered as {reply.answered_as}" if reply.answered_as else None,
    )
    return [
        texts(exchange.prompt),
        texts.messages(exchange.messages),
        texts(exchange.start or None),
        texts(reply.text),
        texts(", ".join(filter(None, remarks)) or None),
        texts(exchange.rejection),
        texts(f"{tool['name']}({_readable(tool['arguments'])})" if tool else None),
        texts(_readable(tool["result"]) if "result" in tool else None),
        texts(tool.get("error")),
    ]


def _array(items: Iterable[Any]) -> Iterator[str]:
    yield "["
    yield from (("," if at else "") + _json(item) for at, item in enumerate(items))
    yield "]"


def _json(value: Any) -> str:
    # With no "<", nothing in it can close the element or open a comment.
    return _compact(value).replace("<", "\\u003c")
