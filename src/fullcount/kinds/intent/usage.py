"""Learn from the examples how each action is asked for, and what it is done to."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fullcount.core.case import Case
from fullcount.core.text import plain, spoken
from fullcount.kinds.intent import frame, params
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.language.asides import DEVICE, ROOM
from fullcount.language.data import Pattern
from fullcount.language.grammar import Grammar

# An action is general, and so takes kinds that no example has, if it is done to this share of as
# many kinds as the widest one.
_GENERAL = 0.7
_NOUN, VERB = "noun ", "verb "
# Marks a particle that has a light verb or none, and so carries the meaning.
_PLAIN = "plain "


@dataclass(frozen=True)
class Usage:
    """What one action's examples show."""

    # The uses of words in its orders, as `use_of` names them.
    uses: Mapping[str, int]
    # The phrases beside them, each as its place, a space and its words.
    asides: Sequence[str]
    # The kinds that it is done to, and the last words of the names of those things.
    objects: Sequence[str]
    is_general: bool
    # Each negation in them, with the word after it.
    negations: Sequence[str]

    def knows_noun(self, stem: str) -> bool:
        return _NOUN + stem in self.uses

    def knows(self, use: str, is_lenient: bool) -> bool:
        """A word that was a noun may stand anywhere. Unless lenient, no other may be a noun."""
        if use.startswith(_NOUN):
            return use in self.uses or (is_lenient and use.removeprefix(_NOUN) in self.uses)
        return any(mark + use in self.uses for mark in ("", _NOUN, _PLAIN))

    @property
    def words(self) -> list[str]:
        return sorted(
            {w for use, n in self.uses.items() if n and (w := use.removeprefix(_NOUN)).isalpha()}
        )


@dataclass(frozen=True)
class Wording:
    """How the feature's actions are asked for."""

    actions: Mapping[str, Usage]
    verb_list: Sequence[str]

    @cached_property
    def verbs(self) -> frozenset[str]:
        return frozenset(self.verb_list)


def is_noun(said: Utterance, at: int) -> bool:
    """Whether the word names or describes a thing: it is after a determiner, or before a name."""
    known, before = said.grammar.words, said.word(at - 1)
    if before in known.determiners - known.pronouns or before in known.quantifiers - known.pronouns:
        return said.words[at] not in known.particles or at + 1 in said.named
    is_function = said.words[at] in known.particles | known.light_verbs
    leads_name = at + 1 in said.named and at + 1 not in said.pauses
    return leads_name and not is_function and before in known.determiners | known.particles


def base_form(word: str, endings: Sequence[tuple[Pattern, str]], verbs: Container[str]) -> str:
    """The word without one of these endings, if that makes it one of the verbs."""
    forms = (pattern.sub(ending, word) for pattern, ending in endings)
    return next((form for form in forms if form in verbs), word)


def use_of(said: Utterance, at: int, verbs: Container[str]) -> str:
    """A word, with as much of its surroundings as its meaning depends on."""
    grammar, word = said.grammar, said.words[at]
    known, following = grammar.words, said.word(at + 1)
    if word in known.negations or (word in known.auxiliaries and said.things):
        return f"{word} {following}"
    describes = word in known.times and said.word(at - 1) in known.determiners - known.pronouns
    if said.is_number(at) or (describes and following):
        # A number or a time that only describes a noun needs no param, if an example has one so.
        rest = (w for w in said.words[at + 1 :] if not (w in known.times or w in known.moments))
        noun = next((w for w in rest if not grammar.clock.suffix.fullmatch(w)), None)
        is_described = noun and not known.determiners.isdisjoint(said.words[max(at - 2, 0) : at])
        return f"# {noun}" if is_described else f"{said.word(at - 1)} {word} {following}"
    if word in known.times or said.is_moment(at):
        lead = (w for w in reversed(said.words[max(at - 3, 0) : at]) if w in known.prepositions)
        return f"{next(lead, '-')} {'~' if said.is_moment(at) else word}"
    if unit := grammar.numbers.unit(word):
        return unit
    if word in known.particles and not is_noun(said, at):
        # A particle carries the meaning only beside a light verb.
        verb = with_verb(said, at, verbs).partition(" ")[0]
        return word if verb and verb not in known.light_verbs else _PLAIN + word
    is_wanted = (
        not known.causatives.isdisjoint(said.words[: max(at - 1, 0)]) or at + 1 in said.courtesy
    )
    if at - 1 in said.courtesy:
        word = base_form(word, grammar.names.gerunds, verbs)
    elif is_wanted and at not in said.named:
        word = base_form(word, grammar.names.participles, verbs)
    elif word not in verbs and base_form(word, grammar.names.participles, verbs) != word:
        # The word before a participle tells a request from a report.
        return f"{said.word(at - 1)} {word}"
    if at in said.named:
        return VERB + word if frame.is_verb(said, at, verbs) else _NOUN + grammar.names.stem(word)
    if is_noun(said, at):
        return _NOUN + grammar.names.stem(said.tokens[at].text)
    return word


