"""From a text to plans: each proposer reads it, and the cheapest reading wins."""

from dataclasses import dataclass, replace

from fullcount.commands import exceptions
from fullcount.commands.tagging import Tagged, cues_of
from fullcount.kinds.home import (
    by_network,
    by_templates,
    checks,
    costs,
    following,
    forms,
    patterns,
    ranking,
)
from fullcount.kinds.home.by_questions import Asking
from fullcount.kinds.home.frame import Action, DeclinedError, Delay, Form, Frame
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.situation import Situation
from fullcount.kinds.home.taught import Taught

# No command is this long, and matching templates against a longer text takes seconds.
MOST_CHARACTERS = 400
# Templates take a millisecond or two, which a reading that costs less than this may spare.
_SURE = 1.0


@dataclass(frozen=True)
class Understanding:
    situation: Situation
    taught: Taught
    is_delayed: bool = False

    def of(self, text: str) -> Reading:
        if len(text) > MOST_CHARACTERS:
            return Reading.refusal(f"a command has at most {MOST_CHARACTERS} characters")
        names = self.situation.names
        said = Tagged(text, names)
        found = self._by_example(said) or self._as_answer(said) or self._as_repeat(said)
        found = found or self._ranked(said)
        return found if forms.is_plain(said, names.lexicon.wording) else found.marked(Form.INDIRECT)

    def _by_example(self, said: Tagged) -> Reading | None:
        """What a user has taught costs nothing, and so needs no rival."""
        situation, last = self.situation, self.situation.last
        after = last.text if last else None
        try:
            frames = self.taught.frames(said, situation.selector.speaker, after)
        except DeclinedError as error:
            return Reading(declined=error)
        if frames and not self.taught.follows(said, after):
            # With a question open, it may be the answer that was taught for another one.
            doubts = [Form.BY_ANALOGY] if last and not situation.thread else []
            frames = [one.marked(forms.of_words(said, one, True), *doubts) for one in frames]
        return situation.tried(lambda: frames) if frames else None

    def _as_answer(self, said: Tagged) -> Reading | None:
        situation, names = self.situation, self.situation.names
        if not situation.last or situation.thread:
            return None
        spans = Tagged(said.text, names, mishears=True).spans
        frames = following.answered(situation.last, spans, names)
        return situation.tried(lambda: frames) if frames else None

    def _as_repeat(self, said: Tagged) -> Reading | None:
        """After a change, a word for more of the same needs no other."""
        last, own = self.situation.thread, [span for span in said.spans if not span.is_empty]
        if not (last and last.frames[-1].action.is_change and own) or said.is_asked:
            return None
        again = Frame(Action(cues=frozenset({"again"})))
        is_repeat = all(span.cues & {"again", "bit"} and "verb" not in span.cues for span in own)
        return self.situation.tried(lambda: [again], may_follow=True) if is_repeat else None

    def _ranked(self, said: Tagged) -> Reading:
        situation, nothing = self.situation, Reading.refusal("nothing is asked for")
        if not (situation.names.lexicon.pack and said.spans):
            return self._by_template(said, None) or nothing
        whole = situation.command(said, said.spans)
        kept, excepted = exceptions.parted(said.spans)
        chances = (situation.command(said, kept) if kept and excepted else whole).chances
        talk = costs.doubt(chances["talk"] + chances["other"])
        readings = [
            replace(nothing, cost=talk + costs.load().no_command, doubt=talk + _of_order(said)),
            *by_network.readings(situation, whole),
            *by_templates.of_patterns(situation, whole),
        ]
        if delay := patterns.delay(said, situation.names):
            readings.append(self._for_later(delay))
        so_far = ranking.best(readings)
        template = None if self._is_settled(so_far) else self._by_template(said, whole)
        best = ranking.best([*readings, template]) if template else so_far
        if not all(plan.frame.action.is_question for plan in best.plans) and checks.is_report(said):
            best = Reading(declined=checks.refused("statement", said.text))
        return Asking(situation, whole).over(best)

    def _is_settled(self, best: Reading) -> bool:
        """Whether no template need be tried. One knows nothing of the last turn, and a pattern with
        words of the speaker's own has already been held against them."""
        is_led = self.situation.names.lexicon.wording.leads or self.situation.thread
        is_sure = bool(is_led and best.plans) and best.cost < _SURE
        return is_sure or any(patterns.own_words(one.frame) for one in best.plans)

    def _by_template(self, said: Tagged, whole: Command | None) -> Reading | None:
        found = by_templates.of_template(self.situation, said, whole)
        return self._for_later(found) if isinstance(found, Delay) else found

    def _for_later(self, delay: Delay) -> Reading:
        if self.is_delayed:
            error = DeclinedError("unsupported", "a command can be delayed only once")
            return Reading(declined=error).costing(0)
        alone = Understanding(replace(self.situation, last=None), self.taught, is_delayed=True)
        inner = alone.of(delay.words)
        if inner.declined and inner.question:
            return Reading(declined=DeclinedError("ambiguous", inner.declined.why)).costing(0)
        plans = [replace(one, frame=replace(one.frame, delay=delay)) for one in inner.plans]
        return replace(inner, plans=plans).marked(Form.DELAYED)


def _of_order(said: Tagged) -> float:
    """An order to switch something is declined for its own fault, even if it seems to be talk."""
    first = [span for span in said.spans if not span.is_empty][:1]
    is_order = "verb" in cues_of(first) and said.cues & {"on", "off"}
    return costs.load().unresolved if is_order else 0
