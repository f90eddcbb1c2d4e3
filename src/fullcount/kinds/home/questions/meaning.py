"""What a question's words leave for the home to tell: whose whereabouts, or which measure."""

from dataclasses import replace

from fullcount.commands import resolver
from fullcount.commands.target import Description, Target
from fullcount.core.home import Snapshot
from fullcount.core.text import plain
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.words import is_measure

_Asked = tuple[Question, Target]


def of(question: Question, target: Target, names: HouseNames, snapshot: Snapshot) -> _Asked:
    found, asked, measure = question.cues, question.asked, question.measure
    may_be_people = not measure and asked <= facts.OF_PEOPLE
    if may_be_people and (people := _of_people(question, target, names, snapshot)):
        return people
    if {"person", "which"} <= found and measure not in ("title", "motion"):
        # Who did something lies in the past.
        return replace(question, cues=found | {"when"}), target
    if measure in ("power", "energy") and (question.period or "now" in found):
        terms = tuple(term for term in target.terms if not is_measure(term))
        measure = "energy" if question.period else "power"
        return replace(question, measure=measure), replace(target, terms=terms)
    if "playing" in asked and question.manner == "which":
        players = names.sorted(resolver.match(names, target, names.in_domain["media_player"]).ids)
        if len(asked) == 1 or any(facts.is_in(["playing"], one, snapshot) for one in players):
            return replace(question, measure="title", states=(frozenset({"playing"}),)), target
    is_battery = asked == {"low"} and not (measure or target.terms)
    return replace(question, measure="battery" if is_battery else measure), target


def _of_people(
    question: Question, target: Target, names: HouseNames, snapshot: Snapshot
) -> _Asked | None:
    """Who is in a room or at a door is for its motion sensor to say."""
    every, asked = names.in_domain["person"], question.asked
    own = tuple(term for term in target.terms if resolver.with_words(names, [term], every))
    if not (own or "person" in question.cues):
        return None
    said = set(map(plain, question.words))
    zones = sorted({snapshot.state(person).value or "" for person in names.sorted(every)})
    zone = next((one for one in zones if said.intersection(plain(one).split())), None)
    manner = "any" if question.manner == "whether" and not own else question.manner
    if not (own or zone or asked) and (target.terms or "here" in target.cues):
        states = (frozenset({"detected"}),)
        return replace(question, measure="motion", manner=manner, states=states), target
    rest = [t for t in resolver.places(names, target.terms)[2] if t not in own and not t.is_room]
    is_thing = not own or resolver.with_words(names, target.terms, {*names.home.thing})
    if target.kinds or (rest and is_thing and not zone):
        return None
    is_plain = asked or (question.is_clear and not own and "where" not in question.cues)
    state = zone or ("away" if asked & {"away", "off"} else "home" if is_plain else None)
    if state == "home" and "home" not in zones and names.lexicon.pack:
        # A file that was written by hand may have the language's own word for it.
        word = plain(names.lexicon.pack.home.states.get("home", ""))
        state = next((one for one in zones if one and word.endswith(plain(one))), state)
    is_one = len(question.states) < 2 and "doubt" not in question.cues
    others = (one for one in question.others if resolver.with_words(names, one.terms[:1], every))
    is_clear = question.is_clear and "left" not in question.cues
    question = replace(question, manner=manner, states=(), others=tuple(others), is_clear=is_clear)
    target = Target(own, known=Description(kinds=["person"]), without=target.without)
    return replace(question, states=(frozenset([state]),)) if state and is_one else question, target
