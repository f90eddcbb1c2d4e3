"""Put the parts of an English rule into the third person."""

import re

from fullcount.language.rules import Claims

_OWN_CLAUSE = re.compile(
    r"(?:I|we)('m|'re|'ve|'ll|'d)?\b ?((?:\w+ly |ever |just |also )*)(\S*)", re.I
)
_DOING = re.compile(r"(?:me )?((?:just |\w+ly )?\w{2,}(?<!th)ing\b.*)")
_AUXILIARIES = {"'m": "is", "'re": "is", "'ve": "has", "'ll": "will", "'d": "would"}
_IRREGULAR = {
    "am": "is",
    "be": "is",
    "are": "is",
    "have": "has",
    "don't": "doesn't",
    "haven't": "hasn't",
}
_UNCHANGED = re.compile(
    r"can|will|may|might|must|\w+ould|\w+n't|\w+(?:[^e]|gre|te)ed|was|did|had|said"
)
_PRONOUNS = {
    "I": "they", "I'm": "they're", "I'll": "they'll", "I've": "they've", "I'd": "they'd",
    "me": "them", "my": "their", "mine": "theirs", "myself": "themselves", "am": "are",
}  # fmt: skip
_PRONOUN = re.compile(rf"\b(?:{'|'.join(sorted(_PRONOUNS, key=len, reverse=True))})\b")


def act(clause: str, form: str) -> str:
    own = _OWN_CLAUSE.match(clause)
    if not own:
        return _sentence(clause)
    short, adverbs, verb = own.groups()
    lead = f"{_AUXILIARIES[short.lower()]} {adverbs}{verb}" if short else adverbs + _does(verb)
    return form.format(lead + _theirs(clause[own.end() :]))


def topic(text: str, claims: Claims) -> str:
    return claims.topic.format(_theirs(_lowered(text)))


def exception(text: str, claims: Claims) -> str:
    is_clause = re.match(r"(?:I|it|we|they)\b", text)
    return _sentence(text) if is_clause else claims.exception.format(_lowered(text))


def exception_as_act(text: str, claims: Claims) -> str:
    """Where an exception is something that the speaker does, it is claimed as a trigger is."""
    if doing := _DOING.match(_lowered(text)):
        text = f"I am {doing[1]}"
    return act(text, claims.act) if re.match(r"(?:I|we)\b", text) else exception(text, claims)


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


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
