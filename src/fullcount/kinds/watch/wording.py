"""Split a rule's text into what must be said and what does not count.

The language packs know the grammar of asking to be told, never any topic. A rule may mix
languages, so the patterns of every pack apply to every rule.
"""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fullcount.kinds.watch.quotes import simplified
from fullcount.language import pack
from fullcount.language.data import Pattern

_PUNCTUATION = re.compile(r"[.;!](?:\s+|$)|[。；！]|\s[-\u2013\u2014]+\s|\s*[(（]|[)）]")


@dataclass(frozen=True, slots=True)
class Wording:
    """`trigger` is a clause about the speaker if `is_act`, and otherwise names a topic."""

    trigger: str
    is_act: bool
    exceptions: tuple[str, ...]


@functools.lru_cache(maxsize=1024)
def read(text: str) -> Wording:
    """A rule that fits no known pattern is taken whole, as a topic."""
    known = [language.rules for language in pack.for_rules()]
    breaks = _either([_PUNCTUATION, *(rules.breaks for rules in known)])
    narrowing = _either(rules.narrowing for rules in known)
    excusing = _either(rules.excusing for rules in known)
    alternatives = _either(rules.alternatives for rules in known)

    clean = " ".join(simplified(text).replace("\u2019", "'").split())
    first, *rest = [part.strip() for part in breaks.split(clean) if part.strip()] or [clean]
    trigger, is_act = _trigger(first)
    exceptions: list[str] = []
    for part in rest:
        if narrowing.match(part):
            trigger += pack.of_rule(trigger).rules.narrowing_joint + narrowing.sub("", part)
        elif (bare := excusing.sub("", part).strip()) != part:
            exceptions += [one.strip() for one in alternatives.split(bare) if one.strip()]
    return Wording(trigger or clean, is_act, tuple(exceptions))


def _trigger(clause: str) -> tuple[str, bool]:
    known = [language.rules for language in pack.for_rules()]
    for rules in known:
        if rules.prevent.match(clause):
            return rules.prevent.sub(pack.of_rule(clause).rules.speaker, clause), True
        if rules.prevent_doing.match(clause):
            return rules.prevent_doing.sub(rules.speaker_doing, clause), True
    bare = _either(rules.asking for rules in known).sub("", clause).strip(" ,:，：")
    if any(rules.person.match(bare) for rules in known):
        return bare, True
    topic = _either(rules.topic for rules in known).sub("", bare).strip()
    own = pack.of_rule(bare).rules
    return (own.speaker + bare, True) if topic == bare and own.drops_subject else (topic, False)


def _either(patterns: Iterable[Pattern]) -> Pattern:
    return re.compile("|".join(pattern.pattern for pattern in patterns), re.IGNORECASE)
