"""Run a user's tool so that neither an exception nor a hang goes further than one call."""

import contextvars
import inspect
import json
import threading
from concurrent.futures import Future
from typing import Any

from fullcount.core import limits
from fullcount.core.outcome import jsonable
from fullcount.engine.imports import describe
from fullcount.engine.tools import ToolError, ToolUse


def run_tool(use: ToolUse, seconds: float) -> Any:
    """The tool's result as JSON data."""
    name, result = use.tool.name, Future[Any]()

    def work() -> None:
        try:
            result.set_result(jsonable(finished(use.tool.run(**use.arguments))))
        except BaseException as error:
            result.set_exception(ToolError(f"the tool {name} raised {describe(error)}"))

    # A daemon, since Python cannot stop a thread, and a hung tool must not hold up the exit.
    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    try:
        value = result.result(max(seconds, 0))
    except TimeoutError:
        raise ToolError(f"the tool {name} did not return within {seconds:.3g} s") from None
    if (size := len(json.dumps(value))) > limits.REPLY.most:
        raise ToolError(f"the result of the tool {name}: {limits.REPLY.breach(size)}")
    return value


def finished(value: Any) -> Any:
    """What a function returned, or for an async function, what it comes to."""
    if not inspect.iscoroutine(value):
        return value
    import asyncio

    return asyncio.run(value)
