"""The whole safety policy: whether a text's steps go, wait for a yes, or are declined.

Every call is made from an `Allowed`, and only `allow` makes one. docs/home.md shows this table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from fullcount.kinds.home.doors import Doors
from fullcount.kinds.home.frame import DeclinedError, Form, Step
from fullcount.kinds.home.intents import HARMLESS
from fullcount.kinds.home.plan import Plan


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
