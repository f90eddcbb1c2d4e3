"""Learn from the examples how each action is asked for, and what it is done to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from fullcount.commands import cues
from fullcount.commands.tagging import Span, cues_of
from fullcount.core.case import Case
from fullcount.core.text import plain, spoken
from fullcount.kinds.intent import params
from fullcount.kinds.intent.orders import Finder
from fullcount.kinds.intent.utterance import Reader, Utterance

# An action is general, and so takes kinds that no example has, if it is done to this share of as
# many kinds as the widest one.
_GENERAL = 0.7
# A length of time with no number is only a manner of speaking up to this many seconds.
_MOMENT = 60
# In a use, these mark a meaning to the pack, and part a verb from its particle.
MEANING, WITH_VERB = "= ", " ... "
# Words with these cues mean something only with what follows them.
_BOUND = frozenset({"is", "remark", "ask", "nevermind", *cues.BARS})
# Words that share these cues ask for the same, whichever of them the examples have.
_MEANINGS = frozenset(
    {*cues.VERBS, *cues.DIRECTIONS, *cues.ATTRIBUTES, *cues.UNITS, "complaint", "briefly"}
)


@dataclass(frozen=True)
class Usage:
    """What one action's examples show."""

    # How many of its orders have each use of a word, as `uses` names them.
    uses: Mapping[str, int]
    # The phrases beside them, each as its place, a space and its words.
    asides: Sequence[str]
    # The kinds that it is done to, and the last words of the names of those things.
    objects: Sequence[str]
    # The words for days and times that they have.
    times: Sequence[str]
    is_general: bool = False


# Each action's usage, by its name.
Usages = Mapping[str, Usage]


def uses(said: Utterance, at: int) -> list[str]:
    """What a span counts as: its words, with as much of their context as their meaning needs.

    It also counts as its group of names, and as its meaning to the pack.
    """
    span = said.spans[at]
    if span.number is not None or span.seconds is not None or "later" in span.cues:
        return _of_amount(said, at)
    if span.cues & _BOUND:
        rest = (n for n in range(at + 1, len(said.spans)) if not said.spans[n].is_empty)
        following = next(rest, None)
        bound = [""] if following is None else uses(said, following) or ["#"]
        return [f"{_stems(said, span)} + {use}" for use in bound]
    if is_preposition(said.spans, at):
        return []
    found = [_stems(said, span), *(term.group for term in span.terms if term.group)]
    if span.cues & _MEANINGS:
        # As a particle, a word for up or down often means no such thing.
        telling = _MEANINGS | ({"verb"} if span.cues & cues.DIRECTIONS else set())
        found.append(MEANING + " ".join(sorted(span.cues & telling)))
    return [*found, *_with_verb(said, at)]


def _of_amount(said: Utterance, at: int) -> list[str]:
    """An amount or a time needs no param where it only describes a noun, or is a mere moment."""
    span, after = said.spans[at], said.spans[at + 1 :]
    if span.seconds and span.seconds <= _MOMENT and not any(map(said.is_number, span.tokens)):
        return [f"{MEANING}briefly"]
    noun = next((one for one in after if one.number is None and "later" not in one.cues), None)
    is_led = "article" in cues_of(said.spans[max(at - 2, 0) : at])
    return [f"# {_stems(said, noun)}"] if noun and is_led else []


def _with_verb(said: Utterance, at: int) -> list[str]:
    """A particle, after the verb that it belongs to."""
    span, verbs = said.spans[at], [one for one in said.spans[:at] if "verb" in one.cues]
    is_particle = span.cues & cues.ACTING and "verb" not in span.cues
    return [
        _stems(said, verb) + WITH_VERB + _stems(said, span) for verb in verbs[-1:] if is_particle
    ]


def is_preposition(spans: Sequence[Span], at: int) -> bool:
    """A word that may also say what to do is one between a name and another name or a value."""
    if not (0 < at < len(spans) - 1 and "prep" in spans[at].cues) or spans[at + 1].is_after_pause:
        return False
    following = next((one for one in spans[at + 1 :] if "article" not in one.cues), spans[at + 1])
    return all(one.is_noun or one.is_value for one in (spans[at - 1], following))


def _stems(said: Utterance, span: Span) -> str:
    return "#" if span.seconds else " ".join(map(said.reader.names.lexicon.stem, span.words))


def learn(reader: Reader, examples: Sequence[Case]) -> Usages:
    catalog = reader.catalog
    cases: dict[str, list[Case]] = {n: [] for n, intent in catalog.intents.items() if intent.action}
    for case in examples:
        cases.get(case.expected["intent"], []).append(case)
    said = {
        name: [(reader.read(case.text), case.expected.get("params", {})) for case in some]
        for name, some in cases.items()
    }
    actions = {name: _usage(reader, name, some) for name, some in said.items()}
    guarded = {o for n, one in actions.items() if catalog.intents[n].sensitive for o in one.objects}
    widest = max((len(one.objects) for n, one in actions.items() if catalog.slots(n)), default=0)
    for name, one in actions.items():
        named = map(reader.grammar.names.stem, plain(" ".join(_about(reader, name))).split())
        is_wide = len(one.objects) >= _GENERAL * widest
        is_general = is_wide and guarded.union(named).isdisjoint(one.objects)
        actions[name] = replace(one, is_general=is_general)
    return actions


