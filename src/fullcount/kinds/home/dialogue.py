"""One turn: read the text, plan it, put it to the policy, and say the result.

A sensitive step takes two turns. The first keeps its calls, and a yes in the second gives them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fullcount.kinds.home import plan, policy
from fullcount.kinds.home.conversations import CONFIRMED_WITHIN_S, Pending, Turn
from fullcount.kinds.home.door_code import DoorCode
from fullcount.kinds.home.frame import DeclinedError, ForeignError
from fullcount.kinds.home.intents import CONFIRM, HARMLESS
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.replies import Replies
from fullcount.kinds.home.understanding import Understanding
from fullcount.language import answers


class Answer(NamedTuple):
    output: dict[str, Any]
    # What the conversation is to remember.
    turn: Turn | None = None
    reason: str | None = None
    # Whether nothing here knew what the text was about.
    is_unread: bool = False
    # Whether it is surely not about the house.
    is_foreign: bool = False


def output(
    calls: Sequence[Mapping[str, Any]], reply: str, declined: str | None = None
) -> dict[str, Any]:
    """The calls are copies, since a caller may change them and a conversation may keep them."""
    made = [{**call, "slots": {**call["slots"]}, "targets": [*call["targets"]]} for call in calls]
    if declined == CONFIRM:
        return {"calls": [], "pending": made, "reply": reply, "declined": declined}
    return {"calls": made, "reply": reply, "declined": declined}


@dataclass(frozen=True)
class Dialogue:
    understanding: Understanding
    replies: Replies
    language: str | None
    # The time on the conversations' clock.
    now: float
    confirms: bool
    code: DoorCode | None

    def answer(self, text: str) -> Answer:
        last = self.understanding.situation.last
        if last and last.pending and self.now <= last.pending.until:
            return self._after_question(text, last, last.pending)
        return self._command(text)

    def given(self, plans: Sequence[Plan], text: str) -> Answer:
        """The one way from plans to calls."""
        frames, snapshot = [one.frame for one in plans], self.replies.selector.snapshot
        try:
            allowed = policy.allow(plans, self.replies.doors)
            calls, reply = self.replies.calls(allowed), self.replies.done(allowed)
        except DeclinedError as error:
            offered = [thing.id for thing in error.candidates]
            return self._declined(error, Turn(frames, offered, error.at, text) if offered else None)
        things = dict.fromkeys(thing.id for one in plans for thing in one.spoken_of(snapshot))
        turn = None if frames[0].delay else Turn(frames, [*things], text=text)
        if not (turn and allowed.to_confirm and (self.confirms or self.code)):
            return Answer(output(calls, reply), turn)
        question = self.replies.question(allowed, text, needs_code=bool(self.code))
        pending = Pending(plans, calls, question, reply, self.now + CONFIRMED_WITHIN_S)
        return self._asking(replace(turn, pending=pending), pending)

    def _command(self, text: str) -> Answer:
        found = self.understanding.of(text)
        if not (error := found.declined):
            return self.given(found.plans, text)
        answer = self._declined(error, found.question and replace(found.question, text=text))
        is_foreign = isinstance(error, ForeignError)
        return answer._replace(is_unread=not found.is_resolved, is_foreign=is_foreign)

    def _after_question(self, text: str, last: Turn, pending: Pending) -> Answer:
        lexicon, said = self.replies.phrasing.lexicon, answers.of(text, self.language)
        is_code = self.code is not None and self.code.is_said(text, lexicon)
        if said == "no" and not is_code:
            return self._refused("the answer was no", "not_confirmed")
        if self.code is None:
            return self._confirmed(last, pending) if said == "yes" else self._command(text)
        if said == "yes" and not is_code:
            return self._asking(last, pending)
        # A new command drops the question. Nothing else may tell a wrong code from the right one.
        other = None if is_code else self._command(text)
        if other and (_is_action(other) or not self.code.is_try(text, lexicon)):
            return other
        if self.code.accepts(text, lexicon):
            return self._confirmed(last, pending)
        if self.code.is_paused:
            return self._refused("too many codes were wrong", "codes_paused")
        return self._refused("the code was wrong", "wrong_code")

    def _confirmed(self, last: Turn, pending: Pending) -> Answer:
        """The house may have changed since the question, so what it asked has to hold still."""
        try:
            plans = [self._again(one) for one in pending.plans]
            calls = self.replies.calls(policy.allow(plans, self.replies.doors))
        except DeclinedError as error:
            return self._declined(error, None)
        if _reach(calls) != _reach(pending.calls):
            return self._refused("the home has changed since the question", "not_confirmed")
        return Answer(output(pending.calls, pending.reply), replace(last, pending=None))

    def _again(self, old: Plan) -> Plan:
        selector = self.replies.selector
        if not all(thing.id in selector.names.home.thing for thing in old.selection.things):
            raise DeclinedError("unknown", "a thing has left the home since the question")
        return plan.make(old.frame, old.selection, selector.snapshot, selector.speaker)

    def _asking(self, turn: Turn, pending: Pending) -> Answer:
        if self.code:
            self.code.note_asked()
        asked = output(pending.calls, pending.question, CONFIRM)
        return Answer(asked, turn, "opening a door waits for a yes")

    def _refused(self, why: str, reply: str) -> Answer:
        return self._declined(DeclinedError("not_a_command", why, reply=reply), None)

    def _declined(self, error: DeclinedError, question: Turn | None) -> Answer:
        return Answer(output([], self.replies.declined(error), error.declined), question, error.why)


def _is_action(answer: Answer) -> bool:
    return bool(answer.output["calls"] or answer.turn)


def _reach(calls: Sequence[Mapping[str, Any]]) -> list[tuple[str, list[str]]]:
    return [(call["intent"], call["targets"]) for call in calls if call["intent"] not in HARMLESS]
