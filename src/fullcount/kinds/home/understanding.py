"""From a text to the plans that it asks for. Each way of reading it is tried in turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from fullcount.kinds.home import (
    clauses,
    cues,
    following,
    forms,
    free_text,
    matching,
    plan,
    remarks,
    templates,
    timers,
)
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import (
    Action,
    DeclinedError,
    Delay,
    Form,
    Frame,
    Target,
    UnableError,
)
from fullcount.kinds.home.intents import TIMERS
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.reading import Reading
from fullcount.kinds.home.resolve import Resolver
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


# What a template leaves out of its slots, though it changes what they mean.
_QUALIFYING = frozenset({"percent", "celsius", "fahrenheit"})


@dataclass(frozen=True)
class Understood:
    plans: Sequence[Plan] = ()
    declined: DeclinedError | None = None
    # What a reply that asks "Which one?" leaves open.
    question: Turn | None = None

    @property
    def is_final(self) -> bool:
        """What a thing cannot do is no reason to look for another meaning."""
        return self.declined is None or isinstance(self.declined, UnableError)

    def marked(self, *added: Form) -> "Understood":
        plans = [replace(one, frame=one.frame.marked(*added)) for one in self.plans]
        question = self.question and replace(
            self.question, frames=[frame.marked(*added) for frame in self.question.frames]
        )
        return replace(self, plans=plans, question=question)


@dataclass(frozen=True)
class Understanding:
    resolver: Resolver
    taught: Taught
    # Home Assistant's code for the language, if it has templates for it.
    code: str | None
    last: Turn | None = None
    # Set where the text is a part of a longer one: what the rest of that named.
    mentioned: Target | None = None
    is_delayed: bool = False

    def of(self, text: str) -> Understood:
        if len(text) > MOST_CHARACTERS:
            why = f"a command has at most {MOST_CHARACTERS} characters"
            return Understood(declined=DeclinedError("not_a_command", why))
        said = Reading(text, self.resolver.names)
        found = self._by_examples(said) or self._by_attempts(said)
        is_plain = forms.is_plain(said, self.resolver.names.lexicon.wording)
        return found if is_plain else found.marked(Form.INDIRECT)

    def planned(self, frame: Frame) -> Plan:
        resolver = self.resolver
        return plan.make(frame, resolver.select(frame), resolver.snapshot, resolver.speaker)

    @property
    def _thread(self) -> Turn | None:
        """The last turn, unless it only asked a question, which any other command drops."""
        return self.last if self.last and self.last.open_frame is None else None

    def _by_examples(self, said: Reading) -> Understood | None:
        after = self.last.text if self.last else None
        try:
            frames = self.taught.frames(said, self.resolver.speaker, after)
            if not frames:
                return None
            is_answer = self.taught.follows(said, after)
            if not is_answer:
                # With a question open, it may be the answer that was taught for another one.
                doubts = [Form.BY_ANALOGY] if self.last and not self._thread else []
                frames = [one.marked(forms.of_words(said, one, True), *doubts) for one in frames]
            return self._resolved(frames)
        except DeclinedError as error:
            return Understood(declined=error)

    def _by_attempts(self, said: Reading) -> Understood:
        refusals = []
        for attempt in self._attempts(said):
            try:
                if found := attempt():
                    _check_not_retracted(said, found)
            except DeclinedError as error:
                found = Understood(declined=error)
            if found and found.is_final:
                return found
            refusals += [found] if found else []
        nothing = Understood(declined=DeclinedError("not_a_command", "nothing is asked for"))
        return max(refusals or [nothing], key=_telling)

    def _attempts(self, said: Reading) -> Iterator[Callable[[], Understood | None]]:
        names = self.resolver.names
        # A template takes "the door" for a garage door, though a lock may be meant.
        is_any_door = [term.kind for piece in said.pieces for term in piece.terms] == ["door"]
        is_any_door &= "open" in said.cues and bool(names.of_domains(["lock"]))
        code = None if is_any_door else self.code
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
            if (
                is_first
                and (found := matched())
                and not templates.has_open_slot(found.frame.action)
            ):
                yield lambda: self._by_templates(said, matched())
            yield lambda: self._by_cues(said)
            for frame in free_text.readings(said, names):
                yield partial(self._with_free_text, frame, matched)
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
        first, second = (replace(self, mentioned=Target()).of(said.quote(side)) for side in sides)
        # "Set a timer and then turn off the oven" may mean when it rings.
        is_delayed = any(step.intent in TIMERS for one in first.plans for step in one.steps)
        if (
            first.declined
            or second.declined
            or is_delayed
            or _has_delay([*first.plans, *second.plans])
        ):
            return None
        return Understood([*first.plans, *second.plans])

    def _without_remark(self, split: remarks.Split) -> Understood | None:
        names, order = self.resolver.names, Reading(split.order, self.resolver.names)
        is_named = any(piece.terms and not piece.cues & cues.VERBS for piece in order.pieces)
        is_vague = not (is_named or order.cues & (cues.TOPICS | {"next", "previous"}))
        last = None if split.mentioned.terms else self.last
        found = replace(self, mentioned=split.mentioned, last=last).of(split.order)
        steps = [step for one in found.plans for step in one.steps]
        is_copied = "it" in order.cues and any("item" in step.slots for step in steps)
        if found.declined or is_copied:
            return None
        meant = matching.match(names, split.mentioned, set(names.home.thing)).ids
        is_meant = split.mentioned.terms and all(s.thing and s.thing.id in meant for s in steps)
        is_lost = is_vague and not (is_meant or (last and "it" in order.cues))
        return None if is_lost else found.marked(Form.INDIRECT)

    def _by_cues(self, said: Reading) -> Understood:
        names = self.resolver.names
        was_timer = self.last is not None and self.last.frames[-1].action.intent in TIMERS
        if timers.is_about_timer(said) or (was_timer and timers.is_more_time(said)):
            step = timers.step(said, names)
            return self._resolved([Frame(Action(intent=step.intent, slots=step.slots))])
        if special := self._topic(said) or self._delayed(said):
            return special
        found = clauses.account(said, names.lexicon.pack)
        last = self.last if len(found.frames) == 1 else None
        if last and (frames := following.answered(last, found.frames[0], names)):
            return self._resolved(frames)
        first, *rest = following.with_kinds(
            [f.marked(forms.of_cues(f)) for f in found.frames], names
        )
        mentioned = [self.mentioned] if self.mentioned and self.mentioned.terms else found.mentioned
        return self._resolved([following.placed(first, mentioned, names), *rest], True)

    def _with_free_text(self, frame: Frame, matched: Callable[[], Matched | None]) -> Understood:
        """A template goes first unless it takes in more words, as it may know more of them."""
        slot = "item" if "item" in frame.action.slots else "search_query"
        if (own := frame.action.slots.get(slot)) and (found := matched()):
            action, target = found.frame.action, found.frame.target
            if slot in action.slots and action.slots[slot] in own:
                frame = Frame(action, target if frame.target.is_empty else frame.target)
        return self._resolved([frame])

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
        target = replace(clauses.target_of(said.pieces), cues=frozenset())
        if topic == "weather":
            is_outside = not target.spelt & self.resolver.names.of_domains(["weather"])
            target = Target() if is_outside else target
        elif target.terms or found & cues.VERBS - {"cancel", "stop"}:
            return None
        return self._resolved([Frame(Action(intent=_TOPICS[topic]), target)])

    def _delayed(self, said: Reading) -> Understood | None:
        """With a delay, Home Assistant keeps the command, and sends it back when it is due."""
        pieces = said.pieces
        for at, length in enumerate(pieces):
            marks = [piece for piece in pieces[max(at - 1, 0) : at + 2] if "delay" in piece.cues]
            if length.seconds and marks:
                start, end = min(marks[0].start, length.start), max(marks[0].end, length.end)
                command = f"{said.text[:start].strip(' ,，')} {said.text[end:].strip(' ,，')}"
                slots = timers.length_slots(said, length, self.resolver.names)
                return self._for_later(Delay(slots, command.strip(" .!。")))
        return None

    def _for_later(self, delay: Delay) -> Understood:
        if self.is_delayed:
            raise DeclinedError("unsupported", "a command can be delayed only once")
        inner = replace(self, last=None, is_delayed=True, mentioned=Target()).of(delay.words)
        if error := inner.declined:
            raise error if inner.is_final else DeclinedError(error.declined, error.why)
        frames = (replace(one.frame.marked(Form.DELAYED), delay=delay) for one in inner.plans)
        return Understood(
            [replace(one, frame=f) for one, f in zip(inner.plans, frames, strict=True)]
        )

    def _by_templates(self, said: Reading, found: Matched | None) -> Understood | None:
        names = self.resolver.names
        if found is None:
            return None
        frame, slots = found.frame, dict(found.frame.action.slots)
        if command := slots.pop("conversation_command", None):
            return self._for_later(Delay(slots, command))
        label = slots.get("name") if frame.action.intent in TIMERS else None
        if label and all(
            (p.is_empty or p.cues & {"it", "verb"}) and "aside" not in p.cues
            for p in Reading(label, names).pieces
        ):
            return None
        words = slots.get("search_query") if names.lexicon.pack else None
        if words and free_text.is_barred(
            frame.action.intent or "", Reading(words, names).pieces, said
        ):
            return None
        kinds = {term.kind or "" for piece in said.pieces for term in piece.terms}
        qualifiers = said.cues & _QUALIFYING | kinds & {"heating", "cooling"}
        frame = replace(frame, action=replace(frame.action, cues=frozenset(qualifiers)))
        return self._resolved([frame.marked(forms.of_words(said, frame, found.has_verb))])

    def _resolved(self, frames: Sequence[Frame], may_follow: bool = False) -> Understood:
        """All of them or none."""
        frames, plans, thread = list(frames), list[Plan](), self._thread
        before, things = (thread.frames[-1], thread.things) if thread else (None, ())
        for at, frame in enumerate(frames):
            if may_follow:
                frame = following.completed(frame, before, things, self.resolver.names)
            frames[at] = before = frame
            try:
                plans.append(self.planned(frame))
            except DeclinedError as error:
                offered = [thing.id for thing in error.candidates]
                is_open = offered or (error.declined == "ambiguous" and frame.target.is_empty)
                return Understood((), error, Turn(frames, offered, at) if is_open else None)
            things = [thing.id for thing in plans[-1].selection.things]
        plan.check_agree(plans, self.resolver.snapshot)
        return Understood(plans)


def _check_not_retracted(said: Reading, found: Understood) -> None:
    """Both ways of reading pass over a "never mind"."""
    steps = [step for one in found.plans for step in one.steps]
    is_retracted = any("nevermind" in piece.cues for piece in said.pieces[1:])
    if is_retracted and any(s.thing and not s.slots.keys() & templates.FREE_TEXT for s in steps):
        raise clauses.refused("correction", said.text)


def _has_delay(plans: Sequence[Plan]) -> bool:
    return any(one.frame.delay for one in plans)


def _telling(found: Understood) -> int:
    return _TELLING.index(found.declined.declined) if found.declined else 0
