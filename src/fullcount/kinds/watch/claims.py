"""Restate a rule's parts as plain claims, which a text can be said to entail or not."""

from dataclasses import replace
from typing import NamedTuple

from fullcount.kinds.watch.wording import Trigger
from fullcount.language import pack


class ActClaims(NamedTuple):
    """One act, claimed of the speaker in the first person, and of someone else."""

    own: str
    others: str


def trigger(one: Trigger, said: str) -> str | None:
    """With a limit, the claim has an amount that was `said`. It is None if all fall short."""
    text = _with_amount(one, said)
    return None if text is None else plain(replace(one, text=text))


def plain(one: Trigger) -> str:
    """The claim as the rule words it."""
    language = pack.of_rule(one.text)
    if one.is_act:
        return language.act_claim(one.text, language.rules.claims.act)
    return language.topic_claim(one.text)


def of_both_sides(one: Trigger, said: str) -> ActClaims | None:
    """None unless it is an act of the speaker's, in a language that has a form for another's."""
    if not one.is_act or (text := _with_amount(one, said)) is None:
        return None
    language = pack.of_rule(text)
    forms = language.rules.claims
    others = language.act_claim(text, forms.others_act)
    # A clause with a subject of its own, such as "someone swears", comes out alike in every form.
    is_speakers = others != language.act_claim(text, forms.act)
    return ActClaims(f"{text}.", others) if forms.others_act and is_speakers else None


def exception(text: str) -> tuple[str, str]:
    """As what the text is about, and as what the speaker does. Each finds what the other misses."""
    language = pack.of_rule(text)
    return language.exception_claim(text), language.exception_as_act(text)


def _with_amount(one: Trigger, said: str) -> str | None:
    if not one.limit or not (amounts := one.limit.said(said)):
        return one.text
    taken = list(filter(one.limit.takes, amounts))
    return one.limit.with_amount(taken[-1]) if taken else None
