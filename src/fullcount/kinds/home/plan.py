"""From an action and its things to the steps that Home Assistant can really carry out."""

from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import abilities, actions, groups
from fullcount.kinds.home.frame import DeclinedError, Frame, Question, Step, Unable, UnableError
from fullcount.kinds.home.intents import (
    GET_DATE,
    GET_STATE,
    GET_TEMPERATURE,
    GET_TIME,
    GET_WEATHER,
    HARMLESS,
    OFF,
    ON,
)
from fullcount.kinds.home.questions import summary
from fullcount.kinds.home.selection import Selection

_SETTING = frozenset({ON, OFF, *(scale.intent for scale in actions.SCALES.values())})
_RAW_STATES = {
    **{one: {"open": "open", "closed": "closed"} for one in ("cover", "valve")},
    "lock": {"locked": "locked", "unlocked": "unlocked", "closed": "locked", "open": "unlocked"},
    "binary_sensor": {
        **dict.fromkeys(("on", "open", "unlocked", "detected"), "on"),
        **dict.fromkeys(("off", "closed", "locked", "clear"), "off"),
    },
    "person": {"home": "home", "away": "not_home"},
}


@dataclass(frozen=True)
class Plan:
    """What one frame comes to."""

    frame: Frame
    selection: Selection
    steps: Sequence[Step]
    # The things that were meant but get no step.
    left_out: Sequence[Unable] = ()
    # The things that get one, but in a state in which it will not be felt.
    unaffected: Sequence[Thing] = ()

    @property
    def question(self) -> Question | None:
        return self.selection.question or self.frame.question

    def spoken_of(self, snapshot: Snapshot) -> Sequence[Thing]:
        """What "it" or "them" means in the next turn: of a question, what the answer names."""
        things, question = self.selection.things, self.selection.question
        if not question or len(things) < 2:
            return things
        told = summary.of(question, things, snapshot).told
        is_one_of_them = question.manner == "whether" and not question.is_plural
        return () if is_one_of_them and len(told) > 1 else told or things


def make(frame: Frame, selection: Selection, snapshot: Snapshot, speaker: str | None) -> Plan:
    """Raises DeclinedError if no step is left."""
    if selection.question:
        return Plan(frame, selection, _asking(selection.question, selection.things))
    if not selection.things:
        return Plan(frame, selection, [_without_thing(frame, snapshot, speaker)])
    steps, left_out, errors = list[Step](), list[Unable](), list[DeclinedError]()
    for thing in _affected(frame, selection.things, snapshot):
        try:
            planned = _for_thing(frame, selection, thing, snapshot)
        except DeclinedError as error:
            planned = Unable(thing, "unable")
            errors.append(error)
        if isinstance(planned, Step):
            steps.append(planned)
        else:
            left_out.append(planned)
    if not steps:
        raise errors[0] if len(errors) == len(left_out) else UnableError(left_out)
    left_out += _unavailable_members(steps, snapshot)
    unaffected = [s.thing for s in steps if s.thing and _is_unfelt(s, s.thing, frame, snapshot)]
    return Plan(frame, selection, steps, left_out, unaffected)


def check_agree(plans: Sequence[Plan], snapshot: Snapshot) -> None:
    """Home Assistant starts several calls together, so their order cannot be relied on."""
    wanted = {
        (target, slot, repr(value))
        for step in (step for one in plans for step in one.steps if step.intent in _SETTING)
        for target in (groups.targets(snapshot, step.thing) if step.thing else ())
        for slot, value in (step.slots or {"state": step.intent}).items()
    }
    if len(wanted) > len({(target, slot) for target, slot, _ in wanted}):
        raise DeclinedError("unsupported", "one thing is to be set in two ways")


def _asking(question: Question, things: Sequence[Thing]) -> list[Step]:
    """Home Assistant's nearest intents. The reply does not depend on what it answers to them."""

    if things:
        return [_asked_of(question, thing) for thing in things]
    is_clock, is_date = (f"about:{one}" in question.cues for one in ("clock", "date"))
    return [Step(GET_TIME)] * is_clock + [Step(GET_DATE)] * (is_date or not is_clock)


def _asked_of(question: Question, thing: Thing) -> Step:
    """With the state that is asked about, if the thing has such a one in Home Assistant."""
    if thing.kind == "weather" or (thing.kind == "climate" and not question.states):
        return Step(GET_WEATHER if thing.kind == "weather" else GET_TEMPERATURE, {}, thing)
    own = _RAW_STATES.get(thing.kind or "", {"on": "on", "off": "off"})
    asked = question.asked & own.keys() if len(question.states) == 1 else ()
    return Step(GET_STATE, {"state": own[min(asked)]} if asked else {}, thing)


def _without_thing(frame: Frame, snapshot: Snapshot, speaker: str | None) -> Step:
    intent, slots = frame.action.intent or "", frame.action.slots
    if intent.startswith("Hass") and (problem := abilities.slot_problem(intent, slots)):
        raise DeclinedError("unsupported", problem)
    # Home Assistant leaves out the satellite that heard the announcement.
    if intent == "HassBroadcast" and snapshot.announcers in ([], [speaker] if speaker else []):
        raise DeclinedError("unsupported", "no other satellite can announce", reply="no_announcer")
    return Step(intent, slots)


def _affected(frame: Frame, things: Sequence[Thing], snapshot: Snapshot) -> Sequence[Thing]:
    """Turning a room's lights up or down leaves alone those that are off."""
    action = frame.action
    if action.is_change and not action.has_value and things[0].kind != "cover":
        return [thing for thing in things if snapshot.state(thing).value != "off"] or things
    return things


def _for_thing(
    frame: Frame, selection: Selection, thing: Thing, snapshot: Snapshot
) -> Step | Unable:
    state = snapshot.state(thing)
    if state.value == "unavailable" and not frame.action.is_question:
        return Unable(thing, "unavailable")
    if selection.room:
        step = Step("HassVacuumCleanArea", {"area": selection.room}, thing)
    else:
        step = actions.step(frame.action, thing, state, frame.target.kinds)
    if step.intent in HARMLESS:
        return step
    if unable := abilities.check(step, thing, state, frame.mode):
        return unable
    # A thermostat's own range has been checked, and may be wider than the usual one.
    is_ranged = step.intent == "HassClimateSetTemperature" and [*step.slots] == ["temperature"]
    if not is_ranged and (problem := abilities.slot_problem(step.intent, step.slots)):
        raise DeclinedError("unsupported", problem)
    return step


def _unavailable_members(steps: Sequence[Step], snapshot: Snapshot) -> list[Unable]:
    """Of the groups that are called whole."""
    known = snapshot.home.thing
    return [
        Unable(known[one], "unavailable")
        for step in steps
        if step.thing and step.intent not in HARMLESS
        for one in groups.targets(snapshot, step.thing)[1:]
        if one in known and snapshot.state(known[one]).value == "unavailable"
    ]


def _is_unfelt(step: Step, thing: Thing, frame: Frame, snapshot: Snapshot) -> bool:
    value = snapshot.state(thing).value
    is_idle = value == "off" or abilities.is_contrary(value, frame.mode)
    return step.intent == "HassClimateSetTemperature" and is_idle
