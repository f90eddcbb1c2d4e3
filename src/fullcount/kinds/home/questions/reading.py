"""Read a text as a question on one topic."""

from dataclasses import replace
from datetime import date
from itertools import pairwise

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home.frame import Action, DeclinedError, ForeignError, Frame, Question
from fullcount.kinds.home.questions import facts, of_state, periods
from fullcount.kinds.home.questions.words import (
    NO_SPAN,
    Words,
    is_bare,
    is_measure,
    states_of,
    values,
)

_OF_WEATHER = frozenset({"sky", "about", "measure", *periods.CUES})
# Words with these cues may be part of an item or an event.
_IN_TITLES = frozenset({"measure", "about"})
_LEADS = frozenset({"article", "glue", "prep", "at"})
_OF_TIME = frozenset({"about:clock", "about:date"})
# The first of these cues that a question has gives its manner.
_MANNERS = {"most": "most", "least": "least", "howmany": "count", "which": "which", "any": "any"}


def frames(words: Words, today: date) -> list[Frame]:
    """Raises DeclinedError if it is no such question."""
    found = cues_of([span for span in words.said.spans if not span.spelt])
    if found & {"how", "timer"}:
        raise DeclinedError("not_a_command", "no state of the home answers that")
    if words.topic in ("weather", "calendar", "time") and periods.is_shifted(words.said.spans):
        why = "the day that is meant cannot be told"
        raise (
            DeclinedError("not_a_command", why) if words.topic == "calendar" else ForeignError(why)
        )
    base = Question(
        words.topic,
        next((manner for cue, manner in _MANNERS.items() if cue in found), "whether"),
        period=periods.of(words.said.spans, today),
        cues=words.said.cues,
        is_clear=not found & {"not", "or", "doubt"},
    )
    if words.topic == "time":
        return [_frame(_of_time(words, base, today), Target())]
    read = {"state": of_state.read, "weather": _of_weather}.get(words.topic, _of_contents)
    return [_frame(question, target) for question, target in read(words, base)]


def following(words: Words, before: Frame, today: date) -> list[Frame]:
    """The last question again, if these words only name another day, place or thing."""
    question, spans = before.action.question, words.said.spans
    rest = [s for s in spans if not (s.is_empty or s.cues & {"and", "again", "prep"})]
    if question is None or not rest:
        return []
    if question.topic != "state":
        is_day = all(cues.of_sort(span.cues, periods.CUES) for span in rest)
        period = periods.of(spans, today) if is_day else None
        return [_frame(replace(question, period=period), before.target)] if period else []
    target = words.target(spans)
    is_name = {*rest} <= {*words.named} and not any(map(is_measure, target.terms))
    if not (is_name and words.said.cues & {"and", "again"}):
        return []
    kinds = () if target.kinds or target.spelt else [t for t in before.target.terms if t.kind]
    question = replace(question, others=(), hints=(), words=())
    return [_frame(question, replace(target, terms=(*target.terms, *kinds)))]


def is_of_a_house(words: Words) -> bool:
    """Whether some word is for a state, a measure, a kind of thing or a room."""
    spans = words.said.spans
    return any(map(states_of, spans)) or any(term.group for term in target_of(spans).terms)


def is_borne_out(words: Words) -> bool:
    """Whether one of the words is about their topic, and no other may name something else."""
    found, spans = words.said.cues, words.said.spans
    has_name = not is_bare(words.target(spans))
    if words.topic == "list":
        return bool(words.naming("todo")) or "list" in target_of(spans).kinds
    if words.topic == "calendar":
        is_more = has_name or words.strangers or cues.of_sort(found, _OF_WEATHER - periods.CUES)
        return "about:calendar" in found or bool(cues.of_sort(found, periods.CUES) and not is_more)
    if words.topic == "weather":
        own = ["weather" in facts.MEASURES[one].attributes for one in values(spans, "measure")]
        is_own = all(own) and (own or cues.of_sort(found, periods.CUES))
        is_about = "about:weather" in found or values(spans, "sky") or (is_own and not has_name)
    else:
        is_of_people = "person" in found and ("doubt" in found or any(map(states_of, spans)))
        is_about = has_name or is_of_people or ("total" in found and values(spans, "measure"))
    return bool(is_about) and not words.unknown


def _frame(question: Question, target: Target) -> Frame:
    return Frame(Action("ask", question=question), target)


def _of_time(words: Words, base: Question, today: date) -> Question:
    """Only the home's own time is told, and the date of a day that the pack's words name."""
    spans, found = _without_remark(words.said.spans), words.said.cues
    weekdays, has_day = [span for span in spans if values([span], "weekday")], values(spans, "day")
    # A day of the week beside a day that is named otherwise is only a guess at the answer.
    period = periods.of([s for s in spans if not (has_day and s in weekdays)], today)
    counts = [span for span in spans if span.number is not None or values([span], "ordinal")]
    unanswerable = (
        {*words.strangers} & {*spans},
        counts != periods.taken(spans),
        weekdays and ("monthly" in found or (values(spans, "month") and not counts)),
        found & {"howmany", "other"} or values(spans, "measure") or values(spans, "sky"),
        "when" in found and not ("about:clock" in found or has_day),
        period and period.first != today and "about:clock" in found,
        not (period or found & _OF_TIME),
    )
    if any(unanswerable):
        raise ForeignError("it asks about another place or time")
    return replace(base, period=period)


