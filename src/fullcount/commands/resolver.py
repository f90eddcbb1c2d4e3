"""Resolve what was said of a target to things, by any part of their names, kinds and places."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fullcount.commands import cues
from fullcount.commands.names import Index, Names
from fullcount.commands.tagging import Span, target_of
from fullcount.commands.target import Description, Target, Term
from fullcount.core.home import Home, Thing
from fullcount.core.text import fold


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
        among = among & {thing.id for thing in candidates(names.home, known)}
    areas, floors, rest = places(names, terms)
    found = Match(set(), areas or set(known.areas), floors or set(known.floors))
    if exact := _exact(names, target, among, terms):
        return Match(exact, set(known.areas), set(known.floors), terms, is_exact=True)
    if areas or floors:
        inside = _inside(names, areas, floors)
        placing = [term for term in terms if term not in rest]
        # A thing that is in no area is where its name says it is.
        inside |= with_words(names, placing, names.in_area.get(None, set()))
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
        loose = [t for t in rest if not t.kind and (t.is_room or not _is_thing_word(names, t))]
        areas, left = _place(names.areas, loose, is_whole=False)
        if not floors:
            floors, left = _place(names.floors, left, is_whole=False)
        rest = [term for term in rest if term not in loose or term in left]
    return areas, floors, list(rest)


def described(names: Names, target: Target) -> Description | None:
    """The things that it calls by name; or else its kinds and places, which may hold nothing that
    is known. None if no thing or place is called so."""
    areas, floors, rest = places(names, target.terms)
    is_plural = any(term.is_plural for term in rest)
    is_spelt = bool(target.spelt) and (not is_plural or target.spelt <= names.plural_names)
    if is_spelt or not all(term.kind for term in rest):
        found = match(names, target, names.every).ids
        found = found if is_plural and not is_spelt else _closest(names, target, found)
        return Description(sorted(found)) if found else None
    within = {area for area in areas if not floors or names.home.area[area].floor in floors}
    if areas and not within:
        return None
    return Description(
        kinds=list(dict.fromkeys(target.kinds)),
        areas=sorted(within),
        floors=sorted(floors),
        is_all=bool(target.cues & cues.EVERY_ONE),
        is_plural=is_plural,
        is_here="here" in target.cues,
    )


def _closest(names: Names, target: Target, found: set[str]) -> set[str]:
    """Those whose whole name was said, with any word for their kind."""
    said = target.stems
    kinds = set(map(names.lexicon.stem, names.lexicon.nouns)) if target.kinds else set()
    whole = {one for one in found if any(w <= said | kinds for w in names.things.wordings[one])}
    return found & target.spelt or whole or found


def completed(names: Names, parts: Sequence[Sequence[Span]]) -> list[Target]:
    """The targets of a list, each with what it shares with its neighbours.

    A place alone takes the kind that is named beside it. A kind alone takes the place that the
    list ends on, or that stands before the kind before it.
    """
    said, targets = list(map(target_of, parts)), list[Target]()
    for at, target in enumerate(said):
        neighbours = [*said[at + 1 :], *reversed(said[:at])]
        if is_place(names, target):
            kinds = filter(None, (kinds_of(names, one) for one in neighbours))
            target = replace(target, terms=(*target.terms, *next(kinds, [])[-1:]))
        elif len(target.kinds) == len(target.terms) > 0 and not target.cues:
            target = replace(target, terms=(*_shared_place(names, said, at), *target.terms))
        targets.append(target)
    return list(dict.fromkeys(targets))


def is_place(names: Names, target: Target) -> bool:
    """Whether it names a place and nothing else."""
    return bool(target.terms) and not target.spelt and not places(names, target.terms)[2]


def kinds_of(names: Names, target: Target) -> list[Term]:
    return [term for term in places(names, target.terms)[2] if term.kind]


def _shared_place(names: Names, said: Sequence[Target], at: int) -> list[Term]:
    def place(target: Target, end: int) -> list[Term]:
        rest = places(names, target.terms)[2]
        return [t for t in target.terms if t not in rest] if target.terms[end] not in rest else []

    return place(said[-1], -1) or (place(said[at - 1], 0) if at else [])


def _is_thing_word(names: Names, term: Term) -> bool:
    """Whether things have the word in their names for some other reason than where they are."""
    named = names.things.with_all(term.stems)
    return bool(named - names.in_places(names.areas.with_all(term.stems)))


def _place(index: Index, terms: Sequence[Term], is_whole: bool) -> tuple[set[str], Sequence[Term]]:
    """The places that take up the most terms."""
    taken = _taken(index, terms, is_whole)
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


def _taken(index: Index, terms: Sequence[Term], is_whole: bool) -> dict[str, list[Term]]:
    """The terms that each place's names have. A number alone names no place."""
    said = {stem for term in terms for stem in term.stems}
    taken: dict[str, list[Term]] = {}
    for term in terms:
        by_word = index.with_all(term.stems)
        for one in by_word if is_whole else by_word or index.with_group(term.group):
            taken.setdefault(one, []).append(term)
    if is_whole:
        taken = {one: t for one, t in taken.items() if any(w <= said for w in index.wordings[one])}
    return {one: t for one, t in taken.items() if not all(map(_is_number, t))}


