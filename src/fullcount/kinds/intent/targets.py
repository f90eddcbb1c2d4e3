"""Give a command its target, and check that the action suits it and that its params can say it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fullcount.commands import resolver
from fullcount.commands.refusal import Refusal
from fullcount.commands.target import Description
from fullcount.core.text import plain
from fullcount.kinds.intent import frame, params, scopes, usage
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.rejections import Rejected
from fullcount.kinds.intent.scopes import Target, Unresolved
from fullcount.kinds.intent.usage import Wording
from fullcount.kinds.intent.utterance import Utterance, describe, with_scope


@dataclass(frozen=True)
class Aim:
    """What one clause says of the target of one intent."""

    catalog: Catalog
    wording: Callable[[], Wording]
    said: Utterance
    intent: str
    things: Sequence[Mention]
    # The positions of the words that went into values.
    taken: set[int]
    speaker_area: str | None

    def command(
        self, values: Mapping[str, Any], order: range, earlier: Command | None = None
    ) -> Command:
        """The command with its target, or with the reason why it has none."""
        catalog, said, intent = self.catalog, self.said, self.intent
        typed, slots = catalog.params_of(intent), catalog.slots(intent)
        if not catalog.is_home or not (slots or self.things):
            return Command(intent, {**values, **params.completed(typed, values)})
        described, others = describe(said, self.things)
        described = with_scope(described, said, order)
        if earlier and not earlier.described.is_empty and self._refers_back(order):
            described = earlier.described
        values = {name: value for name, value in values.items() if name not in slots.values()}
        target = scopes.resolve(catalog.home, described, self.speaker_area)
        if isinstance(target, Unresolved):
            return Command(intent, values, refusal=self._refusal(target.reason))
        values |= self._as_params(target)
        command = Command(intent, {**values, **params.completed(typed, values)}, described, target)
        if not catalog.intents[intent].action:
            return command
        if others:
            return replace(command, refusal=Refusal("unused", said.quote(others[0].span)))
        return replace(command, refusal=self._fault(described, target))

    def against(self, command: Command, turned_down: Sequence[Rejected]) -> Refusal | None:
        """A command may not touch what the text turned down, and must say what it wants instead."""
        home, slots = self.catalog.home, self.catalog.slots(self.intent)
        for rejected in turned_down:
            lacks_value = not rejected.targets and command.params.keys() <= set(slots.values())
            apart = (scopes.are_apart(home, command.described, one) for one in rejected.targets)
            if lacks_value or (slots and not all(apart)):
                return Refusal("exception", rejected.words)
        return None

    def _refers_back(self, order: range) -> bool:
        """Whether the clause leaves its target to the one before."""
        said, verbs = self.said, self.wording().verbs
        has_noun = any(usage.is_noun(said, at) for at in order if not said.is_glue(at))
        return not has_noun and all(frame.is_verb(said, t.start, verbs) for t in self.things)

    def _fault(self, described: Description, target: Target) -> Refusal | None:
        if self.catalog.intents[self.intent].sensitive:
            if any(thing.match == "misheard" for thing in self.things):
                return self._refusal("unknown")
            if self.catalog.slots(self.intent) and described.is_empty:
                return Refusal("ambiguous", self.said.text)
        if not self._suits(target):
            return self._refusal("unsuitable")
        return None if self._is_carried(described, target) else self._refusal("unused")

    def _refusal(self, reason: str) -> Refusal:
        names = ", ".join(self.said.quote(thing.span) for thing in self.things)
        return Refusal(reason, names or self.said.text)

    def _suits(self, target: Target) -> bool:
        """By the intent's own `kinds`, or else by what its examples do it to."""
        catalog, actions = self.catalog, self.wording().actions
        intent = catalog.intents[self.intent]
        names = [plain(thing.name).split() for thing in target.things if target.scope == "named"]
        if not target.kind and not names:
            return True
        if intent.kinds is not None:
            return target.kind in intent.kinds
        kind = target.kind or ""
        called = [kind, *catalog.kinds.get(kind, ()), *(name[-1] for name in names if name)]
        words = {kind, *map(self.said.grammar.names.stem, called)}
        if not words.isdisjoint(actions[self.intent].objects):
            return True
        if intent.sensitive or not catalog.slots(self.intent):
            return False
        # Switching a lock off would unlock it, with none of the care that unlocking gets.
        guarded = (one.objects for name, one in actions.items() if catalog.intents[name].sensitive)
        return (actions[self.intent].is_general or not kind) and all(map(words.isdisjoint, guarded))

    def _is_carried(self, described: Description, target: Target) -> bool:
        """Whether the params say no less than the words did, and so widen nothing."""
        as_values = (thing.type for thing in self.things if self.taken.issuperset(thing.span))
        types = {*self.catalog.slots(self.intent), *as_values}
        if target.thing and "device" in types:
            return True
        if described.things:
            areas = [target.area] if target.area and "room" in types else []
            wider = Description(kinds=[target.kind] if target.kind else [], areas=areas)
            return len(resolver.candidates(self.catalog.home, wider)) == 1
        return not described.floors and (not described.areas or "room" in types)

    def _as_params(self, target: Target) -> dict[str, Any]:
        values = {
            "device": target.thing and target.thing.name,
            "kind": target.kind,
            "room": target.area and self.catalog.name_of("room", target.area),
        }
        slots = self.catalog.slots(self.intent)
        return {name: values[kind] for kind, name in slots.items() if values[kind]}
