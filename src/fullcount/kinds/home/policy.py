"""The whole safety policy: whether a text's steps go, wait for a yes, or are declined.

Every call is made from an `Allowed`, and only `allow` makes one. docs/home.md shows this table.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from fullcount.commands import lexicon
from fullcount.commands.lexicon import Lexicon
from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import groups
from fullcount.kinds.home.frame import DeclinedError, Form, Step
from fullcount.kinds.home.intents import ENTRANCES, HARMLESS, OFF, ON, SORTS
from fullcount.kinds.home.plan import Plan

# What an opener's relay or routine may be. Only its name can tell that it works a door.
_OPENERS = ("switch", "input_boolean", "button", "input_button", "script", "scene")
_DOOR_WORDS = {"kind:door", "kind:gate", "kind:lock"}
_SHADING_WORDS = {f"kind:{k}" for k, s in SORTS.items() if "cover" in s.domains} - _DOOR_WORDS
# These say what an opener is made of, and not what it works.
_NEUTRAL = {"kind:switch", "kind:plug", "kind:button", "kind:scene", "kind:cover"}
_KEPT_THINGS = 50_000


class Decision(IntEnum):
    GO = 0
    CONFIRM = 1
    DECLINE = 2


class Risk(IntEnum):
    # A question; or a timer, an announcement or an intent of the user's own, which have no thing.
    NONE = 0
    # A light, a scene or a script.
    LIGHT = 1
    # Any other thing: a plug, a player, the heating, a blind, a valve.
    APPLIANCE = 2
    # Locking a door, or closing or stopping one.
    SHUTTING = 3
    # Unlocking or opening one, also by way of a group, a scene or a relay.
    SENSITIVE = 4


GO, CONFIRM, DECLINE = Decision
# A step has one form or several, and the strictest of their rows decides.
POLICY = {
    #                  NONE  LIGHT    APPLIANCE SHUTTING SENSITIVE
    Form.ORDER:       (GO,   GO,      GO,       GO,      CONFIRM),
    Form.INDIRECT:    (GO,   GO,      GO,       GO,      DECLINE),
    Form.GUESSED:     (GO,   GO,      GO,       GO,      DECLINE),
    Form.BY_ANALOGY:  (GO,   GO,      GO,       GO,      DECLINE),
    Form.DELAYED:     (GO,   GO,      GO,       GO,      DECLINE),
    Form.LEARNED:     (GO,   GO,      GO,       DECLINE, DECLINE),
    Form.SETTING:     (GO,   GO,      GO,       DECLINE, DECLINE),
    Form.AMENDMENT:   (GO,   GO,      DECLINE,  DECLINE, DECLINE),
    Form.NAME:        (GO,   GO,      DECLINE,  DECLINE, DECLINE),
    Form.NUMBER:      (GO,   DECLINE, DECLINE,  DECLINE, DECLINE),
}  # fmt: skip
# For each form that can be declined: the output's word for it, the reason, and the reply's key.
_REFUSALS = {
    Form.NUMBER: ("not_a_command", "a number alone asks for nothing", ""),
    Form.AMENDMENT: ("not_a_command", "a number alone amends only a light", ""),
    Form.NAME: ("not_a_command", "a name alone asks for nothing", ""),
    Form.SETTING: ("not_a_command", "a door moves only for an order", ""),
    Form.LEARNED: ("not_a_command", "a door moves only for words that are known", "not_plain"),
    Form.INDIRECT: ("not_a_command", "a door opens only for a plain order", "not_plain"),
    Form.DELAYED: ("unsupported", "opening a door cannot be left for later", "not_later"),
    Form.BY_ANALOGY: ("unsupported", "a door has to be asked for in its own words", "not_plain"),
    Form.GUESSED: ("unknown", "a door has to be named clearly", ""),
}


@dataclass(frozen=True)
class Allowed:
    plans: Sequence[Plan]
    # The steps that need a yes. If there are any, all the others wait for it too.
    to_confirm: Sequence[Step]


@dataclass(frozen=True)
class Doors:
    snapshot: Snapshot
    # The languages that the home's names may be in, besides English.
    languages: Sequence[str | None] = ()

    def has(self, thing: Thing) -> bool:
        """Whether it is a lock, a garage, a gate or a door, or works one."""
        if thing.kind == "cover" and thing.device_class in ENTRANCES:
            return True
        if thing.kind in ("cover", *_OPENERS):
            return _is_named_so(thing, frozenset(map(lexicon.of, (None, *self.languages))))
        return thing.kind == "lock"

    def may_open(self, intent: str, thing: Thing, position: object = None) -> bool:
        """Whether it may unlock or open a door: the thing, or one in the group or scene it is."""
        if intent in HARMLESS:
            return False
        known = self.snapshot.home.thing
        reached = (known.get(one) or unlisted(one) for one in groups.reach(self.snapshot, thing.id))
        # Nothing tells which way a scene sets a door.
        return any(
            door.kind != thing.kind or _opens(intent, door, position)
            for door in filter(self.has, reached)
        )


def allow(plans: Sequence[Plan], doors: Doors) -> Allowed:
    """Raises DeclinedError if any step is declined, as a text is done whole or not at all."""
    to_confirm = []
    for at, plan in enumerate(plans):
        forms = {Form.ORDER, *plan.frame.forms, *[Form.GUESSED] * plan.selection.is_guess}
        for step in plan.steps:
            column = risk(step, doors)
            decisions = {form: POLICY[form][column] for form in forms}
            if DECLINE in decisions.values():
                raise _refusal(next(f for f in _REFUSALS if decisions.get(f) == DECLINE), plan, at)
            if CONFIRM in decisions.values():
                to_confirm.append(step)
    return Allowed(plans, to_confirm)


def risk(step: Step, doors: Doors) -> Risk:
    if step.thing is None or step.intent in HARMLESS:
        return Risk.NONE
    if doors.may_open(step.intent, step.thing, step.slots.get("position")):
        return Risk.SENSITIVE
    if doors.has(step.thing):
        return Risk.SHUTTING
    return Risk.LIGHT if step.thing.kind in ("light", "scene", "script") else Risk.APPLIANCE


def _refusal(form: Form, plan: Plan, at: int) -> DeclinedError:
    declined, why, reply = _REFUSALS[form]
    if form is Form.GUESSED and plan.selection.rivals:
        return DeclinedError("ambiguous", why, plan.selection.rivals, at=at)
    return DeclinedError(declined, why, reply=reply)


def unlisted(id_: str) -> Thing:
    """A group's member that the home lacks, of which only the id is known."""
    return Thing(id_, "", kind=id_.partition(".")[0])


