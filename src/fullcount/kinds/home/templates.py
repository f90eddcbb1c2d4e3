"""Home Assistant's own sentence templates, which read what no pack does.

They come from the home-assistant-intents package (CC BY 4.0), and hassil matches them.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, NamedTuple

import home_assistant_intents
from hassil import Intents, RecognizeResult, SlotList, TextSlotList, recognize_best
from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    RuleReference,
    Sentence,
    TextChunk,
)
from hassil.util import remove_skip_words

from fullcount.commands.target import Description, Target
from fullcount.core.home import Thing
from fullcount.core.text import fold, unaccented, words
from fullcount.kinds.home import timers
from fullcount.kinds.home.frame import Action, Frame
from fullcount.kinds.home.intents import ENTRANCES, GET_STATE, TARGET_SLOTS, TARGETLESS, TIMERS
from fullcount.kinds.home.names import HouseNames
from fullcount.language import pack
from fullcount.language.numbers import tidy

# Stands for the speaker's room, which is looked up only once the sentence is understood.
HERE = ("@here",)
# The old shopping list is a to-do list like any other, in a home that has those.
_AS_TODO = {
    "HassShoppingListAddItem": "HassListAddItem",
    "HassShoppingListCompleteItem": "HassListCompleteItem",
}
# In bytes, so that a script with fewer and richer signs needs fewer of them.
_LONGEST_ARTICLE = 3
# A shorter word is in every intent's templates, and in most titles.
SHORTEST_WORD = 4


class Matched(NamedTuple):
    frame: Frame
    # Whether the template has matched some word that says what to do.
    has_verb: bool


class Templates(NamedTuple):
    intents: Intents
    # Jinja templates of what Home Assistant would say, by intent and key; and its errors.
    responses: dict[str, dict[str, str]]
    errors: dict[str, str]


@functools.cache
def languages() -> dict[str, str]:
    """Home Assistant's code for each language, by any code that stands for it."""
    own = home_assistant_intents.get_languages()
    wider = {code.lower().partition("-")[0]: code for code in reversed(own)}
    return wider | {"no": "nb", "zh-hant": "zh-TW"} | {code.lower(): code for code in own}


def code_of(language: str | None) -> str | None:
    known = languages()
    return next((known[c] for c in pack.fallbacks(language or pack.DEFAULT) if c in known), None)


@functools.cache
def load(code: str) -> Templates:
    written = home_assistant_intents.get_intents(code) or {}
    intents, responses = Intents.from_dict(written), written.get("responses", {})
    # hassil parses and compiles on first use, which no call should have to wait for.
    recognize_best("x", intents, slot_lists=_lists((), {}), intent_context={"area": HERE})
    return Templates(intents, responses.get("intents", {}), responses.get("errors", {}))


def read(text: str, code: str, names: HouseNames) -> Matched | None:
    found = _recognized(text, code, names, _spellings(text, names))
    frame = _frame(found, names) if found else None
    if not (found and frame):
        return None
    has_verb = _has_verb(found, text, code)
    if not has_verb and found.entities.keys() >= {"name"} and not frame.action.slots:
        # A short word is the verb after all, if the name does not do without it.
        name = found.entities["name"].text
        has_verb = _recognized(name, code, names, _spellings(name, names)) is None
    return Matched(replace(frame, response=found.response), has_verb)


def as_written(text: str, code: str, names: HouseNames) -> tuple[str, dict[str, Any]] | None:
    """The intent and slots that Home Assistant's own agent finds, as it inflects no name.

    A slot for a name or a place holds the ids of all that are called so.
    """
    found = _recognized(text, code, names, _written(text, names))
    if found is None:
        return None
    slots = _slots(found)
    if "name" in slots:
        said = fold(found.entities["name"].text.strip())
        slots["name"] = [
            id_ for one, table, id_, _ in names.spellings if (one, table) == (said, "name")
        ]
    return found.intent.name, slots