def _about(reader: Reader, intent: str) -> tuple[str, str]:
    return spoken(intent), reader.catalog.intents[intent].description


def _usage(
    reader: Reader, intent: str, examples: Sequence[tuple[Utterance, Mapping[str, object]]]
) -> Usage:
    found, asides, objects = _described(reader, intent), list[str](), set[str]()
    counts = found + Counter(word for said, _ in examples for word in set(said.words))
    common = {word for word, count in counts.items() if count > 1}
    for said, given in examples:
        values = _values(said, intent, given)
        usual = (s for s in said.spans if s.words[0] in common and not s.cues & _BOUND)
        order, others = Finder({*usual, *values, *said.naming}, values).find(said.spans)
        asides += [f"{aside.place} {said.masked(aside.spans)}" for aside in others]
        found.update(_of_order(said, order, values | _target(said, intent, given)))
        objects |= _objects(said, intent, given, order)
    for group in reader.grammar.words.synonyms:
        if group & found.keys():
            found.update(group - found.keys())
    spans = (span for said, _ in examples for span in said.spans if "later" in span.cues)
    return Usage(dict(found), asides, sorted(objects), sorted({" ".join(s.words) for s in spans}))


def _described(reader: Reader, intent: str) -> Counter[str]:
    """The uses in an intent's name and description that a request may share."""
    found = Counter[str]()
    for said in map(reader.read, _about(reader, intent)):
        free = (at for at, span in enumerate(said.spans) if not span.cues & _BOUND)
        found.update(use for at in free for use in uses(said, at))
    return found


def _of_order(said: Utterance, order: Sequence[Span], particular: set[Span]) -> Iterator[str]:
    """The uses of its wording, and its units. What is to be made sure of teaches no statement."""
    idle = {"is"} if "ensure" in cues_of(order) else set()
    for at, span in enumerate(said.spans):
        if span in order and span not in particular and not span.cues & idle:
            yield from uses(said, at)
    yield from filter(None, map(said.grammar.numbers.unit, said.words))


def _values(said: Utterance, intent: str, given: Mapping[str, object]) -> set[Span]:
    """The spans of an example's values, other than the names that the home has."""
    typed = said.reader.catalog.params_of(intent)
    stated = params.stated(said, typed, order=range(len(said.tokens)))
    numbers = said.grammar.numbers
    taken = {at for at in stated.taken if said.words[at] not in numbers.raising | numbers.lowering}
    for name in typed.keys() - stated.values.keys():
        wanted = plain(str(given.get(name) or "")).split()
        starts = (at for at in range(len(said.words)) if at not in said.named)
        runs = (range(at, at + len(wanted)) for at in starts)
        taken.update(*(run for run in runs if said.words[run.start : run.stop] == wanted))
    return {span for span in said.spans if taken.intersection(span.tokens)}


def _target(said: Utterance, intent: str, given: Mapping[str, object]) -> set[Span]:
    """The spans that name an example's target. A verb, or a part of the thing, is wording."""
    slots = said.reader.catalog.slots(intent)
    if not said.things and any(given.get(slots.get(kind, "")) for kind in ("device", "room")):
        return set(_nouns(said.spans))
    kinds = [span for span, thing in said.things.items() if thing.type == "kind"]
    heads = [span for span, thing in said.things.items() if thing.type != "room"]
    head = next((span for span in heads if "verb" not in span.cues and "kind" in slots), None)
    named = said.naming if slots else said.things
    return {span for span in named if span not in kinds or (span is head and not span.cues)}


def _nouns(spans: Sequence[Span]) -> list[Span]:
    pairs = pairwise(spans)
    return [span for before, span in pairs if "article" in before.cues and not span.is_empty]


def _objects(
    said: Utterance, intent: str, given: Mapping[str, object], order: Sequence[Span]
) -> set[str]:
    catalog, stem = said.reader.catalog, said.grammar.names.stem
    slots = catalog.slots(intent)
    things = [thing for span, thing in said.things.items() if slots or span in order]
    kinds = {thing.value for thing in things if thing.type == "kind"}
    kinds |= {catalog.home.thing[thing.value].kind for thing in things if thing.type == "device"}
    kinds.add(given.get(slots.get("kind", "")))
    if found := {kind for kind in kinds if isinstance(kind, str)}:
        return found
    if device := plain(str(given.get(slots.get("device", "")) or "")):
        return {stem(device.split()[-1])}
    nouns = [] if "kind" in slots else _nouns(order)
    return {stem(span.words[-1]) for span in nouns if span not in said.things}
