"""Account for the spans of a clause: which are the intent's own wording, a target or a value.

An action goes out only if all that is left over is harmless, which `checks` and `asides` decide.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, cues_of
from fullcount.kinds.intent import params
from fullcount.kinds.intent.orders import Finder, Phrase
from fullcount.kinds.intent.params import OpenText, Stated
from fullcount.kinds.intent.utterance import Utterance
from fullcount.kinds.intent.wording import MEANING, WITH_VERB, Usages, is_preposition, uses
from fullcount.language.asides import Place

# A word asks for an action whose examples have it this often, against those that have it most.
_USUAL = 0.3
# Words with these cues only hold a command together.
_STRUCTURE = frozenset({"article", "glue", "polite", "opener", "to", "by", "it", "here", "bit"})


class Coverage:
    """One clause, read as a request for one action."""

    def __init__(self, said: Utterance, wording: Usages, intent: str, open_text: OpenText) -> None:
        catalog = said.reader.catalog
        self.said, self.intent, self._wording = said, intent, wording
        self.usage, self.slots = wording[intent], catalog.slots(intent)
        self.typed, self.is_sensitive = catalog.params_of(intent), catalog.intents[intent].sensitive
        self.types = {kind for param in self.typed.values() for kind in param.types}
        # Its own wording, each span with its uses that the examples have too.
        self.own = {span: u for at, span in enumerate(said.spans) if (u := self._known_uses(at))}
        # Values help to find the order, and then only those inside it count.
        self.stated = self._stated(said.spans, open_text)
        known = {*self.own, *said.naming, *self.taken}
        # Open text belongs to the order, whatever it says.
        kept = self.taken if "text" in self.types else []
        self.order, self.asides = Finder(known, kept).find(said.spans)
        if self.asides:
            self.stated = self._stated(self.order, open_text)

    @property
    def taken(self) -> list[Span]:
        """The spans that went into values."""
        return [span for span in self.said.spans if self.stated.taken.intersection(span.tokens)]

    @cached_property
    def targets(self) -> list[list[Span]]:
        """The spans of the order that name its target, or each of a list of them."""
        said, taken = self.said, self.taken
        names = said.naming if self.slots else said.things
        named = [s for s in names if s in self.order and (s.spelt or s not in taken)]
        return [self._without_wording(part) for part in clauses.listed(self.order, named)]

    @property
    def named(self) -> list[Span]:
        return [span for part in self.targets for span in part]

    @cached_property
    def borrowed(self) -> list[Span]:
        """The spans of an aside that name what the order only points at, or where that is."""
        things = self.said.things
        spans = (span for aside in self.asides for span in aside.spans if span in things)
        return [span for span in spans if things[span].type != "kind" or self.points]

    @property
    def points(self) -> bool:
        """Whether the order leaves it to the words around it to say what it is done to."""
        is_wordless = bool(self.slots) and not (self.named or self.stated.values)
        return not self.has_head and ("it" in cues_of(self.order) or is_wordless)

    @property
    def has_head(self) -> bool:
        """Whether the order names a thing or a kind of its own."""
        rooms = [span for span, thing in self.said.things.items() if thing.type == "room"]
        return any(span not in rooms and "verb" not in span.cues for span in self.named)

    @property
    def has_cue(self) -> bool:
        """Whether any word says what to do. A bare name does not."""
        return bool(self.stated.values or self.stated.change) or any(map(self._is_cue, self.order))

    @property
    def change(self) -> Mapping[str, Any]:
        """A change that the order asks for in place of a setting, with or without a size."""
        numbers = self.said.grammar.numbers
        words = {word for span in self.order for word in span.words}
        is_up, is_down = bool(words & numbers.raising), bool(words & numbers.lowering)
        if "number" in self.types and not self.stated.values and is_up != is_down:
            return self.stated.change or {"direction": "up" if is_up else "down"}
        return self.stated.change

    @cached_property
    def left_over(self) -> list[Phrase]:
        """Each run of the order that nothing explains, and each aside that no example has."""
        return [*self._runs(), *(aside for aside in self.asides if not self._is_usual(aside))]

    @property
    def core(self) -> list[Span]:
        """The order without its courtesies, a negation, or what runs on unexplained at its end."""
        tail = [span for one in self.left_over if one.place == "after" for span in one.spans]
        kept = [span for span in self.order if span not in tail and "not" not in span.cues]
        return clauses.without_courtesies(kept)

    def _is_usual(self, aside: Phrase) -> bool:
        said = self.said
        is_known = f"{aside.place} {said.masked(aside.spans)}" in self.usage.asides
        return is_known and said.things.keys().isdisjoint(aside.spans)

    def _without_wording(self, spans: list[Span]) -> list[Span]:
        """Beside a thing's name, a word for a kind may be a verb, or a part of that thing."""
        things = self.said.things
        nouns = [span for span in spans if span in things or span not in self.own]
        firm = [s for s in nouns if "verb" not in s.cues and (s.spelt or s not in self.own)]
        has_head = any(things[span].type != "room" for span in firm if span in things)
        return firm if has_head or not self.slots else nouns

    def _stated(self, spans: Sequence[Span], open_text: OpenText) -> Stated:
        tokens = range(spans[0].tokens.start, spans[-1].tokens.stop) if spans else range(0)
        return params.stated(self.said, self.typed, open_text, tokens)

    def _known_uses(self, at: int) -> list[str]:
        span = self.said.spans[at]
        if "time" in self.types and "later" in span.cues:
            clock, words = self.said.grammar.clock, " ".join(span.words)
            is_near = words in self.usage.times or any(p.search(words) for p in clock.day_parts)
            return [words] * is_near
        found = [] if span.cues & _STRUCTURE else uses(self.said, at)
        return [use for use in found if use in self.usage.uses]

    def _is_cue(self, span: Span) -> bool:
        """A word that leaves much to others asks only for an action that has it about as often as
        any, or that has it with the same verb."""
        is_name = span in self.named and not span.cues & {"verb", *cues.ACTING}
        if is_name or _is_light(span) or span.cues & {"is", "remark"}:
            return False
        is_particle = span.cues & {"on", "off"} and "verb" not in span.cues
        is_way = span.cues & cues.DIRECTIONS and span.cues <= {"verb", "again", *cues.DIRECTIONS}
        if not (span.is_empty or is_particle or is_way):
            return span in self.own
        actions, own = self._wording.values(), self.usage.uses
        return any(
            WITH_VERB in use or own[use] >= _USUAL * max(one.uses.get(use, 0) for one in actions)
            for use in self.own.get(span, ())
            if span.is_empty or WITH_VERB in use or use.startswith(MEANING)
        )

    def _is_idle(self, at: int) -> bool:
        """Whether the span adds nothing that a param or the wording would have to take."""
        span = self.order[at]
        if span.cues & cues.BARS.keys() or span.terms:
            return False
        is_wide = bool(span.cues & cues.EVERY_ONE and self.slots)
        is_state = "is" in span.cues and "ensure" in cues_of(self.order)
        is_small = span.cues & {*_STRUCTURE, "and"} or is_preposition(self.order, at)
        return bool(is_small) or _is_light(span) or is_wide or is_state

    def _runs(self) -> Iterator[Phrase]:
        order, explained = self.order, {*self.own, *self.taken, *self.named, *self.said.things}
        explained -= {span for span in order if "share" in span.cues}
        is_left = [span not in explained and not self._is_idle(at) for at, span in enumerate(order)]
        last = max((at for at, span in enumerate(order) if span in explained), default=len(order))
        for left, run in groupby(range(len(order[: last + 1])), is_left.__getitem__):
            if left and (places := list(run)):
                yield Phrase([order[at] for at in places], self._place(places[0], places[-1] + 1))
        rest = clauses.without_courtesies(order[last + 1 :])
        if any(is_left[last + 1 :]) or cues_of(rest) & {"article", "glue", "to"}:
            yield Phrase(rest, "after")

    def _place(self, start: int, end: int) -> Place:
        before, after = self.order[:start], self.order[end:]
        opens = all(span.is_empty and "article" not in span.cues for span in before)
        following = next((span for span in after if not span.is_empty), None)
        is_noun = "article" in cues_of(before[-1:])
        if following in self.named and (is_noun or after[0] is following):
            return "modifier"
        if opens and following and "verb" in following.cues:
            return "before"
        return "verb" if opens else "inside"


def _is_light(span: Span) -> bool:
    """Whether it is a verb that leaves the meaning to a particle or a value."""
    return span.cues - {"put", "let", "turn"} == {"verb"}
