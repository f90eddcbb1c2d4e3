"""Requests about timers, which are no things of the home."""

from collections.abc import Mapping
from typing import Any

from fullcount.commands import cues, resolver
from fullcount.commands.tagging import Span, Tagged, cues_of
from fullcount.kinds.home.frame import Action, DeclinedError, Frame
from fullcount.kinds.home.names import HouseNames

_UNITS = {3600: "hours", 60: "minutes", 1: "seconds"}
_BY_CUE = {
    "HassPauseTimer": {"pause"},
    "HassUnpauseTimer": {"resume"},
    "HassCancelTimer": {"cancel", "stop", "off", "close"},
    "HassIncreaseTimer": {"up"},
    "HassDecreaseTimer": {"down"},
}
_OF_MORE = frozenset({*cues.DIRECTIONS, "again", "it", "to", "by", "verb"})
_CHANGES = ("HassIncreaseTimer", "HassDecreaseTimer")
# A longer run of unknown words is a sentence, not a name.
_LONGEST_NAME = 3
# Home Assistant ignores this slot. With it, no call at all has an area and nothing else.
DOMAIN = {"domain": "timer"}


def is_about_timer(said: Tagged) -> bool:
    is_all_that_is_asked = [p.cues for p in said.spans if not p.is_empty] == [{"remaining"}]
    return "timer" in said.cues or {"remaining", "ask"} <= said.cues or is_all_that_is_asked


def is_more_time(said: Tagged) -> bool:
    """Whether it only adds or takes off some time, as may follow a turn about a timer."""
    rest = [span for span in said.spans if not (span.is_empty or span.cues & _OF_MORE)]
    is_bare = bool(rest) and all(span.seconds for span in rest) and not said.cues & cues.VERBS
    return is_bare and bool(said.cues & {*cues.DIRECTIONS, "again"})


def frame(said: Tagged, names: HouseNames) -> Frame:
    spans = [span for span in said.spans if span.terms or not span.cues & {"filler", "polite"}]
    spans = spans or said.spans
    found, lengths = cues_of(spans), [span for span in spans if span.seconds]
    is_asked = found & {"ask", "remaining"} or "is" in spans[0].cues
    _check_plain(spans, bool(is_asked))
    intent = _intent(found, len(lengths), bool(is_asked))
    slots = _labels(said, spans, names, is_new=intent == "HassStartTimer")
    if intent == "HassStartTimer" and "area" in slots:
        slots = {"name": slots["area"].lower()}
    if intent in (*_CHANGES, "HassStartTimer"):
        amount = _amount(spans, lengths)
        lengths.remove(amount)
        slots |= length_slots(said, amount, names)
    if len(lengths) > (intent != "HassStartTimer"):
        raise DeclinedError("unsupported", "there are too many lengths of time")
    for start in lengths:
        slots |= {f"start_{k}": v for k, v in length_slots(said, start, names).items()}
    return Frame(Action(intent=intent, slots=slots | (DOMAIN if "area" in slots else {})))


def _check_plain(spans: list[Span], is_asked: bool) -> None:
    found = cues_of(spans)
    is_spoken_of = "remark" in spans[0].cues or ("is" in found and not found & {"ask", "maybe"})
    if found & (cues.BARS.keys() | {"except", "and"}) or (is_spoken_of and not is_asked):
        raise DeclinedError("not_a_command", "this is no plain request about a timer")
    if any(span.number is not None for span in spans):
        raise DeclinedError("unsupported", "a number has no unit of time")


def is_whole(slots: Mapping[str, Any], said: Tagged, names: HouseNames) -> bool:
    """Whether a template's timer has the lengths that were said, and a name that is only a name."""
    label = Tagged(str(slots.get("name", "")), names).spans
    is_clause = any(span.cues & {"except", "all", *cues.BARS} or span.seconds for span in label)
    is_empty = bool(label) and all(span.is_empty or span.cues & {"it", "verb"} for span in label)
    given = sum(n * (slots.get(u, 0) + slots.get(f"start_{u}", 0)) for n, u in _UNITS.items())
    spoken = sum(span.seconds or 0 for span in said.spans)
    return not (is_clause or is_empty) and given >= spoken


