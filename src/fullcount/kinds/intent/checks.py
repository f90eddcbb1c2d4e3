"""What stops an action for certain: a number, a time, a negation or a name that nothing took."""

from collections.abc import Sequence

from fullcount.commands import clauses, cues
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import Span, cues_of
from fullcount.kinds.intent.account import Account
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


def first(account: Account) -> Refusal | None:
    for phrase in account.left_over:
        left = [span for span in phrase.spans if span not in account.own]
        placed = _beside(account, phrase) if phrase.is_apart else _inside(account, left)
        if reason := _amount(account, left) or placed:
            return Refusal(reason, account.said.quote(phrase.spans))
    checks = (_statement, _second_thing, _listed_wording, _odd_value, _late_value)
    return next(filter(None, (check(account) for check in checks)), None)


def _reason(reasons: dict[str, str], spans: Sequence[Span]) -> str | None:
    found = cues_of(spans)
    return next((reason for cue, reason in reasons.items() if cue in found), None)


def _amount(account: Account, left: Sequence[Span]) -> str | None:
    """A time or a number that no param took."""
    said = account.said
    if any(span.seconds is not None for span in left):
        return "correction" if "duration" in account.types else "schedule"
    numbers = {at for span in left for at in span.tokens if said.is_number(at)}
    is_time = numbers & said.line.covered(said.grammar.numbers.clock_like)
    if is_time or "later" in cues_of(left) or any(":" in said.words[at] for at in numbers):
        return "schedule"
    is_worded = any(span.number for span in left) and cues_of(account.order) & cues.UNITS
    return "unused" if numbers or is_worded else None


def _inside(account: Account, left: Sequence[Span]) -> str | None:
    found = cues_of(left)
    if reason := _reason(_INSIDE, left):
        return reason
    if account.slots and any(map(_names_something, left)):
        return "unknown"
    if account.slots and "remark" in found:
        return "statement"
    is_switched = found & {"on", "off"} and (account.slots or account.usage.switches_off)
    is_other_verb = any(span.cues & cues.ACTING and "verb" in span.cues for span in left)
    is_cut_short = all(span.cues & {"article", "glue"} for span in left)
    return "unclear" if is_switched or is_other_verb or is_cut_short else None


def _names_something(span: Span) -> bool:
    """Whether the pack knows it for a thing or a room."""
    groups = (term.group for term in span.terms if term.group)
    return not span.cues and any(not group.startswith("same") for group in groups)


def _beside(account: Account, aside: Phrase) -> str | None:
    found = cues_of(aside.spans)
    if account.is_sensitive and (reason := _reason(_BESIDE_SENSITIVE, aside.spans)):
        return reason
    if _governs(account, aside):
        return "negated" if "not" in found else "statement"
    lent = (span for span in aside.spans if span in account.borrowed)
    if _has_only_value(account, aside) or not all(_may_lend(account, span) for span in lent):
        return "unused"
    is_unnamed = account.points and not (account.named or account.borrowed)
    return "unknown" if account.slots and is_unnamed and "article" in found else None


def _governs(account: Account, aside: Phrase) -> bool:
    """Whether the aside makes the order a part of its own sentence, and so no order."""
    if aside.place == "after":
        return "is" in aside.spans[0].cues and not aside.spans[0].is_after_pause
    spans = account.said.spans
    *leading, opening = spans[spans.index(aside.spans[-1]) : spans.index(account.order[0]) + 1]
    has_pause = any(span.is_after_pause for span in (*leading[1:], opening))
    is_next = len(clauses.without_courtesies(leading)) < 2 and not has_pause
    return is_next and bool(cues_of(leading) & {"not", "said", "and", "to"})


def _has_only_value(account: Account, aside: Phrase) -> bool:
    """Whether the only value that was said is outside the order, and would be lost."""
    listed = {at for one in account.said.mentions if one.type in account.types for at in one.span}
    has_value = any(listed.intersection(span.tokens) for span in aside.spans)
    return has_value and not (account.stated.values or account.change)


def _may_lend(account: Account, span: Span) -> bool:
    """An aside may give an order its thing if it has none, and its room unless it is sensitive.
    An unknown word before that name would pick out another."""
    said = account.said
    thing, before = said.things[span], said.spans[: said.spans.index(span)][-1:]
    if any(one.is_unknown or (one.terms and one not in said.things) for one in before):
        return False
    if any(thing.values == own.values for one, own in said.things.items() if one in account.order):
        return True
    return not account.is_sensitive if thing.type == "room" else not account.has_head


def _statement(account: Account) -> Refusal | None:
    """Known words in a form that reports something, and orders nothing."""
    said, order = account.said, account.order
    verbs = [span for span in order if "verb" in span.cues]
    acting = verbs or [span for span in order if span.cues & cues.ACTING][:1]
    is_inflected = any(said.grammar.names.inflected.search(span.words[0]) for span in acting)
    is_asked_for = account.stated.values or "polite" in cues_of(order)
    is_told = (is_inflected and not is_asked_for) or "contracted" in cues_of(account.named)
    is_stated = (account.slots and is_told) or (account.left_over and clauses.is_infinitive(order))
    return Refusal("statement", said.quote(order)) if is_stated else None


def _second_thing(account: Account) -> Refusal | None:
    """A second thing after a pause, with no joint, may be meant in place of the first."""
    pauses = [span.start for span in account.order if span.is_after_pause]
    for part in account.targets:
        heads = [span for span in part if span.is_head]
        if heads and any(heads[0].start < at <= heads[-1].start for at in pauses):
            return Refusal("correction", account.said.quote(heads))
    return None


def _listed_wording(account: Account) -> Refusal | None:
    """Wording that the pack lists as no plain order."""
    said = account.said
    inside = {at for span in account.order for at in span.tokens}
    pauses = {span.tokens.start for span in account.order if span.is_after_pause}
    for reason, pattern in said.grammar.no_order.items():
        for tokens, _ in said.line.find(pattern):
            if tokens[0] in inside and pauses.isdisjoint(tokens[1:]):
                start, end = said.tokens[tokens[0]].start, said.tokens[tokens[-1]].end
                return Refusal(reason, said.text[start:end])
    return None


def _odd_value(account: Account) -> Refusal | None:
    """One in a unit that the examples never have, or a share that is more than the whole."""
    said, numbers = account.said, account.said.grammar.numbers
    usual = account.usage.uses.keys() & numbers.units.keys()
    units = {numbers.unit(said.words[at]) for at in account.stated.taken} - {None}
    shares = (v for n, v in account.stated.values.items() if account.typed[n].unit == "percent")
    is_excessive = any(isinstance(one, int | float) and not 0 <= one <= 100 for one in shares)
    is_odd = is_excessive or (usual and units - usual)
    return Refusal("unsuitable", said.quote(account.taken)) if is_odd else None


def _late_value(account: Account) -> Refusal | None:
    """Open text may run on into a time."""
    last = account.taken[-1:]
    is_late = cues_of(last) & {"later", LISTED} == {"later"} and "time" not in account.types
    return Refusal("schedule", account.said.quote(last)) if is_late else None
