"""Work out from the examples whatever the catalog leaves out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fullcount.core.case import Case
from fullcount.core.device import Device
from fullcount.core.equality import loose
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import canonical
from fullcount.core.text import plain
from fullcount.kinds.intent import params
from fullcount.kinds.intent.catalog import HOME_TYPES, PARSED_TYPES, Catalog, Intent, Param
from fullcount.kinds.intent.mentions import Gazetteer, Mention
from fullcount.kinds.intent.utterance import Reader, Utterance
from fullcount.language.mood import MARKED, REFUSING, Mood
from fullcount.language.pack import Pack

# The share of examples that have to agree before a type, an implied value or a name is believed.
_AGREED = 0.8
_NEEDED = 0.9
# An intent is a question when this share of its examples are.
_QUESTIONS = 0.3
# And it is one of turning something down, such as a dislike, when this share are negated.
_NEGATED = 0.3
# An intent whose examples are in some mood this rarely is never meant in that mood.
_RARE = 0.04
# The most examples that barring a mood may cost, judged by leaving each out in turn.
_BARRING_COST = 0.001
_MOST_SEEN_VALUES, _MOST_SEEN_WORDS = 1000, 4
# Enough to tell a param's type.
_SAMPLE = 60
# Among more examples than this, a word that opens only one of them is there by chance.
_MANY_EXAMPLES = 200

Said = tuple[Utterance, Mapping[str, Any]]


@dataclass(frozen=True)
class Knowledge:
    """The completed catalog, and the words that the examples use."""

    catalog: Catalog
    words: tuple[str, ...]
    # The words that requests for an action open with.
    openers: tuple[str, ...]


def seen_list(param: str) -> str:
    """The name of the list of values that the examples give for an undeclared param."""
    return f"seen:{param}"


def infer(declared: Catalog, examples: Sequence[Case], language: Pack) -> Knowledge:
    reader = Reader(declared, language)
    by_intent: dict[str, list[Said]] = {name: [] for name in declared.intents}
    for case in examples:
        given = {k: v for k, v in case.expected.get("params", {}).items() if v is not None}
        by_intent.setdefault(case.expected["intent"], []).append((reader.read(case.text), given))
    if declared.otherwise:
        by_intent.setdefault(declared.otherwise, [])
    _check_params(declared, examples)

    intents = {
        name: _typed(declared.intents.get(name, Intent()), said, reader)
        for name, said in by_intent.items()
    }
    catalog = replace(declared, intents=intents)
    catalog = replace(
        catalog, lists={**declared.lists, **_seen_values(catalog, by_intent, language)}
    )
    reader = Reader(catalog, language)
    intents = {name: _with_habits(intents[name], by_intent[name], reader) for name in intents}
    intents = _with_moods(intents, by_intent, declared)
    words = {t.text for said in by_intent.values() for one, _ in said for t in one.tokens}
    openers = Counter(
        one.opener for name, said in by_intent.items() if intents[name].action for one, _ in said
    )
    fewest = 2 if len(examples) > _MANY_EXAMPLES else 1
    known = (word for word, count in openers.items() if count >= fewest)
    return Knowledge(replace(catalog, intents=intents), tuple(sorted(words)), tuple(sorted(known)))


def with_named_things(catalog: Catalog, examples: Sequence[Case]) -> Catalog:
    """For a feature that lists no devices: a catalog with those that its examples name."""
    devices: dict[str, Device] = {}
    for case in examples:
        slots, given = catalog.slots(case.expected["intent"]), case.expected.get("params", {})
        name, kind, room = (given.get(slots.get(key)) for key in ("device", "kind", "room"))
        if isinstance(name, str) and name.strip():
            devices.setdefault(
                name.casefold(), Device(name, kind and str(kind), room and str(room))
            )
    return catalog.with_devices(devices.values())


def _check_params(declared: Catalog, examples: Sequence[Case]) -> None:
    problems = []
    for case in examples:
        name = case.expected["intent"]
        if (known := declared.intents.get(name, Intent()).params) is not None:
            strange = (key for key in case.expected.get("params", {}) if key not in known)
            problems += [
                f'{case.where}: {name} has no param "{k}"{suggest(k, known)}' for k in strange
            ]
    if problems:
        raise InputError.listing(problems)


def _typed(intent: Intent, said: Sequence[Said], reader: Reader) -> Intent:
    names = intent.params or dict.fromkeys(name for _, given in said for name in given)
    typed = {}
    for name in names:
        types = (intent.params or {}).get(name, Param(())).types
        types = types or reader.catalog.param_types.get(name, ())
        pairs = [(one, given[name]) for one, given in said if name in given][:_SAMPLE]
        typed[name] = Param(types) if types else Param(_types(name, pairs, reader), declared=False)
    return replace(intent, params=typed, params_declared=intent.params is not None)


def _types(name: str, pairs: Sequence[tuple[Utterance, Any]], reader: Reader) -> tuple[str, ...]:
    """The type that finds the examples' values, else the tagger if the text quotes them."""
    seen = seen_list(name)
    if not pairs:
        return ("text",)
    quoted = sum(
        isinstance(value, str) and f" {plain(value)} " in f" {plain(one.text)} "
        for one, value in pairs
    )

    def agreement(kind: str) -> int:
        only = {name: Param((kind,))}
        return sum(loose(value, _stated(reader, one, only).get(name)) for one, value in pairs)

    scores = {kind: agreement(kind) for kind in (*PARSED_TYPES, *HOME_TYPES, *reader.catalog.lists)}
    best = max(scores, key=scores.__getitem__)
    # Where examples keep a number as the words that were said, so does the answer.
    as_said = best in PARSED_TYPES and quoted > scores[best]
    if scores[best] >= len(pairs) / 2 and not as_said:
        return (best,) if scores[best] == len(pairs) else (best, seen)
    return ("text", seen) if quoted >= _AGREED * len(pairs) else (seen,)


