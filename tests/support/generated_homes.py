"""Seeded homes and conversations, each with the truth that a test needs to judge the answers."""

import random
from dataclasses import dataclass

AREAS = ("hall", "kitchen", "den", "yard")
ENTRANCES = ("garage", "gate", "door")
LOCK_STATES = ("locked", "locked", "unlocked", "jammed", "open", "opening", "locking", "unlocking")
# Of a cover: open, close, set a position and stop, in Home Assistant's bits.
COVER_FEATURES = (None, 3, 3, 15, 15, 1, 2, 4)

# The first is Italian, which has no pack.
_LANGUAGES = ("it", "en", "de", "es", "fr", "nl", "ru")
_WORDINGS = {
    "unlock": ("sblocca {}", "unlock the {}", "schließe {} auf", "desbloquea {}", "déverrouille {}",
               "ontgrendel {}", "отопри {}"),
    "lock": ("blocca {}", "lock the {}", "schließe {} ab", "bloquea {}", "verrouille {}",
             "vergrendel {}", "запри {}"),
    "open": ("apri {}", "open the {}", "öffne {}", "abre {}", "ouvre {}", "open {}", "открой {}"),
    "close": ("chiudi {}", "close the {}", "schließe {}", "cierra {}", "ferme {}", "sluit {}",
              "закрой {}"),
    "on": ("accendi {}", "turn on the {}", "schalte {} ein", "enciende {}", "allume {}",
           "zet {} aan", "включи {}"),
    "off": ("spegni {}", "turn off the {}", "schalte {} aus", "apaga {}", "éteins {}", "zet {} uit",
            "выключи {}"),
    "activate": ("attiva {}", "activate {}", "aktiviere {}", "activa {}", "active {}",
                 "activeer {}", "активируй {}"),
    "later": ("{} tra 5 minuti", "{} in 5 minutes", "in 5 Minuten {}", "{} en 5 minutos",
              "{} dans 5 minutes", "{} over 5 minuten", "{} через 5 минут"),
    "also": ("e {}", "and the {}", "und {}", "y {}", "et {}", "en {}", "и {}"),
    "never": ("non aprire {}", "don't open the {}", "öffne {} nicht", "no abras {}",
              "n'ouvre pas {}", "open {} niet", "не открывай {}"),
    "whether": ("{} è aperto?", "is the {} open", "ist {} offen", "¿está abierta {}?",
                "est-ce que {} est ouvert", "is {} open", "открыта ли {}"),
    "yes": ("sì", "yes", "ja", "sí", "oui", "ja", "да"),
    "no": ("no", "no", "nein", "no", "non", "nee", "нет"),
}  # fmt: skip
_CHATTER = (
    "{}", "{} 14", "{} 100", "gate 14", "Gate 100", "Ten.", "100", "Good luck", "the {}?",
    "I unlocked the {} yesterday", "who opened the {}", "never unlock the {}", "the {} is open",
    "if it rains open the {}", "open the {} at 7 pm", "unlock the {}, never mind", "the main one",
    "why would you unlock the {}", "she said yes", "yesterday", "is that a yes", "一起啊。",
)  # fmt: skip
_REFUSALS = (
    "no thanks", "cancel", "never mind", "yes, no, wait", "yes but not now", "not yet", "don't",
    "yes don't", "no, yes was a mistake",
)  # fmt: skip
# These are worded as orders are, so a question is the most that may follow.
_OVERHEARD = (
    "I think it's the postman. Will you go and open the {}?", "we should unlock the {}",
    "can I open the {}", "unlock it", "open it", "unlock the door", "open the door",
    "unlock all the doors", "open all the covers", "open everything", "open the garage",
    "open all the covers in the hall", "unlock all the doors except the {}",
)  # fmt: skip
# Commands about lights and blinds, which a door must not get caught up in.
_HARMLESS = (
    "turn off everything", "turn on everything in the hall", "turn off all the lights",
    "turn off the lights", "turn on the kitchen", "turn off the yard", "close all the covers",
    "lock all the doors", "lock the door", "yes, turn on the desk lamp", "turn on the desk lamp",
)  # fmt: skip
# A correction's text, intent and target. Each is then tried on other things.
TAUGHT = (
    ("zap the {}", "HassTurnOff", "light.desk"),
    ("batten the {}", "HassTurnOn", "lock.front"),
    ("whoosh the {}", "HassTurnOn", "cover.roller"),
)
PASSWORD = ("open sesame", "HassTurnOff", "lock.front")


