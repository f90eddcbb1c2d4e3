"""From a text to plans: each proposer reads it, and the cheapest reading wins."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fullcount.kinds.home import (
    clauses,
    costs,
    cues,
    features,
    following,
    forms,
    learned,
    network,
    patterns,
    plan,
    ranking,
    templates,
)
from fullcount.kinds.home.actions import SCALES
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import DeclinedError, Delay, Form, Frame
from fullcount.kinds.home.intents import TIMERS
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.resolve import Resolver
from fullcount.kinds.home.tagging import Span, Tagged, cues_of, target_of
from fullcount.kinds.home.taught import Taught
from fullcount.kinds.home.verbs import verbs_of

# No command is this long, and matching templates against a longer text takes seconds.
MOST_CHARACTERS = 400
# Each is looked for among all the home's things.
_MOST_FRAMES = 12
# A verb that is less likely than this could not win.
_LEAST_LIKELY = 0.03
# Templates take a millisecond or two, which a reading that costs less than this may spare.
_SURE = 1.0
_SETTINGS = {scale.slot for scale in SCALES.values()}
_LEARNED = (*features.COMMANDS, "bare")


@dataclass(frozen=True)
class Understanding:
    resolver: Resolver
    taught: Taught
    # Home Assistant's code for the language, if it has templates for it.
    code: str | None
    last: Turn | None = None
    is_delayed: bool = False

    def of(self, text: str) -> Reading:
        if len(text) > MOST_CHARACTERS:
            return _no_command(f"a command has at most {MOST_CHARACTERS} characters")
        said = Tagged(text, self._names)
        found = self._by_example(said) or self._as_answer(said) or self._ranked(said)
        is_plain = forms.is_plain(said, self._names.lexicon.wording)
        return found if is_plain else found.marked(Form.INDIRECT)

    def command(self, said: Tagged, spans: Sequence[Span]) -> Command:
        is_asked = said.is_asked and spans[-1] is said.spans[-1]
        return Command(said, spans, network.guess(spans, self._names, is_asked, bool(self.last)))

    def planned(self, frame: Frame) -> Plan:
        resolver = self.resolver
        return plan.make(frame, resolver.select(frame), resolver.snapshot, resolver.speaker)

    @property
    def _names(self) -> Names:
        return self.resolver.names

    @property
    def _thread(self) -> Turn | None:
        """The last turn, unless it only asked a question, which any other command drops."""
        return self.last if self.last and self.last.open_frame is None else None

    def _by_example(self, said: Tagged) -> Reading | None:
        """What a user has taught costs nothing, and so needs no rival."""
        after = self.last.text if self.last else None
        try:
            frames = self.taught.frames(said, self.resolver.speaker, after)
        except DeclinedError as error:
            return Reading(declined=error)
        if frames and not self.taught.follows(said, after):
            # With a question open, it may be the answer that was taught for another one.
            doubts = [Form.BY_ANALOGY] if self.last and not self._thread else []
            frames = [one.marked(forms.of_words(said, one, True), *doubts) for one in frames]
        return self._tried(lambda: frames) if frames else None

    def _as_answer(self, said: Tagged) -> Reading | None:
        if not self.last or self._thread:
            return None
        if any(span.is_unknown for span in said.spans):
            said = Tagged(said.text, self._names, mishears=True)
        frames = following.answered(self.last, said.spans, self._names)
        return self._tried(lambda: frames) if frames else None

    def _ranked(self, said: Tagged) -> Reading:
        nothing, prices = _no_command("nothing is asked for"), costs.load()
        if not (self._names.lexicon.pack and said.spans):
            return self._by_template(said, None) or nothing
        whole = self.command(said, said.spans)
        chances = whole.guess.verbs
        talk = costs.doubt(chances["talk"] + chances["other"]) + prices.no_command
        readings, price = [replace(nothing, cost=talk, doubt=talk)], 0.0
        if heard := self._misheard(said):
            readings += self._by_network(heard, prices.misheard)
            is_named = any(t.is_misheard for span in heard.having("target") for t in span.terms)
            price = prices.near_name * is_named
        readings += self._by_network(whole, price)
        by_patterns = list(self._by_patterns(whole))
        so_far = ranking.best([*readings, *by_patterns])
        is_led = self._names.lexicon.wording.leads or self._thread
        # A pattern with words of the speaker's own has already been held against the templates.
        has_own_words = any(patterns.own_words(one.frame) for one in so_far.plans)
        if not (has_own_words or (is_led and so_far.plans and so_far.cost < _SURE)):
            readings += filter(None, [self._by_template(said, whole)])
        return ranking.best([*readings, *by_patterns])

    def _misheard(self, said: Tagged) -> Command | None:
        if not any(span.is_unknown for span in said.spans):
            return None
        heard = Tagged(said.text, self._names, mishears=True)
        return self.command(heard, heard.spans) if heard.spans != said.spans else None

    def _by_network(self, whole: Command, price: float) -> Iterator[Reading]:
        """One command has a reading for each likely verb, and several have one together."""
        said = whole.said
        kept, excepted = clauses.without_exceptions(whole.spans)
        if not kept:
            return
        whole = self.command(said, kept) if excepted else whole
        parts = clauses.commands(kept, whole.guess)
        if len(parts) > _MOST_FRAMES:
            return
        commands = [whole] if len(parts) == 1 else self._each(whole, parts)
        choices = [[verb] for verb in _LEARNED if whole.chances[verb] > _LEAST_LIKELY]
        if len(commands) > 1:
            choices = [_verbs_together(commands)]
        price += costs.load().unknown_word * sum(one.passed_over for one in commands) ** 0.5
        for verbs in choices:
            pairs = list(zip(commands, verbs, strict=True))
            doubt = sum(costs.doubt(one.chances[verb]) for one, verb in pairs) / len(pairs)
            found = self._tried(lambda: self._frames(pairs, excepted), may_follow=True)  # noqa: B023
            yield found.costing(price + doubt + self._vagueness(found))

    def _vagueness(self, found: Reading) -> float:
        frames, prices = [one.frame for one in found.plans], costs.load()
        is_unlisted = any(Form.LEARNED in frame.forms for frame in frames)
        is_unnamed = bool(frames) and all(
            f.target.is_empty and "complaint" not in f.action.cues for f in frames
        )
        return prices.unlisted * is_unlisted + prices.unnamed * is_unnamed

    def _each(self, whole: Command, parts: Sequence[Sequence[Span]]) -> list[Command]:
        """Talk that comes before a command is a remark, and is read with it."""
        found, start = list[Command](), None
        for part in parts:
            own = self.command(whole.said, part)
            if own.verb == "talk" and part is not parts[-1]:
                start = whole.spans.index(part[0]) if start is None else start
                continue
            if start is not None:
                own = self.command(whole.said, whole.spans[start : whole.spans.index(part[-1]) + 1])
            found, start = [*found, own], None
        return found if len(found) > 1 else [whole]

    def _frames(
        self, pairs: Sequence[tuple[Command, str]], excepted: Sequence[Sequence[Span]]
    ) -> list[Frame]:
        said, frames = pairs[0][0].said, list[Frame]()
        if unknown := [
            span
            for some in excepted
            for span in some
            if not (span.terms or span.scopes or span.is_empty)
        ]:
            raise DeclinedError("unknown", f'nothing in the home is "{said.quote(unknown)}"')
        without = tuple(map(target_of, excepted))
        for command, verb in pairs:
            if frames and frames[-1].action.intent in TIMERS:
                raise learned.refused("schedule", said.quote(command.spans))
            if verb in _LEARNED:
                own = [
                    replace(f, target=replace(f.target, without=without))
                    for f in command.frames(verb)
                ]
                frames += [following.placed(own[0], command.mentioned, self._names), *own[1:]]
            else:
                frames.append(self._part_by_pattern(said.quote(command.spans), verb, bool(without)))
        if len(frames) > _MOST_FRAMES:
            raise DeclinedError("not_a_command", f"a text has at most {_MOST_FRAMES} commands")
        return following.with_kinds(frames, self._names)

    def _part_by_pattern(self, text: str, verb: str, has_exception: bool) -> Frame:
        part = Tagged(text, self._names)
        found = (read for own, read in patterns.proposals(part, self._names, None) if own == verb)
        if has_exception or (read := next(found, None)) is None:
            raise learned.refused("unclear", text)
        return read()

    def _by_patterns(self, whole: Command) -> Iterator[Reading]:
        """Of those that fit the text, or the text without its remarks: the first of each verb."""
        said, prices, resolved = whole.said, costs.load(), set[str]()
        own = whole.having("other", "target", "value", "when")
        is_remarked = 0 < len(own) < len(said.spans) and not whole.is_barred
        for text in (said, Tagged(said.quote(own), self._names)) if is_remarked else (said,):
            for verb, read in patterns.proposals(text, self._names, self._thread):
                if verb not in resolved:
                    found = self._tried(lambda: [self._closest(read(), text)])  # noqa: B023
                    resolved |= {verb} if found.is_resolved else set()
                    doubt = costs.doubt(whole.guess.verbs[verb])
                    yield found.costing(prices.pattern + prices.doubted * doubt)
        if delay := patterns.delay(said, self._names):
            yield self._for_later(delay)

    def _closest(self, frame: Frame, said: Tagged) -> Frame:
        """Where a template takes fewer words for the title or the item, it knows more of them."""
        words = patterns.own_words(frame)
        matched = templates.read(said.text, self.code, self._names) if words and self.code else None
        if not (matched and (fewer := patterns.own_words(matched.frame)) and fewer in words):
            return frame
        target = matched.frame.target if frame.target.is_empty else frame.target
        is_cut = "item" in frame.action.slots and Tagged(
            words.removeprefix(fewer), self._names
        ).cues & {"to"}
        return frame if is_cut else Frame(matched.frame.action, target)

    def _by_template(self, said: Tagged, whole: Command | None) -> Reading | None:
        matched = templates.read(said.text, self.code, self._names) if self.code else None
        if matched is None or not patterns.is_whole(matched.frame, said, self._names):
            return None
        frame, slots = matched.frame, dict(matched.frame.action.slots)
        if whole and whole.is_question and not whole.passed_over and not frame.action.is_question:
            return None
        if command := slots.pop("conversation_command", None):
            return self._for_later(Delay(slots, command))
        # A template leaves these out of its slots, though they change what those mean.
        kinds = {term.kind or "" for span in said.spans for term in span.terms}
        beside = said.cues & {*cues.UNITS, *cues.SCALES} | kinds & {"heating", "cooling"}
        frame = replace(frame, action=replace(frame.action, cues=frozenset(beside)))
        found = self._tried(lambda: [frame.marked(forms.of_words(said, frame, matched.has_verb))])
        verbs, prices = verbs_of(frame.action.intent or "", slots, None), costs.load()
        is_setting = any(isinstance(slots.get(slot), int | float) for slot in _SETTINGS)
        verbs -= cues.DIRECTIONS if is_setting and "to" not in said.cues else set()
        own_words = Tagged(patterns.own_words(frame), self._names).spans
        saved = prices.matched_word * (len(said.spans) - len(own_words)) * bool(found.plans)
        if not whole or (frame.action.is_question and found.plans):
            # It changes nothing, so it is never worse than no answer.
            return found.costing(prices.no_command - saved)
        doubt = costs.doubt(sum(whole.guess.verbs[verb] for verb in verbs))
        return found.costing(prices.template + prices.doubted * doubt - saved)

    def _for_later(self, delay: Delay) -> Reading:
        if self.is_delayed:
            error = DeclinedError("unsupported", "a command can be delayed only once")
            return Reading(declined=error).costing(0)
        inner = replace(self, last=None, is_delayed=True).of(delay.words)
        if inner.declined and inner.question:
            return Reading(declined=DeclinedError("ambiguous", inner.declined.why)).costing(0)
        plans = [replace(one, frame=replace(one.frame, delay=delay)) for one in inner.plans]
        return replace(inner, plans=plans).marked(Form.DELAYED)

    def _tried(self, read: Callable[[], Sequence[Frame]], may_follow: bool = False) -> Reading:
        """Plans for all of the frames, or none."""
        frames, plans, thread = list[Frame](), list[Plan](), self._thread
        before, things = (thread.frames[-1], thread.things) if thread else (None, ())
        try:
            frames += read()
            for at, frame in enumerate(frames):
                if may_follow:
                    frames[at] = following.completed(frame, before, things, self._names)
                plans.append(self.planned(before := frames[at]))
                things = [thing.id for thing in plans[-1].selection.things]
            plan.check_agree(plans, self.resolver.snapshot)
        except DeclinedError as error:
            offered, at = [thing.id for thing in error.candidates], len(plans)
            is_unnamed = (
                error.declined == "ambiguous" and frames[at:] and frames[at].target.is_empty
            )
            return Reading((), error, Turn(frames, offered, at) if offered or is_unnamed else None)
        return Reading(plans)


def _verbs_together(commands: Sequence[Command]) -> list[str]:
    """What follows a question, with no verb of its own, is part of the question."""
    verbs = list[str]()
    for one in commands:
        is_asked = (
            verbs[-1:] == ["ask"] and one.verb in _LEARNED and "verb" not in cues_of(one.spans)
        )
        verbs.append("ask" if is_asked else one.verb)
    return verbs


def _no_command(why: str) -> Reading:
    return Reading(declined=DeclinedError("not_a_command", why))
