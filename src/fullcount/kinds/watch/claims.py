"""Restate a rule's parts as plain claims, which a text can be said to entail or not."""

from fullcount.kinds.watch.wording import Wording
from fullcount.language import pack


def trigger(wording: Wording) -> str:
    language, text = pack.of_rule(wording.trigger), wording.trigger
    return language.act_claim(text) if wording.is_act else language.topic_claim(text)


def exception(text: str) -> str:
    return pack.of_rule(text).exception_claim(text)
