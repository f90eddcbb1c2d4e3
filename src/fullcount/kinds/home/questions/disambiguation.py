"""Settle what a question's words leave open: whose whereabouts, or which measure."""

from dataclasses import replace

from fullcount.commands import resolver
from fullcount.commands.target import Description, Target
from fullcount.core.home import Snapshot
from fullcount.core.text import plain
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import facts

_Asked = tuple[Question, Target]


def of(question: Question, target: Target, names: HouseNames, snapshot: Snapshot) -> _Asked:
    found, asked, measure = question.cues, question.asked, question.measure
    if not measure and (people := _of_people(question, target, names, snapshot)):
        return people
    if {"person", "which"} <= found and measure not in ("title", "motion"):
        # Who did something lies in the past.
        return replace(question, cues=found | {"when"}), target
    if measure in ("power", "energy") and (question.period or "now" in found):
        terms = tuple(term for term in target.terms if not term.is_measure)
        measure = "energy" if question.period else "power"
        return replace(question, measure=measure), replace(target, terms=terms)
    if "playing" in asked and question.manner == "which":
        players = names.sorted(resolver.match(names, target, names.in_domain["media_player"]).ids)
        if len(asked) == 1 or any(facts.is_in(["playing"], one, snapshot) for one in players):
            return replace(question, measure="title", states=(frozenset({"playing"}),)), target
    is_battery = asked == {"low"} and not (measure or target.terms)
    return replace(question, measure="battery") if is_battery else question, target


def _of_people(
    question: Question, target: Target, names: HouseNames, snapshot: Snapshot
) -> _Asked | None:
    """Who is in a room or at a door is for its motion sensor to say."""
    people, asked = names.in_domain["person"], question.asked
    own = tuple(term for term in target.terms if resolver.with_words(names, [term], people))
    if not (own or "person" in question.cues) or asked - facts.OF_PEOPLE:
        return None
    if question.manner == "whether" and not own:
        question = replace(question, manner="any")
    zone = _zone(question, names, snapshot)
    if not (own or zone or asked) and (target.terms or "here" in target.cues):
        return replace(question, measure="motion", states=(frozenset({"detected"}),)), target
    is_thing = own != target.terms and resolver.with_words(names, target.terms, names.every)
    if target.kinds or (is_thing and not zone):
        return None
    others = (one for one in question.others if resolver.with_words(names, one.terms[:1], people))
    question = replace(
        question,
        states=_whereabouts(question, zone, is_named=bool(own)),
        others=tuple(others),
        is_clear=question.is_clear and "left" not in question.cues,
    )
    return question, Target(own, known=Description(kinds=["person"]), without=target.without)


def _zone(question: Question, names: HouseNames, snapshot: Snapshot) -> str | None:
    """One that somebody is in, and that the words name. A file may have the word for "home"."""
    said = set(map(plain, question.words))
    home = plain(names.lexicon.wording.states.get("home", "")) if "home" in question.asked else ""
    zones = {snapshot.state(one).value for one in names.sorted(names.in_domain["person"])}
    named = (z for z in zones if z and (said & {*plain(z).split()} or home.endswith(plain(z))))
    return min(named, default=None)


def _whereabouts(
    question: Question, zone: str | None, is_named: bool
) -> tuple[frozenset[str], ...]:
    """The state that is asked about, or none where it is only asked where they are."""
    is_open = not (zone or question.asked) and (is_named or "where" in question.cues)
    state = zone or ("away" if question.asked & {"away", "off"} else "home")
    is_vague = is_open or len(question.states) > 1 or "doubt" in question.cues
    return () if is_vague else (frozenset([state]),)