def length_slots(said: Tagged, length: Span, names: HouseNames) -> dict[str, int]:
    """In the unit that was said, if there was just one: 90 minutes stay 90 minutes."""
    left, slots = round(length.seconds or 0), {}
    counts = [t.value for t in names.lexicon.tokens(said.quote([length])) if t.value is not None]
    for size, unit in _UNITS.items():
        if counts == [left / size] and not left % size:
            return {unit: left // size}
    for size, unit in _UNITS.items():
        slots[unit], left = divmod(left, size)
    return {unit: count for unit, count in slots.items() if count}


def _intent(found: frozenset[str], lengths: int, is_asked: bool) -> str:
    if is_asked and "verb" not in found:
        return "HassTimerStatus"
    named = _named(found, bool(lengths))
    if len(named) > 1 or "ask" in found or (not lengths and set(named) <= set(_CHANGES)):
        raise DeclinedError("unsupported", "it is not clear what to do with the timer")
    if named == ["HassCancelTimer"] and "all" in found:
        return "HassCancelAllTimers"
    return named[0] if named else "HassStartTimer"


def _named(found: frozenset[str], has_length: bool) -> list[str]:
    """The intents that the cues ask for."""
    if has_length and found >= {"off", "prep"} and not found & {"cancel", "stop"}:
        return ["HassDecreaseTimer"]
    if found >= {"restore", "start"}:
        return ["HassUnpauseTimer"]
    named = [intent for intent, some in _BY_CUE.items() if found & some]
    return named or (["HassIncreaseTimer"] if has_length and "again" in found else [])


def _amount(spans: list[Span], lengths: list[Span]) -> Span:
    """Of two lengths, the one beside the word "timer" only tells which timer is meant."""
    timer = next((at for at, span in enumerate(spans) if "timer" in span.cues), 0)

    def distance(length: Span) -> tuple[bool, float]:
        at = spans.index(length)
        between = spans[min(at, timer) : max(at, timer)]
        is_size = any(span.cues & {"by", *cues.DIRECTIONS} for span in between)
        return is_size, timer - at - 0.5 if at < timer else at - timer - 1 + (at == timer + 1)

    return max(lengths, key=distance)


def _labels(said: Tagged, spans: list[Span], names: HouseNames, *, is_new: bool) -> dict[str, Any]:
    """The timer's room, or else its name: the words that are nothing else."""
    plain = (at for at, span in enumerate(spans) if span.is_unknown or span.terms)
    left = [at for at in plain if not spans[at].cues & {"timer", *cues.VERBS}]
    if not left:
        return {}
    areas, _, rest = resolver.places(names, [t for at in left for t in spans[at].terms])
    if len(areas) == 1 and not rest and not any(spans[at].is_unknown for at in left):
        return {"area": names.home.area[min(areas)].name}
    name = said.quote(spans[left[0] : left[-1] + 1])
    is_run = left == list(range(left[0], left[-1] + 1)) and len(name.split()) <= _LONGEST_NAME
    if not (is_run and _is_label(spans[: left[0]], spans[left[-1] + 1 :], is_new)):
        raise DeclinedError("not_a_command", f'"{name}" is not understood')
    return {"name": name}


def _is_label(before: list[Span], after: list[Span], is_new: bool) -> bool:
    """Whether words that have these on either side stand where a timer's name would."""
    lead = cues_of([span for span in before if "article" not in span.cues][-1:])
    if "timer" in lead:
        # Words after the timer name it, unless an article has already told which is meant.
        return "article" not in cues_of(before) or (is_new and "verb" in before[0].cues)
    following = [span for span in after if "glue" not in span.cues][:1]
    is_followed = any("timer" in span.cues or (span.seconds and is_new) for span in following)
    return is_followed or bool(lead & {"glue", "named", "to", "prep"})