def with_verb(said: Utterance, at: int, verbs: Container[str]) -> str:
    """A particle, after the verb that it belongs to and a space."""
    verb = next((one for one in reversed(range(at)) if _may_be_verb(said, one, verbs)), -1)
    return f"{said.word(verb)} {said.words[at]}"


def _may_be_verb(said: Utterance, at: int, verbs: Container[str]) -> bool:
    if frame.is_verb(said, at, verbs):
        return True
    opens = all(one in said.courtesy for one in range(at)) or at in said.pauses
    takes_object = (
        said.word(at + 1) in said.grammar.words.particles | said.grammar.words.determiners
    )
    return opens and takes_object and not said.is_glue(at) and at not in said.named


def learn(reader: Reader, examples: Sequence[Case]) -> Wording:
    catalog = reader.catalog
    by_intent: dict[str, list[tuple[Utterance, Case]]] = {
        name: [] for name, intent in catalog.intents.items() if intent.action
    }
    for case in examples:
        if case.expected["intent"] in by_intent:
            by_intent[case.expected["intent"]].append((reader.read(case.text), case))
    about = {
        name: [reader.read(text) for text in (spoken(name), catalog.intents[name].description)]
        for name in by_intent
    }
    texts = [
        *(one for some in by_intent.values() for one, _ in some),
        *(a[1] for a in about.values()),
    ]
    verbs = frozenset(filter(None, map(_verb, texts))) | reader.grammar.words.light_verbs
    objects = {name: _objects(reader, name, some) for name, some in by_intent.items()}
    guarded = {o for name in by_intent if catalog.intents[name].sensitive for o in objects[name]}
    widest = max((len(objects[name]) for name in by_intent if catalog.slots(name)), default=0)
    actions = {}
    for name, some in by_intent.items():
        uses, asides = _uses(reader, some, about[name], verbs)
        named = {reader.grammar.names.stem(word) for one in about[name] for word in one.words}
        is_general = len(objects[name]) >= _GENERAL * widest and objects[name].isdisjoint(
            named | guarded
        )
        uses |= {use: 0 for use in _synonyms(uses, reader.grammar) if use not in uses}
        negations = {
            use_of(one, at, verbs)
            for one, _ in some
            for at in one.span
            if one.words[at] in reader.grammar.words.negations
        }
        actions[name] = Usage(uses, asides, sorted(objects[name]), is_general, sorted(negations))
    return Wording(actions, sorted(verbs))


def _verb(said: Utterance) -> str | None:
    """An example's first word, if an object follows it."""
    known = said.grammar.words
    at = next((at for at in said.span if at not in said.courtesy), 0)
    word = said.word(at)
    closed = known.openers | known.auxiliaries | known.negations | known.particles | known.times
    if not word.isalpha() or said.is_glue(at) or word in closed | known.quantifiers:
        return None
    following = said.word(frame.object_of(said, at))
    is_form = at > 0 and any(pattern.search(word) for pattern, _ in said.grammar.names.gerunds)
    takes_object = following in known.determiners | known.pronouns | known.speakers
    return word if takes_object and not is_form else None


