"""Home Assistant's own two matchers, and the things that their answers would reach."""

import home_assistant_intents
from gazetteer_matcher import GazetteerMatcher
from hassil import Intents, TextSlotList, recognize_best

from fullcount.kinds.home import templates
from fullcount.kinds.home.abilities import DOMAINS
from fullcount.kinds.home.intents import GET_STATE, TARGET_SLOTS

_NEED_PLAYING = ("HassMediaPause", "HassMediaNext", "HassMediaPrevious", "HassSetVolumeRelative")


class Peers:
    def __init__(self, home, language):
        self.home, self.code = home, templates.code_of(language)
        self.intents = Intents.from_dict(home_assistant_intents.get_intents(self.code))
        self.names = {
            slot: [
                (name.lower(), name, {"domain": one.kind} if slot == "name" else {})
                for one in entries
                for name in (one.name, *one.aliases)
            ]
            for slot, entries in (
                ("name", home.things),
                ("area", home.areas),
                ("floor", home.floors),
            )
        }
        tables = {
            "floors": {f.id: _named(f) for f in home.floors},
            "areas": {a.id: _named(a, floor=a.floor) for a in home.areas},
            "entities": {
                t.id: _named(t, area=t.area, domain=t.kind, device_class=t.device_class)
                for t in home.things
            },
        }
        self.gazetteer = GazetteerMatcher(home=tables) if self.code == "en" else None

    def hassil(self, text, area):
        """As in Home Assistant, it is given only the names that the text has."""
        lower = text.lower()
        lists = {
            slot: TextSlotList.from_tuples(
                [n for n in names if n[0] in lower], allow_template=False
            )
            for slot, names in self.names.items()
        }
        found = recognize_best(
            text,
            self.intents,
            slot_lists=lists,
            intent_context={"area": {"value": area, "text": area}} if area else None,
            language=self.code,
            best_slot_name="name",
        )
        return (
            [(found.intent.name, {k: e.value for k, e in found.entities.items()})] if found else []
        )

    def both(self, text, area, earlier=()):
        if (found := self.hassil(text, area)) or not self.gazetteer:
            return found
        targets = None
        for turn in (*earlier, text):
            result = self.gazetteer.interpret(turn, context_area=area, previous_targets=targets)
            targets = result.targets if result.accepted else None
        return [(frame.intent, frame.slots) for frame in result.frames] if result.accepted else []

    def calls(self, frames, context):
        """Each with its targets, by Home Assistant's rules. One that finds none does nothing."""
        made = []
        for intent, slots in frames:
            has_targets = intent in (*DOMAINS, GET_STATE)
            targets = self._targets(intent, slots, context) if has_targets else []
            apart = TARGET_SLOTS - ({"area"} if intent == "HassVacuumCleanArea" else set())
            values = {k: v for k, v in slots.items() if not has_targets or k not in apart}
            if targets or not has_targets:
                made.append({"intent": intent, "slots": values, "targets": targets})
        return made

    def _targets(self, intent, slots, context):
        def fits(thing):
            area = self.home.area.get(thing.area)
            floor = self.home.floor.get(area.floor) if area else None
            places = {"name": thing, "floor": floor}
            places |= {} if intent == "HassVacuumCleanArea" else {"area": area}
            is_playing = context.home.state(thing).value == "playing"
            return (
                all(_is(one, slots[slot]) for slot, one in places.items() if slot in slots)
                and thing.kind in slots.get("domain", DOMAINS.get(intent, [thing.kind]))
                and slots.get("device_class") in (None, thing.device_class)
                and (is_playing or intent not in _NEED_PLAYING)
            )

        found = [thing for thing in self.home.things if fits(thing)]
        if len(found) > 1 and ("name" in slots or "Climate" in intent):
            found = [t for t in found if t.area and _is(self.home.area[t.area], context.area)]
        return [thing.id for thing in found]


def _named(one, **more):
    return {"name": one.name, "aliases": list(one.aliases)} | {k: v for k, v in more.items() if v}


def _is(one, said):
    return one is not None and said in (one.id, one.name, *one.aliases)
