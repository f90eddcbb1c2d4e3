"""Spell steps as the calls that Home Assistant should be sent."""

from collections.abc import Sequence
from typing import Any

from fullcount.core.home import Thing
from fullcount.core.text import fold
from fullcount.kinds.home.intents import GROUPED
from fullcount.kinds.home.request import Step
from fullcount.kinds.home.targets import Chooser

Call = dict[str, Any]
# Domains whose things are spoken of by the room. Any other is always named by its id.
_BY_PLACE = ("light", "fan", "cover")


def spell(steps: Sequence[Step], is_by_place: bool, chooser: Chooser) -> list[Call]:
    """One call for a whole place, if Home Assistant would find exactly these things there.

    Otherwise each thing gets a call with its id. No call has a place without a domain or a name.
    """
    things, first = [step.thing for step in steps if step.thing], steps[0]
    is_alike = all((step.intent, step.slots) == (first.intent, first.slots) for step in steps)
    is_plain = first.intent in GROUPED and not any(map(chooser.is_sensitive, steps))
    if things and is_by_place and is_alike and is_plain and (place := _place(things, chooser)):
        targets = [thing.id for thing in things]
        return [{"intent": first.intent, "slots": {**place, **first.slots}, "targets": targets}]
    return [
        {
            "intent": step.intent,
            "slots": {**({"name": step.thing.id} if step.thing else {}), **step.slots},
            "targets": [step.thing.id] if step.thing else [],
        }
        for step in steps
    ]


def _place(things: Sequence[Thing], chooser: Chooser) -> dict[str, str] | None:
    names, first, ids = chooser.names, things[0], {thing.id for thing in things}
    if first.kind not in _BY_PLACE:
        return None
    home, kind, alike = names.home, {"domain": first.kind}, names.of_domains([first.kind])
    if first.kind == "cover":
        if not first.device_class:
            return None
        kind["device_class"] = first.device_class
        alike = alike & names.in_class[first.device_class]
    area = home.area.get(first.area or "")
    floor = home.floor.get(area.floor or "") if area else None
    for slot, place, others in (("area", area, home.areas), ("floor", floor, home.floors)):
        if place is None:
            continue
        inside = names.in_places([place.id]) if slot == "area" else names.in_places((), [place.id])
        if alike & inside == ids:
            # Home Assistant takes every place that has the name.
            spellings = [fold(name) for one in others for name in {one.name, *one.aliases}]
            return {slot: place.name, **kind} if spellings.count(fold(place.name)) == 1 else None
    return kind if alike == ids and len(ids) > 1 else None