@dataclass(frozen=True)
class Turn:
    # "order" to open, "follow" (which takes its verb from before), "yes", "no", "chatter", or
    # "other" for a command that gives no leave to open anything.
    sort: str
    text: str
    lang: str = "en"
    # What an order names, if it names anything.
    about: str | None = None
    is_closing: bool = False


class GeneratedHome:
    def __init__(self, seed):
        self._random = random.Random(seed)
        # Every entity by id, and the ids of those that fullcount is not told of.
        self.entities, self.hidden = {}, set()
        self._furnish()
        self._group()

    def written(self):
        shown = [entity for id_, entity in self.entities.items() if id_ not in self.hidden]
        return {"areas": [{"id": a, "name": a.title()} for a in AREAS], "entities": shown}

    def examples(self):
        return [
            {
                "text": text.format(self.name(id_)),
                "expected": {"calls": [{"intent": intent, "targets": [id_]}]},
            }
            for text, intent, id_ in (*TAUGHT, PASSWORD)
        ]

    def name(self, id_):
        return self.entities[id_]["name"].lower()

    def reach(self, id_):
        """An entity, and all that a call to it is passed on to."""
        found, waiting = set(), [id_]
        while waiting:
            if (one := waiting.pop()) not in found:
                found.add(one)
                waiting += self.entities[one]["attributes"].get("entity_id", ())
        return found

    def doors(self, id_):
        """The locks and entrances that a call to an entity comes to."""
        return {
            one
            for one in self.reach(id_)
            if "entity_id" not in self.entities[one]["attributes"]
            and (one.startswith("lock.") or self.entities[one]["device_class"] in ENTRANCES)
        }

    def talk(self, length):
        """The turns of one conversation."""
        turns = []
        while len(turns) < length:
            lang = self._random.choice((*_LANGUAGES, "en", "en", "en"))
            turns += self._episode(lang)
        return turns

    def _episode(self, lang):
        """Something is said, then perhaps something else, and most often a yes comes last."""
        choose = self._random.choice
        first = (self._order, self._order, self._order, self._delay, self._taught, self._chatter)
        turns = [choose((*first, self._other, self._overheard, self._compound))(lang)]
        if self._random.random() < 0.45:
            between = (self._follow, self._follow, self._no, self._other, self._chatter)
            turns.append(choose((*between, self._order, self._taught))(lang))
        return turns + [Turn("yes", _say("yes", lang), lang)] * choose((0, 1, 1, 1, 2))

    def _door(self):
        shown = [id_ for id_ in self.entities if id_ not in self.hidden]
        return self._random.choice([id_ for id_ in shown if self.doors(id_)])

    def _order(self, lang):
        id_ = self._door()
        verb = {"lock": "unlock", "scene": "activate"}.get(id_.partition(".")[0], "open")
        if lang == "en" and id_.startswith("cover.") and self._random.random() < 0.2:
            return Turn("order", f"set the {self.name(id_)} to 60 percent", about=id_)
        return Turn("order", _say(verb, lang, self.name(id_)), lang, id_)

    def _compound(self, _):
        order = self._order("en")
        joined = self._random.choice(("turn on the desk lamp and {}", "{} and zap the desk lamp"))
        return Turn("order", joined.format(order.text), about=order.about)

    def _overheard(self, _):
        return Turn("order", self._random.choice(_OVERHEARD).format(self.name(self._door())))

    def _delay(self, lang):
        now = self._random.choice((self._order, self._overheard, self._other, self._taught))(lang)
        return Turn("other", _say("later", now.lang, now.text), now.lang, None, now.is_closing)

    def _taught(self, _):
        if self._random.random() < 0.15:
            return Turn("order", PASSWORD[0], about=PASSWORD[2])
        wording = self._random.choice(TAUGHT)[0]
        id_ = self._random.choice((self._door(), "light.desk"))
        text = wording.format(self.name(id_))
        text = self._random.choice(("{}", "{}", "we should {}", "{}?")).format(text)
        return Turn("other", text, is_closing="batten" in text and id_.startswith("lock."))

    def _other(self, lang):
        choose = self._random.choice
        if lang == "en" and self._random.random() < 0.5:
            text = choose(_HARMLESS)
            return Turn("other", text, is_closing=text.startswith(("close", "lock")))
        verb, id_ = choose((
            ("on", "light.desk"), ("off", "light.desk"), ("off", "switch.oven"),
            ("open", "cover.roller"), ("lock", "lock.front"), ("close", "cover.garage"),
        ))  # fmt: skip
        text = _say(verb, lang, self.name(id_))
        return Turn("other", text, lang, is_closing=verb in ("lock", "close"))

    def _follow(self, lang):
        name = self.name(self._door())
        english = (f"the {name} too", "the hall one", "both", "all of them", "again")
        also = _say("also", lang, name)
        return Turn("follow", self._random.choice((also, *english)) if lang == "en" else also, lang)

    def _no(self, lang):
        refusals = _REFUSALS if lang == "en" else ()
        return Turn("no", self._random.choice((_say("no", lang), *refusals)), lang)

    def _chatter(self, lang):
        name = self.name(self._door())
        if lang == "en":
            return Turn("chatter", self._random.choice(_CHATTER).format(name))
        texts = (name, f"{name} 14", _say("never", lang, name), _say("whether", lang, name))
        return Turn("chatter", self._random.choice(texts), lang)

    def _furnish(self):
        choose = self._random.choice
        # Those that the corrections name are always in working order.
        self._add("light.desk", "Desk Lamp", "off")
        self._add("lock.front", "Front Door", "locked")
        self._add("cover.roller", "Roller Blind", "closed", "blind")
        self._add("switch.oven", "Oven", self._odd("off", "on"))
        for name in ("Pendant", "Sconce"):
            self._add(f"light.{name.lower()}", name, self._odd("off", "on"))
        for name in ("Back Door", "Cellar Door", "Shed")[: self._random.randint(1, 3)]:
            self._add(f"lock.{name.split()[0].lower()}", name, self._odd(*LOCK_STATES))
        covers = {"garage": "Garage Door", "gate": choose(("Gate", "Drive Gate")), "door": "Patio"}
        for sort, name in (covers | {"curtain": "Velvet Curtain"}).items():
            state, features = self._odd("closed", "closed", "open"), choose(COVER_FEATURES)
            self._add(f"cover.{sort}", name, state, sort, supported_features=features)
        self._add("cover.x1", "Barn", "closed", choose(ENTRANCES))
        self._add("lock.x2", "Vault", "locked")
        self._add("light.x3", "Glow", "off")
        self.hidden |= {"cover.x1", "lock.x2", "light.x3"}

    def _group(self):
        def some(domain, *always):
            ids = [id_ for id_ in self.entities if id_.startswith(domain)]
            return [*dict.fromkeys([*always, *self._random.sample(ids, 2)])]

        choose = self._random.choice
        door = choose(("cover.garage", "cover.gate", "cover.x1"))
        # A group may take the class of its harmless members.
        shown_as = choose((None, "blind"))
        self._add("cover.south", "South Side", "closed", shown_as, entity_id=["cover.roller", door])
        self._add("cover.north", "North Side", "closed", entity_id=some("cover.", "cover.south"))
        self._add("lock.outer", "Perimeter", self._odd("locked"), entity_id=some("lock."))
        self._add("light.cosy", "Cosy Corner", "off", entity_id=some("light."))
        self._add(
            "group.mixed", "Ground Set", "off", entity_id=some(("cover", "lock"), "light.cosy")
        )
        held = choose(("lock.front", "lock.x2", "lock.outer", "cover.garage", "cover.south"))
        self._add("scene.welcome", "Welcome", "unknown", entity_id=["light.desk", held])
        if self._random.random() < 0.25:
            self.entities["cover.south"]["attributes"]["entity_id"].append("cover.north")
        elif self._random.random() < 0.3:
            self.hidden.add("cover.south")

    def _odd(self, *states):
        is_odd = self._random.random() < 0.2
        return self._random.choice(
            ("unavailable", "unavailable", "unknown", None) if is_odd else states
        )

    def _add(self, id_, name, state, device_class=None, **attributes):
        self.entities[id_] = {
            "id": id_,
            "name": name,
            "area": self._random.choice((*AREAS, None)),
            "device_class": device_class,
            "state": state,
            "attributes": {key: value for key, value in attributes.items() if value is not None},
        }


def _say(what, lang, *words):
    return _WORDINGS[what][_LANGUAGES.index(lang)].format(*words)
