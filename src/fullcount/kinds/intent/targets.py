"""Check that an action suits its target, and that its params can say which target that is."""

from collections.abc import Container
from typing import Any

from fullcount.core.text import plain
from fullcount.kinds.intent import resolver
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.resolver import Description, Target
from fullcount.kinds.intent.usage import Wording
from fullcount.language.grammar import Grammar


def suits(
    catalog: Catalog, wording: Wording, grammar: Grammar, intent: str, target: Target
) -> bool:
    """By the intent's own `kinds`, or else by what its examples do it to."""
    declared, usage = catalog.intents[intent].kinds, wording.actions[intent]
    names = [plain(thing.name).split() for thing in target.things if target.scope == "named"]
    if not target.kind and not names:
        return True
    if declared is not None:
        return target.kind in declared
    called = [
        target.kind or "",
        *catalog.kinds.get(target.kind or "", ()),
        *(n[-1] for n in names if n),
    ]
    words = {target.kind, *(grammar.names.stem(word) for word in called)}
    if not words.isdisjoint(usage.objects):
        return True
    if catalog.intents[intent].sensitive or not catalog.slots(intent):
        return False
    # Switching a lock off would unlock it, with none of the care that unlocking gets.
    guarded = (wording.actions[n].objects for n in wording.actions if catalog.intents[n].sensitive)
    return (usage.is_general or not target.kind) and all(map(words.isdisjoint, guarded))


def is_carried(catalog: Catalog, said: Description, target: Target, types: Container[str]) -> bool:
    """Whether params of these types say no less than the words did, and so widen nothing."""
    if target.thing and "device" in types:
        return True
    if said.things:
        areas = [target.area] if target.area and "room" in types else []
        wider = Description(kinds=[target.kind] if target.kind else [], areas=areas)
        return len(resolver.candidates(catalog.home, wider)) == 1
    return not said.floors and (not said.areas or "room" in types)


def as_params(catalog: Catalog, intent: str, target: Target) -> dict[str, Any]:
    values = {
        "device": target.thing and target.thing.name,
        "kind": target.kind,
        "room": target.area and catalog.name_of("room", target.area),
    }
    return {name: values[kind] for kind, name in catalog.slots(intent).items() if values[kind]}