def _is_number(term: Term) -> bool:
    return all(stem.isdigit() for stem in term.stems)


def _inside(names: Names, areas: set[str], floors: set[str]) -> set[str]:
    both = [names.in_places(areas)] * bool(areas) + [names.in_places((), floors)] * bool(floors)
    return set.intersection(*both)


def _exact(names: Names, target: Target, among: set[str], terms: Sequence[Term]) -> set[str]:
    said = frozenset(stem for term in terms for stem in term.stems)
    if not said or all(term.kind and names.is_general(term.kind) for term in terms):
        return set()
    named = names.things.with_all(said) & among
    found = {one for one in named if said in names.things.wordings[one]}
    return _singled_out(names, target, found, terms) if "all" not in target.cues else set()


def _singled_out(names: Names, target: Target, found: set[str], terms: Sequence[Term]) -> set[str]:
    """Of the things that have just these words for a name, those that the words mean alone."""
    if any(term.is_plural and term.kind for term in terms):
        found &= names.plural_names
    if found and all(term.kind for term in terms) and not found <= names.plural_names:
        # A name that is only a kind leaves room for the speaker's own thing of that kind.
        return set()
    if found - target.spelt and all(t.kind == "light" for t in places(names, terms)[2]):
        # A room's light is all its lights, unless one of that name was called in one piece.
        found &= target.spelt
    return found


def with_words(names: Names, terms: Sequence[Term], among: set[str]) -> set[str]:
    """Those that have each of the terms in a name, or a word that means the same."""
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
    among = with_words(names, words, among) or names.by_custom(terms) & among
    if not kinds:
        is_appliance = any(term.is_appliance for term in words)
        return among - names.of_domains(["light", "scene"]) if is_appliance else among
    # Of two kinds, one is the thing, and the other is part of its name.
    for head in reversed(kinds if len(kinds) > 1 else []):
        others = [term for term in kinds if term is not head]
        if found := names.of_kind(head, with_words(names, others, among)):
            return found
    for term in kinds:
        among = names.of_kind(term, among)
    return among


def candidates(home: Home, said: Description) -> list[Thing]:
    """The things that fit every part of what was said."""

    def fits(thing: Thing) -> bool:
        floor = home.area[thing.area].floor if thing.area else None
        parts = ((said.kinds, thing.kind), (said.areas, thing.area), (said.floors, floor))
        return all(own in wanted for wanted, own in parts if wanted)

    named = [home.thing[one] for one in said.things] or home.things
    return [thing for thing in named if fits(thing)]


def speaker_areas(home: Home, speaker: str | None) -> list[str]:
    """The areas that have this id, or else this name."""
    if speaker is None or speaker in home.area:
        return [speaker] if speaker else []
    return [a.id for a in home.areas if fold(speaker) in map(fold, (a.id, a.name, *a.aliases))]
