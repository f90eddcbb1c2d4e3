"""A station in a process of its own, so that a native crash costs one case and no results."""

import functools
import sys

from fullcount.core.errors import ModelError
from fullcount.engine.child import Child, DiedError, serve
from fullcount.evaluate.station import Pass, Station, crashed
from fullcount.evaluate.store import Line

# A model that dies this often is not going to get through the cases.
_MOST_CRASHES = 3


class ChildStation:
    def __init__(self, target: str, place: str, fingerprint: str) -> None:
        self._child = Child(__name__, target, place, fingerprint)
        self._crashes = 0

    def start(self, planned: Pass) -> Line:
        line: Line = self._child.ask([planned, None])
        return line

    def measure(self, planned: Pass, case: Line) -> Line:
        if not self._child.is_running:
            if self._crashes >= _MOST_CRASHES:
                raise ModelError(
                    f"the engine crashed {self._crashes} times, and was not started again"
                )
            self.start(planned)
        try:
            line: Line = self._child.ask([planned, case])
        except DiedError as error:
            self._crashes += 1
            return crashed(str(error))
        return line

    def close(self) -> None:
        self._child.close()


@functools.cache
def _station(target: str, place: str, fingerprint: str) -> Station:
    from fullcount.kinds.target import resolve

    declared = resolve(target)
    if declared.logic.spec.fingerprint != fingerprint:
        raise ModelError("the feature changed while it was being measured")
    return Station(declared, place)


def _answer(question: tuple[Pass, Line | None]) -> Line:
    (planned, case), station = question, _station(*sys.argv[1:])
    return station.start(planned) if case is None else station.measure(planned, case)


if __name__ == "__main__":
    serve(_answer)