def sentences(code: str, intent: str, slots: Mapping[str, Any]) -> Iterator[str]:
    """The shortest sentence of each of the intent's templates that has just these slots."""
    intents = load(code).intents
    for block in intents.intents[intent].data if intent in intents.intents else ():
        rules = {**intents.expansion_rules, **block.expansion_rules}
        for sentence in block.sentences:
            if said := _shortest(sentence.expression, rules, slots).get(frozenset(slots)):
                yield " ".join(said.split())


@functools.cache
def words_beside_music(code: str) -> tuple[str, ...]:
    """The words, and starts of words, in the templates of every intent but those for media."""
    intents, found = load(code).intents, set[str]()
    for name, intent in intents.intents.items():
        for block in () if name.startswith("HassMedia") else intent.data:
            rules = {**intents.expansion_rules, **block.expansion_rules}
            for sentence in block.sentences:
                found.update(_chunks(sentence.expression, rules))
    return tuple(unaccented(fold(word)) for word in found if len(word) >= SHORTEST_WORD)


def _chunks(part: Expression, rules: Mapping[str, Sentence]) -> Iterator[str]:
    if isinstance(part, TextChunk):
        yield from part.text.split()
    elif isinstance(part, RuleReference):
        yield from _chunks(rules[part.rule_name].expression, rules)
    elif isinstance(part, Group):
        for item in part.items:
            yield from _chunks(item, rules)


def _shortest(
    part: Expression, rules: Mapping[str, Sentence], slots: Mapping[str, Any]
) -> dict[frozenset[str], str]:
    """For each set of slots that this part of a template can hold, its shortest words."""
    if isinstance(part, TextChunk):
        return {frozenset(): part.original_text}
    if isinstance(part, RuleReference):
        return _shortest(rules[part.rule_name].expression, rules, slots)
    if isinstance(part, ListReference):
        name = part.slot_name
        return {frozenset([name]): str(slots[name])} if name in slots else {}
    assert isinstance(part, Group)
    inner = [_shortest(item, rules, slots) for item in part.items]
    if isinstance(part, Alternative):
        options = [option for some in inner for option in some.items()]
    else:
        options = [
            (frozenset().union(*(held for held, _ in chosen)), "".join(text for _, text in chosen))
            for chosen in product(*(some.items() for some in inner))
        ]
    # The shortest comes last, and so stays.
    return dict(sorted(options, key=lambda option: -len(option[1].strip())))


def _recognized(
    text: str, code: str, names: HouseNames, spellings: Iterable[tuple[str, str, str]]
) -> RecognizeResult | None:
    return recognize_best(
        text,
        load(code).intents,
        slot_lists=_lists(spellings, names.home.thing),
        intent_context={"area": HERE},
        language=code,
        best_slot_name="name",
    )


def _has_verb(found: RecognizeResult, text: str, code: str) -> bool:
    """Whether it has more words than its slots, their units and an article."""
    intents = load(code).intents
    rest = fold(remove_skip_words(text, intents.skip_words, intents.settings.ignore_whitespace))
    for entity in found.entities.values():
        mark = " 0 " if isinstance(entity.value, int | float) else " "
        rest = rest.replace(fold(entity.text.strip()), mark, 1) if entity.text.strip() else rest
    said = ["", *(word.text for word in words(rest))]
    own = "".join(one for before, one in pairwise(said) if one[0].isalpha() and before != "0")
    return len(own.encode()) > _LONGEST_ARTICLE


def _lists(
    spellings: Iterable[tuple[str, str, str]], things: Mapping[str, Thing]
) -> dict[str, SlotList]:
    """Only the names that the text has, so that a large home is matched as quickly as a small."""
    owners: dict[tuple[str, str, str | None, str | None], dict[str, None]] = defaultdict(dict)
    for table, id_, spelling in spellings:
        sort = (things[id_].kind, things[id_].device_class) if table == "name" else (None, None)
        owners[table, spelling.lower(), *sort][id_] = None
    rows: dict[str, list[Any]] = {"name": [], "area": [], "floor": []}
    for (table, spelling, kind, device_class), ids in owners.items():
        context = {"domain": kind, "device_class": device_class}
        rows[table].append((spelling, tuple(ids), {k: v for k, v in context.items() if v}))
    return {
        t: TextSlotList.from_tuples(some, allow_template=False, name=t) for t, some in rows.items()
    }


