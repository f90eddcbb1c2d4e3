"""What a server shows and says of a home's answers."""

from collections.abc import Sequence
from typing import Any

from fullcount.commands import cues
from fullcount.commands.tagging import Tagged
from fullcount.core.context import Context
from fullcount.core.outcome import Outcome
from fullcount.engine.declaration import Declaration
from fullcount.kinds.home import actions, templates
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.intents import CONFIRM, GET_STATE
from fullcount.kinds.home.logic import HomeLogic
from fullcount.kinds.home.understanding import MOST_CHARACTERS
from fullcount.kinds.presenter import AnswerForm, Presenter, Spoken, Taken

_VALUES = {scale.intent: [scale.slot] for scale in actions.SCALES.values()} | {
    "HassLightSet": ["brightness", "color", "temperature"],
    "HassSetVolumeRelative": ["volume_step"],
    "HassMediaSearchAndPlay": ["search_query"],
    "HassStartTimer": ["hours", "minutes", "seconds", "name"],
    **{intent: ["item"] for intent, domains in DOMAINS.items() if domains == ("todo",)},
}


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
        language = context.language or self.declared.language
        names, _ = self._logic.index(self._logic.spec.snapshot.home, language)
        calls = (outcome.output or {}).get("calls") or (outcome.output or {}).get("pending")
        targets, found = [one for call in calls or () for one in call["targets"]], []
        for span in Tagged(text[:MOST_CHARACTERS], names).spans:
            if not calls:
                if names.lexicon.pack and (span.is_unknown or span.cues & cues.BARS.keys()):
                    found.append(Taken(span.start, span.end, "refused"))
            elif span.terms and targets:
                found.append(Taken(span.start, span.end, "target", ", ".join(targets)))
            elif span.is_value or span.seconds:
                found.append(Taken(span.start, span.end, "value", span.seconds or span.number))
        return found

    def form(self) -> AnswerForm:
        things = self._logic.spec.snapshot.home.things

        def fields(intent: str) -> dict[str, Sequence[Any]]:
            ids = [t.id for t in things if intent == GET_STATE or t.kind in DOMAINS.get(intent, ())]
            return ({"target": ids} if ids else {}) | {slot: [] for slot in _VALUES.get(intent, ())}

        return AnswerForm(
            "intent", {one: fields(one) for one in self._shape.labels}, under="params"
        )

    def languages(self) -> list[str]:
        return list(dict.fromkeys([*super().languages(), *templates.languages().values()]))

    def spoken(self, outcome: Outcome) -> Spoken:
        output = outcome.output or {}
        calls = [(call["intent"], call["slots"]) for call in output.get("calls", ())]
        return Spoken(
            calls, output.get("reply"), asks=output.get("declined") in ("ambiguous", CONFIRM)
        )
