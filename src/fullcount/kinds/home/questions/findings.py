"""What an answer about several things comes to, before it is put into words."""

from collections.abc import Sequence
from typing import NamedTuple

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.intents import ENTRANCES, OPENINGS
from fullcount.kinds.home.questions import facts

# Up to so many things that are all in one state are named, and more are summed up.
FEW = 4
# Up to so many lists are read out where none is named.
MOST_LISTS = 3
_WAYS_IN = {*OPENINGS, *ENTRANCES, "lock"}


class Finding(NamedTuple):
    # The things whose states are told, between the keys of two replies that may be empty.
    opening: str
    told: Sequence[Thing]
    closing: str = ""
    number: int = 0


def is_way_in(thing: Thing) -> bool:
    return thing.kind == "lock" or thing.device_class in _WAYS_IN


def of(question: Question, things: Sequence[Thing], snapshot: Snapshot) -> Finding:
    """A thing of which it cannot be said is always told, and so is a way in that is not shut."""
    if question.manner in ("most", "least"):
        return _ranked(question, things, snapshot)
    found = [facts.holds(question, thing, snapshot) for thing in things]
    so, not_so, unsure = (
        [thing for thing, own in zip(things, found, strict=True) if own is one]
        for one in (True, False, None)
    )
    if so or not_so:
        finding = _decided(question, so, not_so, unsure)
    elif question.manner == "count" and not (question.states or _are_valued(question, things)):
        finding = Finding("count", things, number=len(things))
    else:
        is_of_all = question.manner == "all" and len(question.states) == 1
        finding = Finding("not_all_known" if is_of_all else "", things)
    is_verdict = finding.opening in ("yes", "no", "partly", "not_all_known")
    if question.is_clear or not (is_verdict or finding.opening == "count"):
        return finding
    return finding._replace(opening="")


def _are_valued(question: Question, things: Sequence[Thing]) -> bool:
    is_sensed = any(thing.kind == "sensor" for thing in things)
    return bool(question.measure) or is_sensed or "setting" in question.cues


def _decided(
    question: Question, so: list[Thing], not_so: list[Thing], unsure: list[Thing]
) -> Finding:
    manner, is_resting = question.manner, bool(question.asked & facts.RESTING)
    total = len(so) + len(not_so) + len(unsure)
    if manner == "whether":
        if total in (len(so), len(not_so)) and total <= FEW:
            return Finding("yes" if so else "no", so or not_so)
        is_spread = len({thing.area for thing in (*so, *not_so, *unsure)}) > 1 or question.others
        is_one = not (question.is_plural or "heating" in question.kinds)
        if is_one and total <= FEW and is_spread:
            return Finding("", [*so, *not_so, *unsure])
        manner = "all" if is_resting or total == len(so) else manner
    if manner == "all":
        if total == len(so):
            return Finding("yes", (), "all_are")
        return Finding("no" if not_so else "not_all_known", [*not_so, *unsure])
    exposed = [thing for thing in not_so if is_resting and is_way_in(thing)]
    told = [*so, *exposed, *unsure]
    if manner == "count":
        return Finding("count", told, "" if told else "none_is", len(so))
    if so:
        return Finding({"any": "yes", "whether": "partly"}.get(manner, ""), told)
    if unsure:
        return Finding("", told, "" if any(map(is_way_in, unsure)) else "no_other_is")
    opening = "" if manner == "which" else "no"
    if total == 1 and (opening or question.measure == "title"):
        return Finding(opening, not_so)
    return Finding(opening, told, "" if told else "none_is")


def _ranked(question: Question, things: Sequence[Thing], snapshot: Snapshot) -> Finding:
    """Things that were named one by one are all told. Values in two units are not compared."""
    amounts = {t: amount for t in things if (amount := facts.measured(question, t, snapshot))}
    if len({one.unit.strip(" C") for one in amounts.values()}) != 1 or len(amounts) < 2:
        return Finding("", things)
    ordered = sorted(amounts, key=lambda t: amounts[t].number, reverse=question.manner == "most")
    first = [thing for thing in ordered if amounts[thing].number == amounts[ordered[0]].number]
    rest = [thing for thing in things if thing not in first]
    told = [
        *first,
        *(t for t in rest if question.others or snapshot.state(t).value in facts.NOT_KNOWN),
    ]
    return Finding(question.manner, told)
