"""Read a text as a question on one topic."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home.frame import Action, DeclinedError, ForeignError, Frame, Question
from fullcount.kinds.home.questions import facts, of_state, periods
from fullcount.kinds.home.questions.words import NO_SPAN, Words, is_bare, states_of, values

_OF_WEATHER = frozenset({"sky", "about", "measure", *periods.CUES})
# Words with these cues may be part of an item or an event.
_IN_TITLES = frozenset({"measure", "about"})
_LEADS = frozenset({"article", "glue", "prep", "at"})
_OF_TIME = frozenset({"about:clock", "about:date"})
# Words with these cues count, measure or pick out something, which the time is not.
_NOT_OF_TIME = frozenset({"howmany", "ordinal", "measure", "sky", "other", "all"})
_MONTHS = frozenset({"month", "monthly"})
_WEATHERS = frozenset(name for name, one in facts.MEASURES.items() if "weather" in one.attributes)
# The first of these cues that a question has gives its manner.
_MANNERS = {"most": "most", "least": "least", "howmany": "count", "which": "which", "any": "any"}

_Asked = list[tuple[Question, Target]]


def frames(words: Words, today: date) -> list[Frame]:
    """Raises DeclinedError if it is no such question."""
    found = cues_of([span for span in words.said.spans if not span.spelt])
    if found & {"how", "timer"}:
        raise DeclinedError("not_a_command", "no state of the home answers that")
    if words.topic in ("weather", "calendar", "time") and periods.is_shifted(words.said.spans):
        why = "the day that is meant cannot be told"
        is_own = words.topic == "calendar"
        raise DeclinedError("not_a_command", why) if is_own else ForeignError(why)
    if _asks_of_the_sky(words):
        raise ForeignError("the home does not measure the sky")
    base = Question(
        words.topic,
        next((manner for cue, manner in _MANNERS.items() if cue in found), "whether"),
        period=periods.of(words.said.spans, today),
        cues=words.said.cues,
        is_clear=not found & {"not", "or", "doubt", "except"},
    )
    readers = {"weather": _of_weather, "calendar": _of_calendar, "list": _of_list, "time": _of_time}
    read = readers.get(words.topic, of_state.read)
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
    is_name = {*rest} <= {*words.named} and not any(t.is_measure for t in target.terms)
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
        measures = {*values(spans, "measure")}
        is_own = measures <= _WEATHERS and bool(measures or cues.of_sort(found, periods.CUES))
        return (_names_the_sky(words) or (is_own and not has_name)) and not words.unknown
    return (has_name or "person" in found) and not words.unknown


def is_only_days(words: Words) -> bool:
    """Whether it names a day, and has no word that could tell what is asked of that."""
    rest = [span for span in words.said.spans if not cues.of_sort(span.cues, periods.CUES)]
    is_idle = all(s.is_empty or s.number or s.cues & {"ask", "is", "on"} for s in rest)
    return is_idle and not cues.of_sort(words.said.cues, _OF_WEATHER - periods.CUES | {"future"})


def _asks_of_the_sky(words: Words) -> bool:
    """Whether the sun or the like is itself what a state or a measure is asked of."""
    skies = [span for span in words.said.spans if values([span], "sky") and span not in words.named]
    is_subject = any("article" in words.beside(span)[0].cues for span in skies)
    is_measured = words.topic == "weather" and bool(values(words.said.spans, "measure"))
    return (bool(skies) and words.topic == "state") or (is_subject and is_measured)


def _names_the_sky(words: Words) -> bool:
    return "about:weather" in words.said.cues or bool(values(words.said.spans, "sky"))


def _frame(question: Question, target: Target) -> Frame:
    return Frame(Action("ask", question=question), target)


def _of_time(words: Words, base: Question) -> _Asked:
    """Only the home's own time is told, and the date of a day that the pack's words name."""
    spans, found = words.said.spans, words.said.cues
    if "remark" in spans[0].cues:
        spans = spans[next((at for at, one in enumerate(spans[:-1]) if "which" in one.cues), 0) :]
    dated, is_clock = periods.taken(spans), "about:clock" in found
    rest = [span for span in spans if span not in dated]
    unanswerable = (
        any(span in words.strangers or span.number is not None for span in rest),
        cues.of_sort(cues_of(rest), _NOT_OF_TIME),
        values(spans, "weekday") and cues.of_sort(found, _MONTHS) and not dated,
        base.period and "day:0" not in found if is_clock else "when" in found and not base.period,
        not (base.period or found & _OF_TIME),
    )
    if any(unanswerable):
        raise ForeignError("it asks about another place or time")
    return [(base, Target())]


def _of_weather(words: Words, base: Question) -> _Asked:
    """A temperature or the like with no word for a day or the sky may be that of a room."""
    named, measure = words.naming("weather"), min(values(words.said.spans, "measure") or [""])
    is_ahead = base.period or "future" in base.cues
    is_present = not (is_ahead or _names_the_sky(words))
    plain = [span for span in words.plain if span not in named and not _is_outdoors(words, span)]
    _check_is_here(words, [span for span in plain if span.is_unknown] if is_present else plain)
    if measure and is_present:
        return of_state.read(replace(words, topic="state"), replace(base, topic="state"))
    if measure not in ("", *_WEATHERS) or ("when" in base.cues and not is_ahead):
        raise ForeignError("the home's weather does not tell that")
    # An occasion may be on any day, and the sky of a past day or a change in it is not known.
    has_occasion = any(words.beside(span)[0].cues & _LEADS for span in plain)
    is_vague = any((words.unknown, has_occasion, base.cues & {"when", "stop"}))
    question = replace(base, measure=measure or None, is_clear=base.is_clear and not is_vague)
    return [(question, Target(target_of(named).terms))]


def _check_is_here(words: Words, spans: Sequence[Span]) -> None:
    if places := [span for span in spans if _may_be_place(words, span)]:
        raise ForeignError(f'the home has no weather for "{words.said.quote(places)}"')


def _may_be_place(words: Words, span: Span) -> bool:
    """By what leads to the run of plain words that it is in, and what follows it. A word that
    questions about the weather have had is one only if it is rare and follows a preposition."""
    before, after = words.beside(span)
    if span not in words.strangers:
        lead = words.beside(before)[0] if "article" in before.cues else before
        is_own = words.said.cues & {"remark", "need", "advice"}
        is_last = not cues.of_sort(after.cues, _OF_WEATHER - {"day", "weekday"})
        return "glue" in lead.cues and is_last and not (is_own or words.is_common(span))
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


def _of_calendar(words: Words, base: Question) -> _Asked:
    named = words.naming("calendar")
    own = _titles(words, named)
    return [_seeking(words, base, own, any(span in words.strangers for span in own), named)]


def _of_list(words: Words, base: Question) -> _Asked:
    named = words.naming("todo")
    kinds = [span for span in words.said.spans if target_of([span]).kinds == ["list"]]
    own = _titles(words, [*named, *kinds])
    called = [span for span in own if words.beside(span)[1] in kinds]
    if not named and (strange := [span for span in called if span in words.strangers]):
        why = f'no list is called "{words.said.quote(strange)}"'
        raise DeclinedError("unknown", why, reply="no_list")
    sought = [s for s in own if s not in called and (s.terms or s in words.strangers)]
    # A yes says that an item is on the list, and not that it was bought, removed or is in stock.
    is_held = kinds or target_of(named).spelt or "need" in base.cues
    is_whole = sought in ([], own) and all(
        a.tokens.stop == b.tokens.start for a, b in pairwise(own)
    )
    is_clear = all((base.is_clear, is_held, is_whole, not base.cues & cues.ACTING - {"on"}))
    states = tuple(some for some in map(states_of, words.said.spans) if "done" in some)
    base = replace(base, is_clear=is_clear, states=states, is_plural=target_of(kinds).is_plural)
    return [_seeking(words, base, sought or own, bool(sought), named)]


def _titles(words: Words, named: Sequence[Span]) -> list[Span]:
    """The spans that may name an item or an event. With an exception, all is told."""
    if words.said.cues & {"except", "instead"} == {"except"}:
        return []
    free = (span for span in words.said.spans if span not in named and span.number is None)
    return [span for span in free if span.cues <= cues.of_sort(span.cues, _IN_TITLES) - _OF_TIME]


def _seeking(
    words: Words, base: Question, own: Sequence[Span], is_title: bool, named: Sequence[Span]
) -> tuple[Question, Target]:
    """Words that are not known are surely a title only where the question is about one. In a
    request to read everything out, they are more likely wording."""
    is_asked = words.said.is_asked or base.cues & {"ask", "is"}
    is_about_one = is_asked and (base.manner != "which" or base.cues & {"when", "where"})
    said = tuple(words.said.quote([span]) for span in own)
    question = replace(base, words=said, is_search=bool(is_title and is_about_one))
    return question, Target(tuple(term for term in target_of(named).terms if not term.kind))
