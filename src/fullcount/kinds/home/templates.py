"""Home Assistant's own sentence templates, which read what no pack does.

They come from the home-assistant-intents package (CC BY 4.0), and hassil matches them.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import home_assistant_intents
from hassil import Intents, RecognizeResult, SlotList, TextSlotList, recognize_best

from fullcount.core.text import fold
from fullcount.kinds.home import timers
from fullcount.kinds.home.intents import ENTRANCES, GET_STATE, TARGET_SLOTS, TARGETLESS, TIMERS
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.request import Request, Wanted, Wish
from fullcount.kinds.intent.resolver import Description
from fullcount.language import pack
from fullcount.language.numbers import tidy

# Stands for the speaker's room, which is looked up only once the sentence is understood.
_HERE = ("@here",)
# The old shopping list is a to-do list like any other, in a home that has those.
_AS_TODO = {
    "HassShoppingListAddItem": "HassListAddItem",
    "HassShoppingListCompleteItem": "HassListCompleteItem",
}
# The slots that hold words of the speaker's own.
FREE_TEXT = frozenset({"search_query", "conversation_command", "item"})


# A request and the key of its reply, if a template fits.
Matched = tuple[Request, str | None] | None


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
    recognize_best("x", intents, slot_lists=_lists({}), intent_context={"area": _HERE})
    return Templates(intents, responses.get("intents", {}), responses.get("errors", {}))


def read(text: str, code: str, names: Names) -> Matched:
    found = recognize_best(
        text,
        load(code).intents,
        slot_lists=_lists(_mentioned(text, names)),
        intent_context={"area": _HERE},
        language=code,
        best_slot_name="name",
    )
    request = _request(found, names) if found else None
    return (request, found.response) if found and request else None


def has_open_slot(wish: Wish) -> bool:
    """Whether it has free text, which takes in any word that the template does not know."""
    return not wish.slots.keys().isdisjoint(FREE_TEXT)


def _lists(mentioned: dict[str, list[tuple[str, Any, dict[str, Any]]]]) -> dict[str, SlotList]:
    return {
        table: TextSlotList.from_tuples(mentioned.get(table, []), allow_template=False, name=table)
        for table in ("name", "area", "floor")
    }


def _mentioned(text: str, names: Names) -> dict[str, list[tuple[str, Any, dict[str, Any]]]]:
    """Only the names that the text has, so that a large home is matched as quickly as a small."""
    owners: dict[tuple[str, str, str | None, str | None], dict[str, None]] = defaultdict(dict)
    for table, id_, spelling in _spellings(text, names):
        thing = names.home.thing[id_] if table == "name" else None
        kind, device_class = (thing.kind, thing.device_class) if thing else (None, None)
        owners[table, spelling.lower(), kind, device_class][id_] = None
    mentioned = defaultdict(list)
    for (table, spelling, kind, device_class), ids in owners.items():
        context = {"domain": kind, "device_class": device_class}
        mentioned[table].append((spelling, tuple(ids), {k: v for k, v in context.items() if v}))
    return mentioned


def _spellings(text: str, names: Names) -> Iterator[tuple[str, str, str]]:
    """Each name as the home spells it, and as the text has inflected it."""
    folded, lexicon = fold(text), names.lexicon
    yield from (entry[1:] for entry in names.spellings if entry[0] in folded)
    tokens = lexicon.tokens(text)
    stems = [lexicon.stem(token.text) for token in tokens]
    tables = {"name": names.things, "area": names.areas, "floor": names.floors}
    for start in (at for at, stem in enumerate(stems) if stem in names.words):
        for end in range(start + 1, min(start + names.longest, len(stems)) + 1):
            spelling = text[tokens[start].start : tokens[end - 1].end]
            for table, index in tables.items():
                for id_ in index.whole.get(tuple(stems[start:end]), ()):
                    yield table, id_, spelling


def _request(found: RecognizeResult, names: Names) -> Request | None:
    """None if it is about something that the home lacks."""
    intent, slots = found.intent.name, {n: _plain(e.value) for n, e in found.entities.items()}
    is_here = slots.get("area") == _HERE
    areas = () if is_here else slots.get("area", ())
    if intent in _AS_TODO and names.in_domain.get("todo"):
        intent = _AS_TODO[intent]
    if intent in TARGETLESS:
        values = {key: value for key, value in slots.items() if not isinstance(value, tuple)}
        if intent in TIMERS and isinstance(areas, tuple) and areas:
            values |= {"area": names.home.area[areas[0]].name, **timers.DOMAIN}
        return Request(Wish(intent=intent, slots=values))
    values = {key: value for key, value in slots.items() if key not in TARGET_SLOTS}
    things, domain = slots.get("name", ()), slots.get("domain")
    if not all(isinstance(part, tuple) for part in (things, areas, slots.get("floor", ()))):
        return None
    kinds = [] if things or not domain else [domain] if isinstance(domain, str) else domain
    known = Description(things, kinds, areas, slots.get("floor", ()), is_plural=not things)
    if (classes := slots.get("device_class")) and not things:
        classes = [classes] if isinstance(classes, str) else classes
        fitting = names.of_classes(classes) & names.of_domains(kinds or ["cover"])
        if not fitting:
            return None
        known = replace(known, things=sorted(fitting))
    if intent == "HassVacuumCleanArea":
        values["areas"], known = areas, replace(known, areas=())
    is_entrance = not ENTRANCES.isdisjoint(classes or ())
    is_local = is_here and not things and not is_entrance and (kinds or "areas" in values)
    is_everywhere = kinds and not (is_here or known.things or known.areas or known.floors)
    is_all = is_everywhere or (intent == GET_STATE and not things)
    is_single = not kinds and intent not in ("HassLightSet", "HassFanSetSpeed")
    known = replace(known, is_all=bool(is_all), is_plural=known.is_plural and not is_single)
    wanted = Wanted(known=known, cues=frozenset(["here"] if is_local else []))
    return Request(Wish(intent=intent, slots=values), wanted)


def _plain(value: Any) -> Any:
    return (
        tidy(value)
        if isinstance(value, float)
        else value.strip()
        if isinstance(value, str)
        else value
    )
