"""The short sentence that is spoken for each outcome."""

import datetime
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import templates
from fullcount.kinds.home.calls import Call
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, OPENED, STARTED
from fullcount.kinds.home.lexicon import Lexicon
from fullcount.kinds.home.request import DeclinedError
from fullcount.language import pack

# Nobody listens to a longer list.
_MOST_NAMED = 4
_BY_DOMAIN = {
    **{(ON, domain): "opened" for domain in OPENED},
    **{(OFF, domain): "closed" for domain in OPENED},
    **{(ON, domain): "started" for domain in STARTED},
    (ON, "lock"): "locked",
    (OFF, "lock"): "unlocked",
}


@dataclass(frozen=True)
class Replies:
    snapshot: Snapshot
    lexicon: Lexicon
    # Home Assistant's code for the language. Its replies serve a language that has no pack.
    code: str | None

    def declined(self, error: DeclinedError) -> str:
        if self.code and not self.lexicon.pack:
            own = templates.load(self.code).errors
            if error.candidates:
                return f"{own.get('duplicate_targets', '')}: {self._choices(error.candidates)}?"
            if "no_intent" in own:
                return own["no_intent"]
        return self._say(error.reply, choices=self._choices(error.candidates))

    def done(self, calls: Sequence[Call], response: str | None) -> str:
        """Calls that do the same are spoken of together."""
        if self.code and not self.lexicon.pack and (own := self._own(calls, response)):
            return own
        groups: dict[tuple[str, str], list[Call]] = {}
        for call in calls:
            domain = call["targets"][0].partition(".")[0] if call["targets"] else ""
            key = _BY_DOMAIN.get((call["intent"], domain)) or call["intent"]
            groups.setdefault((key, call["slots"].get("state", "")), []).append(call)
        return " ".join(dict.fromkeys(self._sentence(k, some) for (k, _), some in groups.items()))

    def _sentence(self, key: str, calls: Sequence[Call]) -> str:
        things, slots = self._things(calls), calls[0]["slots"]
        if key in (GET_STATE, "HassClimateGetTemperature", "HassGetWeather"):
            return self._states(key, things, slots.get("state"))
        what, now = self._listed([thing.name for thing in things]), datetime.datetime.now()
        place = slots.get("area") or slots.get("floor")
        if "name" not in slots and things and len(calls) == 1:
            group = f"{slots['domain']}_{'in' if place else 'everywhere'}"
            what = self._say(group, place=str(place).lower()) if group in self._wording else what
        return self._say(key, what=what, now=now, item=slots.get("item", ""))

    def _states(self, intent: str, things: Sequence[Thing], asked: str | None) -> str:
        if asked and len(things) > 1:
            fitting = [t.name for t in things if self.snapshot.state(t).value == asked]
            if all(self.snapshot.state(thing).value for thing in things):
                key = "all_are" if len(fitting) == len(things) else "these_are"
                state = self.lexicon.wording.states.get(asked, asked)
                return self._say(
                    key if fitting else "none_is", what=self._listed(fitting), state=state
                )
        return " ".join(
            self._say("is", what=thing.name, state=value)
            if (value := self._value(intent, thing))
            else self._say("no_state", what=thing.name)
            for thing in things[:_MOST_NAMED]
        )

    def _value(self, intent: str, thing: Thing) -> str | None:
        state, words = self.snapshot.state(thing), self.lexicon.wording.states
        if intent == "HassClimateGetTemperature":
            degrees = state.number("current_temperature")
            return None if degrees is None else f"{degrees:g}°"
        if state.value is None:
            return None
        value = state.value
        if thing.kind == "binary_sensor" and thing.device_class in (
            "door",
            "window",
            "garage_door",
        ):
            value = {"on": "open", "off": "closed"}.get(value, value)
        value = words.get(value, value.replace("_", " "))
        if thing.kind == "weather" and (degrees := state.number("temperature")) is not None:
            return f"{value}, {degrees:g}°"
        return f"{value} {state.attributes.get('unit_of_measurement') or ''}".strip()

    def _choices(self, things: Sequence[Thing]) -> str:
        """By room where that tells them apart, by name where that does, and else by both."""
        home = self.snapshot.home
        rooms = [home.area[thing.area].name if thing.area else "" for thing in things]
        labels = [thing.name for thing in things]
        if len(things) > _MOST_NAMED and len(set(rooms)) > 1 and all(rooms):
            labels = list(dict.fromkeys(rooms))
        elif len(set(labels)) < len(labels):
            is_same = len(set(labels)) == 1 and all(rooms)
            both = zip(rooms, labels, strict=True)
            labels = rooms if is_same else [f"{room} {name}".strip() for room, name in both]
        return self._listed(labels, "or")

    def _listed(self, labels: Sequence[str], joint: str = "and") -> str:
        if len(labels) > _MOST_NAMED:
            labels = [
                *labels[: _MOST_NAMED - 1],
                self._say("more", count=len(labels) - _MOST_NAMED + 1),
            ]
        if len(labels) < 2 or not self.lexicon.pack:
            return ", ".join(labels)
        return self._say(joint, first=", ".join(labels[:-1]), last=labels[-1])

    def _things(self, calls: Sequence[Call]) -> list[Thing]:
        return [self.snapshot.home.thing[one] for call in calls for one in call["targets"]]

    @property
    def _wording(self) -> Mapping[str, str]:
        return self.lexicon.wording.replies or pack.default().home.replies

    def _say(self, key: str, **values: Any) -> str:
        return self._wording.get(key, self._wording["done"]).format(**values)

    def _own(self, calls: Sequence[Call], response: str | None) -> str | None:
        """Home Assistant's reply, where it needs no more than is known here."""
        first, now = calls[0], datetime.datetime.now()
        written = templates.load(self.code or "").responses.get(first["intent"], {})
        states = [
            SimpleNamespace(
                name=thing.name,
                domain=thing.kind,
                state=self.snapshot.state(thing).value,
                state_with_unit=self._value(GET_STATE, thing),
                attributes=dict(self.snapshot.state(thing).attributes),
            )
            for thing in self._things(calls)
        ]
        asked = first["slots"].get("state")
        query = {
            "matched": [one for one in states if asked in (None, one.state)],
            "unmatched": [one for one in states if asked not in (None, one.state)],
        }
        slots = {**first["slots"], "time": now.time(), "date": now.date()}
        slots |= {"name": states[0].name} if states else {}
        try:
            template = _compiled(written[response or "default"])
            said = template.render(slots=slots, query=query, state=next(iter(states), None))
        except Exception:
            # They are written for Home Assistant's own functions, and may raise anything.
            said = self._listed([one.name for one in states])
        return " ".join(said.split())


@functools.cache
def _compiled(source: str) -> Any:
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment().from_string(source)
