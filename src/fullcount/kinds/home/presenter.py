"""What a server shows and says of a home's answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from fullcount.commands import resolver
from fullcount.commands.tagging import Span, Tagged, target_of
from fullcount.core.context import Context
from fullcount.core.home import Home, Snapshot, Thing
from fullcount.core.outcome import Outcome
from fullcount.core.text import spoken
from fullcount.engine.declaration import Declaration
from fullcount.kinds.home import expected, plain_words, templates, word_roles
from fullcount.kinds.home.intents import CONFIRM
from fullcount.kinds.home.logic import HomeLogic
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.understanding import MOST_CHARACTERS
from fullcount.kinds.presenter import AnswerForm, Pick, Presenter, Spoken, Taken


class HomePresenter(Presenter):
    speaks = True

    def __init__(self, declared: Declaration) -> None:
        super().__init__(declared)
        assert isinstance(declared.logic, HomeLogic)
        self._logic = declared.logic

    def label(self, outcome: Outcome) -> str:
        calls = (outcome.output or {}).get("calls")
        return str(calls[0]["intent"]) if calls else ""

    def refusal(self, outcome: Outcome) -> str | None:
        return (outcome.output or {}).get("declined") if outcome.ok else None

    def taken(self, text: str, context: Context, outcome: Outcome) -> list[Taken]:
        names, calls = self._names(context.language), _calls(outcome.output)
        return word_roles.of(text[:MOST_CHARACTERS], names, calls, outcome)

    def form(self) -> AnswerForm:
        return plain_words.form(self._home, self._shape.labels)

    def picks(self, answer: Any) -> list[Pick]:
        found = list(plain_words.picks(self._home, _calls(answer)))
        is_output = not answer or (isinstance(answer, dict) and "reply" in answer)
        return found or ([] if is_output else [Pick(plain_words.NOTHING, {})])

    def draft(self, text: str, context: Context, outcome: Outcome) -> list[Pick]:
        """Where nothing was done, the thing that the text names, if that is clear."""
        _, named = self._named(text, context.language)
        things = [*named] if len(named) == 1 else []
        return self.picks(outcome.output) or [Pick(None, {plain_words.THINGS: things})]

    def expected(self, picked: Sequence[Pick]) -> Any:
        return plain_words.expected(picked, self._shape.labels)

    def reworded(self, reason: str) -> str:
        return plain_words.reworded(self._home, reason)

    def akin(self, text: str, language: str | None) -> list[str]:
        """The same words about a thing of each domain."""
        spans, named = self._named(text, language)
        others = {one.kind: one for one in reversed(self._home.things) if one.id not in named}
        names = [one.name for one in others.values()] if named else []
        return [text[: spans[0].start] + name + text[spans[-1].end :] for name in sorted(names)]

    def house(self) -> Mapping[str, Any]:
        snapshot = self._logic.spec.snapshot
        return _overview(snapshot, self._logic.index(snapshot.home, self.declared.language)[0])

    def languages(self) -> list[str]:
        return list(dict.fromkeys([*super().languages(), *templates.languages().values()]))

    def spoken(self, outcome: Outcome) -> Spoken:
        output = outcome.output or {}
        calls = [(call["intent"], call["slots"]) for call in output.get("calls", ())]
        return Spoken(
            calls, output.get("reply"), asks=output.get("declined") in ("ambiguous", CONFIRM)
        )

    @property
    def _home(self) -> Home:
        return self._logic.spec.snapshot.home

    def _names(self, language: str | None) -> HouseNames:
        return self._logic.index(self._home, language or self.declared.language)[0]

    def _named(self, text: str, language: str | None) -> tuple[list[Span], set[str]]:
        """The words of names in the text, and the things that they fit."""
        names = self._names(language)
        spans = [span for span in Tagged(text[:MOST_CHARACTERS], names).spans if span.is_noun]
        among = names.every
        return spans, resolver.match(names, target_of(spans), among).ids if spans else set()


def _calls(answer: Any) -> Sequence[Mapping[str, Any]]:
    """With those that wait for a yes."""
    return expected.spelt_out(answer or {})["calls"] or []


def _overview(snapshot: Snapshot, names: HouseNames) -> dict[str, Any]:
    """A house as its owner would check it: what is where, and what a voice cannot reach."""
    home = snapshot.home

    def shown(thing: Thing) -> dict[str, Any]:
        state = snapshot.state(thing)
        unit = state.attributes.get("unit_of_measurement") if state.value != "unavailable" else ""
        return {
            "id": thing.id,
            "name": thing.name,
            "aliases": thing.aliases,
            "kind": spoken(thing.device_class or thing.kind or ""),
            "room": thing.area and home.area[thing.area].name,
            "state": state.value and f"{state.value} {unit or ''}".strip(),
        }

    rooms: dict[str | None, list[dict[str, Any]]] = {a.id: [] for a in home.areas} | {None: []}
    for thing in home.things:
        rooms[thing.area].append(shown(thing))
    return {
        "alike": [list(map(shown, things)) for things in _alike(names)],
        "rooms": [{"name": id_ and home.area[id_].name, "things": t} for id_, t in rooms.items()],
    }


def _alike(names: HouseNames) -> list[list[Thing]]:
    """Groups in which some thing cannot be singled out by any of its names, its kind and its room.

    Names count as the reader hears them: without letter case, punctuation, plurals or word order.
    """
    home, sharing = names.home, defaultdict[object, list[Thing]](list)
    rooms = {id_: frozenset(said) for id_, said in names.areas.wordings.items()}

    def keys(thing: Thing) -> list[tuple[object, ...]]:
        """A thing that is in no room is confused with its namesakes in every room."""
        wordings = names.things.wordings.get(thing.id, ())
        return [(thing.kind, said, rooms.get(thing.area or "")) for said in wordings]

    for thing in home.things:
        own = keys(thing)
        for key in {*own, *((kind, said, None) for kind, said, _ in own)}:
            sharing[key].append(thing)
    groups = {
        tuple(one.id for one in sharing[own[0]]): sharing[own[0]]
        for own in map(keys, home.things)
        if own and all(len(sharing[key]) > 1 for key in own)
    }
    return list(groups.values())
