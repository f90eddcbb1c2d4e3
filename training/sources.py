"""Labelled sentences for the home's reader, from public data, templates, cases and wording."""

import functools
import json
import random
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import home_assistant_intents
from hassil import Intents, RangeSlotList, TextSlotList, parse_sentence
from hassil.expression import Alternative, ListReference, Permutation, RuleReference, TextChunk

from fullcount.kinds.home import abilities, expected, home_file, network, templates
from fullcount.kinds.home.intents import verbs_of

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
CASES = (ROOT / "benchmarks" / "homes-dev", ROOT / "examples" / "house")
NO_COMMAND = frozenset({"other", "talk"})
EVERY_SORT = frozenset(network.SORTS)


@dataclass
class Sentence:
    # Its text in pieces, each with its role. None leaves the role to the pack's cues.
    pieces: list
    # The right answers, of which any will do.
    verbs: frozenset
    sorts: frozenset = EVERY_SORT
    home: object = None
    follows: bool | None = None
    # The ids of the things that it is about, where its names are not marked.
    targets: tuple = ()
    # The pieces with which a further command starts.
    starts: set = field(default_factory=set)
    # Whether words that name something may have been left unmarked.
    is_loosely_marked: bool = False

    @property
    def text(self):
        return "".join(text for text, _ in self.pieces)


def is_set_aside(id_):
    """A quarter of MASSIVE's `train` is never fitted or tuned on, in any language."""
    return id_ % 4 == 0


def is_for_tuning(number):
    """A fifth of the project's cases is kept for fitting the ranking's costs."""
    return number % 5 == 0


_MASSIVE = {
    "iot_hue_lightoff": ("off", "light"),
    "iot_hue_lighton": ("on", "light"),
    "iot_hue_lightup": ("up on set", "light"),
    "iot_hue_lightdim": ("down set", "light"),
    "iot_hue_lightchange": ("set up down", "light tint"),
    "iot_wemo_on": ("on", "any"),
    "iot_wemo_off": ("off", "any"),
    "iot_coffee": ("on", "coffee"),
    "iot_cleaning": ("on", "vacuum"),
    "audio_volume_up": ("up set unmute", "player"),
    "audio_volume_down": ("down set", "player"),
    "audio_volume_mute": ("mute pause stop", "player"),
    "audio_volume_other": ("set other unmute", "player"),
    "music_settings": ("other next previous resume pause", ""),
    "music_dislikeness": ("other talk next pause", ""),
    "music_query": ("other ask", ""),
    "play_music": ("search resume next previous", ""),
    "play_radio": ("search on resume", ""),
    "play_podcasts": ("search resume next previous other", ""),
    "play_audiobook": ("search resume pause other", ""),
    "lists_createoradd": ("list other", ""),
    "lists_remove": ("list other", ""),
    "alarm_set": ("other timer", ""),
    "calendar_set": ("other timer", ""),
    "weather_query": ("topic other", ""),
    "datetime_query": ("topic other", ""),
    "general_quirky": ("other talk", ""),
    "general_greet": ("talk", ""),
}
_SLOT_ROLES = {
    **dict.fromkeys(("house_place", "device_type", "business_name"), "target"),
    **dict.fromkeys(("time", "date", "timeofday", "general_frequency"), "when"),
    "color_type": "value",
}
_MARK = re.compile(r"\[(\w+) : ([^\]]*)\]")


def massive_rows(code):
    path = DATA / "people" / "massive" / f"{templates.code_of(code)}.jsonl"
    rows = _rows(path) if path.exists() else ()
    return [row for row in rows if row["split"] == "train" and not is_set_aside(row["id"])]


def marked(row):
    """Its text in pieces, each with its slot or None."""
    parts = _MARK.split(row.get("marked", row["text"]))
    pieces = [(parts[0], None)]
    for slot, words, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        pieces += [(words, slot), (rest, None)]
    return pieces


def massive(code):
    for row in massive_rows(code):
        verbs, sorts = _MASSIVE.get(row["intent"], ("other", ""))
        pieces = [(text, _SLOT_ROLES.get(slot)) for text, slot in marked(row)]
        some = frozenset(sorts.split()) or EVERY_SORT
        yield Sentence(pieces, frozenset(verbs.split()), some, is_loosely_marked=True)


@functools.cache
def meetings():
    paths = sorted((DATA / "meetings" / "train").glob("*.jsonl"))
    texts = dict.fromkeys(row["text"] for path in paths for row in _rows(path))
    return [Sentence([(text, None)], NO_COMMAND) for text in texts]


def homes(code):
    """Those that the project's cases in this language are set in."""
    return list({id(one.home): one.home for one in cases(code)}.values())


_homes = {}


