"""Weigh the words that an order leaves over: how harmless must they seem, and do they?"""

from dataclasses import dataclass

from fullcount.kinds.intent import frame, usage
from fullcount.kinds.intent.account import Account
from fullcount.kinds.intent.asides import AsideModel, Vector
from fullcount.kinds.intent.frame import Aside
from fullcount.kinds.intent.refusal import REASONS, Refusal
from fullcount.language.asides import HARMLESS, Place

# Bars on `Verdict.harmlessness`, which runs from about -1 to 1. All were chosen on the smart-home
# example's development texts.
_NEVER = 2.0
# A word before a name, where most unknown words pick out another thing.
_SURELY_HARMLESS = 0.6
# Where the words may name a thing or a place, or there is other cause to be wary.
_CLEARLY_HARMLESS = 0.25
_HARMLESS = 0.1
# A clause of its own, beside an order that is very like the examples.
_SET_APART = 0.0
# Words that miss their bar but reach this are in doubt, and a language model may be asked.
_DOUBTFUL = -0.1
# A verb or the like, where a value or a particle already says what to do.
_NOT_CLEARLY_HARMFUL = -0.2
# An unknown word is another word for one of the intent's own from this cosine up.
_ALIKE = 0.4
# Each costs a look by the encoder, and no order has more.
_MOST_LEFT_OVER = 6


@dataclass(frozen=True)
class Judge:
    """What left-over words are judged with."""

    model: AsideModel
    vector: Vector


def worst(account: Account, judge: Judge, is_wary: bool, is_clear: bool) -> Refusal | None:
    """The worst of what is left over, unless all of it is harmless.

    `is_clear` says that the order is very like the intent's examples, odd words and all.
    """
    said, has_cue = account.said, account.has_cue
    left_over, faults = list(account.left_over()), list[Refusal | None]()
    if len(left_over) + len(account.asides) > _MOST_LEFT_OVER:
        return Refusal("unclear", said.text)
    for span in left_over:
        place = _place(account, span)
        bar = _bar(account, span, place, is_clear and not account.is_sensitive)
        fault = _judged(account, judge, span, place, bar)
        if fault and is_clear and place != "modifier" and _is_reworded(account, judge, span):
            fault, has_cue = None, True
        faults.append(fault)
    for aside in account.asides:
        is_subject = not is_wary and is_clear and _is_subject(account, aside)
        fault = (
            None
            if is_subject or account.is_usual(aside)
            else _aside_fault(account, judge, aside, is_wary, is_clear)
        )
        may_be_wording = is_clear and aside.is_attached and not account.slots
        if fault and not (may_be_wording and _is_reworded(account, judge, aside.span)):
            faults.append(fault)
    worst = min(filter(None, faults), key=lambda fault: fault.is_doubtful, default=None)
    return worst if has_cue or (worst and not worst.is_doubtful) else Refusal("unclear", said.text)


def _place(account: Account, span: range) -> Place:
    said = account.said
    if span.stop in said.named and any(usage.is_noun(said, at) for at in span):
        return "modifier"
    opens = all(at in said.courtesy for at in range(account.order.start, span.start))
    rest = (at for at in range(span.stop, account.order.stop) if not said.is_glue(at))
    if opens and frame.is_verb(said, next(rest, -1), account.verbs):
        return "before"
    return "verb" if opens and span.stop not in said.named else "inside"


def _bar(account: Account, span: range, place: Place, is_clear: bool) -> float:
    """How harmless the words in an order have to be."""
    if account.is_inflected(span) and not account.stated.values:
        return _NEVER
    if place == "modifier":
        return _SURELY_HARMLESS
    if place == "verb" and _says_what_to_do(account):
        return _NOT_CLEARLY_HARMFUL if is_clear else _CLEARLY_HARMLESS
    if place == "verb":
        return _HARMLESS if is_clear else _NEVER
    may_name_thing = any(usage.is_noun(account.said, at) for at in span)
    if span.stop in account.listed and not account.slots:
        # It only describes the value: "some old school jazz".
        may_name_thing = False
    # "Bar" in "every lamp bar the desk lamp" may narrow the target.
    rest = (at for at in range(span.stop, account.order.stop) if not account.said.is_glue(at))
    may_narrow = next(rest, None) in account.said.named
    if (
        place == "before"
        or may_name_thing
        or may_narrow
        or not is_clear
        or account.is_inflected(span)
    ):
        return _CLEARLY_HARMLESS
    return _NOT_CLEARLY_HARMFUL if account.stated.values or not account.slots else _DOUBTFUL


