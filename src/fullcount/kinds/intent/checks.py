"""What stops an action for certain: a number, a time, a negation or a name that nothing took."""

from collections.abc import Sequence

from fullcount.commands import clauses, cues
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import Span, cues_of
from fullcount.kinds.intent.coverage import Coverage
from fullcount.kinds.intent.orders import Phrase
from fullcount.kinds.intent.utterance import LISTED

# The reason that a word with each cue gives, where it is left over inside an order.
_INSIDE = {
    "share": "exception",
    "no": "correction",
    "nevermind": "correction",
    **cues.BARS,
    "ask": "question",
    "is": "statement",
    **dict.fromkeys(("other", "except", "leave"), "exception"),
}
# No classifier's word is taken that one of these does not bear on a sensitive action.
_BESIDE_SENSITIVE = {cue: cues.BARS[cue] for cue in ("if", "said", "retract", "or")}


def first(coverage: Coverage) -> Refusal | None:
    for phrase in coverage.left_over:
        left = [span for span in phrase.spans if span not in coverage.own]
        placed = _beside(coverage, phrase) if phrase.is_apart else _inside(coverage, left)
        if reason := _amount(coverage, left) or placed:
            return Refusal(reason, coverage.said.quote(phrase.spans))
    checks = (_empty_exception, _statement, _listed_wording, _odd_value, _late_value)
    return next(filter(None, (check(coverage) for check in checks)), None)


def _reason(reasons: dict[str, str], spans: Sequence[Span]) -> str | None:
    found = cues_of(spans)
    return next((reason for cue, reason in reasons.items() if cue in found), None)


def _amount(coverage: Coverage, left: Sequence[Span]) -> str | None:
    """A time or a number that no param took."""
    said = coverage.said
    if any(span.seconds is not None for span in left):
        return "correction" if "duration" in coverage.types else "schedule"
    numbers = {at for span in left for at in span.tokens if said.is_number(at)}
    is_time = numbers & said.line.covered(said.grammar.numbers.clock_like)
    if is_time or "later" in cues_of(left) or any(":" in said.words[at] for at in numbers):
        return "schedule"
    is_worded = any(span.number for span in left) and cues_of(coverage.order) & cues.UNITS
    return "unused" if numbers or is_worded else None


def _inside(coverage: Coverage, left: Sequence[Span]) -> str | None:
    if reason := _reason(_INSIDE, left):
        return reason
    if coverage.slots and any(map(_names_something, left)):
        return "unknown"
    if coverage.slots and "remark" in cues_of(left):
        return "statement"
    is_switched = coverage.slots and cues_of(left) & {"on", "off"}
    is_other_verb = any(span.cues & cues.ACTING and "verb" in span.cues for span in left)
    is_part_off = cues_of(left) & cues.ATTRIBUTES.keys() and "off" in cues_of(coverage.order)
    return "unclear" if is_switched or is_other_verb or is_part_off else None


def _names_something(span: Span) -> bool:
    """Whether the pack knows it for a thing or a room."""
    groups = (term.group for term in span.terms if term.group)
    return not span.cues and any(not group.startswith("same") for group in groups)


def _beside(coverage: Coverage, aside: Phrase) -> str | None:
    found = cues_of(aside.spans)
    if coverage.is_sensitive and (reason := _reason(_BESIDE_SENSITIVE, aside.spans)):
        return reason
    runs_on = aside.place == "before" and not coverage.order[0].is_after_pause
    if runs_on and clauses.last_cues(aside.spans) & {"not", "said", "to"}:
        return "negated" if "not" in found else "statement"
    lent = (span for span in aside.spans if span in coverage.borrowed)
    if _has_only_value(coverage, aside) or not all(_may_lend(coverage, span) for span in lent):
        return "unused"
    is_unnamed = coverage.points and not (coverage.named or coverage.borrowed)
    return "unknown" if coverage.slots and is_unnamed and "article" in found else None


def _has_only_value(coverage: Coverage, aside: Phrase) -> bool:
    """Whether the only value that was said is outside the order, and would be lost."""
    listed = {at for one in coverage.said.mentions if one.type in coverage.types for at in one.span}
    has_value = any(listed.intersection(span.tokens) for span in aside.spans)
    return has_value and not (coverage.stated.values or coverage.change)


def _may_lend(coverage: Coverage, span: Span) -> bool:
    """An aside may give an order its thing if it has none, and its room unless it is sensitive.
    An unknown word before that name would pick out another."""
    said = coverage.said
    thing, before = said.things[span], said.spans[: said.spans.index(span)][-1:]
    if any(one.is_unknown or (one.terms and one not in said.things) for one in before):
        return False
    if any(thing.values == own.values for one, own in said.things.items() if one in coverage.order):
        return True
    return not coverage.is_sensitive if thing.type == "room" else not coverage.has_head


def _empty_exception(coverage: Coverage) -> Refusal | None:
    """A last word of exception that names nothing to leave out can only take the order back."""
    spans = coverage.said.spans
    at = max((at for at, span in enumerate(spans) if not span.is_empty), default=0)
    is_taken_back = (
        "except" in spans[at].cues and spans[at + 1 :] and spans[at] not in coverage.taken
    )
    return Refusal("exception", coverage.said.quote(spans[at:])) if is_taken_back else None


def _statement(coverage: Coverage) -> Refusal | None:
    """Known words in a form that reports something, and orders nothing."""
    said, order = coverage.said, coverage.order
    verbs = [span for span in order if "verb" in span.cues]
    acting = verbs or [span for span in order if span.cues & cues.ACTING][:1]
    is_inflected = any(said.grammar.names.inflected.search(span.words[0]) for span in acting)
    is_asked_for = coverage.stated.values or "polite" in cues_of(order)
    is_told = (is_inflected and not is_asked_for) or "contracted" in cues_of(coverage.named)
    is_governed = coverage.left_over and clauses.is_infinitive(order)
    is_stated = is_governed or (coverage.slots and is_told)
    return Refusal("statement", said.quote(order)) if is_stated else None


def _listed_wording(coverage: Coverage) -> Refusal | None:
    """Wording that the pack lists as no plain order."""
    said = coverage.said
    inside = {at for span in coverage.order for at in span.tokens}
    pauses = {span.tokens.start for span in coverage.order if span.is_after_pause}
    for reason, pattern in said.grammar.no_order.items():
        for tokens, _ in said.line.find(pattern):
            if tokens[0] in inside and pauses.isdisjoint(tokens[1:]):
                start, end = said.tokens[tokens[0]].start, said.tokens[tokens[-1]].end
                return Refusal(reason, said.text[start:end])
    return None


def _odd_value(coverage: Coverage) -> Refusal | None:
    """One in a unit that the examples never have, or a share that is more than the whole."""
    said, numbers = coverage.said, coverage.said.grammar.numbers
    usual = coverage.usage.uses.keys() & numbers.units.keys()
    units = {numbers.unit(said.words[at]) for at in coverage.stated.taken} - {None}
    shares = (v for n, v in coverage.stated.values.items() if coverage.typed[n].unit == "percent")
    is_excessive = any(isinstance(one, int | float) and not 0 <= one <= 100 for one in shares)
    is_odd = is_excessive or (usual and units - usual)
    return Refusal("unsuitable", said.quote(coverage.taken)) if is_odd else None


def _late_value(coverage: Coverage) -> Refusal | None:
    """Open text may run on into a time."""
    last = coverage.taken[-1:]
    is_late = cues_of(last) & {"later", LISTED} == {"later"} and "time" not in coverage.types
    return Refusal("schedule", coverage.said.quote(last)) if is_late else None
