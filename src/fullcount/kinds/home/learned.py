"""Make frames of a command's spans, by the verb, the sort and the roles that the network gives.

It may pass over wording, but never a number, a negation, a time, a condition, or a word that
seems to name something: any of those that nothing takes stops the command.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from fullcount.commands import clauses, cues
from fullcount.commands.lexicon import COFFEE
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import Span, Tagged, cues_of, target_of
from fullcount.commands.target import Target, Term
from fullcount.kinds.home import costs, forms
from fullcount.kinds.home.features import COMMANDS
from fullcount.kinds.home.frame import Action, DeclinedError, Frame
from fullcount.kinds.home.network import Guess

# For a word of the pack's that says what to do, the verbs that it can go with.
_FITS = {
    "on": {"on", "set", "up", "down", "resume", "unmute", "next", "previous", "open"},
    "off": {"off", "down", "mute", "pause", "stop", "dock", "close"},
    "open": {"open", "unlock", "on", "set", "up"},
    "close": {"close", "lock", "off", "set", "down", "stop", "mute"},
    "lock": {"lock"},
    "unlock": {"unlock", "open"},
    "up": {"up", "set", "on", "open", "close", "lock", "resume", "unmute", "next", "dock"},
    "down": {"down", "set", "off", "close", "lock", "mute", "pause"},
    "stop": {"stop", "off", "pause", "dock", "mute", "close", "down", "unmute"},
    "cancel": {"stop", "off", "pause", "dock", "unmute"},
    **{roving: {"on", "resume", "dock", "stop", "off"} for roving in ("clean", "mow")},
    "mute": {"mute"},
    "unmute": {"unmute"},
}
_TAKES_VALUE = ("set", "up", "down", "open", "close", "on", "ask")
# A question may hold these bars, as it changes nothing.
_IN_QUESTIONS = ("or", "if", "later")
_LAST_HOUR = 24
# After words that are not known, these open what someone else has said or written.
_QUOTING = re.compile('[:："“„«「]')


def refused(reason: str, words: str) -> DeclinedError:
    declined = "unsupported" if reason in ("condition", "schedule") else "not_a_command"
    return DeclinedError(declined, Refusal(reason, words).explained("the text"))


def _is_against(span: Span, verb: str, found: set[str]) -> bool:
    """Before a value, a preposition is no action; and a particle may turn the verb for shutting."""
    fitting = [_FITS[cue] for cue in span.cues if cue in _FITS]
    is_led = "prep" in span.cues and "to" in found
    return bool(fitting) and not (
        any(verb in some for some in fitting) or is_led or "shut" in found
    )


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
        return (
            "ask" in found
            or is_inverted
            or (bool(is_marked or "maybe" in found) and not is_request)
        )

    @cached_property
    def _is_listed_order(self) -> bool:
        """Whether it is just one of the pack's orders and a thing's whole name."""
        first, *rest = [span for span in self.spans if not span.is_empty] or self.spans
        words = [first, *(span for span in rest if not span.spelt)]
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
        """What a remark names, which the command may then mean."""
        remark = [span for span in self.having("aside") if not span.cues]
        named = [s for s in remark if s.spelt or any(term.group for term in s.terms)]
        return replace(target_of(named), cues=frozenset())

    def having(self, *roles: str) -> list[Span]:
        return [span for span, role in zip(self.spans, self.roles, strict=True) if role in roles]

    def frames(self, verb: str, without: tuple[Target, ...]) -> list[Frame]:
        """One for each of its targets. Raises DeclinedError if a word stops it."""
        if self.is_question and verb != "ask":
            raise refused("question", self.said.quote(self.spans))
        self._check_framing(verb)
        self._check_bars(verb)
        self._check_known(verb)
        action, own = self._action(verb), self.having("other", "value", "target")
        first, *rest = (replace(one, without=without) for one in self._targets())
        found = forms.of_learned(action, first, own)
        shared = replace(action, cues=action.cues | {"borrowed"})
        return [Frame(action, first, found), *(Frame(shared, one, found) for one in rest)]

    @cached_property
    def _names_a_thing(self) -> bool:
        return any(span.spelt or any(term.kind for term in span.terms) for span in self.spans)

    def _role(self, at: int) -> str:
        """The likeliest that the span can have. One that may matter is passed over only if sure."""
        span, chances = self.spans[at], self.guess.roles[at]
        bars, harmless = costs.load(), max(("other", "aside"), key=chances.__getitem__)
        if span.spelt and at and self._is_listed_order:
            return "target"
        if span.number is not None:
            is_named = chances["target"] > chances["value"] and not span.cues
            return "when" if chances["when"] > 0.5 else "target" if is_named else "value"
        if span.is_unknown:
            possible = ["target", "value", "when"]
            is_beside_name = any(one.terms for one in self.spans[max(at - 1, 0) : at + 2])
            is_suspect = is_beside_name or not self._names_a_thing
            bar = bars.suspect_bar if is_suspect else bars.unknown_bar
            # What a statement or a reason says of something is seldom a name.
            before, after = cues_of(self.spans[max(at - 1, 0) : at]), cues_of(self.spans[at + 1 :])
            if "so" in before or ("is" in before and "verb" in after):
                return "when" if chances["when"] > 0.5 else harmless
        else:
            is_verb = "verb" in span.cues and any(term.kind for term in span.terms)
            possible = ["target"] * bool(span.scopes or (span.terms and not is_verb))
            possible += ["value"] * span.is_value
            bar = bars.name_bar if span.terms and not span.cues else 0.5
        if not possible or chances["other"] + chances["aside"] >= bar:
            return harmless
        return "when" if chances["when"] > 0.5 else max(possible, key=chances.__getitem__)

    def _check_framing(self, verb: str) -> None:
        """Whether it is only quoted, or is put off by its last word."""
        last = next((span for span in reversed(self.spans) if not span.is_empty), None)
        if last and "afterwards" in last.cues and verb != "ask":
            raise refused("schedule", self.said.quote([last]))
        for at, (one, following) in enumerate(pairwise(self.spans), 1):
            is_quoting = _QUOTING.search(self.said.text, one.end, following.start)
            if is_quoting and any(span.is_unknown for span in self.spans[:at]):
                raise refused("statement", self.said.quote(self.spans[:at]))

    def _check_bars(self, verb: str) -> None:
        for at, (span, role) in enumerate(zip(self.spans, self.roles, strict=True)):
            bars = set() if role == "target" else span.cues & cues.BARS.keys()
            bars -= {*_IN_QUESTIONS} if verb == "ask" else set()
            bars -= {"not"} if "not" in bars and self._denies_something_else(at) else set()
            if bars:
                raise refused(cues.BARS[min(bars)], self.said.quote([span]))
            if span.seconds is not None or role == "when":
                raise refused("schedule", self.said.quote(self.having("when") or [span]))
            if "nevermind" in span.cues and at and role != "target":
                raise refused("correction", self.said.quote([span]))

    def _denies_something_else(self, at: int) -> bool:
        """Whether a negation turns down the last reply, or is well within a remark of its own."""
        span, after = self.spans[at], self.spans[at + 1 :]
        if "no" in span.cues and not at and after:
            return after[0].is_after_pause
        part = next(one for one in clauses.split_at_pauses(self.spans) if span in one)
        before, rest = part[: part.index(span)], part[part.index(span) + 1 :]
        following = next((one for one in rest if not (one.is_empty or "to" in one.cues)), None)
        if following and following.cues & {"verb", "complaint", *cues.VERBS - {"play"}}:
            return False
        has_subject = "remark" in cues_of([*before, span]) and following is not None
        is_ahead = part[-1] is not self.spans[-1] and not cues_of(part) & {"verb", *cues.VERBS}
        is_statement = has_subject or (is_ahead and any(not one.is_empty for one in before))
        return is_statement and self.guess.roles[at]["aside"] >= costs.load().negation_bar

    def _check_known(self, verb: str) -> None:
        """A question is answered only if all of it is known, since a wrong answer is believed."""
        roles = ("target", "other") if verb == "ask" else ("target",)
        if unknown := [s for s in self.having(*roles) if s.is_unknown or s.number is not None]:
            raise DeclinedError("unknown", f'nothing in the home is "{self.said.quote(unknown)}"')
        subjects = [b for a, b in pairwise(self.having("aside")) if "article" in a.cues]
        own = target_of(self.having("target"))
        if "it" in own.cues and own.is_empty and subjects and subjects[0].is_unknown:
            raise DeclinedError(
                "unknown", f'nothing in the home is "{self.said.quote(subjects[:1])}"'
            )
        if unknown := [span for span in self.having("value") if span.is_unknown]:
            raise DeclinedError("unsupported", f'"{self.said.quote(unknown)}" is no known value')

    def _action(self, verb: str) -> Action:
        wording, values = self.having("other"), self.having("value")
        found = {cue for cue in cues_of(wording) if cue.partition(":")[0] not in cues.VALUES}
        kinds = [span for span in self.having("target") if not span.terms or span.terms[0].kind]
        found |= cues_of(values) | (cues_of(kinds) & {*cues.ATTRIBUTES, *cues.VERBS})
        found = found - {"to", "by"} | self._leading_to_value()
        self._check_clear(verb, found)
        number = next((span.number for span in values if span.number is not None), None)
        if number is not None:
            verb = self._with_number(verb, found)
            self._check_number(number, verb, found)
        sort = "any" if "everything" in cues_of(self.having("target")) else self.sort
        is_bare = verb == "bare" or (verb == "set" and not values)
        return Action("" if is_bare else verb, sort, frozenset(found), number)

    def _check_clear(self, verb: str, found: set[str]) -> None:
        """The network never overrules a word that the pack knows, nor picks one of two values."""
        values, words = self.having("value"), self.said.quote(self.spans)
        firm = self._ordering()
        if "unwanted" in found and (verb != "off" or cues_of(firm) & {"off", *cues.DIRECTIONS}):
            raise refused("negated", words)
        is_told = found & {"verb", "polite", "complaint", "unwanted"}
        is_stated = "is" in found or ("remark" in found and bool(values))
        if verb != "ask" and ((is_stated and not is_told) or self._is_infinitive()):
            raise refused("statement", words)
        named = [cue.partition(":")[0] for cue in found if cue.partition(":")[0] in cues.VALUES]
        named += ["number" for span in values if span.number is not None]
        is_contrary = not (verb == "ask" or "unwanted" in found) and any(
            _is_against(s, verb, found) for s in firm
        )
        if len(named) > len(set(named)) or is_contrary or (values and verb not in _TAKES_VALUE):
            raise refused("unclear", words)

    def _is_infinitive(self) -> bool:
        """Whether its first verb follows "to" with no request before that, and orders nothing."""
        for part in clauses.split_at_pauses(self.spans):
            first = next((at for at, one in enumerate(part) if one.cues & {"verb", "polite"}), 0)
            if first > 1 and part[first - 1].cues == {"to"} and "verb" in part[first].cues:
                return True
        return False

    def _ordering(self) -> list[Span]:
        """The wording that surely belongs to the order, and not to a statement beside it."""
        parts = clauses.split_at_pauses(self.having("other", "target", "value"))
        orders = [part for part in parts if "verb" in cues_of(part)]
        own = [span for part in orders or parts for span in part]
        loose = {"particle", "is", "complaint"} if orders else {"particle"}
        stated = {b for a, b in pairwise(own) if "is" in a.cues and orders}
        wording = set(self.having("other")) - stated
        return [span for span in clauses.firm(own) if span in wording and not span.cues & loose]

    def _with_number(self, verb: str, found: set[str]) -> str:
        """The known words tell whether a number is a setting or the size of a change."""
        orders = [span for span in self.having("other") if "complaint" not in span.cues]
        ways = cues_of(orders) & cues.DIRECTIONS or ({"down"} if "taken off" in found else set())
        if verb == "set" and len(ways) == 1 and "to" not in found:
            return min(ways)
        is_told = ways or found & {"by", "again"} or (self.passed_over and "complaint" not in found)
        return "set" if verb in cues.DIRECTIONS and not is_told else verb

    def _leading_to_value(self) -> set[str]:
        """What stands beside the value, and tells a setting from a change or a shut share."""
        found = set[str]()
        for at in (at for at, role in enumerate(self.roles) if role == "value"):
            before = (s for s in reversed(self.spans[:at]) if not s.cues & {*cues.UNITS, "filler"})
            lead = next(before, self.spans[at]).cues
            found |= {"to"} if "prep" in lead and "off" not in lead else lead & {"to", "by"}
            after = next((s for s in self.spans[at + 1 :] if not s.cues & cues.UNITS), None)
            if after and "close" in after.cues and "verb" not in after.cues:
                found.add("closed share")
            if after and "off" in after.cues and cues_of(self.spans[at : at + 2]) & cues.UNITS:
                found.add("taken off")
        return found

    def _check_number(self, number: float, verb: str, found: set[str]) -> None:
        """With no unit, it may be a time of day, or the number of a thing that the home lacks."""
        if found & {*cues.UNITS, *cues.ATTRIBUTES}:
            return
        is_switching = found & cues.VERBS and not ("to" in found and "prep" in found)
        if "at" in found and (is_switching or found & {"on", "off"}) and number <= _LAST_HOUR:
            raise refused("schedule", f"{number:g}")
        if verb not in cues.DIRECTIONS and is_switching and not found & {"to", "by"}:
            raise DeclinedError("unknown", f'nothing is numbered "{number:g}"')

    def _targets(self) -> list[Target]:
        named = self.having("target")
        parts = [named]
        if any("and" in span.cues for span in self.spans):
            split = clauses.split_at_joints(self.spans)
            parts = [own for part in split if (own := [span for span in part if span in named])]
            parts = [part for part in parts if any(span.terms for span in part)] or [named]
        targets = list(map(target_of, parts))
        if len(targets) == 1 and not any(term.kind for term in targets[0].terms):
            targets[0] = replace(targets[0], terms=(*targets[0].terms, *self._implied(targets[0])))
        return targets

    def _implied(self, target: Target) -> list[Term]:
        """What the wording is about without naming it, as watering is about sprinklers."""
        if target.spelt or not all((term.group or "").startswith("room") for term in target.terms):
            return []
        verbs = (span for span in self.having("other") if span.cues & cues.VERBS)
        terms = [term for span in verbs for term in span.terms]
        own = [
            t
            for t in terms
            if t.kind in cues.IMPLIED_KINDS or (t.group or "").startswith("appliance")
        ]
        return own or ([Term(("",), COFFEE)] if self.sort == "coffee" else [])
