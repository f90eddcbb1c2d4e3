"""A language's sentences, with things named so that a listener can tell them apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.commands.lexicon import Lexicon
from fullcount.core.home import Home, Thing
from fullcount.language import pack

# Nobody listens to a longer list.
_MOST_NAMED = 4


@dataclass(frozen=True)
class Phrasing:
    home: Home
    lexicon: Lexicon

    @property
    def _sentences(self) -> dict[str, str]:
        return (self.lexicon.pack or pack.default()).home.replies

    def has(self, key: str) -> bool:
        return key in self._sentences

    def say(self, key: str, **values: Any) -> str:
        """English stands in for a sentence that a pack lacks."""
        sentence = self._sentences.get(key) or pack.default().home.replies[key]
        return sentence.format(**values)

    def state(self, value: str) -> str:
        words = (self.lexicon.pack or pack.default()).home.states
        return words.get(value, value.replace("_", " "))

    def named(self, things: Sequence[Thing], is_whole: bool = False) -> str:
        """With `is_whole`, however many there are."""
        return self._listed(self._labels(things), "and", is_whole)

    def choices(self, things: Sequence[Thing]) -> str:
        """By room where that tells them apart, and else by name."""
        rooms = [self._room(thing) for thing in things]
        is_one_name = len({thing.name for thing in things}) == 1 and len(set(rooms)) == len(rooms)
        is_long = len(things) > _MOST_NAMED and len(set(rooms)) > 1
        is_by_room = len(things) > 1 and all(rooms) and (is_one_name or is_long)
        return self._listed([*dict.fromkeys(rooms)] if is_by_room else self._labels(things), "or")

    def _labels(self, things: Sequence[Thing]) -> list[str]:
        """Namesakes get their rooms, and if that is not enough, numbers."""
        names = Counter(thing.name for thing in things)
        labels = [
            f"{self._room(thing)} {thing.name}".strip() if names[thing.name] > 1 else thing.name
            for thing in things
        ]
        repeats, seen = Counter(labels), Counter[str]()
        for at, label in enumerate(labels):
            if repeats[label] > 1:
                seen[label] += 1
                labels[at] = f"{things[at].name} {seen[label]}"
        return labels

    def _room(self, thing: Thing) -> str:
        return self.home.area[thing.area].name if thing.area else ""

    def _listed(self, labels: list[str], joint: str, is_whole: bool = False) -> str:
        if len(labels) > _MOST_NAMED and not is_whole:
            rest = self.say("more", count=len(labels) - _MOST_NAMED + 1)
            labels = [*labels[: _MOST_NAMED - 1], rest]
        if len(labels) < 2 or not self.lexicon.pack:
            return ", ".join(labels)
        return self.say(joint, first=", ".join(labels[:-1]), last=labels[-1])