def _stated(reader: Reader, said: Utterance, typed: Mapping[str, Param]) -> dict[str, Any]:
    """What an example's words give for each param, with no check that they make sense."""
    stated = params.stated(said, typed)
    free = [one for one in said.things.values() if stated.taken.isdisjoint(one.span)]
    named = _first_named(reader.catalog, free)
    things = {n: named[t] for n, p in typed.items() for t in reversed(p.types) if t in named}
    return things | stated.values


def _first_named(catalog: Catalog, mentions: Sequence[Mention]) -> dict[str, str]:
    """The first device, kind and room that are mentioned, whether or not they go together."""
    named = {m.type: catalog.name_of(m.type, m.value) for m in reversed(mentions) if m.values}
    device = next((catalog.home.thing[m.value] for m in mentions if m.type == "device"), None)
    if device and device.area:
        named["room"] = catalog.name_of("room", device.area)
    return named | ({"kind": device.kind} if device and device.kind else {})


def _seen_values(
    catalog: Catalog, by_intent: Mapping[str, Sequence[Said]], language: Pack
) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each undeclared param, the values that mean it wherever the examples say them."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for intent, said in by_intent.items():
        for name, param in catalog.params_of(intent).items():
            if seen_list(name) in param.types:
                stated = (entry.get(name) for _, entry in said)
                values[name].update(
                    v for v in stated if isinstance(v, str) and len(v.split()) <= _MOST_SEEN_WORDS
                )
    most = _MOST_SEEN_VALUES // max(len(values) // 10, 1)
    lists = {seen_list(n): {v: () for v, _ in c.most_common(most)} for n, c in values.items()}
    gazetteer = Gazetteer(Catalog(lists=lists), language.grammar)
    heard, meant = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for intent, said in by_intent.items():
        mine = {seen_list(name): name for name in catalog.params_of(intent)}
        for one, given in said if mine.keys() & lists.keys() else ():
            for mention in gazetteer.find(one.tokens):
                if mention.type in mine:
                    heard[mention.type, mention.value] += 1
                    meant[mention.type, mention.value] += loose(
                        mention.value, given.get(mine[mention.type])
                    )
    return {
        kind: {v: () for v in names if meant[kind, v] >= _AGREED * heard[kind, v]}
        for kind, names in lists.items()
    }


