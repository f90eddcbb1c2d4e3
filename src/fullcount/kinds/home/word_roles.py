"""What each word of a text was taken for, and which words stopped it. For a person to read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fullcount.commands import cues, exceptions, resolver
from fullcount.commands.tagging import Span, Tagged, target_of
from fullcount.core.outcome import Outcome
from fullcount.kinds.home import network
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.presenter import REFUSED, Taken, quoted

# The slots that hold the speaker's own words.
_OWN_WORDS = {"item": "item", "search_query": "search", "message": "message"}
_ACTING = frozenset({*cues.ACTING, *cues.ATTRIBUTES, *cues.TOPICS, "verb", "complaint"})
# A reason ends with the words that caused it, in quotation marks.
_BLAMED = re.compile(r'"(.+)"')
_UNKNOWN, _BAR = "not known", "objection"
# What a role is called once the outcome is known, unless its reason has blamed other words.
_WHEN_DONE = {_UNKNOWN: "wording", _BAR: "wording"}
_WHEN_DECLINED = {
    "unknown": {"target": "fits nothing"},
    "ambiguous": {"target": "unclear which"},
    **{one: {_BAR: REFUSED} for one in ("unsupported", "not_a_command")},
}


def of(
    text: str, names: HouseNames, calls: Sequence[Mapping[str, Any]], outcome: Outcome
) -> list[Taken]:
    """`calls` are those of the outcome, made or pending."""
    options = _literal(text, calls, outcome.reason or "")
    declined = (outcome.output or {}).get("declined") or ""
    renamed = _WHEN_DONE if calls else {} if options else _WHEN_DECLINED.get(declined, {})
    targets = ", ".join(one for call in calls for one in call["targets"]) or None
    for span, role in _roles(Tagged(text, names, mishears=bool(calls)), names):
        values = {"target": targets, "place": targets, "value": span.seconds or span.number}
        new = Taken(
            span.start, span.end, renamed.get(role, role), values.get(role) if calls else None
        )
        options += [new] * all(new.end <= old.start or old.end <= new.start for old in options)
    return _joined(text, sorted(options, key=lambda one: one.start))


def _literal(text: str, calls: Sequence[Mapping[str, Any]], reason: str) -> list[Taken]:
    """The speaker's own words that went into the calls, or else those that the reason blames."""
    slots = [(slot, value) for call in calls for slot, value in call["slots"].items()]
    own = {str(value): _OWN_WORDS[slot] for slot, value in slots if slot in _OWN_WORDS}
    found = own if calls else dict.fromkeys(_BLAMED.findall(reason.split("; ")[0]), REFUSED)
    return [one for words, role in found.items() for one in quoted(text, words, role, None)]


def _roles(said: Tagged, names: HouseNames) -> Iterator[tuple[Span, str]]:
    """Words that add nothing have none. With no pack, only names and numbers are known."""
    kept, excepted = exceptions.parted(said.spans)
    yield from ((span, "left out") for spans in excepted for span in spans)
    if not (names.lexicon.pack and kept):
        yield from ((s, "target" if s.terms else "value") for s in kept if s.terms or s.is_value)
        return
    command = Command(said, kept, network.guess(kept, names, said.is_asked, False))
    for span, role in zip(kept, command.roles, strict=True):
        if not span.is_empty and (named := _named(span, role, command)):
            yield span, named


def _named(span: Span, role: str, command: Command) -> str | None:
    """`role` is the network's."""
    if role == "target" and not span.is_unknown:
        return "place" if resolver.is_place(command.said.names, target_of([span])) else "target"
    if span.cues & cues.BARS.keys():
        return _BAR
    if role == "aside" or span.is_unknown:
        return "remark" if role == "aside" else _UNKNOWN
    if role == "value" or span.seconds or span.cues & cues.UNITS:
        return "value"
    if role == "when":
        return role
    if command.is_question:
        return "question"
    return "action" if span.cues & _ACTING else None


def _joined(text: str, found: Sequence[Taken]) -> list[Taken]:
    """Neighbours with one role are one piece."""
    joined = list[Taken]()
    for one in found:
        if joined and joined[-1].role == one.role and not text[joined[-1].end : one.start].strip():
            joined[-1] = replace(joined[-1], end=one.end)
        else:
            joined.append(one)
    return joined
