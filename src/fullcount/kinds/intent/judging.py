"""Weigh the words that an order leaves over: how harmless must they seem, and do they?"""

from collections.abc import Callable
from dataclasses import dataclass

from fullcount.commands.refusal import REASONS, Refusal
from fullcount.kinds.intent import frame, usage
from fullcount.kinds.intent.account import Account
from fullcount.kinds.intent.asides import AsideModel, Vector
from fullcount.kinds.intent.frame import Aside
from fullcount.kinds.intent.utterance import Utterance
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
        is_sampled = judge.model.sampled(_text(account, aside.span), aside.place) == HARMLESS
        if is_sampled or account.is_usual(aside) or (is_clear and _is_subject(account, aside)):
            continue
        bar = _aside_bar(account, aside, is_wary, is_clear)
        fault = _judged(account, judge, aside.span, aside.place, bar)
        may_be_wording = is_clear and aside.is_attached and not account.slots
        if fault and not (may_be_wording and _is_reworded(account, judge, aside.span)):
            faults.append(fault)
    worst = min(filter(None, faults), key=lambda fault: fault.is_doubtful, default=None)
    return worst if has_cue or (worst and not worst.is_doubtful) else Refusal("unclear", said.text)


def unknown_place(said: Utterance, judge: Callable[[], Judge]) -> Refusal | None:
    """The first noun that names a place, or picks out a thing, which the home lacks."""
    for at in said.span:
        if at in said.named or said.is_glue(at) or not usage.is_noun(said, at):
            continue
        if judge().model.sampled(said.words[at], "inside") == HARMLESS:
            continue
        place: Place = "modifier" if at + 1 in said.named else "after"
        span = range(at if place == "modifier" else max(at - 2, 0), at + 1)
        if place == "modifier" or said.words[span.start] in said.grammar.words.places:
            verdict = judge().model.verdict(said.quote(span).lower(), place, judge().vector)
            if verdict.label == "unknown" and verdict.harmlessness < 0:
                return Refusal("unknown", said.quote(span))
    return None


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
    said = account.said
    if account.is_inflected(span) and not account.stated.values:
        return _NEVER
    if place == "modifier":
        return _SURELY_HARMLESS
    if place == "verb" and _says_what_to_do(account):
        return _NOT_CLEARLY_HARMFUL if is_clear else _CLEARLY_HARMLESS
    if place == "verb":
        return _HARMLESS if is_clear else _NEVER
    # A noun may name another thing, and a word that leads to a name may narrow the target.
    following = next((at for at in account.order if at >= span.stop and not said.is_glue(at)), None)
    bears_on_target = following in said.named or any(usage.is_noun(said, at) for at in span)
    if place == "before" or bears_on_target or not is_clear:
        return _CLEARLY_HARMLESS
    return _DOUBTFUL if account.slots else _NOT_CLEARLY_HARMFUL


def _says_what_to_do(account: Account) -> bool:
    """Whether a value or one of the intent's own words leaves the verb little to add."""
    own = account.own.intersection(account.order) - account.said.named
    return bool(own or account.stated.values or account.stated.change)


def _aside_bar(account: Account, aside: Aside, is_wary: bool, is_clear: bool) -> float:
    """How harmless the words beside an order have to be."""
    said, span = account.said, aside.span
    has_object = len(span) > 1 and said.word(span.start + 1) not in said.grammar.words.speakers
    is_order = frame.is_verb(said, span.start, account.verbs) and has_object
    if is_order or _governs(account, aside):
        return _NEVER
    is_suspect = not said.line.covered(said.grammar.phrases.suspect).isdisjoint(span)
    may_place = aside.is_attached and bool(account.slots)
    is_apart = not aside.is_attached and frame.is_clause(said, span)
    if is_suspect or may_place or (is_wary and not is_apart):
        return _CLEARLY_HARMLESS
    is_plain_remark = is_apart and not account.is_inflected(span)
    return _SET_APART if is_plain_remark and is_clear and not account.is_sensitive else _HARMLESS


def _governs(account: Account, aside: Aside) -> bool:
    """Whether the aside makes the order a part of its own sentence, and so no order."""
    said, known, span = account.said, account.said.grammar.words, aside.span
    if aside.place == "after":
        return said.runs_on(span.start) in known.auxiliaries
    if span.stop in said.pauses:
        return False
    # A report's verb governs what it leads into, and what a conjunction joins on.
    leading = span if said.word(span.stop) in known.conjunctions else span[-1:]
    return said.words[span[-1]] in known.governing or account.is_inflected(leading)


def _is_subject(account: Account, aside: Aside) -> bool:
    """Whether it is one word that only opens a remark, and that remark is the whole request."""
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
    # A model is never asked to pass over a word that may pick out another thing.
    may_ask = bar < _NEVER and place != "modifier" and not account.is_sensitive
    is_doubtful = may_ask and harmlessness >= _DOUBTFUL
    is_known = label in REASONS and harmlessness < 0
    return Refusal(label if is_known else "unclear", account.said.quote(span), is_doubtful)


def _is_reworded(account: Account, judge: Judge, span: range) -> bool:
    """Whether the words only say otherwise what the intent's examples say.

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
