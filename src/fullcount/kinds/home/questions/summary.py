"""What an answer about several things comes to, before it is put into words."""

from collections.abc import Sequence
from typing import NamedTuple

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.intents import ENTRANCES, OPENINGS
from fullcount.kinds.home.questions import facts

# Up to so many things that are all in one state are named, and more are summed up.
_FEW = 4
# Up to so many lists are read out where none is named.
MOST_LISTS = 3
_WAYS_IN = {*OPENINGS, *ENTRANCES, "lock"}
# How an answer opens where some things are as asked, where some may be, and where none is.
_FIRST_WORDS = {
    "any": ("yes", "", "no"),
    "whether": ("partly", "", "no"),
    "which": ("", "", ""),
    "count": ("count", "count", "count"),
}


class Summary(NamedTuple):
    # The things whose states are told, between the keys of two replies that may be empty.
    opening: str
    told: Sequence[Thing]
    closing: str = ""
    number: int = 0


def is_way_in(thing: Thing) -> bool:
    return thing.kind == "lock" or thing.device_class in _WAYS_IN


def of(question: Question, things: Sequence[Thing], snapshot: Snapshot) -> Summary:
    """A thing of which it cannot be said is always told, and so is a way in that is not shut."""
    if question.manner in ("most", "least"):
        return _ranked(question, things, snapshot)
    groups: dict[bool | None, list[Thing]] = {True: [], False: [], None: []}
    for thing in things:
        groups[facts.holds(question, thing, snapshot)].append(thing)
    if len(groups[None]) < len(things):
        found = _decided(question, *groups.values())
    elif question.manner == "count" and not question.states and things[0].kind != "sensor":
        found = Summary("count", things, number=len(things))
    else:
        is_of_all = question.manner == "all" and len(question.states) == 1
        found = Summary("not_all_known" if is_of_all else "", things)
    return found if question.is_clear else found._replace(opening="")


def _decided(
    question: Question, so: list[Thing], not_so: list[Thing], unsure: list[Thing]
) -> Summary:
    manner, every = question.manner, [*so, *not_so, *unsure]
    is_resting = bool(question.asked & facts.RESTING)
    if manner == "whether" and len(every) <= _FEW:
        verdict = {len(so): "yes", len(not_so): "no"}.get(len(every), "")
        if verdict or not question.is_plural:
            return Summary(verdict, every)
    if manner == "all" or (manner == "whether" and (is_resting or so == every)):
        if so == every:
            return Summary("yes", (), "all_are")
        return Summary("no" if not_so else "not_all_known", [*not_so, *unsure])
    exposed = [thing for thing in not_so if len(every) == 1 or (is_resting and is_way_in(thing))]
    told = [*so, *exposed, *unsure]
    opening = _FIRST_WORDS[manner][0 if so else 1 if unsure else 2]
    is_rest_known = told == unsure and not any(map(is_way_in, unsure))
    closing = ("no_other_is" if unsure else "none_is") if is_rest_known else ""
    return Summary(opening, told, closing, len(so))


def _ranked(question: Question, things: Sequence[Thing], snapshot: Snapshot) -> Summary:
    """Things that were named one by one are all told. Values in two units are not compared."""
    amounts = {t: amount for t in things if (amount := facts.measured(question, t, snapshot))}
    if len({one.unit.strip(" C") for one in amounts.values()}) != 1 or len(amounts) < 2:
        return Summary("", things)
    best = (max if question.manner == "most" else min)(one.number for one in amounts.values())
    first = [thing for thing, amount in amounts.items() if amount.number == best]
    rest = (t for t in things if t not in first and (question.others or t not in amounts))
    return Summary(question.manner, [*first, *rest])
