"""A feature on one model, measuring cases. It runs here, in a child process, or on a cluster."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.errors import FullcountError
from fullcount.core.model import ModelInfo
from fullcount.core.outcome import Exchange, Outcome, jsonable
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import Driver, translated
from fullcount.engine.imports import describe
from fullcount.engine.tools import ToolError
from fullcount.evaluate.judging import judge
from fullcount.evaluate.store import Line

# No case's text, so that nothing about a case is cached before it is timed.
_WARM_UP_TEXT = "hello there"
# A server's first call also loads the model and reads the whole prompt.
_WARM_UP_PATIENCE = 5.0

Pass = Mapping[str, Any]


class Measurer(Protocol):
    def start(self, planned: Pass) -> Line:
        """Load and warm up. Gives the body of the pass's "start" line."""

    def measure(self, planned: Pass, case: Line) -> Line:
        """One call. Gives the body of its "call" line."""

    def close(self) -> None: ...


def check(declared: Declaration, place: str) -> ModelInfo:
    """What a server or a recording says of the model, which is left as it was."""
    station = Station(declared, place)
    try:
        return station.describe()
    finally:
        station.close(unload=False)


class Station:
    def __init__(self, declared: Declaration, place: str) -> None:
        self._declared, self._spec = declared, declared.logic.spec
        self._driver = Driver(declared, place, Path())
        self._prompts: set[str] = set()

    def describe(self) -> ModelInfo:
        if self._driver.model:
            return self._driver.model.describe()
        return ModelInfo("none", "function" if self._spec.kind == "function" else "none")

    def start(self, planned: Pass) -> Line:
        began, fast = time.perf_counter(), planned["subject"] == "feature"
        info = self.describe()
        if fast:
            self._declared.logic.fit()
        loaded = time.perf_counter()
        self._driver.warm(fast=fast)
        if info.engine == "none":
            self._driver.run(_WARM_UP_TEXT, Context(language="en"))
        elif info.engine not in ("replay", "function"):
            self._driver.warm_up(_WARM_UP_TEXT, _WARM_UP_PATIENCE)
        return {
            "info": asdict(info),
            "compact": bool(self._driver.model and self._driver.model.compact),
            "load_ms": round((loaded - began) * 1000, 1),
            "warm_ms": round((time.perf_counter() - loaded) * 1000, 1),
        }

    def measure(self, planned: Pass, case: Line) -> Line:
        try:
            return self._measured(planned, case)
        except FullcountError:
            raise
        except Exception as error:
            # A user's validator, fallback or odd return value costs its case, not the run.
            return crashed(f"the call raised {describe(error)}")

    def _measured(self, planned: Pass, case: Line) -> Line:
        text, lang, line = case["text"], case.get("meta", {}).get("lang"), dict[str, Any]()
        try:
            language = planned.get("round_trip")
            if language and str(lang or "en").lower().startswith("en"):
                text, lang = translated(self._declared.from_english[language], text), language
                line["translated"] = text
            elif planned.get("in_english"):
                lang = lang or "en"
        except ToolError as error:
            outcome = Outcome("failed", None, "fast", cause="tool", reason=str(error))
        else:
            outcome = self._driver.run(
                text,
                Context(language=lang and str(lang)),
                fast=planned["subject"] == "feature",
                case_id=case["id"],
            )
        output = jsonable(outcome.output)
        line |= judge(self._spec, Case(case["id"], text, case["expected"]), outcome, output)
        line |= {
            "status": outcome.status,
            "stage": outcome.stage,
            "output": output,
            "ms": round(outcome.ms, 3),
        }
        if outcome.confidence is not None:
            line["confidence"] = round(outcome.confidence, 4)
        if not outcome.sure:
            line["sure"] = False
        if outcome.cause:
            line["cause"] = outcome.cause
        if outcome.attempts or outcome.tool_calls:
            line |= {"attempts": outcome.attempts, "tool_calls": outcome.tool_calls}
        if outcome.exchanges:
            line["exchanges"] = [self._stored(exchange, line) for exchange in outcome.exchanges]
        return line

    def forget_prompts(self) -> None:
        """Have the next lines carry their prompts again, for when earlier ones may be lost."""
        self._prompts.clear()

    def close(self, *, unload: bool = True) -> None:
        if self._driver.model:
            self._driver.model.close(unload=unload)

    def _stored(self, exchange: Exchange, line: Line) -> Line:
        """The fixed prefix is kept once a run, and an exchange only names it."""
        request, reply = exchange.request, exchange.reply
        if (digest := request.prefix.digest) not in self._prompts:
            self._prompts.add(digest)
            line.setdefault("prompts", {})[digest] = [m.to_json() for m in request.prefix.messages]
        optional = {
            "start": request.start or None,
            "rejection": exchange.rejection,
            "tool": exchange.tool,
        }
        return {
            "key": request.key,
            "prompt": digest,
            "messages": [message.to_json() for message in request.messages],
            "reply": {
                "text": reply.text,
                "finished": reply.finished,
                **{
                    key: value
                    for key in ("prompt_tokens", "written_tokens", "answered_as", "probability")
                    if (value := getattr(reply, key)) is not None
                },
            },
            "decodes": exchange.decodes,
            **{key: value for key, value in optional.items() if value is not None},
        }


def crashed(reason: str) -> Line:
    """The line of a call that ended without an outcome."""
    return {
        "correct": False,
        "why": f"error: {reason}",
        "status": "failed",
        "stage": "model",
        "output": None,
        "cause": "crash",
    }
