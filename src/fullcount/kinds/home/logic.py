"""A home feature: the house as it is now, the open conversations, and one call."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fullcount.commands import lexicon, resolver
from fullcount.commands.lexicon import Lexicon
from fullcount.commands.tagging import Tagged
from fullcount.core.context import Context
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.home import Home, Snapshot
from fullcount.core.model import Prefix
from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.engine.loop import Logic, Mode, Steps
from fullcount.kinds.home import dialogue, home_file, network, templates
from fullcount.kinds.home.conversations import Conversations
from fullcount.kinds.home.dialogue import Dialogue
from fullcount.kinds.home.door_code import DoorCode
from fullcount.kinds.home.frame import Action, DeclinedError, Frame
from fullcount.kinds.home.intents import CONFIRM, DECLINED
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.policy import Doors
from fullcount.kinds.home.questions import topics
from fullcount.kinds.home.replies import Replies
from fullcount.kinds.home.selection import Selector
from fullcount.kinds.home.situation import Situation
from fullcount.kinds.home.taught import Taught
from fullcount.kinds.home.understanding import MOST_CHARACTERS, Understanding

# One for each language in use, and a few more for the homes that an evaluation's cases name.
_KEPT_INDEXES = 16


@dataclass(frozen=True, kw_only=True)
class HomeSpec(Spec):
    # The home that cases are set in, and where any other that they name is looked for.
    snapshot: Snapshot = field(default_factory=Snapshot)
    folder: Path = Path()
    language: str | None = None
    # Whether a sensitive step waits for a yes.
    confirms: bool = True
    # The ids of the usual speaker, thermostat and list.
    usual: frozenset[str] = frozenset()
    # Whether there is another agent for what is not about the house.
    passes_on: bool = False


class HomeLogic(Logic):
    spec: HomeSpec

    def __init__(self, spec: HomeSpec, own: Logic | None) -> None:
        """`own` is an intent feature for the user's own intents, and gets what is declined."""
        self.spec, self._own, self._folder = spec, own, spec.folder.resolve()
        self.conversations = Conversations()
        self._indexes = OrderedDict[tuple[int, Lexicon], tuple[HouseNames, Taught]]()
        self._indexing = PerProcess(threading.Lock)

    def set_home(self, home: Mapping[str, Any]) -> None:
        """Where only states have changed, the names are not indexed again."""
        new, spec = home_file.parse(home), self.spec
        if new.home == spec.snapshot.home:
            self.spec = replace(spec, snapshot=replace(new, home=spec.snapshot.home))
        else:
            self._warm(self.index(new.home, self.spec.language)[0])
            self.spec = replace(spec, snapshot=new, parts={**spec.parts, "home": digest(new.home)})

    def prefix(self, compact: bool) -> Prefix:
        return self._own.prefix(compact) if self._own else Prefix(())

    def fit(self) -> None:
        self._warm(self.index(self.spec.snapshot.home, self.spec.language)[0])
        if code := templates.code_of(self.spec.language):
            templates.load(code)
        if self._own:
            self._own.fit()

    def _warm(self, names: HouseNames) -> None:
        """Load what is fitted, and index the names for questions and by sound, before any call."""
        if names.lexicon.pack:
            network.guess(Tagged("x", names, mishears=True).spans, names, False, False)
            topics.guess(Tagged("x", names.asking), names.asking)

    def index(self, home: Home, language: str | None) -> tuple[HouseNames, Taught]:
        # An entry holds its home, so no other can come to have the same id.
        key = id(home), lexicon.of(language)
        with self._indexing.value:
            if key not in self._indexes:
                names = HouseNames(home, key[1])
                self._indexes[key] = names, Taught(self.spec.examples, names)
                if len(self._indexes) > _KEPT_INDEXES:
                    self._indexes.popitem(last=False)
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        talk = self._dialogue(context)
        answer, last = talk.answer(text), talk.understanding.situation.last
        self.conversations.keep(context.conversation, answer.turn)
        outcome = Outcome("answered", answer.output, "fast", reason=_reason(answer, talk, context))
        # A late or wrong answer to the question for the code may be as good as the code.
        is_for_code = bool(talk.code and last and last.pending)
        if self._own and answer.is_unread and not is_for_code:
            own: Outcome = yield from self._own.run(text, context, mode)
            if frames := _own_frames(own):
                plans = list(map(talk.understanding.situation.planned, frames))
                outcome = replace(own, output=talk.given(plans, text).output)
            elif not own.ok:
                outcome = replace(own, output=answer.output)
        outcome = (
            _redacted(outcome) if is_for_code else self.screened(text, context.language, outcome)
        )
        # What may hold the door's code is not for another agent's ears.
        is_unanswered = outcome.output == answer.output and not outcome.redacted
        if self.spec.passes_on and answer.is_foreign and is_unanswered:
            return replace(outcome, output={**answer.output, "pass_on": True})
        return outcome

    def screened(self, text: str, language: str | None, outcome: Outcome) -> Outcome:
        code, is_long = DoorCode.of(self._folder), len(text) > MOST_CHARACTERS
        is_declined = (outcome.output or {}).get("declined") not in (None, CONFIRM)
        is_secret = code and (is_long or code.may_be_in(text, lexicon.of(language), is_declined))
        return _redacted(outcome) if is_secret else outcome

    def fallback(self, text: str) -> Any:
        replies = self._dialogue(Context(language=self.spec.language)).replies
        return dialogue.output([], replies.declined(DeclinedError(DECLINED[-1], "")), DECLINED[-1])

    def _dialogue(self, context: Context) -> Dialogue:
        spec, language = self.spec, context.language
        snapshot, code = context.home or spec.snapshot, templates.code_of(language)
        names, taught = self.index(snapshot.home, language)
        speaker = next(iter(resolver.speaker_areas(snapshot.home, context.area)), None)
        things = Selector(names, snapshot, speaker, spec.usual)
        last = self.conversations.take(context.conversation)
        return Dialogue(
            Understanding(Situation(things, code, last), taught),
            Replies(things, Doors(snapshot, (spec.language, language)), code),
            language,
            self.conversations.clock(),
            spec.confirms,
            DoorCode.of(self._folder),
        )


