"""Of the things that a frame's words resolve to, pick by the speaker's room and by their states."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fullcount.commands import cues, resolver
from fullcount.commands.resolver import Match
from fullcount.commands.target import Target, Term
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

# A room's things of these kinds go together, in a language that has no plural to say so.
_MASS = {"light", "fan", "cover", "blind", "curtain", "shade", "shutter", "window"}
_IDLE = {"off", "closed", "locked", "docked", "idle", "standby", "unavailable", "unknown", None}
_NEED_A_THING = {"on", "off", "toggle", "open", "close"}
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
        weather = self.names.of_domains(["weather"]) if action.intent == "HassGetWeather" else ()
        if weather and target.is_empty:
            # Home Assistant takes its first weather entity, and so does this.
            return Selection(self.names.sorted({min(weather)}))
        found = self._candidates(frame)
        excepted = self._excepted(frame, found)
        if found.ids.isdisjoint(excepted):
            # What lies outside the target is only turned down, and does not make it a whole kind.
            frame = replace(frame, target=replace(target, without=()))
        found.ids -= excepted
        if found.ids and (cleaning := self._cleaning(frame, found)):
            return cleaning
        chosen = self._narrowed(frame, found) if found.ids else Selection()
        if not (things := groups.members(self.snapshot, chosen.things, excepted)):
            raise DeclinedError("unsupported", "nothing is left to act on")
        rivals = self._other_doors(target, chosen.things) or chosen.rivals
        is_misheard = any(term.is_misheard for term in target.terms)
        is_named = bool(found.own or target.spelt or target.known.things)
        return Selection(things, bool(rivals) or is_misheard, rivals, is_named)

    def _asked(self, question: Question, target: Target) -> Selection:
        names = self.names.asking
        if question.topic == "state":
            question, target = disambiguation.of(question, target, names, self.snapshot)
        picker = Picker(names, self.snapshot, question, self.speaker, self.usual)
        return Selection(picker.pick(target), question=question)

    def _excepted(self, frame: Frame, found: Match) -> set[str]:
        """What the words leave out. An exception within the speaker's room keeps to that room."""
        target, here = frame.target, self._in_speakers_room()
        named = set[str]().union(*(self._left_out(some, found) for some in target.without))
        excepted = {
            one for t in self.names.sorted(named) for one in groups.targets(self.snapshot, t)
        }
        is_bounded = found.is_placed or target.cues & cues.EVERY_ONE
        if excepted and not is_bounded and excepted <= here and found.ids & here - excepted:
            excepted |= found.ids - here
        if (state := cues.value_of(target.cues, "only")) and not frame.action.is_question:
            excepted |= found.ids - self._in_state(found.ids, state)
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

    def _in_speakers_room(self) -> set[str]:
        return self.names.in_places([self.speaker] if self.speaker else [])

    def _intent(self, frame: Frame, things: Sequence[Thing]) -> str:
        """What the action comes to for the first of the things that it means anything for."""
        for thing in things[:_TRIED]:
            with suppress(DeclinedError):
                state = self.snapshot.state(thing)
                return actions.step(frame.action, thing, state, frame.target.kinds).intent
        return ""

    def _candidates(self, frame: Frame) -> Match:
        action, target, names = frame.action, frame.target, self.names
        able = self._able(action)
        is_plain = (
            action.verb in _NEED_A_THING & action.cues and not action.cues & cues.ATTRIBUTES.keys()
        )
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
        if found.ids:
            if "here" in target.cues and not found.is_placed:
                self._keep_to_speaker(found)
            return found
        raise self._nothing_found(frame, bool(rest), bool(areas or floors))

    def _nothing_found(self, frame: Frame, is_named: bool, is_placed: bool) -> DeclinedError:
        names, known = self.names, frame.target.known
        if (is_named or known.things) and resolver.match(
            names, frame.target, {*names.home.thing}
        ).ids:
            return DeclinedError("unsupported", "that cannot be done to it")
        if not (is_named or known.kinds or actions.implied_domains(frame.action)):
            return DeclinedError("ambiguous", "no thing is named")
        return DeclinedError("unknown", f"the {'place' if is_placed else 'home'} has none")

    def _able(self, action: Action) -> set[str]:
        """The things that the action can be done to."""
        names = self.names
        if action.intent == GET_STATE:
            return set(names.home.thing) - names.of_domains(STARTED)
        return names.of_domains(actions.domains(action))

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
        is_bare = not (found.is_placed or found.own or self._says_plural(frame.target))
        is_bare &= not frame.target.cues & {"all", "everywhere"}
        here = able & names.of_domains(["climate"]) & self._in_speakers_room()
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
            if {action.verb, *action.cues} & {"open", "close"} and not target.cues & {
                "all",
                "everything",
            }:
                # A room's name stands for its door only if that door is named so, or is a garage's.
                called = names.things.with_all([s for term in target.terms for s in term.stems])
                own = names.entrances & (called | names.of_classes(["garage", "gate"]))
                return Match(found.ids & own, own=target.terms)
        for domains in _implied_domains(action, target):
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
        if self.speaker and (here := found.ids & self._in_speakers_room()):
            found.ids, found.areas = here, {self.speaker}
        elif self.speaker and not is_roving:
            raise DeclinedError("unknown", "the speaker's room has none")
        elif not is_roving and len(things) > 1:
            raise DeclinedError("ambiguous", "the speaker's room is not known", things)

    def _left_out(self, excepted: Target, found: Match) -> set[str]:
        if excepted.is_empty and "here" in excepted.cues and self.speaker:
            return self._in_speakers_room()
        return self.names.left_out(excepted, found.ids)

    def _in_state(self, ids: set[str], state: str) -> set[str]:
        values = {thing.id: self.snapshot.state(thing).value for thing in self.names.sorted(ids)}
        if state == "on":
            return {one for one, value in values.items() if value not in _IDLE}
        return {one for one, value in values.items() if value == state}

    def _cleaning(self, frame: Frame, found: Match) -> Selection | None:
        """A vacuum is sent to the room that is named, wherever it stands."""
        action, target, home = frame.action, frame.target, self.names.home
        is_here = "here" in target.cues and action.intent != "HassVacuumStart"
        if not (_is_cleaning(action) and found.ids <= self.names.in_domain["vacuum"]):
            return None
        rooms = list(action.slots.get("areas", ())) or sorted(found.areas)
        if is_here and not rooms:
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
        if things[0].kind == "media_player":
            self._check_playing(frame, intent, things)
        if len(things) == 1 or _is_for_all(target):
            return Selection(things)
        is_plural = self._is_plural(frame, found, things)
        if things[0].kind == "media_player" and intent not in (ON, OFF, *HARMLESS):
            things = self._players(frame, intent, things, found)
            is_plural |= intent == "HassMediaPause" and self._are_playing(things)
            if len(things) == 1 or (is_plural and not found.own):
                return Selection(things)
        return self._by_place(frame, found, intent, things, is_plural)

    def _by_place(
        self, frame: Frame, found: Match, intent: str, things: list[Thing], is_plural: bool
    ) -> Selection:
        target = frame.target
        is_many_rooms = len(found.areas) > 1 and not any(t.is_plural for t in _rooms(target))
        if not found.is_placed or is_many_rooms:
            if _is_house_wide(target, things[0], is_plural) and not is_many_rooms:
                return Selection(things, rivals=things)
            things = _preferring(things, lambda t: t.area == self.speaker and bool(t.area))
        is_together = len({thing.area for thing in things}) == 1
        is_spread = bool(found.floors) or (len(found.areas) > 1 and not is_many_rooms)
        is_named = bool(found.own) and not is_many_rooms and self._says_plural(target)
        if is_plural and (is_together or is_spread or is_named):
            return Selection(things, rivals=things if len(things) > 1 else ())
        return self._one_of(frame, intent, things, is_plural)

    def _one_of(self, frame: Frame, intent: str, things: list[Thing], is_plural: bool) -> Selection:
        said = frozenset(stem for term in frame.target.terms for stem in term.stems)
        if said and frame.target.kinds != ["light"]:
            things = _preferring(things, lambda t: said in self.names.things.wordings[t.id])
        if len(things) == 1:
            return Selection(things)
        active = self._by_state(intent, things, is_plural)
        if len(active) > 1 and not (is_plural or frame.target.known.things):
            # The usual one is not meant if it is already off while another is on.
            running = _preferring(active, lambda t: self.snapshot.state(t).value not in _IDLE)
            usual = [t for t in (running if intent == OFF else active) if t.id in self.usual]
            active = usual if all(term.kind for term in frame.target.terms) and usual else active
        if len(active) > 1:
            raise DeclinedError("ambiguous", "more than one thing fits", things)
        return Selection(active, rivals=things)

    def _check_playing(self, frame: Frame, intent: str, players: list[Thing]) -> None:
        """Where no player is named, only their states can tell which is meant."""
        target, values = frame.target, [self.snapshot.state(one).value for one in players]
        is_unnamed = not target.known.things and all(t.kind == "music" for t in target.terms)
        if target.is_empty and frame.action.verb == "stop" and "playing" not in values:
            raise DeclinedError("ambiguous", "nothing is playing, and no thing is named")
        needs = abilities.ABILITIES["media_player"].get(intent, abilities.Needs()).states
        if is_unnamed and needs == ("playing",) and "playing" not in values:
            raise UnableError([Unable(one, "is") for one in players])

    def _says_plural(self, target: Target) -> bool:
        kinds = [term for term in target.terms if term.kind] or target.terms[-1:]
        return any(term.is_plural for term in kinds)

    def _is_plural(self, frame: Frame, found: Match, things: list[Thing]) -> bool:
        target = frame.target
        if self._says_plural(target) or target.known.is_plural or target.kinds == ["cover"]:
            return True
        if found.own or target.known.things:
            return False
        kinds, is_lights = set(target.kinds), all(thing.kind == "light" for thing in things)
        is_mass = not self.names.lexicon.wording.has_plurals and bool(kinds) and kinds <= _MASS
        return is_mass or (is_lights and kinds <= {"light"})

    def _are_playing(self, things: list[Thing]) -> bool:
        return all(self.snapshot.state(thing).value == "playing" for thing in things)

    def _players(self, frame: Frame, intent: str, things: list[Thing], found: Match) -> list[Thing]:
        def value(thing: Thing) -> str | None:
            return self.snapshot.state(thing).value

        def is_here(thing: Thing) -> bool:
            return bool(thing.area) and thing.area == self.speaker and not found.is_placed

        is_sound = "music" in frame.target.kinds or intent == "HassMediaSearchAndPlay"
        screens = self.names.of_classes(["tv"])
        if intent == "HassMediaSearchAndPlay":
            is_sound = frame.action.slots.get("media_class") not in ("movie", "tv_show")
        elif intent == "HassMediaUnpause":
            if "resume" not in frame.action.cues and not frame.action.intent:
                things = _preferring(things, is_here)
            things = _preferring(things, lambda thing: value(thing) == "paused")
        else:
            if intent == "HassMediaPlayerUnmute":
                muted = (
                    t for t in things if self.snapshot.state(t).attributes.get("is_volume_muted")
                )
                things = list(muted) or things
            things = _preferring(things, lambda thing: value(thing) == "playing")
            things = _preferring(things, lambda thing: value(thing) not in _IDLE)
        if is_sound and intent != "HassMediaSearchAndPlay":
            things = _preferring(things, lambda thing: thing.id not in screens)
        things = _preferring(things, is_here)
        if intent == "HassMediaSearchAndPlay":
            things = _preferring(things, lambda thing: (thing.id in screens) != is_sound)
        return things

    def _by_state(self, intent: str, things: list[Thing], is_plural: bool) -> list[Thing]:
        """If all the states are known, what is to be turned off is the one that is running."""
        values = [self.snapshot.state(thing).value for thing in things]
        is_ending = intent == (ON if things[0].kind == "lock" else OFF)
        is_ending |= intent in ("HassVacuumReturnToBase", "HassLawnMowerDock", "HassFanSetSpeed")
        active = [thing for thing, value in zip(things, values, strict=True) if value not in _IDLE]
        is_sure = is_ending and None not in values and len(active) == 1 and not is_plural
        return active if is_sure else things


def _implied_domains(action: Action, target: Target) -> list[tuple[str, ...]]:
    """What an action that names no thing is about, with what "everything" adds to that."""
    implied = actions.implied_domains(action)
    is_all = target.cues & {"everything", "all"} and action.verb == "off"
    return [*implied, EVERYTHING] if is_all else implied


def _is_for_all(target: Target) -> bool:
    is_by_state = cues.value_of(target.cues, "only")
    return bool(
        target.cues & cues.EVERY_ONE or target.without or target.known.is_all or is_by_state
    )


def _is_house_wide(target: Target, first: Thing, is_plural: bool) -> bool:
    """With no place named, the locks are all the home's."""
    return first.kind == "lock" and (is_plural or target.is_empty)


def _is_cleaning(action: Action) -> bool:
    is_switched = action.cues & {"on", "start"} and "clean" not in action.cues
    is_said = (action.verb, action.sort) == ("on", "vacuum") and not is_switched
    return is_said or action.intent == "HassVacuumCleanArea"


def _rooms(target: Target) -> list[Term]:
    return [term for term in target.terms if (term.group or "").startswith("room")]


def _preferring(things: list[Thing], fits: Callable[[Thing], bool]) -> list[Thing]:
    return [thing for thing in things if fits(thing)] or things
