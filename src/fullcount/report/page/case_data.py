"""Every case and call of a run as compact JSON, for the table that report.js draws.

Rows are arrays, whose order report.js mirrors. Text that repeats is a place in "texts". Values
are written out here, since JavaScript would round large numbers and reorder numeric keys.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from fullcount.core.text import visible
from fullcount.evaluate import tally
from fullcount.evaluate.store import Line
from fullcount.evaluate.summary import Summary
from fullcount.evaluate.verdict import milliseconds

_FLAGS = ("WRONG", "WRONG_PARAMS", "WRONG_ACTION", "FALLBACK", "ERROR", "UNRUN", "CHANGED")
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

    def messages(self, messages: Iterable[Line]) -> list[list[int]]:
        return [[self(one["role"]), self(one["content"])] for one in messages]


def chunks(summary: Summary) -> Iterator[str]:
    """Safe inside a script element. Only the distinct texts are held in memory."""
    texts, prompts = _Texts(), dict[int, list[list[int]]]()
    flags = {name: getattr(tally, name) for name in _FLAGS}
    passes = [result.tally.flags.tolist() for result in summary.results]
    yield f'{{"flags":{_json(flags)},"passes":{_json(passes)},"cases":'
    yield from _array(_case(case, texts) for case in summary.run.cases())
    yield ',"calls":'
    yield from _array(_calls(summary, texts, prompts))
    yield f',"prompts":{_json(prompts)},"texts":'
    yield from _array(text and "\n".join(map(visible, text.split("\n"))) for text in texts.places)
    yield "}"


def _case(case: Line, texts: _Texts) -> list[Any]:
    return [
        visible(case["id"]),
        texts(case["text"]),
        texts(_readable(case["expected"])),
        texts.line(case.get("label")),
        texts(_readable(case["meta"]) if "meta" in case else None),
        int("leaked" in case),
    ]


def _calls(
    summary: Summary, texts: _Texts, prompts: dict[int, list[list[int]]]
) -> Iterator[list[Any]]:
    for offset, line in summary.run.lines():
        if line["type"] == "prompt":
            prompts[texts(line["id"])] = texts.messages(line["messages"])
        elif line["type"] == "call":
            result = summary.results[line["pass"]]
            timed = "ms" in line and result.figures.latency.calls
            yield [
                line["pass"],
                line["case"],
                line["run"],
                int(result.tally.shown[line["case"]] == offset),
                texts(line["stage"]),
                texts.line(line.get("got")),
                texts(_readable(line["output"])),
                texts(line.get("why")),
                line["ms"] if timed else None,
                texts(milliseconds(line["ms"]) if timed else None),
                line.get("confidence"),
                texts(_remarks(line)),
                texts(line.get("translated")),
                [_exchange(one, texts) for one in line.get("exchanges", ())],
            ]


def _remarks(call: Line) -> str | None:
    remarks = (
        "the fast stage was unsure" if call.get("sure") is False else None,
        f"cause: {call['cause']}" if "cause" in call else None,
        f"on {call['host']}" if "host" in call else None,
    )
    return " · ".join(filter(None, remarks)) or None


def _exchange(exchange: Line, texts: _Texts) -> list[Any]:
    reply, tool = exchange["reply"], exchange.get("tool", {})
    remarks = (
        "no text" if reply["text"] is None else "empty" if not reply["text"] else None,
        None if reply["finished"] else "cut off",
        f"{reply['written_tokens']:,} tokens" if "written_tokens" in reply else None,
        f"answered as {reply['answered_as']}" if "answered_as" in reply else None,
    )
    return [
        texts(exchange["prompt"]),
        texts.messages(exchange["messages"]),
        texts(exchange.get("start")),
        texts(reply["text"]),
        texts(", ".join(filter(None, remarks)) or None),
        texts(exchange.get("rejection")),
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