def _says_what_to_do(account: Account) -> bool:
    """Whether a value, a particle or the like leaves the verb little to add: "nudge it up"."""
    said, light = account.said, account.said.grammar.words.light_verbs
    own = (at for at in account.own if at in account.order and said.words[at] not in light)
    acts = any(at not in said.named and not usage.is_noun(said, at) for at in own)
    return acts or bool(account.stated.values or account.stated.change)


def _aside_fault(
    account: Account, judge: Judge, aside: Aside, is_wary: bool, is_clear: bool
) -> Refusal | None:
    said, known, span = account.said, account.said.grammar.words, aside.span
    if judge.model.sampled(_text(account, span), aside.place) == HARMLESS:
        return None
    leads_in = aside.place == "before" and span.stop not in said.pauses
    governs = leads_in and (
        said.words[span[-1]] in known.governing or account.is_inflected(span[-1:])
    )
    # In "dinner is served", the order is only a subject.
    governs |= (
        said.words[span.start] in known.auxiliaries
        and aside.place == "after"
        and span.start not in said.pauses
    )
    # "I locked the door and put the lamp on" reports both.
    governs |= (
        leads_in and said.word(span.stop) in known.conjunctions and account.is_inflected(span)
    )
    is_order = frame.is_verb(said, span.start, account.verbs) and len(span) > 1
    is_order = is_order and said.word(span.start + 1) not in known.speakers
    is_suspect = not said.line.covered(said.grammar.phrases.suspect).isdisjoint(span)
    lends = any(thing in account.borrowed for thing in said.things_in(span))
    is_apart = not aside.is_attached and frame.is_clause(said, span)
    may_place = account.slots or said.is_glue(span.start)
    if governs or is_order:
        bar = _NEVER
    elif is_suspect or lends or (aside.is_attached and may_place) or (is_wary and not is_apart):
        bar = _CLEARLY_HARMLESS
    elif is_apart and is_clear and not account.is_sensitive and not account.is_inflected(span):
        bar = _SET_APART
    else:
        bar = _HARMLESS
    return _judged(account, judge, span, aside.place, bar)


def _is_subject(account: Account, aside: Aside) -> bool:
    """Whether it only opens a remark that is the whole request: "that's" before "too loud"."""
    said, span = account.said, aside.span
    opens = aside.place == "before" and span.stop not in said.pauses and len(span) == 1
    has_verb = any(frame.is_verb(said, at, account.verbs) for at in account.order[:2])
    is_contracted = said.grammar.words.contraction.search(said.tokens[span.start].text)
    return opens and bool(is_contracted) and not has_verb and not account.slots


def _judged(
    account: Account, judge: Judge, span: range, place: Place, bar: float
) -> Refusal | None:
    harmlessness, label = judge.model.verdict(_text(account, span), place, judge.vector)
    if harmlessness >= bar:
        return None
    is_doubtful = harmlessness >= _DOUBTFUL and bar < _NEVER and not account.is_sensitive
    is_known = label in REASONS and harmlessness < 0
    return Refusal(label if is_known else "unclear", account.said.quote(span), is_doubtful)


def _is_reworded(account: Account, judge: Judge, span: range) -> bool:
    """Whether the words only say otherwise what the intent's examples say: "tunes".

    Never for a sensitive intent, nor for a word that may name another thing to act on.
    """
    said = account.said
    unknown = [at for at in span if not said.is_glue(at) and at not in account.own]
    names_thing = bool(account.slots) and any(usage.is_noun(said, at) for at in unknown)
    says_more = len(unknown) > 2 or frame.is_clause(said, span) or account.is_inflected(span)
    if account.is_sensitive or names_thing or says_more:
        return False
    for at in unknown:
        if judge.model.sampled(said.words[at], "inside") not in (None, HARMLESS):
            return False
        likeness = judge.model.likeness(said.words[at], judge.vector)
        if max((likeness[word] for word in account.usage.words), default=0) < _ALIKE:
            return False
    return bool(unknown)


def _text(account: Account, span: range) -> str:
    """What is judged. The name of a target is masked; any other stays as it was said."""
    lends = any(thing in account.borrowed for thing in account.said.things_in(span))
    return usage.masked(account.said, span) if lends else account.said.quote(span).lower()
