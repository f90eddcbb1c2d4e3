"""The things that fit what was said of a target, by any part of their names, kinds and places."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fullcount.commands import resolver
from fullcount.kinds.home.frame import Target, Term
from fullcount.kinds.home.intents import SORTS
from fullcount.kinds.home.names import Index, Names

# A plug is often named after what it feeds: "Desk Lamp", "Heater".
_STAND_INS = ("switch", "input_boolean", "fan", "water_heater")


@dataclass
class Match:
    ids: set[str]
    # The places that were named, whole or in part.
    areas: set[str] = field(default_factory=set)
    floors: set[str] = field(default_factory=set)
    # The terms that are neither a kind nor a place.
    own: Sequence[Term] = ()
    # Whether a thing's whole name was said, and nothing else but its place.
    is_exact: bool = False

    @property
    def is_placed(self) -> bool:
        return bool(self.areas or self.floors)


def match(names: Names, target: Target, among: set[str]) -> Match:
    known, terms = target.known, target.terms
    if not known.is_empty:
        among = among & {thing.id for thing in resolver.candidates(names.home, known)}
    areas, floors, rest = places(names, terms)
    found = Match(set(), areas or set(known.areas), floors or set(known.floors))
    if exact := _exact(names, target, among, terms):
        return Match(exact, set(known.areas), set(known.floors), terms, is_exact=True)
    if areas or floors:
        inside = _inside(names, areas, floors)
        placing = [term for term in terms if term not in rest]
        # A thing that is in no area is where its name says it is.
        inside |= _with_words(names, placing, names.in_area.get(None, set()))
        found.ids = _exact(names, target, among & inside, rest)
        found.is_exact = bool(found.ids)
        found.ids = found.ids or _fitting(names, rest, among & inside)
        found.own = [term for term in rest if not term.kind]
        if found.ids:
            return found
    # What seemed a place may be part of a name, and the thing need not be in that place.
    own = [term for term in terms if not term.kind]
    return Match(_fitting(names, terms, among), set(known.areas), set(known.floors), own)


def places(names: Names, terms: Sequence[Term]) -> tuple[set[str], set[str], list[Term]]:
    """The areas and the floors that the terms name, and the terms that are left."""
    floors, rest = _place(names.floors, terms, is_whole=True)
    areas, rest = _place(names.areas, rest, is_whole=True)
    if not areas:
        loose = [t for t in rest if not t.kind and (_is_room(t) or not _is_thing_word(names, t))]
        areas, left = _place(names.areas, loose, is_whole=False)
        if not floors:
            floors, left = _place(names.floors, left, is_whole=False)
        rest = [term for term in rest if term not in loose or term in left]
    return areas, floors, list(rest)


def _is_room(term: Term) -> bool:
    return (term.group or "").startswith(("room", "storey"))


def _is_thing_word(names: Names, term: Term) -> bool:
    """Whether things have the word in their names for some other reason than where they are."""
    named = names.things.with_all(term.stems)
    return bool(named - names.in_places(names.areas.with_all(term.stems)))


def _place(index: Index, terms: Sequence[Term], is_whole: bool) -> tuple[set[str], Sequence[Term]]:
    """The places that take up the most terms."""
    said = {stem for term in terms for stem in term.stems}
    taken: dict[str, list[Term]] = {}
    for term in terms:
        by_word = index.with_all(term.stems)
        for one in by_word if is_whole else by_word or index.with_group(term.group):
            taken.setdefault(one, []).append(term)
    if is_whole:
        taken = {one: t for one, t in taken.items() if any(w <= said for w in index.wordings[one])}
    # A number alone names no place.
    taken = {one: t for one, t in taken.items() if not all(map(_is_number, t))}
    if not taken:
        return set(), terms
    most = max(taken.values(), key=len)
    found = {one for one, some in taken.items() if some == most}
    if is_whole and any(term.is_plural and term.group for term in most):
        # A plural means every room that has the word in its name.
        found = index.with_all([stem for term in most for stem in term.stems])
    rest = list(terms)
    for term in dict.fromkeys(most):
        rest.remove(term)
    return found, rest


def _is_number(term: Term) -> bool:
    return all(stem.isdigit() for stem in term.stems)


def _inside(names: Names, areas: set[str], floors: set[str]) -> set[str]:
    both = [names.in_places(areas)] * bool(areas) + [names.in_places((), floors)] * bool(floors)
    return set.intersection(*both)


def _exact(names: Names, target: Target, among: set[str], terms: Sequence[Term]) -> set[str]:
    said = frozenset(stem for term in terms for stem in term.stems)
    if not said or all(term.kind and SORTS[term.kind].is_general for term in terms):
        return set()
    named = names.things.with_all(said) & among
    found = {one for one in named if said in names.things.wordings[one]}
    if any(term.is_plural and term.kind for term in terms) or "all" in target.cues:
        found &= names.plural_names if "all" not in target.cues else set()
    if found and all(term.kind for term in terms) and not found <= names.plural_names:
        # A name that is only a kind leaves room for the speaker's own thing of that kind.
        return set()
    if found - target.spelt and all(t.kind == "light" for t in places(names, terms)[2]):
        # A room's light is all its lights, unless one of that name was called in one piece.
        found &= target.spelt
    return found


def _with_words(names: Names, terms: Sequence[Term], among: set[str]) -> set[str]:
    for term in terms:
        spelt = names.things.with_all(term.stems) & among
        meant = names.things.with_group(term.group) & among
        # A Chinese character may be spelt in one name only as part of another word.
        found = (spelt & meant) or spelt or meant
        is_garage = term.stems[-1] in names.lexicon.garage
        among = found or (names.in_class.get("garage", set()) & among if is_garage else set())
    return among


def _fitting(names: Names, terms: Sequence[Term], among: set[str]) -> set[str]:
    kinds = [term for term in dict.fromkeys(terms) if term.kind]
    words = [term for term in terms if not term.kind]
    among = _with_words(names, words, among) or _front_door(names, terms) & among
    if not kinds:
        is_appliance = any((term.group or "").startswith("appliance") for term in words)
        return among - names.of_domains(["light", "scene"]) if is_appliance else among
    # Of two kinds, one is the thing, and the other is part of its name.
    for head in reversed(kinds if len(kinds) > 1 else []):
        others = [term for term in kinds if term is not head]
        if found := _of_kind(names, head, _with_words(names, others, among)):
            return found
    for term in kinds:
        among = _of_kind(names, term, among)
    return among


def _front_door(names: Names, terms: Sequence[Term]) -> set[str]:
    """A home's only lock is on its front door, unless its name or its room says otherwise."""
    locks, lexicon = names.of_domains(["lock"]), names.lexicon
    is_front = all(t.kind in ("door", "lock") or t.stems[-1] in lexicon.front for t in terms)
    if len(locks) != 1 or not is_front or not any(term.kind for term in terms):
        return set()
    garages = [area for stem in lexicon.garage for area in names.areas.with_all([stem])]
    return locks - names.of_classes(["door", "gate"]) - names.in_places(garages)


def _of_kind(names: Names, term: Term, among: set[str]) -> set[str]:
    kind = term.kind or ""
    sort, things = SORTS[kind], names.things
    inside = among & names.of_domains(sort.domains)
    called = things.with_group(term.group)
    if kind == "light":
        called = called | things.with_group("kind:lamp")
    stand_ins = among & called & names.of_domains(_STAND_INS)
    if sort.is_general:
        return inside or stand_ins
    # A blind that is named after its window or door is neither.
    other = names.of_classes(("blind", "curtain", "shade", "shutter")) - names.of_classes([kind])
    is_shading = kind in ("window", "door")
    own = inside & (called | names.of_classes(sort.classes)) - (other if is_shading else set())
    if kind == "gate" and own & called:
        return own & called
    literal = (own | stand_ins) & things.with_all(term.stems)
    if literal and (kind == "heating" or (kind == "door" and len(term.stems) > 1)):
        # What has the very word in its name comes before the rest of its kind.
        return literal
    rest = set() if sort.unlike is None else inside - names.of_classes(sort.unlike)
    if kind in ("heating", "cooling"):
        # One unit often does both.
        rest = rest or inside
    return own or stand_ins or rest - names.entrances
