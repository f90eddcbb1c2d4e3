"""Pick the things that a question is about: those that its words fit, and that can answer it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from fullcount.commands import resolver
from fullcount.commands.resolver import Match
from fullcount.commands.target import Description, Target
from fullcount.core.home import Thing
from fullcount.kinds.home import abilities, groups
from fullcount.kinds.home.frame import DeclinedError, ForeignError
from fullcount.kinds.home.questions import summary
from fullcount.kinds.home.questions.candidates import Candidates
from fullcount.kinds.home.questions.facts import OF_THE_AIR, SENSORS

_HOLDERS = {"weather": "weather", "list": "todo", "calendar": "calendar"}
_SWITCHED = frozenset({"on", "off", "open", "closed", "locked", "unlocked"})
# In a sensor's name, a word with one of these cues does not tell which thing it is for.
_GENERAL = frozenset({"total", "everywhere", "filler", "now", "article", "glue"})
# More things than this are not all told where only one was asked about.
_MOST_TOLD = 6

# Each is whether it applies, and the things that come first if so.
_Preferences = list[tuple[object, set[str]]]


@dataclass(frozen=True)
class Picker(Candidates):
    # The id of the speaker's area, and those of the home's usual things.
    speaker: str | None
    usual: Collection[str]

    def pick(self, target: Target) -> list[Thing]:
        """Raises DeclinedError if nothing fits, or too much does."""
        if self.question.topic != "state":
            is_held = self.question.topic in _HOLDERS
            return self.names.sorted(self._holders(target) if is_held else ())
        picked = list[Thing]()
        for one in (target, *self.question.others):
            found = self._found(one)
            for some in one.without:
                found.ids = found.ids - self.names.left_out(some, found.ids)
            picked += self.names.sorted(self._narrowed(one, found))
        if not (things := groups.members(self.snapshot, picked)):
            raise DeclinedError("unknown", "nothing is left to tell of")
        if self.is_timed() and not all(map(self.tells_when, things)):
            raise DeclinedError("unsupported", "only the present is known", reply="only_now")
        return things

    def _holders(self, target: Target) -> set[str]:
        """The lists, calendars or forecast that are named, or else the usual one, or else all."""
        question, names = self.question, self.names
        every = names.of_domains([_HOLDERS[question.topic]])
        if not every and question.topic == "weather":
            raise ForeignError("the home has no weather")
        if not every:
            raise DeclinedError("unknown", "the home has none", reply=f"no_{question.topic}")
        each = [resolver.with_words(names, [term], every) for term in target.terms]
        named = set.intersection(every, *each) or set().union(*each)
        if question.topic == "weather":
            return named & self.weather() or {min(named)}
        if question.topic == "calendar" or target.terms or question.is_plural or question.is_search:
            return named
        named = named.intersection(self.usual) or named
        if len(named) > summary.MOST_LISTS and not question.words:
            raise DeclinedError("ambiguous", "the home has several lists", names.sorted(named))
        return named

    def _found(self, target: Target) -> Match:
        names, measure, is_wide = self.names, self.question.measure, self._is_wide(target)
        if target.is_empty and target.cues == {"it"} and not (measure or is_wide):
            raise DeclinedError("ambiguous", "no thing has been spoken of")
        ignored = {f"measure:{measure}", "kind:sensor"} if measure else set[str]()
        terms = tuple(term for term in target.terms if term.group not in ignored)
        bare = replace(target, terms=terms, cues=target.cues.union(["all"] * is_wide))
        # "It" is the last thing that was spoken of only if that can answer.
        for one in (bare, replace(bare, known=Description()))[: 1 if terms else 2]:
            for among in filter(None, self.tiers(one)):
                if (found := self._match(one, among)).ids:
                    return found
        if measure and resolver.match(names, bare, names.every).ids:
            raise DeclinedError("unknown", f"nothing there gives its {measure}", reply="no_reading")
        raise DeclinedError("unknown", "nothing in the home fits the question")

    def _match(self, target: Target, among: set[str]) -> Match:
        names, question = self.names, self.question
        if among <= names.in_domain["weather"] and question.measure:
            return Match(among)
        found = resolver.match(names, target, among)
        if "heating" in target.kinds and not (target.spelt or question.is_plural):
            found.ids = found.ids | self._heating(target, among)
        sensors = among & names.of_domains(SENSORS)
        is_named = resolver.places(names, target.terms)[2] or target.known.things
        if found.ids or question.asked & _SWITCHED or not (is_named and sensors):
            return found
        return Match(self._sensors_of(target, sensors))

    def _heating(self, target: Target, among: set[str]) -> set[str]:
        """A thermostat heats too, though only a radiator has the word in its name."""
        terms = tuple(t._replace(group="kind:thermostat") if t.kind else t for t in target.terms)
        found = resolver.match(self.names, replace(target, terms=terms), among).ids
        things = self.names.sorted(found - self.names.of_classes(["cooling"]))
        return {t.id for t in things if abilities.can_go(self.snapshot.state(t), "heat")}

    def _sensors_of(self, target: Target, sensors: set[str]) -> set[str]:
        """By the words of their names, or else by the device that they are named after."""
        names = self.names
        if target.terms and (found := resolver.with_words(names, target.terms, sensors)):
            return found
        devices = names.sorted(resolver.match(names, target, names.every - sensors).ids)
        wordings = filter(None, (self._own_words(device.name) for device in devices))
        return sensors & set().union(*map(names.things.with_all, wordings))

    def _own_words(self, name: str) -> set[str]:
        """The stems of the words of a name that tell which thing it is."""
        lexicon, found, at = self.names.lexicon, set[str](), 0
        words = [token.text for token in lexicon.tokens(name)]
        while at < len(words):
            entry, end = lexicon.longest(words, at)
            group = (entry and entry.group) or ""
            if group.startswith(("measure", "kind:sensor")) or (entry and entry.cues & _GENERAL):
                at = end
            else:
                found.add(lexicon.stem(words[at]))
                at += 1
        return found

    def _is_wide(self, target: Target) -> bool:
        """Whether it is about every thing that fits, and not about one of them."""
        question = self.question
        if target.without or target.cues & {"all", "everything"}:
            return True
        if question.manner == "which":
            return bool(question.states or question.bounds)
        return question.manner != "whether"

    def _narrowed(self, target: Target, found: Match) -> set[str]:
        ids, question, here = found.ids, self.question, self.names.in_room(self.speaker)
        if "here" in target.cues and self.speaker:
            # A thermostat serves the speaker from anywhere.
            if not (ids & here or question.measure in OF_THE_AIR):
                raise DeclinedError("unknown", "the speaker's room has none")
            ids = ids & here or ids
        is_one = len(ids) > 1 and not (self._is_wide(target) or target.is_plural)
        preferences = self._playing(found, here) if question.measure == "title" else []
        preferences += self._likeliest(target, found, here) if is_one else []
        for preferred in (some for applies, some in preferences if applies):
            ids = ids & preferred or ids
        if is_one and len(ids) > _MOST_TOLD and not (question.states or found.is_placed):
            raise DeclinedError("ambiguous", "more than one thing fits", self.names.sorted(ids))
        return ids

    def _playing(self, found: Match, here: set[str]) -> _Preferences:
        """A title is asked of what is playing, and first of what plays in the speaker's room."""
        question, things = self.question, self.names.sorted(found.ids)
        playing = {thing.id for thing in things if self.snapshot.state(thing).value == "playing"}
        is_open = question.is_plural or found.is_placed or "where" in question.cues
        return [(True, playing), (not is_open, playing & here)]

    def _likeliest(self, target: Target, found: Match, here: set[str]) -> _Preferences:
        """Where one thing is asked about and several fit: which may be meant, the surest first."""
        names, question, kinds = self.names, self.question, {*target.kinds}
        things = names.sorted(found.ids)
        # Where no plural shows, the door of the speaker's room must not answer for all the doors.
        may_be_all = not names.lexicon.wording.has_plurals and any(map(summary.is_way_in, things))
        is_far = found.floors or "everywhere" in target.cues or "total" in question.cues
        is_air = question.measure in OF_THE_AIR and not found.areas
        is_sensed = question.measure not in (None, "title") and not is_air
        return [
            *((True, resolver.with_words(names, [hint], found.ids)) for hint in question.hints),
            (kinds == {"thermostat"}, found.ids - names.of_classes(["cooling", "heating"])),
            (kinds.isdisjoint({"light", "heating", "cooling"}), {*target.spelt}),
            (not kinds and question.asked & {"open", "closed"}, names.entrances),
            (not (is_far or may_be_all), here),
            (not (found.is_placed or question.states), {*self.usual}),
            (is_air and (is_far or not found.ids & here), names.in_domain["climate"]),
            (is_sensed, {t.id for t in things if is_sensed and self._is_plain(t, target)}),
        ]

    def _is_plain(self, thing: Thing, target: Target) -> bool:
        """Whether a name of its says no more than the question did, besides where it is."""
        said = target.stems.union(*self.names.areas.wordings.get(thing.area or "", ()))
        names = (thing.name, *thing.aliases)
        return thing.kind == "climate" or any(self._own_words(name) <= said for name in names)
