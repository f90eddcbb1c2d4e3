"""What a server shows and says of an intent feature's answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fullcount.core.context import Context
from fullcount.core.equality import loose
from fullcount.core.outcome import Outcome
from fullcount.engine.declaration import Declaration
from fullcount.kinds.intent import params
from fullcount.kinds.intent.catalog import Param
from fullcount.kinds.intent.logic import IntentLogic
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.kinds.presenter import REFUSED, AnswerForm, Presenter, Spoken, Taken, quoted


class IntentPresenter(Presenter):
    speaks = True

    def __init__(self, declared: Declaration) -> None:
        super().__init__(declared)
        assert isinstance(declared.logic, IntentLogic)
        self._logic = declared.logic

    def refusal(self, outcome: Outcome) -> str | None:
        declined = (outcome.output or {}).get("declined")
        return str(declined["reason"]) if declined else None

    def taken(self, text: str, context: Context, outcome: Outcome) -> list[Taken]:
        if not outcome.ok:
            return []
        reader, found = self._logic.reader(context.language), list[Taken]()
        if declined := outcome.output.get("declined"):
            found += quoted(text, declined["words"], REFUSED, None)
        said, options = reader.read(text), list[Taken]()
        for command in _commands(outcome):
            # The call may be older than the last edit of the feature.
            is_known = command["intent"] in reader.catalog.intents
            typed = reader.catalog.params_of(command["intent"]) if is_known else {}
            for name in typed.keys() & command["params"].keys():
                options += _places(reader, said, name, typed[name], command["params"][name])
        # The longest first: a device's name may have a room's in it.
        for new in sorted(options, key=lambda one: (one.start - one.end, one.start, one.role)):
            is_free = all(new.end <= old.start or old.end <= new.start for old in found)
            if is_free and all((new.role, new.value) != (old.role, old.value) for old in found):
                found.append(new)
        return sorted(found, key=lambda one: one.start)

    def form(self) -> AnswerForm:
        catalog = self._logic.reader(None).catalog

        def choices(param: Param) -> Sequence[Any]:
            tables = [catalog.names(kind) for kind in param.types]
            return [value for table in tables for value in table] if all(tables) else []

        fields = {
            intent: {name: choices(param) for name, param in catalog.params_of(intent).items()}
            for intent in catalog.intents
        }
        return AnswerForm("intent", fields, under="params")

    def spoken(self, outcome: Outcome) -> Spoken:
        """The assistant needs a handler for each intent. A text is done whole or not at all."""
        commands = _commands(outcome) if outcome.ok and not self.refusal(outcome) else []
        if any(one["intent"] == self._logic.knowledge.catalog.otherwise for one in commands):
            return Spoken()
        return Spoken([(one["intent"], one["params"]) for one in commands])


def _commands(outcome: Outcome) -> Sequence[Mapping[str, Any]]:
    return outcome.output.get("commands") or [outcome.output]


def _places(
    reader: Reader, said: Utterance, name: str, param: Param, value: Any
) -> Iterator[Taken]:
    """Where the text states this value: as a name, as a number or a time, or in so many words."""
    spans = [
        mention.span
        for mention in (*said.things.values(), *said.mentions)
        if mention.type in param.types
        and any(loose(reader.catalog.name_of(mention.type, one), value) for one in mention.values)
    ]
    stated = params.stated(said, {name: param})
    if not spans and stated.taken and loose(stated.values.get(name), value):
        spans = [range(min(stated.taken), max(stated.taken) + 1)]
    for span in spans:
        yield Taken(said.tokens[span[0]].start, said.tokens[span[-1]].end, name, value)
    if "text" in param.types or "number" in param.types:
        yield from quoted(said.text, str(value), name, value)
