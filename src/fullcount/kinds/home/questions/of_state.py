"""Read a question about how things are: what is asked, and of which targets.

Wording that is not known is passed over, but then no yes or no is given. A word that stands where a
name would, and is none, stops the question.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from fullcount.commands import cues, exceptions, resolver
from fullcount.commands.tagging import Span, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home.frame import DeclinedError, Question
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.words import Words, is_bare, states_of, values

_OF_A_LOCK = {"open": "unlocked", "closed": "locked"}
# The kinds that are open when they are up.
_LOWERED = frozenset({"cover", "blind", "shade", "shutter", "door", "gate"})
_OF_A_WAY = {"up": frozenset({"open"}), "down": frozenset({"closed"})}
_OF_A_COUNT = frozenset({"ask", "is", "remark", "verb", "everywhere", "here", "total", "person"})
# Words with these cues may turn what a yes or a no would mean.
_BEARING = frozenset({"not", "or", "doubt", "future", "level", "need", "advice", *cues.SCALES})
_SHUT_AND_LOCKED = {frozenset({"closed"}), frozenset({"locked"})}
_DETECTED = frozenset({"detected"})
# How surely a word tells the state that is asked about. Only the surest count.
_PLAIN, _WEAK, _NEVER = range(3)

_States = list[frozenset[str]]


def read(words: Words, base: Question) -> list[tuple[Question, Target]]:
    """Each thing that is asked, with the first target that it is asked of."""
    if base.period and not (words.named or "person" in base.cues):
        raise DeclinedError("not_a_command", "a day is asked about, and no thing")
    kept, excepted = exceptions.parted(words.said.spans)
    parts = _parts(words, kept)
    questions, targets = [_asked(words, part, base) for part in parts], _targets(words, parts)
    _check_known(words, kept, questions[0])
    found = list[tuple[Question, Target]]()
    for at in range(len(parts)):
        # A part takes what it lacks from the nearest that follows it, or else from one before.
        near = [at, *range(at + 1, len(parts)), *reversed(range(at))]
        question = next((questions[n] for n in near if any(_gist(questions[n]))), questions[0])
        target = next((targets[n] for n in near if not is_bare(targets[n])), targets[at])
        terms = (t for t in target.terms if target is targets[at] or not t.is_measure)
        target = replace(target, terms=tuple(terms), without=tuple(map(target_of, excepted)))
        if found and _gist(last := found[-1][0]) == _gist(question):
            found[-1] = replace(last, others=(*last.others, target)), found[-1][1]
        else:
            found.append((question, target))
    return found


def _gist(question: Question) -> tuple[object, ...]:
    return question.states, question.measure, question.bounds


def _parts(words: Words, spans: Sequence[Span]) -> list[list[Span]]:
    """Cut at "and" and "or", where each side names or measures something of its own."""
    pieces: list[list[Span]] = [[]]
    for span in spans:
        pieces += [[]] if span.cues & {"and", "or"} else []
        pieces[-1].append(span)
    parts = pieces[:1]
    for piece in pieces[1:]:
        if words.target(parts[-1]).terms and words.target(piece).terms:
            parts.append(piece)
        else:
            parts[-1] = [*parts[-1], *piece]
    return parts


def _targets(words: Words, parts: Sequence[Sequence[Span]]) -> list[Target]:
    own = list(map(words.target, parts))
    named = [[span for span in part if span in words.named] for part in parts]
    whole = resolver.completed(words.names, named) if len(parts) > 1 else []
    if len(whole) != len(own):
        return own
    return [replace(one, terms=other.terms) for one, other in zip(own, whole, strict=True)]


def _asked(words: Words, part: Sequence[Span], base: Question) -> Question:
    target, spans = words.target(part), words.said.spans
    measures = [*values(part, "measure"), *["temperature"] * ("degrees" in cues_of(part))]
    measure = "battery" if "battery" in measures else next(iter(measures), None)
    states, is_denied = _states(words, part)
    states = _of_measure(measure, states, target) if measure else states
    question = replace(
        base,
        states=tuple(states),
        measure=measure,
        bounds=None if states else _bounds(part),
        kinds=tuple(target.kinds),
        is_plural=any(t.is_plural for t in target.terms if t.group != "measure:title"),
        hints=target_of([span for span in spans if span not in words.named]).terms,
        words=tuple(words.said.quote([span]) for span in spans if not span.cues),
    )
    question = replace(question, manner=_manner(words, part, question))
    return replace(question, is_clear=_is_clear(words, part, question, is_denied))


def _manner(words: Words, part: Sequence[Span], question: Question) -> str:
    if question.manner == "count" and not (question.states or question.bounds):
        # All the things of a kind are counted only if no word could have asked for fewer.
        rest = (span for span in part if not (span.is_empty or span in words.named))
        is_plain = all(span.cues & _OF_A_COUNT for span in rest) and not question.measure
        return "count" if is_plain else "which"
    if question.manner != "whether":
        return question.manner
    # Music and alarms are asked about as a whole, whichever things give them.
    is_mass = "music" in question.kinds or question.states == (_DETECTED,)
    if cues_of(part) & {"all", "everything"} or (is_mass and question.asked & facts.RESTING):
        return "all"
    return "any" if is_mass else "whether"


def _is_clear(words: Words, part: Sequence[Span], question: Question, is_denied: bool) -> bool:
    """Whether every word that may bear on a yes, a no or a count has been taken."""
    left = cues.of_sort(question.cues, _BEARING)
    if question.manner in ("any", "which", "count"):
        left -= {"or", "advice", *cues.SCALES, *["not"] * is_denied}
    is_bound = question.bounds and (question.measure or cues_of(part) & cues.UNITS)
    is_numbered = any(span.number is not None for span in part) and not is_bound
    return not (left or is_numbered or words.unknown or words.target(part).is_misheard)


def _states(words: Words, part: Sequence[Span]) -> tuple[_States, bool]:
    """And whether the first was turned into its opposite by a negation just before it."""
    kinds = words.target(part).kinds
    meant = {span: found for span in part if (found := states_of(span))}
    ranks = {span: _rank(words, span) for span in meant}
    meant = {span: meant[span] for span in meant if ranks[span] == min(*ranks.values(), _WEAK)}
    if not meant and _LOWERED.intersection(kinds):
        meant = {span: _OF_A_WAY[way] for span in part for way in span.cues & cues.DIRECTIONS}
    states = list(dict.fromkeys(meant.values()))
    if is_denied := bool(meant) and _is_denied(part[: part.index(next(iter(meant)))]):
        opposites = frozenset(filter(None, map(facts.OPPOSITES.get, states[0])))
        states = [opposites, *states[1:]] if opposites else [*states, frozenset()]
    if {*states} == _SHUT_AND_LOCKED and "or" not in cues_of(part):
        states = [frozenset({"secure"})]
    if kinds[-1:] == ["lock"]:
        states = [frozenset(_OF_A_LOCK.get(one, one) for one in some) for some in states]
    return states, is_denied


def _is_denied(before: Sequence[Span]) -> bool:
    near = [span for span in before if not (span.is_empty or span.cues & {"to", "verb"})]
    return cues_of(near[-1:]) & {"not", "person"} == {"not"}


def _rank(words: Words, span: Span) -> int:
    if "prep" in span.cues:
        return _NEVER if words.beside(span)[1].cues & {"article", "it"} else _WEAK
    if span in words.named and not values([span], "state"):
        return _WEAK if span.is_head and "verb" in span.cues else _NEVER
    is_common = "verb" in span.cues and span.cues & {"start", "play"}
    return _WEAK if is_common or states_of(span) == {"home"} else _PLAIN


def _of_measure(measure: str, states: _States, target: Target) -> _States:
    """An alarm is asked whether it is set off, unless its sensor is asked about for its own sake.
    Of a value, "on" and "open" tell nothing."""
    if not facts.MEASURES[measure].is_alarm:
        return [some for some in states if some & {"low", "charging"} and measure == "battery"]
    if not states:
        return [] if "sensor" in target.kinds else [_DETECTED]
    return states if all(some <= {"detected", "clear"} for some in states) else []


def _bounds(spans: Sequence[Span]) -> tuple[float, float] | None:
    numbers, found = [span.number for span in spans if span.number is not None], cues_of(spans)
    if len(numbers) != 1 or ("above" in found) == ("below" in found):
        return None
    return (numbers[0], math.inf) if "above" in found else (-math.inf, numbers[0])


def _check_known(words: Words, spans: Sequence[Span], question: Question) -> None:
    """A word that may name what is asked about, and names nothing in the home, stops it."""
    quote, people = words.said.quote, words.names.in_domain["person"]
    is_of_people = "person" in question.cues or target_of(spans).spelt & people
    # Where someone is may be any zone, and the answer says which.
    is_zone = is_of_people and question.asked <= facts.OF_PEOPLE and "glue" in question.cues
    leads = {"article", "glue", "prep", *["is"] * is_bare(words.target(spans))}
    for span in () if is_zone else (*words.unknown, *_subjects(words)):
        before, after = words.beside(span)
        is_beside_name = not {before, after}.isdisjoint(words.named)
        if not words.named or is_beside_name or before.cues & leads:
            raise DeclinedError("unknown", f'nothing in the home is "{quote([span])}"')
    numbers = [span for span in spans if span.number is not None]
    if numbers and not cues_of(spans) & {*cues.UNITS, "setting", "to", "above", "below"}:
        raise DeclinedError("unknown", f'nothing is numbered "{quote(numbers[:1])}"')


def _subjects(words: Words) -> list[Span]:
    """Where nothing is named, a word between "which" and "are" is a name, and no mere wording."""

    def is_subject(before: Span, after: Span) -> bool:
        return bool(before.cues & {"which", "howmany"}) and "is" in after.cues

    return [] if words.named else [one for one in words.plain if is_subject(*words.beside(one))]
