"""Left-over words that are never harmless: a number, a name, a time, a negation."""

from fullcount.commands.refusal import Refusal
from fullcount.kinds.intent import usage
from fullcount.kinds.intent.account import Account
from fullcount.kinds.intent.frame import Aside
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.utterance import Utterance


def first(account: Account) -> Refusal | None:
    """What is wrong for certain, with no need of a judge."""
    said = account.said
    if refusal := _no_order(account):
        return refusal
    for span in account.left_over():
        if reason := _never_inside(account, span):
            return Refusal(reason, said.quote(span))
    for aside in account.asides:
        if _negates_order(account, aside):
            return Refusal("negated", said.quote(aside.span))
        if not account.is_usual(aside) and (reason := _never_beside(account, aside)):
            return Refusal(reason, said.quote(aside.span))
    return _odd_value(account)


def _negates_order(account: Account, aside: Aside) -> bool:
    """A negation that leads into the order is harmless only before the word that an example has."""
    said, known = account.said, account.said.grammar.words
    runs_on = aside.place == "before" and aside.span.stop not in said.pauses
    if not runs_on or said.words[aside.span[-1]] not in known.negations:
        return False
    return usage.use_of(said, aside.span[-1], account.verbs) not in account.usage.negations


def _no_order(account: Account) -> Refusal | None:
    """Known words in an order that asks for something else, or for nothing."""
    said, known = account.said, account.said.grammar.words
    for reason, pattern in said.grammar.phrases.no_order.items():
        for span, _ in said.line.find(pattern):
            is_inside = span[0] in account.order and not said.pauses.intersection(span[1:])
            if is_inside:
                return Refusal(reason, said.quote(span))
    if account.slots and any(_opens_as_report(account, at) for at in account.order):
        return Refusal("statement", said.quote(account.order))
    for thing in said.things_in(account.order):
        # A contracted verb is part of the name's last word.
        told = range(thing.start, min(thing.end + 1, len(said.tokens)))
        is_state = said.word(thing.end) in known.particles or account.is_inflected(told)
        if is_state and known.contraction.search(said.tokens[thing.end - 1].text):
            return Refusal("statement", said.quote(told))
        if share := _share_of(said, thing):
            return Refusal("exception", said.quote(share))
    return None


def _opens_as_report(account: Account, at: int) -> bool:
    """Whether a phrase opens with an inflected verb, which no form of asking leads into."""
    said = account.said
    start = max((pause for pause in said.pauses if pause <= at), default=0)
    opens = all(map(said.is_glue, range(start, at))) and at - 1 not in said.courtesy
    is_own_word = not said.is_glue(at) and at not in account.listed
    return opens and is_own_word and account.is_inflected(range(at, at + 1))


def _share_of(said: Utterance, thing: Mention) -> range | None:
    """A fraction with the plural that it is of. Nothing says which of those things are meant."""
    grammar, at = said.grammar, thing.start - 1
    while said.word(at) in grammar.words.determiners | grammar.words.partitives:
        at -= 1
    is_plural = grammar.names.is_plural(said.word(thing.end - 1))
    is_share = is_plural and said.word(at) in grammar.numbers.fractions
    return range(at, thing.end) if is_share else None


def _odd_value(account: Account) -> Refusal | None:
    said, taken, units = account.said, account.stated.taken, account.said.grammar.numbers
    usual = [unit for unit in units.units if unit in account.usage.uses]
    for at in sorted(taken):
        if usual and units.unit(said.words[at]) not in (None, *usual):
            return Refusal("unsuitable", said.quote(range(at - 1, at + 1)))
    for name, value in account.stated.values.items():
        is_share = name in account.percentages and isinstance(value, int | float)
        if is_share and not 0 <= value <= 100:
            return Refusal(
                "unsuitable", " ".join(said.quote(range(at, at + 1)) for at in sorted(taken))
            )
    # Open text may run on into a time.
    for at in set(account.order[-1:]) & taken - account.listed:
        is_time = said.words[at] in said.grammar.words.times and not account.is_timed
        if is_time and not said.grammar.clock.unit(said.words[at]):
            return Refusal("schedule", said.quote(range(at, at + 1)))
    return None