def _written(text: str, names: HouseNames) -> Iterator[tuple[str, str, str]]:
    folded = fold(text)
    return (entry[1:] for entry in names.spellings if entry[0] in folded)


def _spellings(text: str, names: HouseNames) -> Iterator[tuple[str, str, str]]:
    """Each name as the home spells it, and as the text has inflected it."""
    lexicon = names.lexicon
    yield from _written(text, names)
    tokens = lexicon.tokens(text)
    stems = [lexicon.stem(token.text) for token in tokens]
    tables = {"name": names.things, "area": names.areas, "floor": names.floors}
    for start in (at for at, stem in enumerate(stems) if stem in names.words):
        for end in range(start + 1, min(start + names.longest, len(stems)) + 1):
            spelling = text[tokens[start].start : tokens[end - 1].end]
            for table, index in tables.items():
                for id_ in index.whole.get(tuple(stems[start:end]), ()):
                    yield table, id_, spelling


def _frame(found: RecognizeResult, names: HouseNames) -> Frame | None:
    """None if it is about something that the home lacks."""
    intent, slots = found.intent.name, _slots(found)
    areas = () if slots.get("area") == HERE else slots.get("area", ())
    if intent in _AS_TODO and names.in_domain.get("todo"):
        intent = _AS_TODO[intent]
    if intent in TARGETLESS:
        values = {key: value for key, value in slots.items() if not isinstance(value, tuple)}
        if intent in TIMERS and isinstance(areas, tuple) and areas:
            values |= {"area": names.home.area[areas[0]].name, **timers.DOMAIN}
        return Frame(Action(intent=intent, slots=values))
    values = {key: value for key, value in slots.items() if key not in TARGET_SLOTS}
    if (known := _described(slots, areas, names)) is None:
        return None
    if intent == "HassVacuumCleanArea":
        values["areas"], known = areas, replace(known, areas=())
    return Frame(Action(intent=intent, slots=values), _target(intent, slots, known))


def _described(slots: Mapping[str, Any], areas: Any, names: HouseNames) -> Description | None:
    things, floors, domain = slots.get("name", ()), slots.get("floor", ()), slots.get("domain")
    if not all(isinstance(part, tuple) for part in (things, areas, floors)):
        return None
    kinds = [] if things or not domain else listed(domain)
    if (classes := slots.get("device_class")) and not things:
        things = sorted(names.of_classes(listed(classes)) & names.of_domains(kinds or ["cover"]))
        if not things:
            return None
    return Description(things, kinds, areas, floors)


def _target(intent: str, slots: Mapping[str, Any], known: Description) -> Target:
    """With what Home Assistant takes a template that names no thing to reach."""
    if slots.get("name"):
        return Target(known=known)
    is_here = slots.get("area") == HERE
    is_entrance = not ENTRANCES.isdisjoint(listed(slots.get("device_class") or ()))
    is_local = is_here and not is_entrance and (known.kinds or intent == "HassVacuumCleanArea")
    is_everywhere = known.kinds and not (is_here or known.things or known.areas or known.floors)
    is_plural = bool(known.kinds) or intent in ("HassLightSet", "HassFanSetSpeed")
    known = replace(known, is_all=bool(is_everywhere) or intent == GET_STATE, is_plural=is_plural)
    return Target(known=known, cues=frozenset(["here"] if is_local else []))


def listed(slot: str | Sequence[str]) -> Sequence[str]:
    """A template gives a domain or a device class either alone or in a list."""
    return [slot] if isinstance(slot, str) else slot


def _slots(found: RecognizeResult) -> dict[str, Any]:
    return {name: _plain(entity.value) for name, entity in found.entities.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return tidy(value)
    return value.strip() if isinstance(value, str) else value
