"""Measure in a process of its own, so that a native crash costs one case and no results."""

import functools
import sys
from dataclasses import astuple
from typing import Any

from msgspec import convert, to_builtins

from fullcount.core.errors import ModelError
from fullcount.engine.child import Child, DiedError, serve
from fullcount.evaluate.cases.measurer import Done, LocalMeasurer, Measurer, Recipe, Task, crashed
from fullcount.evaluate.cases.records import Call, CasePass, Prompt, Start

# A model that dies this often is not going to get through the cases.
_MOST_CRASHES = 3


class ChildMeasurer(Measurer):
    def __init__(self, recipe: Recipe, call: type[Call]) -> None:
        self._child, self._call = Child(__name__, *astuple(recipe)), call
        self._crashes = 0

    def start(self, number: int, planned: CasePass) -> Start:
        return convert(self._child.ask(to_builtins([planned, number])), Start)

    def measure(self, planned: CasePass, task: Task) -> Done:
        if not self._child.is_running:
            if self._crashes >= _MOST_CRASHES:
                raise ModelError(
                    f"the engine crashed {self._crashes} times, and was not started again"
                )
            self.start(task.number, planned)
        try:
            call, prompts = self._child.ask(to_builtins([planned, task]))
        except DiedError as error:
            self._crashes += 1
            return crashed(task, str(error))
        return Done(convert(call, self._call), convert(prompts, list[Prompt]))

    def close(self) -> None:
        self._child.close()


@functools.cache
def _measurer() -> LocalMeasurer:
    return Recipe(*sys.argv[1:]).build("the feature changed while it was being measured")


def _answer(question: Any) -> Any:
    """A pass with its number is to be started, and a pass with a task is to be measured."""
    planned, work = convert(question, tuple[CasePass, int | Task])
    if isinstance(work, int):
        return to_builtins(_measurer().start(work, planned))
    return to_builtins(_measurer().measure(planned, work))


if __name__ == "__main__":
    serve(_answer)
