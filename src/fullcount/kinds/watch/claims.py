"""Restate a rule's parts as plain claims, which a text can be said to entail or not."""

import re

from fullcount.kinds.watch.quotes import has_chinese
from fullcount.kinds.watch.wording import Wording

_OWN_CLAUSE = re.compile(
    r"(?:I|we)('m|'re|'ve|'ll|'d)?\b ?((?:\w+ly |ever |just |also )*)(\S*)", re.I
)
_AUXILIARIES = {"'m": "is", "'re": "is", "'ve": "has", "'ll": "will", "'d": "would"}
_IRREGULAR = {"am": "is", "are": "is", "have": "has", "don't": "doesn't", "haven't": "hasn't"}
_UNCHANGED = re.compile(r"can|will|may|might|must|\w+ould|\w+n't|\w+[^e]ed|was|did|had|said")
_PRONOUNS = {
    "I": "they", "I'm": "they're", "I'll": "they'll", "I've": "they've", "I'd": "they'd",
    "me": "them", "my": "their", "mine": "theirs", "myself": "themselves", "am": "are",
}  # fmt: skip
_PRONOUN = re.compile(rf"\b(?:{'|'.join(sorted(_PRONOUNS, key=len, reverse=True))})\b")


def trigger(wording: Wording) -> str:
    """In the third person: on the development scenarios that does better than the first."""
    text = wording.trigger
    if has_chinese(text):
        return f"说话人{text.removeprefix('我')}。" if wording.is_act else f"说话人提到了{text}。"
    if not wording.is_act:
        return f"The speaker mentions {_theirs(_lowered(text))}."
    if own := _OWN_CLAUSE.match(text):
        short, adverbs, verb = own.groups()
        lead = f"{_AUXILIARIES[short.lower()]} {adverbs}{verb}" if short else adverbs + _does(verb)
        return f"The speaker {lead}{_theirs(text[own.end() :])}."
    return f"{text[0].upper()}{text[1:]}."


def exception(text: str) -> str:
    if has_chinese(text):
        return f"这是{text}。"
    if re.match(r"(?:I|it|we|they)\b", text):
        return f"{text[0].upper()}{text[1:]}."
    return f"This is about {_lowered(text)}."


def _does(verb: str) -> str:
    if verb in _IRREGULAR or _UNCHANGED.fullmatch(verb):
        return _IRREGULAR.get(verb, verb)
    stem, mark = verb.rstrip(","), "," * verb.endswith(",")
    if re.search(r"[^aeiou]y$", stem):
        return f"{stem[:-1]}ies{mark}"
    return stem + ("es" if re.search(r"(?:[sxzo]|[cs]h)$", stem) else "s") + mark


def _theirs(text: str) -> str:
    return _PRONOUN.sub(lambda match: _PRONOUNS[match.group()], text)


def _lowered(text: str) -> str:
    return text if text[1:2].isupper() or text.startswith("I ") else text[:1].lower() + text[1:]
