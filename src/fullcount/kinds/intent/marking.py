"""Set the commands that a feature gave against those that a case asked for."""

from collections.abc import Container, Mapping
from typing import Any

from msgspec import Struct

from fullcount.core.equality import Comparison, loose
from fullcount.evaluate.cases import fields
from fullcount.evaluate.cases.fields import shown

# How params are compared, by their paths, where that is not loosely.
Ways = Mapping[str, Comparison]


class Command(Struct, frozen=True):
    intent: str | None
    params: dict[str, Any]

    @property
    def by_path(self) -> dict[str, Any]:
        """Its params, by their paths."""
        return {f"params.{name}": value for name, value in self.params.items()}

    def wrong_params(self, given: "Command", ways: Ways) -> list[tuple[str, Any, str]]:
        """Of the params that this one lists. One listed as null has to be absent."""
        return list(fields.missed(self.by_path, given.by_path, ways, loose))

    def is_met_by(self, given: "Command", ways: Ways) -> bool:
        return self.intent == given.intent and not (self.params and self.wrong_params(given, ways))

    def __str__(self) -> str:
        return f"{self.intent} {shown(self.params)}" if self.params else str(self.intent)


class Difference(Struct, frozen=True):
    # Asked for, and not done as asked.
    lost: list[Command]
    # Done, and not asked for: another intent, target or value, or one command too many.
    unasked: list[Command]

    def __bool__(self) -> bool:
        return bool(self.lost or self.unasked)

    def actions(self, harmless: Container[str | None]) -> list[Command]:
        return [one for one in self.unasked if one.intent and one.intent not in harmless]

    def __str__(self) -> str:
        said = [f"did not do {command}" for command in self.lost]
        verb = "did" if self.lost else "also did"
        return "; ".join(said + [f"{verb} {command}" for command in self.unasked])


def intent(answer: Any) -> str | None:
    """A function may give the intent's name alone."""
    name = answer.get("intent") if isinstance(answer, dict) else answer
    return name if isinstance(name, str) else None


def params(answer: Any) -> dict[str, Any]:
    given = answer.get("params") if isinstance(answer, dict) else None
    return given if isinstance(given, dict) else {}


def first(answer: Any) -> Command:
    """The command at the top of an answer."""
    return Command(intent(answer), params(answer))


def is_bare(answer: Any) -> bool:
    """Whether it says no more than its intent."""
    return not (isinstance(answer, dict) and (answer.get("params") or answer.get("commands")))


def commands(answer: Any) -> list[Command]:
    """The one at the top is one of `commands`. If it is not, it counts as one more."""
    listed, top = answer.get("commands") if isinstance(answer, dict) else None, first(answer)
    if not isinstance(listed, list):
        return [top]
    found = list(map(first, listed))
    return found if any(one.intent == top.intent for one in found) else [top, *found]


def difference(expected: Any, output: Any, ways: Ways | None = None) -> Difference:
    """Commands are paired in any order, as many as can be."""
    wanted, given = commands(expected), commands(output)
    if len(wanted) == len(given) == 1:
        is_met = wanted[0].is_met_by(given[0], ways or {})
        return Difference([], []) if is_met else Difference(wanted, given)
    serves: dict[int, int] = {}

    def place(want: int, tried: set[int]) -> bool:
        """Find a command for this one, moving an earlier one to another if that frees it."""
        for at, command in enumerate(given):
            if at not in tried and wanted[want].is_met_by(command, ways or {}):
                tried.add(at)
                if at not in serves or place(serves[at], tried):
                    serves[at] = want
                    return True
        return False

    lost = [command for at, command in enumerate(wanted) if not place(at, set())]
    return Difference(lost, [command for at, command in enumerate(given) if at not in serves])
