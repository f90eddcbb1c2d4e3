"""Which things can answer a question, whatever they are called."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest

from fullcount.commands import resolver
from fullcount.commands.target import Target
from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.intents import EVERYTHING, OPENED, OPENINGS, STARTED, SWITCHED
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.facts import MEASURES, OF_THE_AIR, OPPOSITES, SENSORS
from fullcount.language import pack
from fullcount.language.home import phrases

_ROVING = ("vacuum", "lawn_mower")
_DEVICES = (*SWITCHED, *_ROVING, "valve", "alarm_control_panel")
# What is not meant where no thing or kind is named.
_UNSPOKEN = {*_DEVICES} - {*EVERYTHING, "switch"}
_OF_WORK = frozenset({"running", "stopped", "done"})
# For each state, the things that may be in it, the likeliest first: by their domains, or their
# classes. A "status" is a sensor whose value is a word, and a "binary_sensor" one with no class.
_ASKED_OF: dict[str, tuple[tuple[str, ...], ...]] = {
    "on": (_DEVICES, ("status", "running", "binary_sensor")),
    "running": (_DEVICES, ("status", "running", "vibration", "binary_sensor")),
    "done": (("duration", "timestamp"), _DEVICES),
    "open": ((*OPENED, *OPENINGS), ("lock",), ("binary_sensor",)),
    "locked": (("lock",), (*OPENED, *OPENINGS)),
    "secure": (("lock", "garage", "gate", *OPENINGS),),
    **dict.fromkeys(("playing", "paused", "muted"), (("media_player",),)),
    "home": (("person",), ("device_tracker", *_ROVING)),
    **dict.fromkeys(("docked", "cleaning"), (_ROVING,)),
    "charging": (("battery_charging", "status"), _ROVING, ("plug", "switch")),
    "connected": (("connectivity", "plug"),),
    **dict.fromkeys(("heating", "cooling"), (("climate", "water_heater"),)),
    "armed": (("alarm_control_panel",),),
}
_ASKED_OF |= {one: _ASKED_OF[other] for one, other in OPPOSITES.items() if other in _ASKED_OF}
# What people say for one another.
_CONFUSED = {"power": "energy", "energy": "power", "co2": "air"}


@dataclass(frozen=True)
class Candidates:
    # The names for questions.
    names: HouseNames
    snapshot: Snapshot
    question: Question

    def tiers(self, target: Target) -> Iterator[set[str]]:
        """Their ids, the best able first."""
        is_named = bool(resolver.places(self.names, target.terms)[2] or target.known.things)
        if self.question.measure:
            return self._for_measure(target, is_named)
        return self._for_named(target) if is_named else self._for_unnamed(target)

    def sensors(self, measure: str) -> set[str]:
        """One with no class is known by its unit, or by a word in its name."""
        names, own = self.names, MEASURES[measure]
        classes = ("battery_charging",) if self.question.asked == {"charging"} else own.classes
        called = names.things.with_group(f"measure:{measure}")
        unclassed = self.names.sorted(names.in_class["sensor"] | names.in_class["binary_sensor"])
        units = {thing.id for thing in unclassed if self._unit(thing) in own.units}
        return units | {t.id for t in unclassed if t.id in called} | self._of_sorts(classes)

    def weather(self) -> set[str]:
        """The first that has a state, and a forecast if any has."""

        def lacks(thing: Thing) -> tuple[bool, bool]:
            state = self.snapshot.state(thing)
            return state.value in facts.NOT_KNOWN, not state.rows("forecast")

        ordered = sorted(self.names.sorted(self.names.in_domain["weather"]), key=lacks)
        return {thing.id for thing in ordered[:1]}

    def is_timed(self) -> bool:
        """Whether it is about another time than now."""
        period, today = self.question.period, self.snapshot.now().date()
        return "when" in self.question.cues or bool(period and period[:2] != (today, today))

    def tells_when(self, thing: Thing) -> bool:
        """Whether it is a sensor whose value is a time or a word, or is named for that day."""
        hints = self.question.hints if self.question.period else ()
        is_named = any(resolver.with_words(self.names, [hint], {thing.id}) for hint in hints)
        is_time = thing.id in self.sensors("time")
        return thing.kind == "sensor" and (is_time or is_named or self._is_status(thing))

    def _for_named(self, target: Target) -> Iterator[set[str]]:
        names, asked = self.names, self.question.asked
        if self.is_timed():
            yield self.sensors("time")
        # A machine's own status tells more than the plug that it is on.
        is_appliance = any(term.is_appliance for term in target.terms)
        if not target.kinds and (asked & _OF_WORK if asked else is_appliance):
            yield self._of_sorts(("status", "running")) if is_appliance else self._working()
        yield from self._by_state()
        every = names.every - names.of_domains(STARTED)
        if not asked:
            yield every & target.spelt
            yield every - names.of_domains((*SENSORS, "automation"))
        yield every

    def _for_unnamed(self, target: Target) -> Iterator[set[str]]:
        names, asked = self.names, self.question.asked
        if asked & _OF_WORK:
            yield self._working() | names.of_domains((*EVERYTHING, *_ROVING))
        likeliest = next(self._by_state(), set())
        yield likeliest - names.of_domains(_UNSPOKEN) or likeliest
        if target.known.kinds or (asked & {"unavailable", "available"} if asked else target.terms):
            yield names.every - names.of_domains(STARTED)

    def _by_state(self) -> Iterator[set[str]]:
        rows = (_ASKED_OF.get(state, ()) for state in self.question.asked)
        return (self._of_sorts({*chain(*level)}) for level in zip_longest(*rows, fillvalue=()))

    def _working(self) -> set[str]:
        """The sensors whose values tell whether something runs."""
        things = self.names.sorted(self._of_sorts(("status", "running")))
        return {t.id for t in things if facts.is_in(["running"], t, self.snapshot) is not None}

    def _for_measure(self, target: Target, is_named: bool) -> Iterator[set[str]]:
        names, measure = self.names, self.question.measure or ""
        own, sensors = MEASURES[measure], self.sensors(measure)
        devices = names.of_domains(own.attributes.keys() - {"weather"})
        is_outside = any(term.group == names.lexicon.outdoors for term in target.terms)
        if "setting" in self.question.cues:
            yield names.of_domains(own.settings)
        if measure in OF_THE_AIR:
            yield self._of_the_air(target, sensors, devices)
            if (is_named or any(map(target.stems.issuperset, self._not_air))) and not is_outside:
                yield sensors | devices
        else:
            yield from (sensors, devices) if measure == "battery" else (devices, sensors)
            yield self.sensors(_CONFUSED[measure]) if measure in _CONFUSED else set()
        is_placed = target.terms or target.cues & {"here", "everywhere"}
        if "weather" in own.attributes and (is_outside or not is_placed):
            yield self.weather()

    def _of_the_air(self, target: Target, sensors: set[str], devices: set[str]) -> set[str]:
        """A thermostat is taken to know the temperature, but not every one knows the humidity."""
        names, question = self.names, replace(self.question, cues=frozenset())
        having, outdoors = names.things.having, names.lexicon.outdoors
        others = [ids for key, ids in having.items() if key.startswith("appliance:")]
        others += [names.in_domain["water_heater"], *map(names.things.with_all, self._not_air)]
        if not target.terms:
            others += [names.things.with_group(outdoors)]
            others += [names.in_places(names.areas.with_group(outdoors))]
        if question.measure == "humidity":
            things = self.names.sorted(devices)
            devices = {t.id for t in things if facts.measured(question, t, self.snapshot)}
        return (sensors | devices).difference(*others)

    @cached_property
    def _not_air(self) -> list[list[str]]:
        """The stems of each such phrase. Sensors often keep their English names."""
        lexicon = self.names.lexicon
        packs = (lexicon.pack or pack.default(), pack.default())
        written = (phrase for one in packs for phrase in phrases(one.questions.not_air))
        return [sorted(lexicon.stems(phrase)) for phrase in written]

    def _of_sorts(self, sorts: Collection[str]) -> set[str]:
        names = self.names
        found = set().union(*(names.in_class.get(sort, ()) for sort in sorts))
        found |= names.of_domains({*sorts} - {"binary_sensor"})
        for sort in {"door", "window"}.intersection(sorts):
            found |= names.things.with_group(f"kind:{sort}") & names.in_class["binary_sensor"]
        plain = names.in_class["sensor"] | names.in_class["enum"] if "status" in sorts else ()
        return found | {thing.id for thing in self.names.sorted(plain) if self._is_status(thing)}

    def _is_status(self, thing: Thing) -> bool:
        return not self._unit(thing) and facts.number_of(self.snapshot.state(thing).value) is None

    def _unit(self, thing: Thing) -> object:
        return self.snapshot.state(thing).attributes.get("unit_of_measurement")