def _without_remark(spans: list[Span]) -> list[Span]:
    """Where one about the speaker comes first, and a whole question follows it."""
    start = next((at for at, span in enumerate(spans[:-1]) if "which" in span.cues), 0)
    return spans[start:] if "remark" in spans[0].cues else spans


def _of_weather(words: Words, base: Question) -> list[tuple[Question, Target]]:
    """A temperature or the like with no word for a day or the sky may be that of a room."""
    spans, named = words.said.spans, words.naming("weather")
    is_ahead, measures = base.period or "future" in base.cues, values(spans, "measure")
    is_present = not (is_ahead or values(spans, "sky") or "about:weather" in base.cues)
    for span in words.unknown if is_present else words.strangers:
        if span not in named and _may_be_place(words, span):
            raise ForeignError(f'the home has no weather for "{words.said.quote([span])}"')
    if measures and is_present:
        return of_state.read(replace(words, topic="state"), replace(base, topic="state"))
    if "when" in base.cues and not is_ahead:
        raise ForeignError("the home does not know what the weather was")
    # An occasion may be on any day, and the sky of a past day or a change in it is not known.
    plain = (span for span in spans if not (span.cues or _is_outdoors(words, span)))
    has_occasion = any(words.beside(span)[0].cues & _LEADS for span in plain)
    is_clear = base.is_clear and not (words.unknown or has_occasion or base.cues & {"when", "stop"})
    question = replace(base, measure=min(measures, default=None), is_clear=is_clear)
    return [(question, Target(target_of([span for span in named if not span.cues]).terms))]


def _may_be_place(words: Words, span: Span) -> bool:
    """By what leads to the run of plain words that it is in, and what follows it."""
    if _is_outdoors(words, span):
        return False
    before, after = words.beside(span)
    cued = [one for one in words.said.spans if one.cues and one.end <= span.start]
    # An article may tie a place to the word for the weather that follows, as in Chinese.
    later = (one for one in words.said.spans if one.start >= span.end and one.cues - {"article"})
    is_beside = cues.of_sort(cues_of([*cued[-1:], after]), _OF_WEATHER)
    is_beside = is_beside or next(later, NO_SPAN).cues & {"about:weather"}
    is_led = cues_of(cued[-1:]) & {"glue"} or before.cues & {"article", "is"}
    return before is NO_SPAN or bool(is_led or is_beside)


def _is_outdoors(words: Words, span: Span) -> bool:
    lexicon = words.names.lexicon
    entry = lexicon.longest(span.words, 0)[0]
    return entry is not None and lexicon.outdoors in (entry.group, *entry.wider)


def _of_contents(words: Words, base: Question) -> list[tuple[Question, Target]]:
    """Of a list or a calendar. The words that name neither may name an item or an event."""
    spans, is_list = words.said.spans, words.topic == "list"
    named = words.naming("todo" if is_list else "calendar")
    kinds = [span for span in spans if target_of([span]).kinds == ["list"]]
    own = [
        span
        for span in spans
        if span not in (*named, *kinds)
        and span.number is None
        and span.cues <= cues.of_sort(span.cues, _IN_TITLES) - _OF_TIME
    ]
    for span in words.strangers if is_list and not named else ():
        if span in own and words.beside(span)[1] in kinds:
            why = f'no list is called "{words.said.quote([span])}"'
            raise DeclinedError("unknown", why, reply="no_list")
    sought = [span for span in own if span in words.strangers or (span.terms and is_list)]
    if base.cues & {"except", "instead"} == {"except"}:
        # The words are those of what is not sought, so all is told.
        own, sought, base = [], [], replace(base, is_clear=False)
    # A yes says that an item is on the list, and not that it was bought, removed or is in stock.
    is_held = kinds or target_of(named).spelt or "need" in base.cues
    is_held = is_held and not base.cues & (cues.ACTING - {"on"})
    is_whole = all(one.tokens.stop == other.tokens.start for one, other in pairwise(own))
    is_whole &= sought in ([], own)
    question = replace(
        base,
        is_clear=base.is_clear and bool(not is_list or (is_held and is_whole)),
        states=tuple(states for states in map(states_of, spans) if "done" in states),
        words=tuple(words.said.quote([span]) for span in (is_list and sought) or own),
        is_search=bool(sought),
        is_plural=any(term.is_plural for term in target_of(kinds).terms),
    )
    return [(question, Target(tuple(term for term in target_of(named).terms if not term.kind)))]
