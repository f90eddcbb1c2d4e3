"""Give a command its target, and check that the action suits it and that its params can say it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fullcount.commands import resolver
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import Span, target_of
from fullcount.commands.target import Description, Target
from fullcount.core.text import plain
from fullcount.kinds.intent import params, scopes
from fullcount.kinds.intent.commands import Command
from fullcount.kinds.intent.scopes import Scoped, Unresolved
from fullcount.kinds.intent.utterance import Utterance
from fullcount.kinds.intent.wording import Usages


@dataclass(frozen=True)
class Targeting:
    """One intent, to be given the targets that a clause names."""

    said: Utterance
    wording: Callable[[], Usages]
    intent: str
    # The spans that name things, for a refusal to quote.
    named: Sequence[Span]
    speaker_area: str | None

    def command(self, target: Target, values: Mapping[str, Any]) -> Command:
        """The command with its target, or with the reason why it has none."""
        catalog, names = self.said.reader.catalog, self.said.reader.names
        typed, slots = catalog.params_of(self.intent), catalog.slots(self.intent)
        if not catalog.is_home or not (slots or target.terms):
            return Command(self.intent, {**values, **params.completed(typed, values)})
        values = {name: value for name, value in values.items() if name not in slots.values()}
        found = scopes.scoped(names, target, self.speaker_area)
        if isinstance(found, Unresolved):
            return Command(self.intent, values, refusal=self._refusal(found.reason))
        values |= self._as_params(found)
        command = Command(self.intent, {**values, **params.completed(typed, values)}, target, found)
        is_action = catalog.intents[self.intent].action
        return replace(command, refusal=self._fault(target, found)) if is_action else command

    def spares(self, command: Command, excepted: Sequence[Span]) -> bool:
        """Whether it leaves alone what the text turned down, and says what it wants instead.

        No param can leave a thing out of a target, so the two have to lie apart.
        """
        slots, target = self.said.reader.catalog.slots(self.intent), target_of(excepted)
        if all(span.is_value or span.seconds or span.is_empty for span in excepted):
            return not command.params.keys() <= set(slots.values())
        is_known = all(span.terms or span.is_empty for span in excepted) and bool(target.terms)
        names = self.said.reader.names
        return is_known and (not slots or scopes.are_apart(names, command.said_target, target))

    def _fault(self, target: Target, found: Scoped) -> Refusal | None:
        catalog = self.said.reader.catalog
        if catalog.intents[self.intent].sensitive:
            areas = self.said.reader.names.areas
            is_near = any(t.is_room and not areas.with_all(t.stems) for t in target.terms)
            if (is_near and not target.spelt) or target.is_misheard:
                return self._refusal("unknown")
            if catalog.slots(self.intent) and target.is_empty:
                return Refusal("ambiguous", self.said.text)
        if not self._suits(found):
            return self._refusal("unsuitable")
        return None if self._is_carried(found) else self._refusal("unused")

    def _refusal(self, reason: str) -> Refusal:
        return Refusal(reason, self.said.quote(self.named) or self.said.text)

    def _suits(self, found: Scoped) -> bool:
        """By the intent's own `kinds`, or else by what its examples do it to."""
        catalog, actions = self.said.reader.catalog, self.wording()
        intent, kind = catalog.intents[self.intent], found.kind or ""
        names = [plain(thing.name).split() for thing in found.things if found.scope == "named"]
        if not kind and not names:
            return True
        if intent.kinds is not None:
            return kind in intent.kinds
        called = [kind, *catalog.kinds.get(kind, ()), *(name[-1] for name in names if name)]
        words = {kind, *map(self.said.grammar.names.stem, called)}
        if not words.isdisjoint(actions[self.intent].objects):
            return True
        is_open = catalog.slots(self.intent) and (actions[self.intent].is_general or not kind)
        return bool(is_open) and not intent.sensitive and not self._is_guarded(words)

    def _is_guarded(self, words: set[str]) -> bool:
        """Switching a lock off would unlock it, with none of the care that unlocking gets."""
        intents, actions = self.said.reader.catalog.intents, self.wording()
        return any(intents[n].sensitive and words & {*one.objects} for n, one in actions.items())

    def _is_carried(self, found: Scoped) -> bool:
        """Whether the params say no less than the words did, and so widen nothing."""
        catalog, said = self.said.reader.catalog, found.said
        slots = catalog.slots(self.intent)
        if found.thing and "device" in slots:
            return True
        if said.things:
            areas = [found.area] if found.area and "room" in slots else []
            wider = Description(kinds=[found.kind] if found.kind else [], areas=areas)
            return len(resolver.candidates(catalog.home, wider)) == 1
        return not said.floors and (not said.areas or "room" in slots)

    def _as_params(self, found: Scoped) -> dict[str, Any]:
        catalog = self.said.reader.catalog
        values = {
            "device": found.thing and found.thing.name,
            "kind": found.kind,
            "room": found.area and catalog.name_of("room", found.area),
        }
        slots = catalog.slots(self.intent)
        return {name: values[kind] for kind, name in slots.items() if values[kind]}
