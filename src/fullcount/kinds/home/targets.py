"""Choose what a request is about, from its words, the speaker's room and the things' states."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import actions, cues, matching
from fullcount.kinds.home.intents import GET_STATE, HARMLESS, OFF, ON, STARTED, is_sensitive
from fullcount.kinds.home.matching import Match
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.request import DeclinedError, Request, Step, Term, Wanted

# What "everything" is. A switch may feed a freezer, and to turn a lock off is to unlock it.
_EVERYTHING = ("light", "fan", "media_player")
# A room's things of these kinds go together, in a language that has no plural to say so.
_MASS = {"light", "fan", "cover", "blind", "curtain", "shade", "shutter", "window"}
_IDLE = {"off", "closed", "locked", "docked", "idle", "standby", "unavailable", "unknown", None}
_SENSED = {"temperature": "temperature", "degrees": "temperature", "humidity": "humidity"}
_ASKED_OF = {
    "lock": ("lock",),
    "unlock": ("lock",),
    "open": ("cover", "valve", "binary_sensor", "lock"),
    "close": ("cover", "valve", "binary_sensor", "lock"),
}


@dataclass(frozen=True)
class Chooser:
    names: Names
    snapshot: Snapshot
    # The id of the speaker's area.
    speaker: str | None

    def steps(self, request: Request) -> list[Step]:
        wish, wanted = request
        found = self._candidates(request)
        for unwanted in wanted.without:
            found.ids -= self._left_out(unwanted, found)
        if (state := cues.value_of(wanted.cues, "only")) and "ask" not in wish.cues:
            found.ids = self._in_state(found.ids, state)
        if not found.ids:
            raise DeclinedError("unsupported", "nothing is left to act on")
        if cleaning := self._cleaning(request, found):
            return cleaning
        chosen = self._narrowed(request, found)
        steps = self._each(request, chosen)
        if any(term.is_misheard for term in wanted.terms) and any(map(self.is_sensitive, steps)):
            raise DeclinedError("unknown", "a name has to be said clearly for this")
        other = wanted.spelt & self.names.entrances
        if other and any(
            self.is_sensitive(s) and s.thing and s.thing.id not in wanted.spelt for s in steps
        ):
            raise DeclinedError("unsupported", "that is the name of another door")
        if any(map(self.is_sensitive, steps)) and (doors := self._other_doors(wanted, chosen)):
            raise DeclinedError("ambiguous", "the home has several doors", [*doors, *chosen])
        if "state" in wish.cues and any(map(self.is_sensitive, steps)):
            raise DeclinedError("not_a_command", "the text may only say that it is open")
        return steps

    def is_sensitive(self, step: Step) -> bool:
        thing = step.thing
        return bool(thing and is_sensitive(step.intent, thing, thing.id in self.names.entrances))

    def _other_doors(self, wanted: Wanted, chosen: list[Thing]) -> list[Thing]:
        """The locks, where a bare "door" was taken for a cover in another room."""
        is_bare = [term.kind for term in wanted.terms] == ["door"] and not wanted.spelt
        is_far = all(one.kind == "cover" and one.area != (self.speaker or "") for one in chosen)
        return self._things(self.names.of_domains(["lock"])) if is_bare and is_far else []

    def _things(self, ids: set[str]) -> list[Thing]:
        return [self.names.home.thing[one] for one in sorted(ids)]

    def _each(self, request: Request, things: list[Thing]) -> list[Step]:
        """Among several, a thing that cannot do it is passed over, as Home Assistant does."""
        wish, steps, errors = request.wish, [], []
        if wish.cues & cues.DIRECTIONS and not wish.has_value and things[0].kind != "cover":
            # Turning a room's lights up or down leaves alone those that are off.
            things = [t for t in things if self.snapshot.state(t).value != "off"] or things
        for thing in things:
            try:
                steps.append(
                    actions.step(wish, thing, self.snapshot.state(thing), request.wanted.kinds)
                )
            except DeclinedError as error:
                errors.append(error)
        if not steps:
            raise errors[0]
        return steps

    def _candidates(self, request: Request) -> Match:
        (wish, wanted), names = request, self.names
        is_question = "ask" in wish.cues or wish.intent == GET_STATE
        everything = set(names.home.thing)
        if is_question:
            asked = [domain for cue in wish.cues for domain in _ASKED_OF.get(cue, ())]
            asked = [] if wish.cues & {"on", "off"} else asked
            able = names.of_domains(asked) if asked else everything - names.of_domains(STARTED)
        else:
            able = names.of_domains(actions.domains(wish, wanted.kinds))
        areas, floors, rest = matching.places(names, wanted.terms)
        if rest and areas and "clean" in wish.cues and not is_question:
            found = matching.match(names, replace(wanted, terms=tuple(rest)), able)
            found.areas = areas
        elif rest or wanted.known.things or wanted.known.kinds:
            found = self._named(request, able)
        else:
            found = self._unnamed(request, able)
        if found.ids:
            if "here" in wanted.cues and not found.is_placed:
                self._keep_to_speaker(found)
            return found
        if (rest or wanted.known.things) and matching.match(names, wanted, everything).ids:
            raise DeclinedError("unsupported", "that cannot be done to it")
        if not (rest or wanted.known.kinds or actions.implied_domains(wish)):
            raise DeclinedError("ambiguous", "no thing is named")
        raise DeclinedError("unknown", f"the {'place' if areas or floors else 'home'} has none")

    def _named(self, request: Request, able: set[str]) -> Match:
        (wish, wanted), names = request, self.names
        if not wanted.kinds and not wanted.known.things:
            for domains in actions.implied_domains(wish):
                found = matching.match(names, wanted, able & self._sensing(request, domains))
                if found.ids:
                    return found
        found = matching.match(names, wanted, able)
        things = self._things(found.ids)
        if len({thing.kind for thing in things}) > 1:
            # A door that opens by itself is opened, rather than unlocked. A sensor named after a
            # machine is not the machine, and a scene is started only by a name of its own.
            lesser = {"sensor", "binary_sensor", "automation", *STARTED}
            lesser |= {"lock"} if found.own or found.is_placed else set()
            is_all = wanted.cues & {"all"} or any(term.is_plural for term in wanted.terms)
            if not ("ask" in wish.cues and is_all):
                found.ids = {t.id for t in things if t.kind not in lesser} or found.ids
        return found

    def _unnamed(self, request: Request, able: set[str]) -> Match:
        """No more than a place was said, so the wish has to tell what it is about."""
        (wish, wanted), names = request, self.names
        if wanted.terms:
            found = matching.match(names, wanted, able)
            if found.is_exact:
                return found
            if wish.cues & {"open", "close"} and not wanted.cues & {"all", "everything"}:
                # "Open the garage", but not a room that only happens to have a door.
                called = names.things.with_all([s for term in wanted.terms for s in term.stems])
                own = names.entrances & (called | names.of_classes(["garage", "gate"]))
                return Match(found.ids & own, own=wanted.terms)
        implied = actions.implied_domains(wish)
        if "everything" in wanted.cues or "all" in wanted.cues:
            is_off = "off" in wish.cues and wish.cues & cues.VERBS <= {"off", "close"}
            is_off &= "ask" not in wish.cues
            implied += [_EVERYTHING] if is_off else []
            implied += [(*_EVERYTHING, "switch")] if "ask" in wish.cues else []
        elif "lighting" in wish.cues and (wanted.terms or "here" in wanted.cues):
            implied += [("light",)]
        is_short = "it" in wanted.cues or (wish.number is None and "again" not in wish.cues)
        if not implied and not wanted.terms and wish.cues & cues.DIRECTIONS and is_short:
            implied = [("media_player",)]
            able = self._in_state(able, "playing")
        for domains in implied:
            among = able & self._sensing(request, domains)
            if domains == ("vacuum",) and wanted.terms:
                areas, floors, _ = matching.places(names, wanted.terms)
                return Match(among, areas, floors)
            if (found := matching.match(names, wanted, among)).ids:
                is_elsewhere = self.speaker and not found.ids & names.in_places([self.speaker])
                if "ask" in wish.cues and not wanted.terms and is_elsewhere:
                    near = self._sensing(request, ("sensor",)) & names.in_places(
                        [self.speaker or ""]
                    )
                    found.ids = near or found.ids
                return found
        return Match(set())

    def _sensing(self, request: Request, domains: tuple[str, ...]) -> set[str]:
        found = self.names.of_domains(domains)
        if domains == ("sensor",):
            return found & self.names.of_classes(
                _SENSED[c] for c in request.wish.cues & _SENSED.keys()
            )
        return found

    def _keep_to_speaker(self, found: Match) -> None:
        """A thermostat, a vacuum or a thing with no room serves the speaker from anywhere."""
        things = self._things(found.ids)
        is_roving = all(t.kind in ("climate", "vacuum") or not t.area for t in things)
        if self.speaker and (here := found.ids & self.names.in_places([self.speaker])):
            found.ids, found.areas = here, {self.speaker}
        elif self.speaker and not is_roving:
            raise DeclinedError("unknown", "the speaker's room has none")
        elif not is_roving and len(things) > 1:
            raise DeclinedError("ambiguous", "the speaker's room is not known", things)

    def _left_out(self, unwanted: Wanted, found: Match) -> set[str]:
        if unwanted.is_empty and "here" in unwanted.cues and self.speaker:
            return self.names.in_places([self.speaker])
        if not unwanted.is_empty:
            anywhere = matching.match(self.names, unwanted, set(self.names.home.thing)).ids
            among = matching.match(self.names, unwanted, found.ids).ids
            if anywhere and (len(found.ids) == 1 or not among):
                return anywhere
            if among:
                return among
        raise DeclinedError("unknown", "what is to be left out is not known")

    def _in_state(self, ids: set[str], state: str) -> set[str]:
        values = {thing.id: self.snapshot.state(thing).value for thing in self._things(ids)}
        if state == "on":
            return {one for one, value in values.items() if value not in _IDLE}
        return {one for one, value in values.items() if value == state}

    def _cleaning(self, request: Request, found: Match) -> list[Step]:
        """A vacuum is sent to the room that is named, wherever it stands."""
        (wish, wanted), home = request, self.names.home
        is_cleaning = wish.intent == "HassVacuumCleanArea" or (
            "clean" in wish.cues and wish.cues & cues.VERBS <= {"clean", "start", "on"}
        )
        is_here = "here" in wanted.cues and wish.intent != "HassVacuumStart"
        if not is_cleaning or "ask" in wish.cues:
            return []
        rooms = list(wish.slots.get("areas", ())) or sorted(found.areas)
        if is_here and not rooms:
            if not self.speaker:
                raise DeclinedError("ambiguous", "the speaker's room is not known")
            rooms = [self.speaker]
        if not rooms:
            return []
        if len(rooms) > 1:
            raise DeclinedError("ambiguous", "several rooms have that name")
        floor = home.area[rooms[0]].floor
        near = found.ids & self.names.in_places((), [floor] if floor else [])
        things = self._things(found.ids & self.names.in_places(rooms) or near or found.ids)
        if len(things) > 1:
            raise DeclinedError("ambiguous", "the home has several vacuums", things)
        return [Step("HassVacuumCleanArea", {"area": home.area[rooms[0]].name}, things[0])]

    def _narrowed(self, request: Request, found: Match) -> list[Thing]:
        (wish, wanted), things = request, self._things(found.ids)
        first = self._each(request, things[:8])[0] if len(things) > 1 else None
        if first is None:
            self._check_alone(request, things[0])
            return things
        is_all = bool(wanted.cues & {"all", "everything", "everywhere"} or wanted.without)
        is_all |= cues.value_of(wanted.cues, "only") is not None
        is_plural = self._is_plural(request, found, things)
        if is_all or wanted.known.is_all:
            return things
        if things[0].kind == "media_player" and first.intent not in (ON, OFF, *HARMLESS):
            things = self._players(request, first.intent, things, found)
            is_plural |= first.intent == "HassMediaPause" and self._are_playing(things)
            if len(things) == 1 or (is_plural and not found.own):
                return things
        is_many_rooms = len(found.areas) > 1 and not any(t.is_plural for t in _rooms(wanted))
        if not found.is_placed or is_many_rooms:
            is_house_wide = is_plural and (things[0].kind == "lock" or "ask" in wish.cues)
            is_house_wide |= things[0].kind == "lock" and wanted.is_empty
            if is_house_wide and not self.is_sensitive(first) and not is_many_rooms:
                return things
            things = _preferring(things, lambda t: t.area == self.speaker and bool(t.area))
        is_together = len({thing.area for thing in things}) == 1
        is_spread = bool(found.floors) or (len(found.areas) > 1 and not is_many_rooms)
        is_named = bool(found.own) and not is_many_rooms and self._says_plural(wanted)
        if is_plural and (is_together or is_spread or is_named) and not self.is_sensitive(first):
            return things
        said = frozenset(stem for term in wanted.terms for stem in term.stems)
        if said and wanted.kinds != ["light"]:
            things = _preferring(things, lambda t: said in self.names.things.wordings[t.id])
        if len(things) > 1 and not self.is_sensitive(first):
            things = self._by_state(first.intent, things, is_plural)
        if len(things) > 1:
            raise DeclinedError("ambiguous", "more than one thing fits", things)
        return things

    def _check_alone(self, request: Request, thing: Thing) -> None:
        """A bare "stop" is for what is playing, and may otherwise be meant for anything."""
        is_bare = request.wanted.is_empty and "stop" in request.wish.cues
        if is_bare and thing.kind == "media_player" and not self._are_playing([thing]):
            raise DeclinedError("ambiguous", "nothing is playing, and no thing is named")

    def _says_plural(self, wanted: Wanted) -> bool:
        kinds = [term for term in wanted.terms if term.kind] or wanted.terms[-1:]
        return any(term.is_plural for term in kinds)

    def _is_plural(self, request: Request, found: Match, things: list[Thing]) -> bool:
        wanted = request.wanted
        if self._says_plural(wanted) or wanted.known.is_plural or wanted.kinds == ["cover"]:
            return True
        if found.own or wanted.known.things:
            return False
        kinds, is_lights = set(wanted.kinds), all(thing.kind == "light" for thing in things)
        is_mass = not self.names.lexicon.wording.has_plurals and bool(kinds) and kinds <= _MASS
        return is_mass or (is_lights and kinds <= {"light"})

    def _are_playing(self, things: list[Thing]) -> bool:
        return all(self.snapshot.state(thing).value == "playing" for thing in things)

    def _players(
        self, request: Request, intent: str, things: list[Thing], found: Match
    ) -> list[Thing]:
        def value(thing: Thing) -> str | None:
            return self.snapshot.state(thing).value

        def is_here(thing: Thing) -> bool:
            return bool(thing.area) and thing.area == self.speaker and not found.is_placed

        is_sound = "music" in request.wanted.kinds or intent == "HassMediaSearchAndPlay"
        screens = self.names.of_classes(["tv"])
        if intent == "HassMediaSearchAndPlay":
            is_sound = request.wish.slots.get("media_class") not in ("movie", "tv_show")
        elif intent == "HassMediaUnpause":
            if "resume" not in request.wish.cues and not request.wish.intent:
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
        """If all the states are known, "turn off the fan" means the one that is running."""
        values = [self.snapshot.state(thing).value for thing in things]
        is_ending = intent == (ON if things[0].kind == "lock" else OFF)
        is_ending |= intent in ("HassVacuumReturnToBase", "HassLawnMowerDock", "HassFanSetSpeed")
        active = [thing for thing, value in zip(things, values, strict=True) if value not in _IDLE]
        is_sure = is_ending and None not in values and len(active) == 1 and not is_plural
        return active if is_sure else things


def _rooms(wanted: Wanted) -> list[Term]:
    return [term for term in wanted.terms if (term.group or "").startswith("room")]


def _preferring(things: list[Thing], fits: Callable[[Thing], bool]) -> list[Thing]:
    return [thing for thing in things if fits(thing)] or things
