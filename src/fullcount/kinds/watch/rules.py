"""A rule, as its author wrote it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from fullcount.core import limits
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint, short
from fullcount.core.text import clip, plain, well_formed


@dataclass(frozen=True)
class Rule:
    """When to alert, in plain English or Chinese.

    `fires` and `quiet` are things that one might say which should, and should not, alert.
    Without an `id`, the rule gets one made from its text. One that is `off` never alerts.
    """

    text: str
    _: KW_ONLY
    id: str = ""
    fires: Sequence[str] = ()
    quiet: Sequence[str] = ()
    off: bool = False

    def __post_init__(self) -> None:
        text = " ".join(well_formed(self.text).split())
        if not plain(text):
            raise InputError("a rule needs words")
        if isinstance(self.fires, str) or isinstance(self.quiet, str):
            raise InputError("a rule's fires and quiet are lists of texts")
        longest = max(map(len, [text, *self.fires, *self.quiet]))
        if longest > limits.RULE.most:
            raise InputError(f'"{clip(text, 40)}": {limits.RULE.breach(longest)}')
        # Not its place in the list, so that adding a rule renames no other.
        made = f"rule-{short(fingerprint(text), 6)}"
        for name, value in (
            ("text", text),
            ("id", self.id.strip() or made),
            ("fires", tuple(map(well_formed, self.fires))),
            ("quiet", tuple(map(well_formed, self.quiet))),
        ):
            object.__setattr__(self, name, value)


def checked(given: Iterable[Rule | str]) -> tuple[Rule, ...]:
    if isinstance(given, str):
        raise InputError("rules are a list, not one text")
    rules = tuple(rule if isinstance(rule, Rule) else Rule(rule) for rule in given)
    if len(rules) > limits.RULES.most:
        raise InputError(limits.RULES.breach(len(rules)))
    if twice := [name for name, n in Counter(rule.id for rule in rules).items() if n > 1]:
        raise InputError(f'two rules have the id "{twice[0]}"')
    return rules
