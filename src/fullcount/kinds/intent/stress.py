"""Make hard cases from good commands, by changes whose right result needs no labelling.

Names are found here by plain search rather than by the feature's own reader, so that a fault in
that reader cannot hide from the test.
"""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.text import plain
from fullcount.language import data, pack
from fullcount.language.stress import StressWording

# Enough commands for each change to show a fault in one of a hundred, and still run in a moment.
_MOST_COMMANDS = 100


@dataclass(frozen=True, kw_only=True)
class Command:
    """A case that asks for one action, with what a kind knows of its words."""

    case: Case
    # All the names of the thing, the kind of thing and the room that it acts on.
    thing: Sequence[str] = ()
    kind: Sequence[str] = ()
    room: Sequence[str] = ()
    # Things that it could act on and does not.
    others: Sequence[str] = ()
    takes_room: bool = False
    # Whether added words could rightly become one of its values: free text, or a time.
    takes_text: bool = False
    takes_time: bool = False

    @property
    def text(self) -> str:
        return self.case.text.strip().rstrip(".!?")

    def find(self, names: Sequence[str]) -> re.Match[str] | None:
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.search(rf"(?<!\w)(?:{longest_first})s?(?!\w)", self.text, re.I) if names else None


@dataclass(frozen=True)
class Answers:
    """How a kind spells what is expected."""

    nothing: Any
    both: Callable[[Any, Any], Any]


def cases(
    commands: Sequence[Command], answers: Answers, language: str | None, known: Sequence[str]
) -> Iterator[Case]:
    """`known` is every name that the feature has. The same commands always give the same cases."""
    packs, found = pack.having("stress.toml"), pack.with_file("stress.toml", language)
    if found is None:
        raise InputError(f'--stress has no wording for "{language}"; it has: {", ".join(packs)}')
    chance = random.Random(0)
    chosen = sorted(chance.sample(range(len(commands)), min(len(commands), _MOST_COMMANDS)))
    changes = _Changes(
        data.read(found.folder / "stress.toml", StressWording), answers, known, chance
    )
    for command in (commands[at] for at in chosen):
        case, partner = command.case, commands[chance.choice(chosen)]
        made = [*changes.harmless(command), *changes.forbidding(command)]
        for number, (change, text, expected) in enumerate(
            [*made, *changes.paired(command, partner)]
        ):
            meta = {**case.meta, "change": change}
            yield Case(f"{case.id}.{number}", text, expected, meta, case.where)


# A change's name, the new text, and what is then expected.
_Made = Iterator[tuple[str, str, Any]]


class _Changes:
    def __init__(
        self, wording: StressWording, answers: Answers, known: Sequence[str], chance: random.Random
    ) -> None:
        self._wording, self._answers, self._chance = wording, answers, chance
        taken = {word for name in known for word in plain(name).split()}
        self._rooms, self._qualifiers = (
            [name for name in names if taken.isdisjoint(plain(name).split())]
            for names in (wording.rooms, wording.qualifiers)
        )

    def harmless(self, command: Command) -> _Made:
        """The command should still be carried out."""
        same = command.case.expected
        yield "unchanged", command.case.text, same
        if command.takes_text:
            return
        # Only between two plain words, as "7, 30" is another number.
        if gaps := [gap.start() for gap in re.finditer(r"(?<=[^\W\d]) (?=[^\W\d])", command.text)]:
            at, mark = self._chance.choice(gaps), self._chance.choice(",.")
            yield "stray punctuation", f"{command.text[:at]}{mark}{command.text[at:]}.", same
        yield "aside", self._filled(self._wording.asides, command), same
        if command.find(command.thing) and command.others:
            other = self._chance.choice(command.others).lower()
            yield "rejected thing", self._filled(self._wording.rejections, command, other), same

    def forbidding(self, command: Command) -> _Made:
        """Nothing should be done."""
        wording, nothing = self._wording, self._answers.nothing
        patterns: Mapping[str, Sequence[str]] = {
            "negation": wording.negations,
            "reported speech": wording.reports,
            "condition": () if command.takes_text else wording.conditions,
            "schedule": () if command.takes_text or command.takes_time else wording.schedules,
            "duration": () if command.takes_text or command.takes_time else wording.durations,
        }
        # After "it is dark, turn the light on", a word in front would negate only the remark.
        for change, options in patterns.items() if "," not in command.text else ():
            if options:
                yield change, self._filled(options, command), nothing
        thing, room = command.find(command.thing), command.find(command.room)
        if command.takes_room and self._rooms and not thing and not command.takes_text:
            unknown = self._chance.choice(self._rooms)
            added = self._filled([wording.in_room], command, unknown)
            yield "unknown room", _put(command, room, unknown) if room else added, nothing
        if (target := thing or command.find(command.kind)) and self._qualifiers:
            qualified = f"{self._chance.choice(self._qualifiers)} {target[0]}"
            yield "unknown word by the target", _put(command, target, qualified), nothing

    def paired(self, one: Command, other: Command) -> _Made:
        """Both should be carried out, whichever comes first."""
        things = [command.find(command.thing) for command in (one, other)]
        is_plain = not any(c.takes_text or "," in c.text for c in (one, other))
        if all(things) and one.thing != other.thing and is_plain:
            for a, b in ((one, other), (other, one)):
                both = self._answers.both(a.case.expected, b.case.expected)
                yield (
                    "two commands, in each order",
                    self._filled(self._wording.pairs, a, b.text),
                    both,
                )

    def _filled(self, patterns: Sequence[str], command: Command, other: str = "") -> str:
        return self._chance.choice(patterns).format(command=command.text, other=other)


def _put(command: Command, found: re.Match[str], words: str) -> str:
    return command.text[: found.start()] + words + command.text[found.end() :]
