"""One command as the network reads it: its verbs, its sort of thing, and each span's role."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from fullcount.commands import clauses, cues
from fullcount.commands.tagging import Span, Tagged, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home import costs
from fullcount.kinds.home.network import COMMANDS, Guess

# A bar that no probability reaches.
_NEVER = 2.0
# The cues of a word that leads to a destination. "Going" is listed as "on", and is no preposition.
_GOING = ({"to"}, {"on"})


@dataclass(frozen=True)
class Command:
    said: Tagged
    spans: Sequence[Span]
    guess: Guess

    @cached_property
    def roles(self) -> list[str]:
        return [self._role(at) for at in range(len(self.spans))]

    @property
    def verb(self) -> str:
        return max(self.chances, key=self.chances.__getitem__)

    @cached_property
    def sort(self) -> str:
        return max(self.guess.sorts, key=self.guess.sorts.__getitem__)

    @cached_property
    def is_question(self) -> bool:
        """Whether its words or its question mark make it one, which then changes nothing."""
        own = [span for span in self.having("other", "target", "value") if not span.is_empty]
        found = cues_of(self.having("other"))
        is_marked = self.said.is_asked and self.spans[-1] is self.said.spans[-1]
        is_request = found & {"verb", "polite", "ensure"} or self.passed_over
        is_inverted = bool(own) and "is" in own[0].cues and not found & {"complaint", "verb"}
        return "ask" in found or is_inverted or ((is_marked or "maybe" in found) and not is_request)

    @cached_property
    def _is_listed_order(self) -> bool:
        """Whether it is just one of the pack's orders and a thing's whole name. After a courtesy,
        a word for its kind will do."""
        first, *rest = [span for span in self.spans if not span.is_empty] or self.spans
        is_asked_for = "polite" in self.spans[0].cues
        words = [first, *(s for s in rest if not (s.is_head if is_asked_for else s.spelt))]
        acting = [span for span in words if span.cues & cues.VERBS - {"play"}]
        is_plain = len(acting) == 1 and all(span in (first, acting[0]) for span in words)
        return "verb" in first.cues and is_plain and len(words) == len(rest)

    @cached_property
    def chances(self) -> dict[str, float]:
        """Of each verb. A marked question is as likely to be one as it is to be any command."""
        verbs = self.guess.verbs
        if self._is_listed_order:
            total = sum(verbs[one] for one in COMMANDS)
            return dict.fromkeys(verbs, 0.0) | {one: verbs[one] / total for one in COMMANDS}
        if not self.is_question or self.passed_over or "verb" in cues_of(self.spans):
            return verbs
        return verbs | dict.fromkeys(COMMANDS, 0.0) | {"ask": sum(verbs[one] for one in COMMANDS)}

    @cached_property
    def passed_over(self) -> int:
        """How many unknown words it takes for mere wording."""
        return sum(span.is_unknown for span in self.having("other"))

    @property
    def mentioned(self) -> Target:
        """What a remark names, which the command may then mean. Where someone is going is not
        where they want things off."""
        aside = [span for span in self.having("aside") if "article" not in span.cues]
        goals = [b for a, b in pairwise(aside) if a.cues in _GOING and not b.is_head]
        remark = [s for s in aside if not s.cues and not (self.verb == "off" and s in goals)]
        named = [s for s in remark if s.spelt or any(term.group for term in s.terms)]
        return replace(target_of(named), cues=frozenset())

    @cached_property
    def ordering(self) -> list[Span]:
        """The wording that surely belongs to the order, and not to a statement beside it."""
        parts = clauses.split_at_pauses(self.having("other", "target", "value"))
        orders = [part for part in parts if "verb" in cues_of(part)]
        own = [span for part in orders or parts for span in part]
        loose = {"particle", "is", "complaint"} if orders else {"particle"}
        stated = {b for a, b in pairwise(own) if "is" in a.cues and orders}
        wording = set(self.having("other")) - stated
        return [span for span in clauses.firm(own) if span in wording and not span.cues & loose]

    def having(self, *roles: str) -> list[Span]:
        return [span for span, role in zip(self.spans, self.roles, strict=True) if role in roles]

    @cached_property
    def _names_a_thing(self) -> bool:
        return any(span.is_head for span in self.spans)

    @cached_property
    def _lacks_object(self) -> bool:
        """Whether something is to go up or down, and no known word is what."""
        own = [span for span in self.spans if "complaint" not in span.cues]
        is_named = any(s.is_head or (s.cues and s.cues <= cues.ATTRIBUTES.keys()) for s in own)
        return bool(cues_of(own) & cues.DIRECTIONS) and not is_named

    def _role(self, at: int) -> str:
        """The likeliest that the span can have. One that may matter is passed over only if sure."""
        span, chances = self.spans[at], self.guess.roles[at]
        if span.spelt and at and self._is_listed_order:
            return "target"
        if span.number is not None:
            possible, bar = ["value", *["target"] * (not span.cues)], _NEVER
        elif span.is_unknown:
            possible, bar = self._of_unknown(at)
        else:
            possible, bar = self._of_known(at)
        if not possible or chances["other"] + chances["aside"] >= bar:
            return max(("other", "aside"), key=chances.__getitem__)
        return "when" if chances["when"] > 0.5 else max(possible, key=chances.__getitem__)

    def _of_unknown(self, at: int) -> tuple[list[str], float]:
        """What an unknown word may be, and how sure it must be that it is none of those."""
        spans, bars = self.spans, costs.load()
        before, after = cues_of(spans[max(at - 1, 0) : at]), spans[at + 1 :]
        if after and after[0].terms and self._qualifies(spans[at], after[0]):
            return ["target"], _NEVER
        if "so" in before or ("is" in before and "verb" in cues_of(after)):
            # What a statement or a reason says of something is seldom a name.
            return ["when"] * (self.guess.roles[at]["when"] > 0.5), _NEVER
        lead = next((one for one in reversed(spans[:at]) if "article" not in one.cues), None)
        is_led = lead and ("glue" in lead.cues or any(one.is_head for one in after[:1]))
        if is_led or self._lacks_object:
            return ["target", "value", "when"], bars.noun_bar
        is_beside_name = any(one.terms or one.scopes for one in spans[max(at - 1, 0) : at + 2])
        is_suspect = is_beside_name or not self._names_a_thing
        return ["target", "value", "when"], bars.suspect_bar if is_suspect else bars.unknown_bar

    def _qualifies(self, span: Span, name: Span) -> bool:
        """Whether it is the first part of a compound with the name, or says whose that is."""
        lexicon, written = self.said.names.lexicon, self.said.tokens[span.tokens[-1]].text
        is_owner = lexicon.grammar.words.contraction.search(written) and not name.cues
        return bool(is_owner) or (lexicon.wording.compounds and name.start == span.end)

    def _of_known(self, at: int) -> tuple[list[str], float]:
        span = self.spans[at]
        is_verb = "verb" in span.cues and any(term.kind for term in span.terms)
        possible = ["target"] * bool(span.scopes or (span.terms and not is_verb))
        possible += ["value"] * (span.is_value and not self._is_stated(at))
        return possible, costs.load().name_bar if span.terms and not span.cues else 0.5

    def _is_stated(self, at: int) -> bool:
        """Whether a value says how things are now, ahead of an order that is to change that."""
        before = [span for span in self.spans[:at] if not (span.is_empty or "bit" in span.cues)]
        is_ordered = cues_of(self.spans[at + 1 :]) & {"verb", "request"}
        return bool(before and "is" in before[-1].cues and is_ordered)