def _with_habits(intent: Intent, said: Sequence[Said], reader: Reader) -> Intent:
    """Which params are nearly always given, and what is meant when one is not said."""
    typed = dict(intent.params or {})
    stated = [_stated(reader, reader.read(one.text), typed) for one, _ in said if typed]
    units = {reader.grammar.numbers.unit(word) for one, _ in said for word in one.words} - {None}
    for name, param in typed.items():
        unsaid = [
            given.get(name) for (_, given), s in zip(said, stated, strict=True) if name not in s
        ]
        # With too few that leave it unsaid, a value that never varies is implied all the same.
        if len(unsaid) < 2:
            unsaid = [given.get(name) for _, given in said if len(said) > 4]
        counts = Counter(map(canonical, unsaid))
        usual = max(unsaid, key=lambda value: counts[canonical(value)], default=None)
        agreed = counts[canonical(usual)] >= max(2, _AGREED * len(unsaid))
        typed[name] = replace(
            param,
            unit=next(iter(units)) if "number" in param.types and len(units) == 1 else None,
            # An amount that was said but not understood must not turn into the usual one.
            implied=usual if agreed and {"text", *PARSED_TYPES}.isdisjoint(param.types) else None,
            needed=sum(name in given for _, given in said) >= max(1, _NEEDED * len(said)),
        )
    return replace(intent, params=typed)


def _with_moods(
    intents: Mapping[str, Intent], by_intent: Mapping[str, Sequence[Said]], declared: Catalog
) -> dict[str, Intent]:
    """Which intents are actions, and in which moods each is never meant."""
    otherwise = declared.otherwise
    moods = {name: Counter(one.mood for one, _ in said) for name, said in by_intent.items()}
    actions = {n for n, one in intents.items() if n != otherwise and _is_action(one, moods[n])}
    telling = _telling(moods, actions, otherwise)
    result = {}
    for name, intent in intents.items():
        rare = tuple(m for m in MARKED if name in actions and _is_rare(moods[name][m], moods[name]))
        barred = tuple(mood for mood in rare if mood in telling)
        # However its requests are put, a negation turns one down unless its examples have one too.
        # In a home, every word of an action is accounted for anyway.
        may_act = name != otherwise and intent.action is not False and not declared.is_home
        if may_act and not any(moods[name][mood] for mood in REFUSING):
            barred = tuple(dict.fromkeys((*barred, *REFUSING)))
        result[name] = replace(intent, action=name in actions, rare_moods=rare, barred_moods=barred)
        verbs = [one.verb for one, _ in by_intent[name] if one.mood in REFUSING]
        if name in actions and len(verbs) < _NEGATED * moods[name].total():
            result[name] = replace(result[name], negated_verbs=tuple(sorted({*verbs})))
    return result


def _is_action(intent: Intent, moods: Counter[Mood]) -> bool:
    if intent.action is not None:
        return intent.action
    return intent.sensitive or moods["question"] < _QUESTIONS * max(moods.total(), 1)


def _is_rare(count: int, moods: Counter[Mood]) -> bool:
    return count <= _RARE * moods.total()


def _telling(
    moods: Mapping[str, Counter[Mood]], actions: set[str], otherwise: str | None
) -> list[Mood]:
    """Where requests come in every mood, a mood tells nothing. So one is barred only if that would
    refuse few examples of actions: almost none, or no more than the catch-all has in that mood."""
    total, idle = sum(one.total() for one in moods.values()), moods.get(otherwise or "", Counter())

    def cost(mood: Mood) -> int:
        return sum(moods[n][mood] for n in actions if _is_rare(moods[n][mood] - 1, moods[n]))

    return [mood for mood in MARKED if cost(mood) <= max(1, _BARRING_COST * total, idle[mood])]