def _uses(
    reader: Reader,
    examples: Sequence[tuple[Utterance, Case]],
    about: Sequence[Utterance],
    verbs: frozenset[str],
) -> tuple[dict[str, int], list[str]]:
    """The uses of words in an action's orders, and the asides beside those."""
    uses = Counter(use_of(one, at, verbs) for one in about for at in _content(one))
    common = Counter(word for one, _ in examples for word in set(one.words)) + uses
    asides = []
    for one, case in examples:
        values = _values(reader, one, case)
        likely = {at for at in one.span if common[one.words[at]] > 1 and not one.is_glue(at)}
        likely -= {at for at in likely if frame.is_clause(one, range(at, at + 1))}
        found = frame.find(one, likely | values, verbs, trim=False)
        # An aside that holds a value is part of the order.
        parts = [found.order, *(a.span for a in found.asides if not values.isdisjoint(a.span))]
        asides += [f"{a.place} {masked(one, a.span)}" for a in found.asides if a.span not in parts]
        particular = values | _target(reader.catalog, one, case, verbs)
        for at in (at for part in parts for at in part if at not in particular):
            if not one.is_glue(at):
                uses[use_of(one, at, verbs)] += 1
                if one.words[at] in reader.grammar.words.particles:
                    uses[with_verb(one, at, verbs)] += 1
        uses.update(filter(None, map(reader.grammar.numbers.unit, one.words)))
    return dict(uses), asides


def _content(said: Utterance) -> list[int]:
    """The positions in an intent's name or description of the words that a request may share."""
    known = said.grammar.words
    joining = known.openers | known.conjunctions | known.alternatives
    closed = joining | known.auxiliaries | known.negations
    return [at for at in said.span if not said.is_glue(at) and said.words[at] not in closed]


def _synonyms(uses: Mapping[str, int], grammar: Grammar) -> Iterator[str]:
    for use in uses:
        mark = _NOUN if use.startswith(_NOUN) else ""
        for group in grammar.words.synonyms:
            if use.removeprefix(mark).removeprefix(VERB) in group:
                yield from (mark + word for word in group)


def masked(said: Utterance, span: range) -> str:
    """The words, with each thing's name replaced by a word that stands for any."""
    words = [token.text for token in said.tokens]
    for thing in said.things_in(span):
        name = DEVICE if thing.type in ("device", "kind") else ROOM
        words[thing.start : thing.end] = [name] + [""] * (len(thing.span) - 1)
    return " ".join(filter(None, words[span.start : span.stop]))


def _target(catalog: Catalog, said: Utterance, case: Case, verbs: Container[str]) -> set[int]:
    """The positions of the names of an example's target, which are no part of its wording."""
    given, slots = case.expected.get("params", {}), catalog.slots(case.expected["intent"])
    if not said.things and any(given.get(slots.get(kind)) for kind in ("device", "room")):
        # It has a name that the catalog lacks.
        return {at for at in said.span if is_noun(said, at)}
    # Only the first kind can be the target's. A later one is a part of the thing.
    head = next((thing for thing in said.things if thing.type in ("kind", "device")), None)
    names = [t for t in said.things if t.type != "kind" or (t is head and "kind" in slots)]
    return {at for thing in names for at in thing.span if not frame.is_verb(said, at, verbs)}


def _values(reader: Reader, said: Utterance, case: Case) -> set[int]:
    """The positions of the example's values, other than the names that the home has."""
    typed, given = (
        reader.catalog.params_of(case.expected["intent"]),
        case.expected.get("params", {}),
    )
    found = params.stated(reader, said, typed, order=said.span)
    numbers = said.grammar.numbers
    positions = {
        at for at in found.taken if said.words[at] not in numbers.raising | numbers.lowering
    }
    for name, value in given.items():
        if isinstance(value, str) and name in typed and name not in found.values:
            wanted = plain(value).split()
            spans = (range(at, at + len(wanted)) for at in said.span if at not in said.named)
            positions.update(*(s for s in spans if list(said.words[s.start : s.stop]) == wanted))
    return positions


def _objects(reader: Reader, intent: str, examples: Sequence[tuple[Utterance, Case]]) -> set[str]:
    catalog, stem = reader.catalog, reader.grammar.names.stem
    slots, found = catalog.slots(intent), set[str]()
    for one, case in examples:
        given = case.expected.get("params", {})
        # With no param for a thing, one beside a clause is only part of a remark.
        is_remark = not slots and frame.is_clause(one, one.span)
        kinds = {thing.value for thing in one.things if thing.type == "kind" and not is_remark}
        kinds |= {catalog.home.thing[t.value].kind for t in one.things if t.type == "device"}
        kinds.add(given.get(slots.get("kind")))
        if kinds := {kind for kind in kinds if isinstance(kind, str)}:
            found |= kinds
        elif device := plain(str(given.get(slots.get("device")) or "")):
            found.add(stem(device.split()[-1]))
        elif "kind" not in slots:
            found |= {
                stem(word)
                for at, word in enumerate(one.words)
                if not one.is_glue(at) and at not in one.named and is_noun(one, at)
            }
    return found