def _never(account: Account, span: range) -> str | None:
    said = account.said
    left = [at for at in span if at not in said.courtesy and at not in said.named]
    known = said.grammar.words
    if any(said.words[at] in known.times and at not in account.own for at in left):
        return "schedule"
    if any(said.is_moment(at) and at not in account.own and at in account.order for at in left):
        return "schedule"
    if numbers := [at for at in left if said.is_number(at)]:
        is_time = not said.line.covered(said.grammar.numbers.clock_like).isdisjoint(numbers)
        return "schedule" if is_time or ":" in said.words[numbers[0]] else "unused"
    return None


def _never_inside(account: Account, span: range) -> str | None:
    said, known = account.said, account.said.grammar.words
    words = said.words[span.start : span.stop]
    if reason := _never(account, span):
        return reason
    if not known.negations.isdisjoint(words):
        return "negated"
    counts = usage.is_noun(said, span[-1]) and said.word(span.stop) in known.partitives
    if counts and account.slots:
        return "exception"
    if not account.listed.isdisjoint(span):
        return "unused"
    if account.slots and not known.auxiliaries.isdisjoint(words):
        return "statement"
    changes = said.grammar.numbers.raising | said.grammar.numbers.lowering
    if account.stated.values and not account.slots and not changes.isdisjoint(words):
        return "unclear"
    turns = known.contraries if account.slots or account.has_contrary else frozenset()
    if not account.stated.values:
        turns |= changes
    return "unclear" if (known.particles & turns).issuperset(words) else None


def _never_beside(account: Account, aside: Aside) -> str | None:
    said, known, span = account.said, account.said.grammar.words, aside.span
    if reason := _never(account, span):
        return reason
    doubtful = said.line.covered(said.grammar.phrases.suspect).intersection(span) - said.courtesy
    if account.is_sensitive and any(said.words[at] not in known.negations for at in doubtful):
        # No classifier's word is taken that a condition does not bear on a lock.
        return "condition"
    if not (account.stated.values or account.change or account.listed.isdisjoint(span)):
        # The only value that was said is outside the order, and would be lost.
        return "unused"
    named = said.things_in(span)
    if any(thing in account.borrowed and not _may_lend(account, thing) for thing in named):
        return "unused"
    if _is_pointed_at(account, span) or any(_is_qualified(account, aside, t) for t in named):
        return "unknown"
    # A text that ends in an article or a preposition was cut short.
    is_cut = aside.place == "after" and all(map(said.is_glue, span))
    is_object = said.words[span[-1]] in known.pronouns | known.speakers
    return "unclear" if is_cut and not is_object else None


def _may_lend(account: Account, thing: Mention) -> bool:
    """An aside may give an order its thing if it has none, and its room unless it is sensitive."""
    if any(thing.values == own.values for own in account.said.things_in(account.order)):
        return True
    return not account.is_sensitive if thing.type == "room" else not account.has_head


def _is_pointed_at(account: Account, span: range) -> bool:
    """Whether the order's target is only a pronoun, and this aside has what it stands for."""
    said, known = account.said, account.said.grammar.words
    has_pronoun = any(said.words[at] in known.pronouns for at in account.order)
    has_noun = any(said.word(at - 1) in known.determiners for at in span)
    return bool(account.slots) and has_pronoun and has_noun and not account.things


def _is_qualified(account: Account, aside: Aside, thing: Mention) -> bool:
    """Whether an unknown word stands before the name that an aside lends, and picks out another."""
    said, before = account.said, thing.start - 1
    is_known = before not in aside.span or said.is_glue(before) or before in said.named
    return thing in account.borrowed and not is_known
