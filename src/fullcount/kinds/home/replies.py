"""Say what was allowed: the calls for Home Assistant, and a short reply that is true."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from fullcount.core.home import Thing
from fullcount.kinds.home import groups, later, templates
from fullcount.kinds.home.frame import DeclinedError, Step, Unable, UnableError
from fullcount.kinds.home.intents import GET_DATE, HARMLESS, OFF, ON, OPENED, STARTED
from fullcount.kinds.home.phrasing import Phrasing
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.policy import Allowed, Doors
from fullcount.kinds.home.questions import events, facts, forecast, lists
from fullcount.kinds.home.questions.answers import Answers
from fullcount.kinds.home.selection import Selector

Call = dict[str, Any]
_BY_DOMAIN = {
    **{(ON, domain): "opened" for domain in OPENED},
    **{(OFF, domain): "closed" for domain in OPENED},
    **{(ON, domain): "started" for domain in STARTED},
    (ON, "lock"): "locked",
    (OFF, "lock"): "unlocked",
}
# These are told by what they hold, and not by their states.
_BY_CONTENTS = {"todo": lists.answer, "calendar": events.answer, "weather": forecast.answer}
# Home Assistant's own replies to these need what only it knows.
_NEEDS_ITS_DATA = ("HassTimerStatus", "HassCancelAllTimers", "HassMediaSearchAndPlay")


@dataclass(frozen=True)
class Replies:
    selector: Selector
    doors: Doors
    # Home Assistant's code for the language. Its replies serve a language whose pack has none.
    code: str | None

    @functools.cached_property
    def phrasing(self) -> Phrasing:
        return Phrasing(self.selector.names.home, self.selector.names.lexicon)

    @functools.cached_property
    def _answers(self) -> Answers:
        return Answers(self.selector.snapshot, self.phrasing)

    def calls(self, allowed: Allowed) -> list[Call]:
        """Each names one entity by its id, so that it cannot reach past its `targets`."""
        steps = [step for plan in allowed.plans for step in plan.steps]
        if allowed.plans[0].frame.delay:
            steps = later.timers(allowed.plans, self.selector, self.code)
        made = (
            {
                "intent": step.intent,
                "slots": {**step.slots, **({"name": step.thing.id} if step.thing else {})},
                "targets": groups.targets(self.selector.snapshot, step.thing) if step.thing else [],
            }
            for step in steps
        )
        return list({repr(call): call for call in made}.values())

    def done(self, allowed: Allowed) -> str:
        plans = allowed.plans
        said = [self.phrasing.say("later")] if plans[0].frame.delay else self._sentences(plans)
        said.append(self._answers.each([thing for plan in plans for thing in plan.unaffected]))
        said.append(self._left_out([one for plan in plans for one in plan.left_out]))
        return " ".join(filter(None, dict.fromkeys(said)))

    def question(self, allowed: Allowed, text: str, needs_code: bool) -> str:
        """It names every door that a yes would open."""
        asked: dict[str, list[Thing]] = {}
        for step in allowed.to_confirm:
            assert step.thing
            key = {"lock": "unlock", "cover": "open"}.get(step.thing.kind or "", "work")
            asked.setdefault(f"confirm_{key}", []).append(step.thing)
        named = {key: self.phrasing.named(some, is_whole=True) for key, some in asked.items()}
        if self.phrasing.is_native:
            said = [self.phrasing.say(key, what=what) for key, what in named.items()]
        else:
            said = [f"{text.strip(' .!?')} ({', '.join(named.values())})?"]
        said.insert(0, self._left_out([one for plan in allowed.plans for one in plan.left_out]))
        said += [self.phrasing.say("say_code")] if needs_code else []
        return " ".join(filter(None, said))

    def declined(self, error: DeclinedError) -> str:
        if isinstance(error, UnableError):
            return self._left_out(error.left_out)
        choices = self.phrasing.choices(error.candidates)
        if self.code and not self.phrasing.is_native:
            own = templates.load(self.code).errors
            if error.candidates:
                return f"{own.get('duplicate_targets', '')}: {choices}?"
            if "no_intent" in own and error.reply == error.declined:
                return own["no_intent"]
        return self.phrasing.say(error.reply, choices=choices)

    def _left_out(self, left_out: Sequence[Unable]) -> str:
        alike: dict[tuple[str, tuple[tuple[str, str], ...]], dict[Thing, None]] = {}
        for one in left_out:
            key = "is" if one.why == "unavailable" else one.why
            alike.setdefault((key, tuple(one.values.items())), {})[one.thing] = None
        return " ".join(
            self._answers.each([*things])
            if key == "is"
            else self.phrasing.say(key, what=self.phrasing.named([*things], True), **dict(values))
            for (key, values), things in alike.items()
        )

    def _sentences(self, plans: Sequence[Plan]) -> list[str]:
        """Steps that do the same are spoken of together, but each question by itself."""
        if len(plans) == 1 and (own := self._own(plans[0])):
            return [own]
        alike: dict[tuple[str, object], tuple[Plan, list[Step]]] = {}
        for at, plan in enumerate(plans):
            for step in plan.steps:
                domain = (step.thing.kind or "") if step.thing else ""
                key = "" if step.thing and plan.question else step.intent
                apart = at if step.intent in HARMLESS else step.slots.get("item")
                key = _BY_DOMAIN.get((key, domain), key)
                alike.setdefault((key, apart), (plan, []))[1].append(step)
        return [self._sentence(key, plan, steps) for (key, _), (plan, steps) in alike.items()]

    def _sentence(self, key: str, plan: Plan, steps: Sequence[Step]) -> str:
        things, slots = [*dict.fromkeys(s.thing for s in steps if s.thing)], steps[0].slots
        if plan.question and things:
            domains = {thing.kind or "" for thing in things}
            if len(domains) == 1 and (answer := _BY_CONTENTS.get(min(domains))):
                return " ".join(filter(None, answer(self._answers, plan.question, things)))
            return self._answers.answer(plan.question, things)
        if plan.question and key == GET_DATE:
            return self._answers.the_date(plan.question)
        is_whole = any(map(self.doors.has, things))
        what = self._as_a_whole(plan, things) or self.phrasing.named(things, is_whole)
        key, now = key if self.phrasing.has(key) else "done", self.selector.snapshot.now()
        return self.phrasing.say(key, what=what, now=now, item=slots.get("item", ""))

    def _as_a_whole(self, plan: Plan, things: Sequence[Thing]) -> str | None:
        """Such as "the lights in the den", if they are all of those and none was named."""
        names, first, ids = self.selector.names, things[:1], {thing.id for thing in things}
        if not first or plan.selection.is_named or plan.left_out:
            return None
        area, domain = names.home.area.get(first[0].area or ""), first[0].kind or ""
        alike, key = names.of_domains([domain]), f"{domain}_everywhere"
        if area and ids <= names.in_places([area.id]):
            alike, key = alike & names.in_places([area.id]), f"{domain}_in"
        every = groups.members(self.selector.snapshot, map(names.home.thing.__getitem__, alike))
        if ids != {thing.id for thing in every} or not self.phrasing.has(key):
            return None
        return self.phrasing.say(key, place=area and area.name.lower())

    def _own(self, plan: Plan) -> str | None:
        """Home Assistant's reply, where no pack has one and all that it needs is known."""
        first, snapshot = plan.steps[0], self.selector.snapshot
        things, asked = [s.thing for s in plan.steps if s.thing], first.slots.get("state")
        if not self.code or self.phrasing.is_native or first.intent in _NEEDS_ITS_DATA:
            return None
        found = [facts.is_in([asked], thing, snapshot) if asked else True for thing in things]
        is_unsure = None in found or not all(map(self._answers.worded, things))
        # Its replies may cut a list short, and speak of a whole room.
        is_long = len(things) > 1 and any(map(self.doors.has, things))
        is_unsure |= any(thing.kind in ("todo", "calendar") for thing in things)
        if (first.intent in HARMLESS and (is_unsure or is_long)) or plan.left_out:
            return None
        written = templates.load(self.code).responses.get(first.intent, {})
        # Only a template knows which of a question's replies answers it.
        usual = "" if plan.frame.action.question else "default"
        source = written.get(plan.frame.response or usual)
        return None if source is None else self._rendered(source, plan, things, found)

    def _rendered(
        self, source: str, plan: Plan, things: Sequence[Thing], found: Sequence[bool | None]
    ) -> str | None:
        """`found` tells of each thing whether it is in the state that was asked about."""
        shown = [self._as_state(thing) for thing in things]
        query = {
            "matched": [one for one, is_so in zip(shown, found, strict=True) if is_so],
            "unmatched": [one for one, is_so in zip(shown, found, strict=True) if not is_so],
        }
        now = self.selector.snapshot.now()
        slots = {**plan.steps[0].slots, "time": now.time(), "date": now.date()}
        slots |= {"name": shown[0].name, **self._places(things[0])} if shown else {}
        try:
            said = _compiled(source).render(slots=slots, query=query, state=next(iter(shown), None))
        except Exception:
            # They are written for Home Assistant's own functions, and may raise anything.
            return None
        return " ".join(said.split())

    def _places(self, thing: Thing) -> dict[str, str]:
        home = self.selector.names.home
        area = home.area.get(thing.area or "")
        floor = home.floor.get(area.floor or "") if area else None
        return {slot: one.name for slot, one in (("area", area), ("floor", floor)) if one}

    def _as_state(self, thing: Thing) -> SimpleNamespace:
        state = self.selector.snapshot.state(thing)
        return SimpleNamespace(
            name=thing.name,
            domain=thing.kind,
            state=state.value,
            state_with_unit=self._answers.worded(thing),
            attributes=dict(state.attributes),
        )


@functools.cache
def _compiled(source: str) -> Any:
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment().from_string(source)