def _opens(intent: str, door: Thing, position: object) -> bool:
    if door.kind == "lock":
        return intent != ON
    # A relay may open a door by going off as well as by going on.
    return door.kind != "cover" or not (intent in (OFF, "HassStopMoving") or position == 0)


@functools.lru_cache(_KEPT_THINGS)
def _is_named_so(thing: Thing, lexicons: frozenset[Lexicon]) -> bool:
    """By any of its names, or its id. A cover with no class is a door unless named otherwise."""
    names = (thing.name, *thing.aliases, thing.id.partition(".")[2].replace("_", " "))
    meanings = [{*one.meanings(name)} - _NEUTRAL for one in lexicons for name in names]
    if thing.kind != "cover":
        return any(map(_is_door, meanings))
    is_unknown = not thing.device_class and not any(said & _SHADING_WORDS for said in meanings)
    is_garage = any({"garage", "kind:shutter"} <= said for said in meanings)
    return is_unknown or is_garage or any(map(_is_door, meanings))


def _is_door(said: set[str]) -> bool:
    """A door's light, its bell and its blind are no doors, but what is said to open one is."""
    others = {one for one in said - _DOOR_WORDS if one.startswith(("kind:", "appliance:"))}
    if "unlock" in said or (said & {"open", "opener"} and said & {"garage", *_DOOR_WORDS}):
        return True
    return not others and bool(said & _DOOR_WORDS or ("garage" in said and "?" not in said))
