"""Leave steps with timers.

When a timer is due, Home Assistant hands its words to its own built-in agent, not to this one. So
a step is left only with words that the built-in agent's templates read as exactly that step.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from fullcount.core.home import Area, Floor, Thing
from fullcount.core.text import fold
from fullcount.kinds.home import groups, templates
from fullcount.kinds.home.frame import DeclinedError, Step
from fullcount.kinds.home.intents import HARMLESS, TARGET_SLOTS
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.selection import Selector

_MOST_TIMERS = 20


def timers(plans: Sequence[Plan], selector: Selector, code: str | None) -> list[Step]:
    """One with the speaker's own words if those will do, and otherwise one for each step."""
    delay, steps = plans[0].frame.delay, [step for plan in plans for step in plan.steps]
    assert delay
    is_action = all(step.thing and step.intent not in HARMLESS for step in steps)
    if code is None or not is_action:
        raise _refusal("that cannot be left for later")
    if _is_read_as(delay.words, steps, selector, code):
        commands = [delay.words]
    elif len(steps) > _MOST_TIMERS:
        raise _refusal(f"at most {_MOST_TIMERS} things can be left for later")
    else:
        commands = [_words_for(step, selector, code) for step in steps]
    return [Step("HassStartTimer", {**delay.length, "conversation_command": c}) for c in commands]


def _refusal(why: str) -> DeclinedError:
    return DeclinedError("unsupported", why, reply="not_later")


def _words_for(step: Step, selector: Selector, code: str) -> str:
    assert step.thing
    area = selector.names.home.area.get(step.thing.area or "")
    places = [{}, {"area": area.name}] if area else [{}]
    for name, place in product((step.thing.name, *step.thing.aliases), places):
        for words in templates.sentences(code, step.intent, {"name": name, **place, **step.slots}):
            if _is_read_as(words, [step], selector, code):
                return words
    raise _refusal("Home Assistant would not read that rightly when it is due")


def _is_read_as(words: str, steps: Sequence[Step], selector: Selector, code: str) -> bool:
    if not (found := templates.as_written(words, code, selector.names)):
        return False
    intent, slots = found
    values = {key: value for key, value in slots.items() if key not in TARGET_SLOTS}
    reached = groups.members(selector.snapshot, _reached(slots, selector))
    is_alike = all((step.intent, step.slots) == (intent, values) for step in steps)
    return is_alike and set(reached) == {step.thing for step in steps}


def _reached(slots: Mapping[str, Any], selector: Selector) -> list[Thing]:
    """What Home Assistant would find; or nothing, where that cannot be told from here."""
    names, home = selector.names, selector.names.home
    areas, floors, named = (slots.get(slot, ()) for slot in ("area", "floor", "name"))
    if areas == templates.HERE:
        areas = () if named else (selector.speaker or "",)
    rivals = _has_rival(home.area, areas) or _has_rival(home.floor, floors)
    is_placed, domains = areas or floors, slots.get("domain", ())
    if rivals or len(areas) + len(floors) > 1 or not (named or (is_placed and domains)):
        return []
    found = set(named) or names.of_domains(templates.listed(domains))
    found &= names.in_places(areas, floors) if is_placed else found
    classes = templates.listed(slots.get("device_class") or ())
    things = [one for one in names.sorted(found) if not classes or one.device_class in classes]
    return things if not named or len(things) == 1 else []


def _has_rival(table: Mapping[str, Area | Floor], ids: Sequence[str]) -> bool:
    """Home Assistant takes a place by its id too, and so may take one's name for another."""
    places = [table[one] for one in ids if one in table]
    return any(p is not o and fold(p.name) == fold(o.id) for p in places for o in table.values())
