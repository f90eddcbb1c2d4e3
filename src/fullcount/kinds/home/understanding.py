"""From a text to the steps that it asks for. Each way of reading it is tried in turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from fullcount.kinds.home import (
    clauses,
    cues,
    following,
    free_text,
    matching,
    plain_order,
    remarks,
    templates,
    timers,
)
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.intents import BUILT_IN, HARMLESS, TARGETLESS, TIMERS
from fullcount.kinds.home.reading import Reading
from fullcount.kinds.home.request import DeclinedError, Request, Step, Wanted, Wish
from fullcount.kinds.home.targets import Chooser
from fullcount.kinds.home.taught import Taught
from fullcount.kinds.home.templates import Matched

# No command is this long, and matching templates against a longer text takes seconds.
MOST_CHARACTERS = 400
_TOPICS = {
    "clock": "HassGetCurrentTime",
    "date": "HassGetCurrentDate",
    "weather": "HassGetWeather",
    "nevermind": "HassNevermind",
}
# Of several refusals, the one that says most about what went wrong.
_TELLING = ("not_a_command", "unknown", "unsupported", "ambiguous")


@dataclass(frozen=True)
class Understood:
    # For each request, its steps.
    steps: Sequence[Sequence[Step]] = ()
    declined: DeclinedError | None = None
    turn: Turn | None = None
    # The key of Home Assistant's own reply, where a template read the text.
    response: str | None = None


@dataclass(frozen=True)
class Understanding:
    chooser: Chooser
    taught: Taught
    # Home Assistant's code for the language, if it has templates for it.
    code: str | None
    last: Turn | None = None
    # Set where the text is a part of a longer one: what the rest of that named.
    mentioned: Wanted | None = None

    def of(self, text: str) -> Understood:
        if len(text) > MOST_CHARACTERS:
            why = f"a command has at most {MOST_CHARACTERS} characters"
            return Understood(declined=DeclinedError("not_a_command", why))
        said, refusals = Reading(text, self.chooser.names), []
        try:
            if requests := self.taught.requests(said):
                return self._resolved(requests)
        except DeclinedError as error:
            return Understood(declined=error)
        for attempt in self._attempts(said):
            try:
                if found := attempt():
                    self._check_ordered(said, found)
            except DeclinedError as error:
                found = Understood(declined=error)
            if found and not found.declined:
                return found
            refusals += [found] if found else []
        nothing = Understood(declined=DeclinedError("not_a_command", "nothing is asked for"))
        return max(refusals or [nothing], key=_telling)

    def _attempts(self, said: Reading) -> Iterator[Callable[[], Understood | None]]:
        names = self.chooser.names
        # A template takes a name alone for "turn it on", which is a fair guess only for a light.
        is_bare = names.lexicon.pack and all(p.spelt or p.cues == {"article"} for p in said.pieces)
        is_light = all(one.startswith("light.") for piece in said.pieces for one in piece.spelt)
        # And it takes "the door" for a garage door, though a lock may be meant.
        is_any_door = [term.kind for piece in said.pieces for term in piece.terms] == ["door"]
        is_any_door &= "open" in said.cues and bool(names.of_domains(["lock"]))
        code = None if (is_bare and not is_light) or is_any_door else self.code
        matched = cache(lambda: templates.read(said.text, code, names) if code else None)
        # Some templates take "warmer by two degrees" for a setting of two degrees.
        is_sized = any("by" in a.cues and b.is_value for a, b in pairwise(said.pieces))
        is_change = bool(said.cues & cues.DIRECTIONS) and is_sized
        if names.lexicon.pack:
            # A template knows nothing of the last turn, and its open slots swallow anything.
            is_first = not (names.lexicon.wording.leads or self.last or is_change)
            is_first |= timers.is_about_timer(said)
            # A template does not hear the question in "door shut?".
            is_asked = said.text.rstrip().endswith(clauses.QUESTION_MARKS)
            is_first &= not is_asked or bool(said.cues & {"verb", "polite", "ask", "timer"})
            if is_first and (found := matched()) and not templates.has_open_slot(found[0].wish):
                yield lambda: self._by_templates(said, matched())
            yield lambda: self._by_cues(said)
            for request in free_text.readings(said, names):
                yield partial(self._with_free_text, request, matched)
            other = Reading(said.text, names, names_first=True)
            if other.pieces != said.pieces:
                yield lambda: self._by_cues(other)
        if not (is_change and said.cues & {"degrees", "temperature"}):
            yield lambda: self._by_templates(said, matched())
        if (language := names.lexicon.pack) and self.mentioned is None:
            yield lambda: self._by_parts(said)
            for split in remarks.splits(said, language):
                yield partial(self._without_remark, split)
        if any(piece.is_unknown for piece in said.pieces) and said.with_misheard_names():
            yield lambda: self._by_cues(said)

    def _by_parts(self, said: Reading) -> Understood | None:
        """A timer or a question about the time, joined to another command."""
        joints = [at for at, piece in enumerate(said.pieces[:-1]) if "and" in piece.cues]
        if len(joints) != 1 or not joints[0] or not said.cues & cues.TOPICS - {"nevermind"}:
            return None
        sides = said.pieces[: joints[0]], said.pieces[joints[0] + 1 :]
        first, second = (replace(self, mentioned=Wanted()).of(said.quote(side)) for side in sides)
        # "Set a timer and then turn off the oven" may mean when it rings.
        is_delayed = any(step.intent in TIMERS for some in first.steps for step in some)
        if first.declined or second.declined or is_delayed:
            return None
        return Understood([*first.steps, *second.steps])

    def _without_remark(self, split: remarks.Split) -> Understood | None:
        """A door opens only for a text whose every word was read."""
        names, order = self.chooser.names, Reading(split.order, self.chooser.names)
        is_named = any(piece.terms and not piece.cues & cues.VERBS for piece in order.pieces)
        is_vague = not (is_named or order.cues & (cues.TOPICS | {"next", "previous"}))
        last = None if split.mentioned.terms else self.last
        found = replace(self, mentioned=split.mentioned, last=last).of(split.order)
        steps = [step for some in found.steps for step in some]
        is_copied = "it" in order.cues and any("item" in step.slots for step in steps)
        if found.declined or is_copied or any(map(self.chooser.is_sensitive, steps)):
            return None
        meant = matching.match(names, split.mentioned, set(names.home.thing)).ids
        is_meant = split.mentioned.terms and all(s.thing and s.thing.id in meant for s in steps)
        return None if is_vague and not (is_meant or (last and "it" in order.cues)) else found

    def _by_cues(self, said: Reading) -> Understood:
        names = self.chooser.names
        was_timer = self.last is not None and self.last.requests[-1].wish.intent in TIMERS
        if timers.is_about_timer(said) or (was_timer and timers.is_more_time(said)):
            step = timers.step(said, names)
            return self._resolved([Request(Wish(intent=step.intent, slots=step.slots))])
        if special := self._topic(said) or self._delayed(said):
            return special
        found = clauses.account(said, names.lexicon.pack)
        last = self.last if len(found.requests) == 1 else None
        if last and (requests := following.answered(last, found.requests[0], names)):
            return self._resolved(requests)
        first, *rest = following.with_kinds(found.requests, names)
        mentioned = [self.mentioned] if self.mentioned and self.mentioned.terms else found.mentioned
        return self._resolved([following.placed(first, mentioned, names), *rest], True)

    def _with_free_text(self, request: Request, matched: Callable[[], Matched]) -> Understood:
        """A template goes first unless it takes in more words, as it may know more of them."""
        slot = "item" if "item" in request.wish.slots else "search_query"
        if (own := request.wish.slots.get(slot)) and (found := matched()):
            wish, wanted = found[0]
            if slot in wish.slots and wish.slots[slot] in own:
                request = Request(wish, wanted if request.wanted.is_empty else request.wanted)
        return self._resolved([request])

    def _topic(self, said: Reading) -> Understood | None:
        """The time, the date, the weather, or "never mind"."""
        found = said.cues
        topic = next((topic for topic in _TOPICS if topic in found), None)
        if (
            topic is None
            or "verb" in found
            or "remark" in said.pieces[0].cues
            or any(p.is_unknown for p in said.pieces)
        ):
            return None
        wanted = replace(clauses.wanted(said.pieces), cues=frozenset())
        if topic == "weather":
            is_outside = not wanted.spelt & self.chooser.names.of_domains(["weather"])
            wanted = Wanted() if is_outside else wanted
        elif wanted.terms or found & cues.VERBS - {"cancel", "stop"}:
            return None
        return self._resolved([Request(Wish(intent=_TOPICS[topic]), wanted)])

    def _delayed(self, said: Reading) -> Understood | None:
        """With a delay, Home Assistant keeps the command, and sends it back when it is due."""
        pieces = said.pieces
        for at, length in enumerate(pieces):
            marks = [piece for piece in pieces[max(at - 1, 0) : at + 2] if "delay" in piece.cues]
            if length.seconds and marks:
                start, end = min(marks[0].start, length.start), max(marks[0].end, length.end)
                command = f"{said.text[:start].strip(' ,，')} {said.text[end:].strip(' ,，')}"
                slots = timers.length_slots(said, length, self.chooser.names)
                return self._for_later({**slots, "conversation_command": command.strip(" .!。")})
        return None

    def _for_later(self, slots: dict[str, object]) -> Understood:
        """Its words have to be understood now. Which things they mean is settled when it is due."""
        command = str(slots["conversation_command"])
        inner = replace(self, last=None).of(command)
        if error := inner.declined:
            pieces = Reading(command, self.chooser.names).pieces
            is_plain = all(p.cues or all(t.kind for t in p.terms) for p in pieces)
            is_known = is_plain and not any(piece.is_unknown for piece in pieces)
            if error.declined != "unknown" or not is_known:
                raise DeclinedError(error.declined, error.why)
        if any(not step.thing or step.intent in HARMLESS for some in inner.steps for step in some):
            raise DeclinedError("unsupported", "that cannot be left for later")
        return Understood([[Step("HassStartTimer", slots)]])

    def _by_templates(self, said: Reading, found: Matched) -> Understood | None:
        names = self.chooser.names
        if found is None:
            return None
        request, response = found
        slots = request.wish.slots
        if "conversation_command" in slots:
            return self._for_later(dict(slots))
        label = slots.get("name") if request.wish.intent in TIMERS else None
        if label and all(
            (p.is_empty or p.cues & {"it", "verb"}) and "aside" not in p.cues
            for p in Reading(label, names).pieces
        ):
            return None
        words = slots.get("search_query") if names.lexicon.pack else None
        if words and free_text.is_barred(
            request.wish.intent or "", Reading(words, names).pieces, said
        ):
            return None
        return replace(self._resolved([request]), response=response)

    def _resolved(self, requests: Sequence[Request], may_follow: bool = False) -> Understood:
        """All of them or none."""
        requests, steps = list(requests), list[list[Step]]()
        is_thread = self.last is not None and self.last.open_request is None
        before = self.last.requests[-1] if self.last else None
        things = list(self.last.things) if self.last and is_thread else []
        for at, request in enumerate(requests):
            if may_follow:
                request = following.completed(request, before, things, self.chooser.names)
            requests[at] = before = request
            try:
                steps.append(self._steps(request))
                self._check_borrowed(request, steps[-1], things)
            except DeclinedError as error:
                offered = [thing.id for thing in error.candidates]
                is_open = offered or (error.declined == "ambiguous" and request.wanted.is_empty)
                turn = Turn(requests, offered, at) if is_open else None
                return Understood(declined=error, turn=turn)
            things = [step.thing.id for step in steps[-1] if step.thing]
        _check_agree([step for some in steps for step in some])
        every = dict.fromkeys(step.thing.id for some in steps for step in some if step.thing)
        return Understood(steps, turn=Turn(requests, list(every)))

    def _check_borrowed(self, request: Request, steps: Sequence[Step], before: list[str]) -> None:
        """What was said of a lamp or a blind does not go on to unlock a door."""
        names = self.chooser.names
        is_about_doors = set(before) <= names.entrances | names.of_domains(["lock"])
        is_borrowed = "borrowed" in request.wish.cues and not is_about_doors
        # A template's HassTurnOn was "open" for a blind, and would be "lock" for a lock.
        kinds = {names.home.thing[one].kind for one in before if one in names.home.thing}
        kinds |= {step.thing.kind for step in steps if step.thing}
        is_reversed = request.wish.intent and len(kinds) > 1 and "lock" in kinds
        if is_borrowed and (is_reversed or any(map(self.chooser.is_sensitive, steps))):
            raise DeclinedError("unsupported", "this has to be asked for in its own words")

    def _check_ordered(self, said: Reading, found: Understood) -> None:
        """Templates take "door open?" for an order, and both ways read past a "never mind"."""
        steps = [step for some in found.steps for step in some]
        is_retracted = any("nevermind" in piece.cues for piece in said.pieces[1:])
        if is_retracted and any(
            step.thing and not step.slots.keys() & templates.FREE_TEXT for step in steps
        ):
            raise clauses.refused("correction", said.text)
        is_sensitive = any(map(self.chooser.is_sensitive, steps))
        if is_sensitive and not plain_order.is_plain(said, self.chooser.names.lexicon.wording):
            why = "a door opens only for a plain order"
            raise DeclinedError("not_a_command", why, reply="not_plain")

    def _steps(self, request: Request) -> list[Step]:
        intent = request.wish.intent
        if intent and (intent in TARGETLESS or intent not in BUILT_IN):
            return [Step(intent, request.wish.slots)]
        if intent == "HassGetWeather" and request.wanted.is_empty:
            # Home Assistant takes its first weather entity, and so does this.
            first = min(self.chooser.names.of_domains(["weather"]), default=None)
            if first:
                return [Step(intent, {}, self.chooser.names.home.thing[first])]
        return self.chooser.steps(request)


def _telling(found: Understood) -> int:
    return _TELLING.index(found.declined.declined) if found.declined else 0


def _check_agree(steps: Sequence[Step]) -> None:
    """Home Assistant starts several calls together, so their order cannot be relied on."""
    switched = {
        (s.thing.id, s.intent) for s in steps if s.thing and s.intent.startswith("HassTurn")
    }
    if len(switched) > len({id_ for id_, _ in switched}):
        raise DeclinedError("unsupported", "one thing is to be both on and off")
