"""Tell how something was asked for: as a plain order, or in a form that the policy trusts less.

Small words that other commands pass over can make a report or a question of an order. No list of
those is whole, so only the few shapes that an order has count as plain.
"""

from collections.abc import Sequence
from itertools import pairwise

from fullcount.commands import cues
from fullcount.commands.tagging import Span, Tagged, cues_of
from fullcount.commands.target import Target
from fullcount.kinds.home.frame import Action, Form, Frame
from fullcount.kinds.home.intents import ON
from fullcount.language.home import HomeWording

_OPENING = frozenset({"open", "unlock", "up"})
_ORDERING = cues.VERBS | cues.DIRECTIONS | {"verb"}
_TELLING = _ORDERING | {"shut", "ask", "put"}


# For each verb that can move a door, the pack's cues that bear it out.
_BORNE_OUT = {
    **dict.fromkeys(("open", "unlock", "up"), _OPENING),
    **dict.fromkeys(("close", "lock", "down"), frozenset({"close", "lock", "down", "shut"})),
    **dict.fromkeys(("stop", "pause"), frozenset({"stop", "pause"})),
    "on": frozenset({"on", "start", "press", "clean", "mow", "play"}),
    "off": frozenset({"off", "unwanted", "stop"}),
    "set": frozenset({"verb", "to", *cues.UNITS, *cues.ATTRIBUTES}),
}


def of_learned(action: Action, target: Target, spans: Sequence[Span]) -> frozenset[Form]:
    """`spans` are the command's own, without any remark."""
    has_unknown = any(span.is_unknown for span in spans)
    own = _BORNE_OUT.get(action.verb, frozenset({action.verb}))
    found = set() if action.cues & own or not action.verb else {Form.LEARNED}
    is_state = "state" in action.cues - cues_of(spans[:1]) and not action.cues & {"verb", "polite"}
    # A share of closing may leave a door further open than it is, which nobody has asked for.
    is_reversed = action.verb in ("close", "down")
    if has_unknown or is_state or is_reversed or action.cues & {"stop", "cancel", "pause"} - own:
        found.add(Form.INDIRECT)
    if action.verb and not (action.cues & {*_TELLING, "unwanted", "is"} or has_unknown):
        found.add(_without_verb(action, target))
    return frozenset(found)


def _without_verb(action: Action, target: Target) -> Form:
    if not action.has_value:
        return Form.ORDER if "polite" in action.cues and action.sort == "coffee" else Form.NAME
    is_named = bool(target.kinds or target.spelt or action.cues & cues.ATTRIBUTES.keys())
    is_placed = bool(target.terms or target.cues) and bool(action.cues & {*cues.UNITS, "to"})
    return Form.SETTING if is_named or is_placed or action.number is None else Form.NUMBER


def of_words(said: Tagged, frame: Frame, has_verb: bool) -> Form:
    """For a frame that a template or an example gave. `has_verb` is whether that saw one."""
    # What follows an article is no verb.
    after_articles = {b for a, b in pairwise(said.spans) if "article" in a.cues}
    others = [p for p in said.spans if not (p.is_empty or p.terms or p in after_articles)]
    if said.cues & _TELLING or (has_verb and any(span.is_unknown for span in others)):
        return Form.ORDER
    action = frame.action
    if not any(isinstance(value, int | float) for value in action.slots.values()):
        # Only turning on can do without a word of its own, unless an example has taught more.
        is_wordless = not frame.response and all(p.number is not None for p in others)
        is_bare = action.intent == ON or is_wordless
        return Form.NAME if is_bare else Form.ORDER
    return _of_setting(said)


def _of_setting(said: Tagged) -> Form:
    """A number with no unit is a value only beside a thing or what is to be set."""
    is_named = said.cues & cues.ATTRIBUTES.keys() or any(span.is_head for span in said.spans)
    is_placed = "here" in said.cues or any(span.terms for span in said.spans)
    values = [span for span in said.spans if span.is_value and (is_named or span.number is None)]
    has_unit = said.cues & {*cues.UNITS, "to"} or any(span.is_unknown for span in said.spans)
    return Form.SETTING if (is_named or is_placed) and (values or has_unit) else Form.NUMBER


def is_plain(said: Tagged, wording: HomeWording) -> bool:
    """A text with no word that the pack knows for opening was read by a template, in full."""
    parts = _parts(said.spans)
    opening = [at for at, part in enumerate(parts) if any(p.cues & _OPENING for p in part)]
    is_asked = said.is_asked or "maybe" in said.cues
    # A wish or a suggestion may as well be said to a person.
    needs_request = is_asked or bool(said.cues & {"polite", "past"})
    if needs_request and not _is_request(said, is_asked):
        return False
    if not opening:
        return True
    # What follows the order may take it back.
    is_last = not any(_is_remark(part) for part in parts[opening[0] + 1 :])
    return is_last and all(_is_order(parts[at], wording) for at in opening)


def _is_request(said: Tagged, is_asked: bool) -> bool:
    is_addressed = any(span.cues >= {"polite", "verb"} for span in said.spans)
    return is_addressed or "request" in said.cues or (is_asked and "can" in cues_of(said.spans[:1]))


def _parts(spans: Sequence[Span]) -> list[list[Span]]:
    parts: list[list[Span]] = [[]]
    for span in spans:
        is_joint = bool(span.cues & {"and", "so"})
        if is_joint or span.is_after_pause or "remark" in span.cues:
            parts.append([])
        parts[-1] += [] if is_joint else [span]
    return [part for part in parts if part]


def _is_remark(part: Sequence[Span]) -> bool:
    return any(span.is_unknown or span.cues & {"remark", "is", "aside"} for span in part)


def _is_order(part: Sequence[Span], wording: HomeWording) -> bool:
    words = [span for span in part if not span.cues & {"polite", "opener"}]
    if not words or "remark" in part[0].cues:
        return False
    if words[0].cues & _ORDERING:
        return "prep" not in words[0].cues and not (len(words) == 1 and "state" in words[0].cues)
    return "ensure" in cues_of(part) or _is_verb_last(words, "polite" in cues_of(part), wording)


def _is_verb_last(words: Sequence[Span], is_polite: bool, wording: HomeWording) -> bool:
    """Where the thing comes before the verb, nothing else may stand there."""
    verb = next((at for at, span in enumerate(words) if span.cues & _ORDERING), 0)
    is_named = any(span.terms or span.cues & {"all"} for span in words[:verb])
    is_bare = not any("filler" in span.cues for span in words) and "state" not in words[-1].cues
    return is_named and (is_polite or (is_bare and not wording.orders_like_reports))
