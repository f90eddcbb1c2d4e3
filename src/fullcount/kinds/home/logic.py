"""A home feature: the house as it is now, the open conversations, and one call."""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fullcount.core.case import Case
from fullcount.core.context import Context
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.home import Home, Snapshot
from fullcount.core.model import Prefix
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.engine.loop import Logic, Mode, Steps
from fullcount.kinds.home import calls, home_file, lexicon, matching, templates
from fullcount.kinds.home.conversations import Conversations
from fullcount.kinds.home.intents import DECLINED
from fullcount.kinds.home.lexicon import Lexicon
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.reading import Reading
from fullcount.kinds.home.replies import Replies
from fullcount.kinds.home.request import DeclinedError
from fullcount.kinds.home.targets import Chooser
from fullcount.kinds.home.taught import Taught
from fullcount.kinds.home.understanding import Understanding, Understood
from fullcount.kinds.intent import resolver

# One for each language in use, and a few more for the homes that an evaluation's cases name.
_KEPT_INDEXES = 16


@dataclass(frozen=True, kw_only=True)
class HomeSpec(Spec):
    # The home that cases are set in, and where any other that they name is looked for.
    snapshot: Snapshot = field(default_factory=Snapshot)
    folder: Path = Path()


class HomeLogic(Logic):
    spec: HomeSpec

    def __init__(
        self, spec: HomeSpec, language: str | None, taught: Sequence[Case], own: Logic | None
    ) -> None:
        """`own` is an intent feature for the user's own intents, and gets what is declined."""
        self.spec, self._language, self._taught, self._own = spec, language, taught, own
        self.conversations = Conversations()
        self._indexes = OrderedDict[tuple[int, Lexicon], tuple[Names, Taught]]()
        self._indexing = PerProcess(threading.Lock)

    def set_home(self, home: Mapping[str, Any]) -> None:
        """Where only states have changed, the names are not indexed again."""
        new, spec = home_file.parse(home), self.spec
        if new.home == spec.snapshot.home:
            self.spec = replace(spec, snapshot=replace(new, home=spec.snapshot.home))
        else:
            self.index(new.home, self._language)
            self.spec = replace(spec, snapshot=new, parts={**spec.parts, "home": digest(new.home)})

    def prefix(self, compact: bool) -> Prefix:
        return self._own.prefix(compact) if self._own else Prefix(())

    def fit(self) -> None:
        names, _ = self.index(self.spec.snapshot.home, self._language)
        # Reading an unknown word compiles the pack's patterns, which no call should wait for.
        Reading("?x?", names)
        if code := templates.code_of(self._language):
            templates.load(code)
        if self._own:
            self._own.fit()

    def index(self, home: Home, language: str | None) -> tuple[Names, Taught]:
        # An entry holds its home, so no other can come to have the same id.
        key = id(home), lexicon.of(language)
        with self._indexing.value:
            if key not in self._indexes:
                names = Names(home, key[1])
                self._indexes[key] = names, Taught(self._taught, names)
                if len(self._indexes) > _KEPT_INDEXES:
                    self._indexes.popitem(last=False)
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        snapshot, code = context.home or self.spec.snapshot, templates.code_of(context.language)
        names, taught = self.index(snapshot.home, context.language)
        speaker = next(iter(resolver.speaker_areas(snapshot.home, context.area)), None)
        chooser, replies = Chooser(names, snapshot, speaker), Replies(snapshot, names.lexicon, code)
        last = self.conversations.take(context.conversation)
        found = Understanding(chooser, taught, code, last).of(text)
        self.conversations.keep(context.conversation, found.turn)
        if not found.declined:
            made = _calls(found, chooser)
            return Outcome("answered", _output(made, replies.done(made, found.response)), "fast")
        refusal = _output([], replies.declined(found.declined), found.declined.declined)
        if self._own and not found.declined.candidates:
            outcome: Outcome = yield from self._own.run(text, context, mode)
            if made := _own_calls(outcome):
                return replace(outcome, output=_output(made, replies.done(made, None)))
            if not outcome.ok:
                return replace(outcome, output=refusal)
        causes = [found.declined.why]
        if context.area and not speaker:
            causes.append(f'the home has no area "{context.area}"')
        if context.language and not code and not names.lexicon.pack:
            causes.append(f'the language "{context.language}" has no templates')
        return Outcome("answered", refusal, "fast", reason="; ".join(causes))

    def fallback(self, text: str) -> Any:
        replies = Replies(Snapshot(), lexicon.of(self._language), templates.code_of(self._language))
        return _output([], replies.declined(DeclinedError(DECLINED[-1], "")), DECLINED[-1])


def digest(home: Home) -> str:
    return fingerprint([[*vars(one).values()] for one in (*home.floors, *home.areas, *home.things)])


def _output(made: list[calls.Call], reply: str, declined: str | None = None) -> dict[str, Any]:
    return {"calls": made, "reply": reply, "declined": declined}


def _calls(found: Understood, chooser: Chooser) -> list[calls.Call]:
    made: list[calls.Call] = []
    for at, steps in enumerate(found.steps):
        is_by_place = len(steps) > 1
        if found.turn and not is_by_place:
            wanted = found.turn.requests[at].wanted
            rest = matching.places(chooser.names, wanted.terms)[2]
            is_named = wanted.spelt or wanted.known.things or any(not term.kind for term in rest)
            is_by_place = not is_named and wanted.kinds in ([], ["light"])
        made += [call for call in calls.spell(steps, is_by_place, chooser) if call not in made]
    return made


def _own_calls(outcome: Outcome) -> list[calls.Call]:
    if not outcome.ok or outcome.output.get("declined"):
        return []
    commands = outcome.output.get("commands") or [outcome.output]
    if any(one["intent"] in DECLINED for one in commands):
        return []
    return [{"intent": one["intent"], "slots": one["params"], "targets": []} for one in commands]
