"""A language's sentences, with things named so that a listener can tell them apart."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Any

from fullcount.commands.lexicon import Lexicon
from fullcount.core.errors import InputError
from fullcount.core.home import Home, Thing
from fullcount.core.text import fold, plain
from fullcount.language import pack
from fullcount.language.home import phrases

# Nobody listens to a longer list.
_MOST_NAMED = 4
_KEPT_SOUNDS = 5_000


@dataclass(frozen=True)
class Phrasing:
    home: Home
    lexicon: Lexicon

    @property
    def is_native(self) -> bool:
        """Whether the language has replies of its own."""
        return bool(self.lexicon.wording.replies)

    @property
    def _sentences(self) -> dict[str, str]:
        return self.lexicon.wording.replies or pack.default().home.replies

    def has(self, key: str) -> bool:
        return key in self._sentences

    def say(self, key: str, **values: Any) -> str:
        """English stands in for a sentence that a pack lacks."""
        sentence = self._sentences.get(key) or pack.default().home.replies[key]
        try:
            return sentence.format(**values)
        except (LookupError, ValueError) as error:
            file = (self.lexicon.pack or pack.default()).folder / "home.toml"
            given = ", ".join(f"{{{name}}}" for name in values) or "no values"
            raise InputError(f'{file}: the reply "{key}" may hold {given}') from error

    def state(self, value: str) -> str:
        words = (self.lexicon.pack or pack.default()).home.states
        return words.get(value, value.replace("_", " "))

    def dated(self, day: date) -> str:
        own = (self.lexicon.pack or pack.default()).questions
        names = own if own.weekdays else pack.default().questions
        weekday, month = names.weekdays[day.weekday()], names.months[day.month - 1]
        weekday, month = (next(phrases(written)) for written in (weekday, month))
        return self.say("date", weekday=weekday, day=day.day, month=month)

    def day(self, day: date, today: date) -> str:
        key = {0: "today", 1: "tomorrow"}.get((day - today).days)
        return self.say(key) if key else self.dated(day)

    def joined(self, words: Sequence[str]) -> str:
        """With spaces between them, unless the script has none."""
        return ("" if all(map(self._syllable, words)) else " ").join(words)

    def named(self, things: Sequence[Thing], is_whole: bool = False) -> str:
        """With `is_whole`, however many there are."""
        return self.listed(self.labels(things), "and", None if is_whole else _MOST_NAMED)

    def choices(self, things: Sequence[Thing]) -> str:
        """By room where that tells them apart, and else by name. No two sound the same."""
        rooms = [self._room(thing) for thing in things]
        heard = {self._sound(room): room for room in rooms}
        is_one_name = len({self._sound(thing.name) for thing in things}) == 1
        is_long = len(things) > _MOST_NAMED and len(heard) > 1
        is_by_room = all(rooms) and ((is_one_name and len(heard) == len(rooms) > 1) or is_long)
        labels = [*heard.values()] if is_by_room else self.labels(things)
        return self.listed(labels, "or", _MOST_NAMED)

    def labels(
        self, things: Sequence[Thing], in_home: bool = False, with_rooms: bool = False
    ) -> list[str]:
        """Things that sound alike get their rooms, and if that is not enough, numbers. With
        `in_home`, so does one that has a namesake anywhere."""
        sounds = Counter(self._sound(thing.name) for thing in things)
        names = Counter(thing.name for thing in self.home.things) if in_home and things else sounds

        def placed(thing: Thing) -> str:
            room = self._room(thing)
            is_shared = sounds[self._sound(thing.name)] > 1 or (in_home and names[thing.name] > 1)
            is_told = fold(room) in fold(thing.name)
            is_hinted = not {*plain(room).split()[:1]}.isdisjoint(plain(thing.name).split())
            is_wanted = is_shared or (with_rooms and not is_hinted)
            return f"{room} {thing.name}" if is_wanted and not is_told else thing.name

        labels = list(map(placed, things))
        heard = Counter(map(self._sound, labels))
        for at, label in enumerate(labels):
            if heard[self._sound(label)] > 1:
                numbered = (f"{things[at].name} {number}" for number in count(1))
                labels[at] = next(one for one in numbered if self._sound(one) not in heard)
                heard[self._sound(labels[at])] = 1
        return labels

    def listed(self, labels: list[str], joint: str, most: int | None) -> str:
        if most and len(labels) > most:
            labels = [*labels[: most - 1], self.say("more", count=len(labels) - most + 1)]
        if len(labels) < 2 or not self.is_native:
            return ", ".join(labels)
        return self.say(joint, first=", ".join(labels[:-1]), last=labels[-1])

    def _room(self, thing: Thing) -> str:
        return self.home.area[thing.area].name if thing.area else ""

    def _syllable(self, word: str) -> str | None:
        return self.lexicon.pack.syllable(word[:1]) if self.lexicon.pack else None

    def _sound(self, label: str) -> str:
        return _sound(label, self.lexicon)


@functools.lru_cache(_KEPT_SOUNDS)
def _sound(label: str, lexicon: Lexicon) -> str:
    """What is left of it without letter case, spaces, and the spelling of numbers and sounds."""
    words = (token.text for token in lexicon.tokens(label.replace("_", " ")))
    heard = ((lexicon.pack and lexicon.pack.syllable(word)) or word for word in words)
    return "".join(lexicon.sound(one) if one.isalpha() else f" {one} " for one in heard)
