"""Pick the things that a question is about: those that its words fit, and that can answer it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from fullcount.commands import resolver
from fullcount.commands.resolver import Match
from fullcount.commands.target import Description, Target
from fullcount.core.home import Snapshot, Thing
from fullcount.kinds.home import abilities, groups
from fullcount.kinds.home.frame import DeclinedError, ForeignError, Question
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import findings
from fullcount.kinds.home.questions.able import Able
from fullcount.kinds.home.questions.facts import OF_THE_AIR, SENSORS
from fullcount.kinds.home.questions.words import is_measure

_HOLDERS = {"weather": "weather", "list": "todo", "calendar": "calendar"}
_SWITCHED = frozenset({"on", "off", "open", "closed", "locked", "unlocked"})
# In a sensor's name, a word with one of these cues does not tell which thing it is for.
_GENERAL = frozenset({"total", "everywhere", "filler", "now", "article", "glue"})
# More things than this are not all told where only one was asked about.
_MOST_TOLD = 6


@dataclass(frozen=True)
class Picker:
    # The names for questions.
    names: HouseNames
    snapshot: Snapshot
    question: Question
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
                if not (left_out := resolver.left_out(self.names, some, found.ids)):
                    raise DeclinedError("unknown", "what is to be left out is not known")
                found.ids = found.ids - left_out
            picked += self.names.sorted(self._narrowed(one, found))
        if not (things := groups.members(self.snapshot, picked)):
            raise DeclinedError("unknown", "nothing is left to tell of")
        if self._able.is_timed() and not all(map(self._able.tells_when, things)):
            raise DeclinedError("unsupported", "only the present is known", reply="only_now")
        return things

    @property
    def _able(self) -> Able:
        return Able(self.names, self.snapshot, self.question)

    def _holders(self, target: Target) -> set[str]:
        """The lists, calendars or forecast that are named, or else the usual one, or else all."""
        question, names = self.question, self.names
        every = names.of_domains([_HOLDERS[question.topic]])
        if not every and question.topic == "weather":
            raise ForeignError("the home has no weather")
        if not every:
            raise DeclinedError("unknown", "the home has none", reply=f"no_{question.topic}")
        every = every.intersection(target.known.things) or every
        each = [resolver.with_words(names, [term], every) for term in target.terms]
        named = set.intersection(every, *each) or set().union(*each)
        if question.topic != "list":
            is_one = question.topic == "weather"
            return named & self._able.weather() or {min(named)} if is_one else named
        if target.terms:
            sizes = {one: min(map(len, names.things.wordings[one])) for one in named}
            return {one for one in named if sizes[one] == min(sizes.values())}
        if question.is_plural or question.is_search:
            return named
        named = named.intersection(self.usual) or named
        if len(named) > findings.MOST_LISTS and not question.words:
            raise DeclinedError("ambiguous", "the home has several lists", names.sorted(named))
        return named

    def _found(self, target: Target) -> Match:
        names, measure, is_wide = self.names, self.question.measure, self._is_wide(target)
        if target.is_empty and target.cues == {"it"} and not (measure or is_wide):
            raise DeclinedError("ambiguous", "no thing has been spoken of")
        sensors = self._able.sensors(measure) if measure else set()
        if not is_wide and (found := resolver.match(names, target, sensors & target.spelt)).ids:
            return found
        ignored = {f"measure:{measure}", "kind:sensor"} if measure else set[str]()
        terms = tuple(term for term in target.terms if term.group not in ignored)
        bare = replace(target, terms=terms, cues=target.cues.union(["all"] * is_wide))
        # "It" is the last thing that was spoken of only if that can answer.
        for one in [bare] if terms else [bare, replace(bare, known=Description())]:
            for among in filter(None, self._able.tiers(one)):
                if (found := self._match(one, among)).ids:
                    return found
        # The word for the measure may be part of the name of something else.
        every, is_part = {*names.home.thing}, terms and any(map(is_measure, target.terms))
        if is_part and (found := resolver.match(names, target, every - sensors)).ids:
            return found
        if measure and (not terms or resolver.match(names, bare, every).ids):
            raise DeclinedError("unknown", f"nothing there gives its {measure}", reply="no_reading")
        raise DeclinedError("unknown", "nothing in the home fits the question")

    def _match(self, target: Target, among: set[str]) -> Match:
        names, question = self.names, self.question
        if among <= names.in_domain["weather"] and question.measure:
            return Match(among)
        found = resolver.match(names, target, among)
        if "heating" in target.kinds and not (target.spelt or question.is_plural):
            found.ids = found.ids | self._heating(target, among)
        if not found.ids and target.kinds:
            found = self._by_rooms_words(target, among)
        is_named = resolver.places(names, target.terms)[2] or target.known.things
        if found.ids or question.asked & _SWITCHED or not is_named:
            return found
        return Match(self._sensors_of(target, among & names.of_domains(SENSORS)))

    def _by_rooms_words(self, target: Target, among: set[str]) -> Match:
        """Each word may be one of the thing's name or of its room's, as an owner's often is."""
        names, kinds = self.names, tuple(term for term in target.terms if term.kind)
        for term in (term for term in target.terms if not term.kind):
            rooms = names.in_places(names.areas.with_all(term.stems))
            among = resolver.with_words(names, [term], among) | among & rooms
        return resolver.match(names, replace(target, terms=kinds), among)

    def _heating(self, target: Target, among: set[str]) -> set[str]:
        """A thermostat heats too, though only a radiator has the word in its name."""
        terms = tuple(t._replace(group="kind:thermostat") if t.kind else t for t in target.terms)
        found = resolver.match(self.names, replace(target, terms=terms), among).ids
        things = self.names.sorted(found - self.names.of_classes(["cooling"]))
        return {t.id for t in things if abilities.can_go(self.snapshot.state(t), "heat")}

    def _sensors_of(self, target: Target, sensors: set[str]) -> set[str]:
        """By the words of their names, or else by the device that they are named after."""
        names = self.names
        # Water is a word for a valve, and is also what a tank holds.
        terms = [term for term in target.terms if term.kind != "valve"]
        if not sensors or (terms and (found := resolver.with_words(names, terms, sensors))):
            return sensors and found
        devices = names.sorted(resolver.match(names, target, {*names.home.thing} - sensors).ids)
        wordings = filter(None, (self._telling(device.name) for device in devices))
        return sensors & set().union(*map(names.things.with_all, wordings))

    def _telling(self, name: str) -> set[str]:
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
        is_so = bool(question.states or question.bounds)
        if target.without or target.cues & {"all", "everything"}:
            return True
        if question.manner in ("which", "count"):
            return is_so or (question.manner == "count" and not question.measure)
        return question.manner != "whether"

    def _narrowed(self, target: Target, found: Match) -> set[str]:
        ids, names, question = found.ids, self.names, self.question
        here = names.in_places([self.speaker] if self.speaker else [])
        if question.measure == "title":
            states = self.snapshot.state
            playing = {t.id for t in names.sorted(ids) if states(t).value == "playing"}
            is_open = question.is_plural or found.is_placed or target.cues - {"it", "here"}
            ids = (
                (set() if is_open or "where" in question.cues else playing & here) or playing or ids
            )
        if "here" in target.cues and self.speaker and not found.is_placed:
            # A thermostat serves the speaker from anywhere.
            if not (ids & here or question.measure in OF_THE_AIR):
                raise DeclinedError("unknown", "the speaker's room has none")
            ids = ids & here or ids
        if len(ids) < 2 or self._is_wide(target) or any(t.is_plural for t in target.terms):
            return ids
        for preferred in self._preferences(target, found, here):
            ids = ids & preferred or ids
        is_spread = len({thing.area for thing in names.sorted(ids)}) > 1
        if question.measure not in (None, "title", *(OF_THE_AIR if is_spread else ())):
            ids = {thing.id for thing in names.sorted(ids) if self._is_plain(thing, target)} or ids
        is_told = question.states or question.measure in OF_THE_AIR or found.is_placed
        if len(ids) > _MOST_TOLD and not is_told:
            raise DeclinedError("ambiguous", "more than one thing fits", names.sorted(ids))
        return ids

    def _preferences(self, target: Target, found: Match, here: set[str]) -> list[set[str]]:
        """Where one thing is asked about and several fit: which may be meant, the surest first."""
        names, question, kinds = self.names, self.question, target.kinds
        # Where no plural shows, the door of the speaker's room must not answer for all the doors.
        may_be_all = not names.lexicon.wording.has_plurals
        may_be_all &= any(map(findings.is_way_in, names.sorted(found.ids)))
        is_far = found.floors or "everywhere" in target.cues or "total" in question.cues
        is_air = question.measure in OF_THE_AIR and not found.areas
        table = (
            *((True, resolver.with_words(names, [hint], found.ids)) for hint in question.hints),
            (
                kinds == ["thermostat"] and not found.is_placed,
                found.ids - names.of_classes(["cooling", "heating"]),
            ),
            (not {"light", "heating", "cooling"} >= {*kinds} or not kinds, {*target.spelt}),
            (not kinds and question.asked & {"open", "closed"}, names.entrances),
            (not (is_far or may_be_all), here),
            (not (found.is_placed or question.states), {*self.usual}),
            (is_air and (is_far or not found.ids & here), names.in_domain["climate"]),
        )
        return [ids for applies, ids in table if applies]

    def _is_plain(self, thing: Thing, target: Target) -> bool:
        """Whether a name of its says no more than the question did, besides where it is."""
        said = {stem for term in target.terms for stem in term.stems}
        said |= self.names.areas.wordings[thing.area][0] if thing.area else set()
        names = (thing.name, *thing.aliases)
        return thing.kind == "climate" or any(self._telling(name) <= said for name in names)