def cases(code):
    for folder in CASES:
        for number, row in enumerate(_rows(folder / "cases.jsonl")):
            if row.get("lang", "en")[:2] != code or is_for_tuning(number):
                continue
            path = folder / row.get("home", home_file.FILE)
            home = _homes.get(path) or _homes.setdefault(path, home_file.read(path).home)
            wanted, follows = expected.spelt_out(row["expected"]), "earlier" in row
            calls, pieces = wanted["calls"], [(row["text"], None)]
            if wanted["declined"] == "not_a_command":
                yield Sentence(pieces, NO_COMMAND, home=home, follows=follows)
            elif len(calls) == 1:
                call, targets = calls[0], tuple(calls[0]["targets"])
                domain = targets[0].partition(".")[0] if targets else None
                verbs = verbs_of(call["intent"], call["slots"], domain) | (
                    {"bare"} if follows else set()
                )
                sorts = _sorts(call["intent"], call["slots"], domain, is_implied=not follows)
                yield Sentence(pieces, verbs, sorts, home, follows, targets)


_DOMAIN_SORTS = {"media_player": "player", "lawn_mower": "mower", "valve": "cover"}


def _sorts(intent, slots, domain, is_implied):
    sort = _DOMAIN_SORTS.get(domain, domain)
    if intent == "HassLightSet" and "temperature" in slots:
        return frozenset({"tint"})
    if sort not in network.SORTS or intent == "HassGetState":
        return EVERY_SORT - {"tint"}
    return frozenset({sort} if is_implied else {sort, "any"})


class Sampler:
    """Draws sentences from templates. `fill(reference)` gives the pieces for a list."""

    def __init__(self, rules, fill, chance):
        self.rules, self.fill, self.chance = rules, fill, chance

    def pieces(self, part):
        if isinstance(part, TextChunk):
            return [(part.original_text, None)]
        if isinstance(part, RuleReference):
            return self.pieces(self.rules[part.rule_name].expression)
        if isinstance(part, ListReference):
            return self.fill(part)
        items = list(part.items)
        if isinstance(part, Alternative):
            is_left_out = part.is_optional and self.chance.random() < 0.55
            return [] if is_left_out else self.pieces(self.chance.choice(items))
        if isinstance(part, Permutation):
            self.chance.shuffle(items)
        return [piece for item in items for piece in self.pieces(item)]


def _number(chance, low=1, high=100):
    return str(chance.choice([n for n in range(low, high + 1) if n % 5 == 0 or n < 30 or n == low]))


