"""Restate a rule's parts as plain claims, which a text can be said to entail or not."""

from fullcount.kinds.watch.wording import Trigger
from fullcount.language import pack


def trigger(one: Trigger, said: str = "") -> str | None:
    """With a limit, the claim has an amount that was `said`. It is None if all fall short."""
    text = one.text
    if one.limit and (amounts := one.limit.said(said)):
        if not (taken := list(filter(one.limit.takes, amounts))):
            return None
        text = one.limit.with_amount(taken[-1])
    language = pack.of_rule(text)
    return language.act_claim(text) if one.is_act else language.topic_claim(text)


def exception(text: str) -> str:
    return pack.of_rule(text).exception_claim(text)
