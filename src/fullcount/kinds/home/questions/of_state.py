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
from fullcount.kinds.home.questions.words import Words, is_bare, is_measure, states_of, values

_OF_A_LOCK = {"open": "unlocked", "closed": "locked"}
# The kinds that are open when they are up.
_LOWERED = frozenset({"cover", "blind", "shade", "shutter", "door", "gate"})
# A count of all things of a kind is given only if no word but these could have asked for fewer.
_OF_A_COUNT = frozenset(
    {"ask", "is", "remark", "verb", "everywhere", "here", "total", "article", "person"}
)
_DETECTED = frozenset({"detected"})
# How surely a word tells the state that is asked about. Only the surest count.
_PLAIN, _WEAK, _NOUN, _NEVER = range(4)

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
        terms = (t for t in target.terms if target is targets[at] or not is_measure(t))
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
    found, target, measures = cues_of(part), words.target(part), values(part, "measure")
    measure = "battery" if "battery" in measures else next(iter(measures), None)
    measure = measure or ("temperature" if "degrees" in found else None)
    states, is_denied = _states(words, part)
    states = _of_measure(measure, states) if measure else states
    manner = base.manner
    if manner == "whether" and found & {"all", "everything"}:
        manner = "all"
    elif manner == "whether" and ("music" in target.kinds or (measure and states == [_DETECTED])):
        manner = "all" if facts.RESTING & frozenset().union(*states) else "any"
    bounds, is_listed = None if states else _bounds(part), manner in ("any", "which", "count")
    doubts = (
        words.unknown,
        manner == "count" and not (states or bounds) and not all(_is_idle(words, s) for s in part),
        base.cues & {"doubt", "future"} or values(part, "level"),
        "need" in base.cues and states,
        # With no state said, a sensor may be asked about for its own sake.
        "sensor" in target.kinds and states and not any(map(states_of, part)),
        bounds and not (measure or found & cues.UNITS),
        "not" in base.cues and not (is_denied and is_listed),
        found & {"or", "advice", *cues.SCALES} and not is_listed,
        manner == "whether" and not (target.terms or target.cues),
        any(term.is_misheard for term in target.terms),
        bounds is None and any(span.number is not None for span in part),
    )
    return replace(
        base,
        manner=manner,
        states=tuple(states),
        measure=measure,
        bounds=bounds,
        kinds=tuple(target.kinds),
        is_plural=any(t.is_plural for t in target.terms if t.group != "measure:title"),
        hints=target_of([span for span in words.said.spans if span not in words.named]).terms,
        words=tuple(words.said.quote([span]) for span in words.said.spans if not span.cues),
        is_clear=not any(doubts),
    )


def _is_idle(words: Words, span: Span) -> bool:
    return span.is_empty or span in words.named or bool(span.cues & _OF_A_COUNT)


def _states(words: Words, part: Sequence[Span]) -> tuple[_States, bool]:
    """And whether the first was turned into its opposite by a negation just before it."""
    ranks = {span: _rank(words, span) for span in part if states_of(span)}
    stating = [span for span, rank in ranks.items() if rank == min(*ranks.values(), _NOUN)]
    states = list(dict.fromkeys(map(states_of, stating)))
    if not stating and _LOWERED.intersection(words.target(part).kinds):
        stating = [span for span in part if span.cues & cues.DIRECTIONS]
        states = [frozenset(["open" if "up" in span.cues else "closed"]) for span in stating]
    before = part[: part.index(stating[0])] if stating else ()
    near = [span for span in before if not (span.is_empty or span.cues & {"to", "verb"})]
    if is_denied := cues_of(near[-1:]) & {"not", "person"} == {"not"}:
        opposites = frozenset(filter(None, map(facts.OPPOSITES.get, states[0])))
        states = [opposites, *states[1:]] if opposites else [*states, frozenset()]
    if sorted(map(sorted, states)) == [["closed"], ["locked"]] and "or" not in cues_of(part):
        states = [frozenset({"secure"})]
    if words.target(part).kinds[-1:] == ["lock"]:
        states = [frozenset(_OF_A_LOCK.get(one, one) for one in some) for some in states]
    return states, is_denied


def _rank(words: Words, span: Span) -> int:
    if "prep" in span.cues:
        return _NEVER if words.beside(span)[1].cues & {"article", "it"} else _WEAK
    if span in words.named:
        is_own = span.is_head or values([span], "measure")
        if not (is_own and values([span], "state")):
            return _NOUN if is_own and "verb" in span.cues else _NEVER
    is_common = "verb" in span.cues and span.cues & {"start", "play"}
    return _WEAK if is_common or states_of(span) == {"home"} else _PLAIN


def _of_measure(measure: str, states: _States) -> _States:
    """An alarm is asked whether it is set off. Of a value, "on" and "open" tell nothing."""
    if facts.MEASURES[measure].is_alarm:
        return (states or [_DETECTED]) if all(s <= {"detected", "clear"} for s in states) else []
    return [some for some in states if some & {"low", "charging"} and measure == "battery"]


def _bounds(spans: Sequence[Span]) -> tuple[float, float] | None:
    numbers, found = [span.number for span in spans if span.number is not None], cues_of(spans)
    if len(numbers) != 1 or ("above" in found) == ("below" in found):
        return None
    return (numbers[0], math.inf) if "above" in found else (-math.inf, numbers[0])


def _check_known(words: Words, spans: Sequence[Span], question: Question) -> None:
    quote, people = words.said.quote, words.names.of_domains(["person"])
    is_of_people = "person" in question.cues or not people.isdisjoint(target_of(spans).spelt)
    is_of_people &= question.asked <= facts.OF_PEOPLE and not question.kinds
    for span in words.unknown:
        before, after = words.beside(span)
        is_led = before.cues & {"article", "glue", "prep"} or after in words.named
        is_led = is_led or ("is" in before.cues and is_bare(words.target(spans)))
        is_qualifier = before in words.named and any(_gist(question))
        # Where someone is may be any zone, and the answer says which.
        is_zone = is_of_people and any("glue" in s.cues for s in spans if s.end <= span.start)
        if (is_led or is_qualifier or not words.named) and not is_zone:
            raise DeclinedError("unknown", f'nothing in the home is "{quote([span])}"')
    numbers = [span for span in spans if span.number is not None]
    if numbers and not cues_of(spans) & {*cues.UNITS, "setting", "to", "above", "below"}:
        raise DeclinedError("unknown", f'nothing is numbered "{quote(numbers[:1])}"')
