"""Answer a question about state. Whatever is not known to be as hoped is named."""

from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home.doors import Doors
from fullcount.kinds.home.intents import OPENINGS
from fullcount.kinds.home.phrasing import Phrasing

_NOT_KNOWN = (None, "unknown", "unavailable")
# What a binary sensor's "on" and "off" stand for, by its class.
_SENSED = {
    **{one: {"on": "open", "off": "closed"} for one in OPENINGS},
    "lock": {"on": "unlocked", "off": "locked"},
}
_SHUT = {"off", "standby", "closed", "locked", "docked"}
_OPEN = {"open", "opening", "closing", "unlocked"}
# The words of a question that stand for all such states. Any other means only itself.
_OPEN_WORDS, _SHUT_WORDS = ("on", "open", "unlocked"), ("off", "closed", "locked")
# A thing in one of these is neither safely shut nor plainly open.
_UNSETTLED = ("jammed", "locking", "unlocking", "stopped", "error")
# Without a stated precision, this many decimals hide a float's noise and lose no reading.
_DECIMALS = 2


def value_of(thing: Thing, snapshot: Snapshot) -> str | None:
    value = snapshot.state(thing).value
    if thing.kind == "binary_sensor":
        return _SENSED.get(thing.device_class or "", {}).get(value or "", value)
    return value


def holds(asked: str, thing: Thing, snapshot: Snapshot) -> bool | None:
    """Whether the thing is in the state that was asked about, or None if that cannot be said."""
    value = value_of(thing, snapshot)
    if value == asked:
        return True
    if value in _NOT_KNOWN or value in _UNSETTLED or (thing.kind, value) == ("lock", "opening"):
        return None
    if asked in _OPEN_WORDS or asked in _SHUT_WORDS:
        is_known = value in _SHUT or value in _OPEN or thing.kind not in ("lock", "cover", "valve")
        return (value in _SHUT) == (asked in _SHUT_WORDS) if is_known else None
    return False


@dataclass(frozen=True)
class States:
    snapshot: Snapshot
    phrasing: Phrasing
    doors: Doors

    def answer(self, things: Sequence[Thing], asked: str | None, manner: str) -> str:
        """`manner` is "all" for whether all are so, "count" for how many are, or anything else."""
        if not asked or (len(things) == 1 and manner not in ("all", "count")):
            return self.each(things)
        say, word = self.phrasing.say, self.phrasing.state(self._in_own_words(asked, things))
        found = {thing: holds(asked, thing, self.snapshot) for thing in things}
        fitting, others, doubtful = (
            [thing for thing in things if found[thing] is one] for one in (True, False, None)
        )
        if manner == "all":
            if not others and not doubtful:
                return f"{say('yes')} {say('all_are', state=word)}"
            return f"{say('no' if others else 'not_all_known')} {self.each([*others, *doubtful])}"
        if manner == "count":
            parts = [say("count", count=len(fitting))]
        elif fitting or doubtful:
            parts = [self.each(fitting)]
        else:
            parts = [say("none_is", state=word)]
        # One who asks what is off or locked also needs to hear of what is not.
        others = others if asked in _SHUT_WORDS and manner != "count" else []
        return " ".join(filter(None, [*parts, self.each([*others, *doubtful])]))

    def each(self, things: Sequence[Thing], is_whole: bool = False) -> str:
        """Things in one state are spoken of together. No door or window is left out of a list."""
        alike: dict[str | None, list[Thing]] = {}
        for thing in things:
            alike.setdefault(self.worded(thing), []).append(thing)
        sentences = []
        for value, some in alike.items():
            what = self.phrasing.named(some, is_whole or any(map(self._guards, some)))
            key = "no_state" if value is None else "is" if len(some) == 1 else "are"
            sentences.append(self.phrasing.say(key, what=what, state=value))
        return " ".join(sentences)

    def temperatures(self, things: Sequence[Thing]) -> str:
        sentences = []
        for thing in things:
            state, what = self.snapshot.state(thing), self.phrasing.named([thing])
            degrees = state.number("current_temperature")
            if degrees is None or state.value == "unavailable":
                sentences.append(self.phrasing.say("no_state", what=what))
            else:
                setting = state.number("temperature")
                key, values = (
                    "is" if setting is None else "is_set_to",
                    {"setting": f"{setting or 0:.4g}°"},
                )
                sentences.append(
                    self.phrasing.say(key, what=what, state=f"{degrees:.4g}°", **values)
                )
        return " ".join(sentences)

    def worded(self, thing: Thing) -> str | None:
        """The thing's state as it is said, with its unit."""
        state, value = self.snapshot.state(thing), value_of(thing, self.snapshot)
        if value is None or value == "unknown":
            return None
        word = self.phrasing.state(value)
        if thing.kind == "weather" and (degrees := state.number("temperature")) is not None:
            return f"{word}, {degrees:.4g}°"
        try:
            number, precision = float(value), state.number("display_precision")
        except ValueError:
            return word
        if precision is not None and 0 <= precision <= len(value):
            word = f"{number:.{int(precision)}f}"
        elif len(value.partition(".")[2]) > _DECIMALS:
            word = f"{round(number, _DECIMALS):.15g}" if abs(number) >= 1 else f"{number:.3g}"
        return f"{word} {state.attributes.get('unit_of_measurement') or ''}".strip()

    def _guards(self, thing: Thing) -> bool:
        return self.doors.has(thing) or thing.device_class in _SENSED

    def _in_own_words(self, asked: str, things: Sequence[Thing]) -> str:
        sensed = {thing.device_class for thing in things if thing.kind == "binary_sensor"}
        return _SENSED.get(min(sensed, key=str, default="") or "", {}).get(asked, asked)
