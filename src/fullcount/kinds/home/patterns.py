"""Requests that a pack's own phrases and patterns read: timers, "never mind", and those that carry
words of the speaker's own, such as an item for a list, a song or an announcement."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise, product

from fullcount.commands import cues
from fullcount.commands.tagging import Span, Tagged, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home import timers
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import Action, Delay, Frame
from fullcount.kinds.home.intents import TIMERS, verbs_of
from fullcount.kinds.home.names import HouseNames

_PLAY = "HassMediaSearchAndPlay"
_SLOTS = {_PLAY: "search_query", "HassBroadcast": "message"}
_ENDS = " .!?,。！？，"


def proposals(
    said: Tagged, names: HouseNames, last: Turn | None
) -> Iterator[tuple[str, Callable[[], Frame]]]:
    """Each with the network's verb for such a request. Reading one may raise DeclinedError."""
    was_timer = last is not None and last.frames[-1].action.intent in TIMERS
    if timers.is_about_timer(said) or (was_timer and timers.is_more_time(said)):
        yield "timer", partial(timers.frame, said, names)
    for frame in filter(None, chain([_nevermind(said)], _free_text(said, names))):
        yield min(verbs_of(frame.action.intent or "", {}, None)), frame.marked


def delay(said: Tagged, names: HouseNames) -> Delay | None:
    for at, length in enumerate(said.spans if not timers.is_about_timer(said) else ()):
        marks = [span for span in said.spans[max(at - 1, 0) : at + 2] if "delay" in span.cues]
        if length.seconds and marks:
            start, end = min(marks[0].start, length.start), max(marks[0].end, length.end)
            command = f"{said.text[:start].strip(' ,，')} {said.text[end:].strip(' ,，')}"
            return Delay(timers.length_slots(said, length, names), command.strip(" .!。"))
    return None


def own_words(frame: Frame) -> str:
    return str(frame.action.slots.get("search_query") or frame.action.slots.get("item") or "")


def has_sound_words(frame: Frame, names: HouseNames) -> bool:
    """Whether its title or item is that alone, and has swallowed nothing of the command."""
    spans = Tagged(own_words(frame), names).spans
    return _is_title(spans) if frame.action.intent == _PLAY else _is_item(spans)


def _is_item(spans: Sequence[Span]) -> bool:
    is_list = any(one.startswith("todo.") for span in spans for one in span.spelt)
    is_empty = all(span.is_empty or "it" in span.cues for span in spans)
    # Where a template's verb is optional, its item may have swallowed that and what bars it.
    has_order = _has_order(spans, {*cues.BARS})
    return not (is_empty or has_order or (is_list and "and" in cues_of(spans)))


def _is_title(spans: Sequence[Span]) -> bool:
    """Not a second command, a condition, a place, a thing of the home, or nothing at all."""
    later, rest = cues_of(spans[1:]), target_of(spans[2:])
    is_timed = later & {"if", "later", "retract", *cues.UNITS} or any(s.seconds for s in spans[1:])
    is_placed = later & {"glue", "prep"} and any(term.is_room or term.kind for term in rest.terms)
    own = [span for span in spans if not (span.is_empty or target_of([span]).kinds)]
    is_general = all(span.cues & {"it", "again", *cues.VERBS} for span in own)
    is_thing = target_of(spans).spelt and not any(span.is_unknown for span in spans)
    return not any((is_timed, _has_order(spans, {"and", "so"}), is_placed, is_general, is_thing))


def _has_order(spans: Sequence[Span], leads: set[str]) -> bool:
    return any(
        "verb" in b.cues and (a.cues & leads or b.is_after_pause) for a, b in pairwise(spans)
    )


def _nevermind(said: Tagged) -> Frame | None:
    is_more = said.cues & {"verb", *cues.VERBS - {"cancel", "stop"}}
    is_alone = all(span.cues or span.is_value or span.seconds for span in said.spans)
    is_so = "nevermind" in said.cues and is_alone and not is_more
    return Frame(Action(intent="HassNevermind")) if is_so else None


def _free_text(said: Tagged, names: HouseNames) -> Iterator[Frame]:
    """Each way in which the pack's patterns fit, the likeliest first."""
    spans = list(said.spans)
    for end in (0, -1):
        while spans and spans[end].cues and spans[end].cues <= {"polite", "filler"}:
            spans.pop(end)
    text, language = said.text, names.lexicon.pack
    plain = language.one_script(text) if language else text
    for intent, patterns in names.lexicon.wording.free_text.items() if spans else ():
        # An announcement keeps its own courtesies.
        end = len(plain.rstrip(_ENDS)) if intent == "HassBroadcast" else spans[-1].end
        # What looks like a filler at either end may be part of the verb.
        edges = list(product((spans[0].start, said.spans[0].start), (end, said.spans[-1].end)))
        for pattern in patterns:
            if found := next(filter(None, (pattern.fullmatch(plain, *at) for at in edges)), None):
                words = text[slice(*found.span("text"))].strip(_ENDS)
                target = _target(found.groupdict().get("target") or "", names)
                action = Action(intent=intent, slots={_SLOTS.get(intent, "item"): words})
                is_sound = intent == "HassBroadcast" or has_sound_words(Frame(action), names)
                is_asked = found.start("text") <= spans[0].start and spans[0].cues & {"is", "ask"}
                if words and target and is_sound and not is_asked:
                    yield Frame(action, target)


def _target(words: str, names: HouseNames) -> Target | None:
    spans = Tagged(words, names, mishears=True).spans
    leads = {"here", "prep", "to", "delay", "on"}
    is_name = all(span.terms or span.is_empty or span.cues & leads for span in spans)
    return target_of(spans) if is_name else None