def digest(home: Home) -> str:
    """The order in which its file lists them is no part of a home."""
    tables = (
        sorted(table, key=lambda one: one.id) for table in (home.floors, home.areas, home.things)
    )
    return fingerprint([[*vars(one).values()] for table in tables for one in table])


def _reason(answer: dialogue.Answer, talk: Dialogue, context: Context) -> str | None:
    if answer.reason is None:
        return None
    causes, replies = [answer.reason], talk.replies
    if context.area and not replies.selector.speaker:
        causes.append(f'the home has no area "{context.area}"')
    if context.language and not replies.code and not replies.phrasing.lexicon.pack:
        causes.append(f'the language "{context.language}" has no templates')
    return "; ".join(causes)


def _redacted(outcome: Outcome) -> Outcome:
    """What is kept of it has what was done, but no word or value that came from the text."""
    output = outcome.output or dialogue.output([], "")
    calls = [{**call, "slots": {}} for call in output.get("pending") or output["calls"]]
    plain = dialogue.output(calls, "", output["declined"])
    return replace(outcome, redacted=replace(outcome, output=plain, reason=None, exchanges=()))


def _own_frames(outcome: Outcome) -> list[Frame]:
    """Home Assistant's own intents are never taken from here, as they would have no targets."""
    if not outcome.ok or outcome.output.get("declined"):
        return []
    commands = outcome.output.get("commands") or [outcome.output]
    if any(one["intent"] in DECLINED or one["intent"].startswith("Hass") for one in commands):
        return []
    return [Frame(Action(intent=one["intent"], slots=one["params"])) for one in commands]