class Wording:
    """One language's file under wording/."""

    _VALUES = ("color", "other_color", "percent", "degrees", "level")
    _PLAIN = ("duration", "title", "item", "label")
    _DOMAINS = {  # noqa: RUF012
        "appliance": "switch", "player": "media_player", "mower": "lawn_mower", "door": "cover"
    }  # fmt: skip

    def __init__(self, code, houses, chance):
        path = Path(__file__).with_name("wording") / f"{code}.toml"
        written = tomllib.loads(path.read_text(encoding="utf-8"))
        self.chance, self.houses, self.home, self.joint = chance, houses, houses[0], None
        self.strangers, self.remarks = [], []
        self.rules = {name: parse_sentence(text) for name, text in written["rules"].items()}
        self.words = {
            name: [parse_sentence(one.strip()) for one in re.split("[,，]", text) if one.strip()]
            for name, text in written["words"].items()
        }
        self.sentences, self.asides, self.topics = (
            {key: list(map(parse_sentence, some)) for key, some in written[table].items()}
            for table in ("sentences", "asides", "topics")
        )
        self._sampler = Sampler(self.rules, self._filled, chance)

    def draw(self, key):
        verb, _, sort = key.partition(" ")
        pieces = self._sampler.pieces(self.chance.choice(self.sentences[key]).expression)
        verbs = {"open": {"open", "up"}, "close": {"close", "down"}}.get(verb, {verb})
        sorts = frozenset({sort}) if sort else EVERY_SORT
        return Sentence(pieces, frozenset(verbs), sorts, self.home)

    def sampled(self, template):
        return Sentence(self._sampler.pieces(template.expression), frozenset(), home=self.home)

    def aside(self, place):
        if self.remarks and self.chance.random() < 0.4:
            return [(self.chance.choice(self.remarks), "aside")]
        pieces = self._sampler.pieces(self.chance.choice(self.asides[place]).expression)
        text = "".join(text for text, _ in pieces)
        if self.strangers and " " in text and self.chance.random() < 0.3:
            # A remark may be about anything.
            words = text.split(" ")
            words[self.chance.randrange(len(words))] = self.chance.choice(self.strangers)
            text = " ".join(words)
        return [(text, "aside")]

    def phrase(self, name):
        return self._filled(ListReference(name))

    def _filled(self, reference):
        name, chance = reference.list_name, self.chance
        base = name.partition("__")[0]
        if base == "number":
            return [(_number(chance), "value")]
        role = "when" if base == "when" else "value" if base in self._VALUES else "target"
        role = "other" if base in self._PLAIN else role
        pieces = self._sampler.pieces(chance.choice(self.words[name]).expression)
        if base in ("title", "item") and self.strangers and chance.random() < 0.4:
            pieces = [(" ".join(chance.sample(self.strangers, chance.randint(1, 3))), None)]
        if role == "target" and base != "place":
            pieces = self._varied(base, pieces)
            if self.joint and chance.random() < 0.04:
                pieces = [*pieces, (f" {self.joint} ", "other"), *self._filled(reference)]
        # The words around a list within a list only lead to it.
        outer = "other" if role == "target" and any(own for _, own in pieces) else role
        return [(text, role if role == "when" else own or outer) for text, own in pieces]

    def _varied(self, base, pieces):
        """Often with a name from the home, and at times with a word or number that it lacks."""
        domain, chance = self._DOMAINS.get(base, base), self.chance
        named = (
            self.home.areas if base == "room" else [t for t in self.home.things if t.kind == domain]
        )
        if named and chance.random() < (0.35 if base == "room" else 0.25):
            first, space, _ = "".join(text for text, _ in pieces).partition(" ")
            article = first + space if len(first) < 4 and base != "room" and space else ""
            return [(article + chance.choice(named).name, None)]
        if chance.random() < 0.16 and not any(role for _, role in pieces):
            return [(self._strange(base, "".join(text for text, _ in pieces)), None)]
        if chance.random() < 0.02 and not any(role for _, role in pieces):
            return [*pieces, (f" {chance.randint(1, 6)}", None)]
        return pieces

    def _strange(self, base, phrase):
        """Any word at all may name a thing, or tell one from its like."""
        chance, words = self.chance, phrase.split(" ")
        other = chance.choice(self.words["appliance"]).expression
        stranger = "".join(text for text, _ in self._sampler.pieces(other)).split(" ")[-1]
        if self.strangers and chance.random() < 0.7:
            stranger = chance.choice(self.strangers)
        if base == "room" or chance.random() < 0.55:
            return " ".join([*words[:-1], stranger])
        words.insert(len(words) - (chance.random() < 0.6), stranger)
        return " ".join(words)


def from_templates(code, wording, count):
    """Home Assistant's own sentences, with the same share for each block of them."""
    written = home_assistant_intents.get_intents(templates.code_of(code))
    intents, chance = Intents.from_dict(written), wording.chance
    blocks = [(name, block) for name, one in intents.intents.items() for block in one.data]
    for _ in range(count):
        (intent, block), home = chance.choice(blocks), chance.choice(wording.houses)
        slots = dict(block.slots)
        domains = (block.requires_context or {}).get("domain") or slots.get("domain")
        domains = (
            [domains] if isinstance(domains, str) else domains or abilities.DOMAINS.get(intent)
        )
        things = [thing for thing in home.things if not domains or thing.kind in domains]
        if not things:
            continue
        thing = chance.choice(things)
        places = {"name": [thing], "area": home.areas, "floor": home.floors or home.areas}

        def fill(reference, block=block, slots=slots, places=places):
            name, slot = reference.list_name, reference.slot_name
            known = block.slot_lists.get(name) or intents.slot_lists.get(name)
            role = "target" if slot in ("device_class", "domain") else "value"
            slots[slot] = 1
            if name in places:
                return [(chance.choice(places[name]).name, "target")]
            if isinstance(known, RangeSlotList):
                return [(_number(chance, known.start, min(known.stop, 7000)), role)]
            if isinstance(known, TextSlotList):
                value = chance.choice(known.values)
                slots[slot] = value.value_out
                said = "".join(
                    text
                    for text, _ in Sampler(intents.expansion_rules, None, chance).pieces(
                        value.text_in
                    )
                )
                return [(said, None if slot in ("state", "volume_step") else role)]
            if reference.is_inline_range:
                return [(_number(chance, *reference.get_inline_range()[:2]), role)]
            return wording.phrase({"search_query": "title", "item": "item"}.get(slot, "label"))

        sampler = Sampler({**intents.expansion_rules, **block.expansion_rules}, fill, chance)
        pieces = sampler.pieces(chance.choice(block.sentences).expression)
        if "conversation_command" not in slots:
            sorts = _sorts(intent, slots, thing.kind, is_implied="name" not in slots)
            yield Sentence(pieces, verbs_of(intent, slots, thing.kind), sorts, home)


def _rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def seeded(code):
    return random.Random(f"reader {code}")
