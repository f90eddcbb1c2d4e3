"""Of the things that a frame's words resolve to, pick by the speaker's room and by their states."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fullcount.commands import cues, resolver
from fullcount.commands.resolver import Match
from fullcount.commands.target import Target
from fullcount.core.home import Snapshot, State, Thing
from fullcount.kinds.home import abilities, actions, groups
from fullcount.kinds.home.abilities import BUILT_IN
from fullcount.kinds.home.frame import Action, DeclinedError, Frame, Question, Unable, UnableError
from fullcount.kinds.home.intents import (
    EVERYTHING,
    GET_STATE,
    HARMLESS,
    OFF,
    ON,
    STARTED,
    TARGETLESS,
)
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import disambiguation
from fullcount.kinds.home.questions.picking import Picker

_IDLE = {"off", "closed", "locked", "docked", "idle", "standby", "unavailable", "unknown", None}
_NEED_A_THING = {"on", "off", "toggle", "open", "close"}
_OF_WHAT_RUNS = ("HassVacuumReturnToBase", "HassLawnMowerDock", "HassFanSetSpeed")
_TOGETHER = {"light", "cover", "fan"}
_TRIED = 8


@dataclass(frozen=True)
class Selection:
    # With each group's members in its place. There are none for an intent that takes no target.
    things: Sequence[Thing] = ()
    # Whether the words leave room for other things to be meant; and those, if they can be offered.
    is_guess: bool = False
    rivals: Sequence[Thing] = ()
    # Whether they were called by names of their own, and not as a room's lights are.
    is_named: bool = True
    # The name of the room that a vacuum is to clean.
    room: str | None = None
    # What is asked of them, as those things let it be understood.
    question: Question | None = None


@dataclass(frozen=True)
class Selector:
    names: HouseNames
    snapshot: Snapshot
    # The id of the speaker's area.
    speaker: str | None
    # The ids of the speaker, thermostat and list that are meant where nothing else tells.
    usual: Collection[str] = ()

    def select(self, frame: Frame) -> Selection:
        """Raises DeclinedError if nothing fits, or too much does."""
        action, target = frame.action, frame.target
        if action.question:
            return self._asked(action.question, target)
        if action.intent and (action.intent in TARGETLESS or action.intent not in BUILT_IN):
            return Selection()
        found = self._candidates(frame)
        excepted = self._excepted(frame, found)
        if found.ids.isdisjoint(excepted):
            # What lies outside the target is only turned down, and does not make it a whole kind.
            frame = replace(frame, target=replace(target, without=()))
        found.ids = found.ids - excepted
        if found.ids and (cleaning := self._cleaning(frame, found)):
            return cleaning
        chosen = self._narrowed(frame, found) if found.ids else Selection()
        if not (things := groups.members(self.snapshot, chosen.things, excepted)):
            raise DeclinedError("unsupported", "nothing is left to act on")
        rivals = self._other_doors(target, chosen.things) or chosen.rivals
        is_named = bool(found.own or target.spelt or target.known.things)
        return Selection(things, bool(rivals) or target.is_misheard, rivals, is_named)

    def _asked(self, question: Question, target: Target) -> Selection:
        names = self.names.asking
        if question.topic == "state":
            question, target = disambiguation.of(question, target, names, self.snapshot)
        picker = Picker(names, self.snapshot, question, self.speaker, self.usual)
        return Selection(picker.pick(target), question=question)

    def _excepted(self, frame: Frame, found: Match) -> set[str]:
        """What the words leave out. An exception within the speaker's room keeps to that room."""
        target, here = frame.target, self.names.in_room(self.speaker)
        named = set[str]()
        for some in target.without:
            is_here = here and some.is_empty and "here" in some.cues
            named |= here if is_here else self.names.left_out(some, found.ids)
        excepted = {m for t in self.names.sorted(named) for m in groups.targets(self.snapshot, t)}
        is_bounded = found.is_placed or target.cues & cues.EVERY_ONE
        if excepted and not is_bounded and excepted <= here and found.ids & here - excepted:
            excepted |= found.ids - here
        if state := cues.value_of(target.cues, "only"):
            things = self.names.sorted(found.ids)
            excepted |= {thing.id for thing in things if not _is_in(self._value(thing), state)}
        return excepted

    def _other_doors(self, target: Target, chosen: Sequence[Thing]) -> list[Thing]:
        """With those chosen, the doors that the words fit as well or better."""
        ids = {thing.id for thing in chosen}
        if (spelt := target.spelt & self.names.entrances) and not ids <= target.spelt:
            return self.names.sorted(spelt | ids)
        is_bare = [term.kind for term in target.terms] == ["door"] and not target.spelt
        is_far = all(one.kind == "cover" and one.area != (self.speaker or "") for one in chosen)
        locks = self.names.of_domains(["lock"]) if is_bare and is_far else set()
        return [*self.names.sorted(locks), *chosen] if locks else []

    def _value(self, thing: Thing) -> str | None:
        return self.snapshot.state(thing).value

    def _is_here(self, thing: Thing) -> bool:
        return bool(self.speaker) and thing.area == self.speaker

    def _intent(self, frame: Frame, things: Sequence[Thing]) -> str:
        """What the action comes to for the first of the things that it means anything for."""
        for thing in things[:_TRIED]:
            with suppress(DeclinedError):
                state = self.snapshot.state(thing)
                return actions.step(frame.action, thing, state, frame.target.kinds).intent
        return ""

    def _candidates(self, frame: Frame) -> Match:
        action, target, names = frame.action, frame.target, self.names
        able = names.of_domains(actions.domains(action))
        able = names.every - names.of_domains(STARTED) if action.intent == GET_STATE else able
        is_plain = action.verb in _NEED_A_THING & action.cues
        if "it" in target.cues and target.is_empty and (is_plain or action.sort == "lock"):
            raise DeclinedError("ambiguous", "no thing has been spoken of")
        areas, floors, rest = resolver.places(names, target.terms)
        if rest and areas and _is_cleaning(action):
            found = resolver.match(names, replace(target, terms=tuple(rest)), able)
            found.areas = areas
        elif rest or target.known.things or target.known.kinds:
            found = self._named(frame, able)
        else:
            found = self._unnamed(frame, able)
        if not found.ids:
            raise self._nothing_found(
                frame, bool(rest or target.known.things), bool(areas or floors)
            )
        if "here" in target.cues and not found.is_placed:
            self._keep_to_speaker(found)
        return found

    def _nothing_found(self, frame: Frame, is_named: bool, is_placed: bool) -> DeclinedError:
        if is_named and resolver.match(self.names, frame.target, self.names.every).ids:
            return DeclinedError("unsupported", "that cannot be done to it")
        if not (is_named or frame.target.known.kinds or actions.implied_domains(frame.action)):
            return DeclinedError("ambiguous", "no thing is named")
        return DeclinedError("unknown", f"the {'place' if is_placed else 'home'} has none")

    def _named(self, frame: Frame, able: set[str]) -> Match:
        action, target, names = frame.action, frame.target, self.names
        if not target.kinds and not target.known.things:
            for domains in actions.implied_domains(action):
                found = resolver.match(names, target, able & names.of_domains(domains))
                if found.ids:
                    return found
        found = resolver.match(names, target, able)
        if frame.mode and not found.is_exact:
            found.ids = self._heating_or_cooling(frame, found, able)
        things = self.names.sorted(found.ids)
        if len({thing.kind for thing in things}) > 1:
            # A door that opens by itself is opened, rather than unlocked. A sensor named after a
            # machine is not the machine, and a scene is started only by a name of its own.
            lesser = {"sensor", "binary_sensor", "automation", *STARTED}
            lesser |= {"lock"} if found.own or found.is_placed else set()
            found.ids = {t.id for t in things if t.kind not in lesser} or found.ids
        return found

    def _heating_or_cooling(self, frame: Frame, found: Match, able: set[str]) -> set[str]:
        """The speaker's own thermostat comes before one elsewhere that has the word in its name."""
        mode, names = frame.mode or "", self.names
        is_bare = not (found.is_placed or found.own or _says_plural(frame.target))
        is_bare &= not frame.target.cues & {"all", "everywhere"}
        here = able & names.of_domains(["climate"]) & self.names.in_room(self.speaker)
        states = {one: self.snapshot.states.get(one) or State() for one in found.ids | here}
        fitting = {one for one, state in states.items() if abilities.can_go(state, mode)}
        stated = {one for one in here & fitting if states[one].listed("hvac_modes")}
        own = {one for one in stated if not abilities.is_contrary(states[one].value, mode)}
        is_climate = found.ids <= names.of_domains(["climate"])
        return (own if is_bare and is_climate else set()) or found.ids & fitting or found.ids

    def _unnamed(self, frame: Frame, able: set[str]) -> Match:
        """No more than a place was said, so the action has to tell what it is about."""
        action, target, names = frame.action, frame.target, self.names
        if target.terms:
            found = resolver.match(names, target, able)
            if found.is_exact:
                return found
            is_moved = {action.verb, *action.cues} & {"open", "close"}
            if is_moved and not target.cues & {"all", "everything"}:
                # A room's name stands for its door only if that door is named so, or is a garage's.
                called = names.things.with_all(target.stems)
                own = names.entrances & (called | names.of_classes(["garage", "gate"]))
                return Match(found.ids & own, own=target.terms)
        is_all = target.cues & {"everything", "all"} and action.verb == "off"
        for domains in actions.implied_domains(action) + [EVERYTHING] * bool(is_all):
            among = able & names.of_domains(domains)
            if domains == ("vacuum",) and target.terms:
                areas, floors, _ = resolver.places(names, target.terms)
                return Match(among, areas, floors)
            if (found := resolver.match(names, target, among)).ids:
                return found
        return Match(set())

    def _keep_to_speaker(self, found: Match) -> None:
        """A thermostat, a vacuum or a thing with no room serves the speaker from anywhere."""
        things = self.names.sorted(found.ids)
        is_roving = all(t.kind in ("climate", "vacuum") or not t.area for t in things)
        if self.speaker and (here := found.ids & self.names.in_room(self.speaker)):
            found.ids, found.areas = here, {self.speaker}
        elif self.speaker and not is_roving:
            raise DeclinedError("unknown", "the speaker's room has none")
        elif not is_roving and len(things) > 1:
            raise DeclinedError("ambiguous", "the speaker's room is not known", things)

    def _cleaning(self, frame: Frame, found: Match) -> Selection | None:
        """A vacuum is sent to the room that is named, wherever it stands."""
        action, target, home = frame.action, frame.target, self.names.home
        if not (_is_cleaning(action) and found.ids <= self.names.in_domain["vacuum"]):
            return None
        rooms = list(action.slots.get("areas", ())) or sorted(found.areas)
        if "here" in target.cues and not rooms:
            if not self.speaker:
                raise DeclinedError("ambiguous", "the speaker's room is not known")
            rooms = [self.speaker]
        if not rooms:
            return None
        if len(rooms) > 1:
            raise DeclinedError("ambiguous", "several rooms have that name")
        floor = home.area[rooms[0]].floor
        near = found.ids & self.names.in_places((), [floor] if floor else [])
        things = self.names.sorted(found.ids & self.names.in_places(rooms) or near or found.ids)
        if len(things) > 1:
            raise DeclinedError("ambiguous", "the home has several vacuums", things)
        return Selection(things, room=home.area[rooms[0]].name)

    def _narrowed(self, frame: Frame, found: Match) -> Selection:
        target, things = frame.target, self.names.sorted(found.ids)
        intent = self._intent(frame, things)
        is_player = things[0].kind == "media_player"
        if is_player:
            self._check_playing(frame, intent, things)
        if len(things) == 1 or _is_for_all(target):
            return Selection(things)
        is_plural = self._is_plural(target, found, things)
        if is_player and intent not in (ON, OFF, *HARMLESS):
            things = self._players(frame, intent, things)
            # Whatever plays is paused together.
            is_all = intent == "HassMediaPause" and {*map(self._value, things)} == {"playing"}
            if len(things) == 1 or is_plural or (is_all and not found.own):
                return Selection(things)
        return self._by_place(frame, found, intent, things, is_plural)

    def _by_place(
        self, frame: Frame, found: Match, intent: str, things: list[Thing], is_plural: bool
    ) -> Selection:
        target = frame.target
        rooms = [term for term in target.terms if term.is_room]
        is_unsure = len(found.areas) > 1 and not any(term.is_plural for term in rooms)
        if not found.is_placed and things[0].kind == "lock" and (is_plural or target.is_empty):
            # With no place named, the locks are all the home's.
            return Selection(things, rivals=things)
        if not found.is_placed or is_unsure:
            things = _preferring(things, self._is_here)
        is_together = len({thing.area for thing in things}) == 1
        is_spread = found.floors or ((found.areas or found.own) and not is_unsure)
        if is_plural and (is_together or is_spread):
            return Selection(things, rivals=things if len(things) > 1 else ())
        return self._one_of(frame, intent, things, is_plural)

    def _one_of(self, frame: Frame, intent: str, things: list[Thing], is_plural: bool) -> Selection:
        target = frame.target
        if target.kinds != ["light"]:
            things = _preferring(things, lambda t: target.stems in self.names.things.wordings[t.id])
        left = things if is_plural else self._by_state(intent, things)
        if not (is_plural or target.known.things) and all(term.kind for term in target.terms):
            # The usual one is not meant if it is already off while another is on.
            meant = _preferring(left, lambda t: intent != OFF or self._value(t) not in _IDLE)
            left = [thing for thing in meant if thing.id in self.usual] or left
        if len(left) > 1:
            raise DeclinedError("ambiguous", "more than one thing fits", things)
        return Selection(left, rivals=things if len(things) > 1 else ())

    def _check_playing(self, frame: Frame, intent: str, players: list[Thing]) -> None:
        """Where no player is named, only their states can tell which is meant."""
        target, needs = frame.target, abilities.ABILITIES["media_player"].get(intent)
        is_unnamed = not target.known.things and all(t.kind == "music" for t in target.terms)
        is_silent = "playing" not in map(self._value, players)
        if is_unnamed and is_silent and needs and needs.states == ("playing",):
            raise UnableError([Unable(one, "is") for one in players])

    def _is_plural(self, target: Target, found: Match, things: list[Thing]) -> bool:
        """A room's lights go together, and so do its covers in a language that shows no plural."""
        if _says_plural(target) or target.known.is_plural or target.kinds == ["cover"]:
            return True
        if found.own or target.known.things or {*target.kinds} & {"lamp", "door", "gate"}:
            return False
        together = {"light"} if self.names.lexicon.wording.has_plurals else _TOGETHER
        return all(thing.kind in together for thing in things)

    def _players(self, frame: Frame, intent: str, things: list[Thing]) -> list[Thing]:
        """Each preference narrows them, unless it would leave none."""
        action, screens, value = frame.action, self.names.of_classes(["tv"]), self._value
        is_video = action.slots.get("media_class") in ("movie", "tv_show")
        is_music, is_unmuting = "music" in frame.target.kinds, intent == "HassMediaPlayerUnmute"
        by_intent: dict[str, list[Callable[[Thing], object]]] = {
            "HassMediaSearchAndPlay": [self._is_here, lambda t: (t.id in screens) == is_video],
            "HassMediaUnpause": [
                lambda t: "resume" in action.cues or action.intent or self._is_here(t),
                lambda t: value(t) == "paused",
            ],
        }
        others: list[Callable[[Thing], object]] = [
            lambda t: is_unmuting and self.snapshot.state(t).attributes.get("is_volume_muted"),
            lambda t: value(t) == "playing",
            lambda t: value(t) not in _IDLE,
        ]
        for fits in by_intent.get(intent, others):
            things = _preferring(things, fits)
        things = _preferring(things, lambda t: is_music and t.id not in screens)
        return _preferring(things, self._is_here)

    def _by_state(self, intent: str, things: list[Thing]) -> list[Thing]:
        """If all the states are known, what is to be turned off is the one that is running."""
        is_ending = intent in (ON if things[0].kind == "lock" else OFF, *_OF_WHAT_RUNS)
        active = [thing for thing in things if self._value(thing) not in _IDLE]
        is_sure = is_ending and len(active) == 1 and None not in map(self._value, things)
        return active if is_sure else things


def _is_in(value: str | None, state: str) -> bool:
    return value not in _IDLE if state == "on" else value == state


def _says_plural(target: Target) -> bool:
    kinds = [term for term in target.terms if term.kind] or target.terms[-1:]
    return any(term.is_plural for term in kinds)


def _is_for_all(target: Target) -> bool:
    is_by_state = cues.value_of(target.cues, "only")
    return any((target.cues & cues.EVERY_ONE, target.without, target.known.is_all, is_by_state))


def _is_cleaning(action: Action) -> bool:
    is_switched = action.cues & {"on", "start"} and "clean" not in action.cues
    is_said = (action.verb, action.sort) == ("on", "vacuum") and not is_switched
    return is_said or action.intent == "HassVacuumCleanArea"


def _preferring(things: list[Thing], fits: Callable[[Thing], object]) -> list[Thing]:
    return [thing for thing in things if fits(thing)] or things
