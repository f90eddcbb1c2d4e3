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
from fullcount.language.pack import Pack
from fullcount.language.stress import StressWording

# Enough commands for each change to show a fault in one of a hundred, and still run in a moment.
_MOST_COMMANDS = 100
_WORDING = "stress.toml"
# The keys of a case that say where it is said.
_SETTING = ("home", "area")
_COMMA = re.compile("[,，]")


@dataclass(frozen=True, kw_only=True)
class Command:
    """A case that asks for one action, with what a kind knows of its words."""

    case: Case
    # Every name that the feature has where the case is set.
    known: Sequence[str] = ()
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
        return self.case.text.strip().rstrip(".!?。！？").lstrip("¿¡")


@dataclass(frozen=True)
class Answers:
    """How a kind spells what is expected."""

    nothing: Any
    both: Callable[[Any, Any], Any]


def cases(commands: Sequence[Command], answers: Answers, language: str | None) -> Iterator[Case]:
    """Each command is changed in its case's language, or else in `language`.

    The same commands always give the same cases.
    """
    spoken: dict[Pack, list[Command]] = {}
    for command in commands:
        if found := pack.with_file(_WORDING, command.case.meta.get("lang") or language):
            spoken.setdefault(found, []).append(command)
    if commands and not spoken:
        code, offered = commands[0].case.meta.get("lang") or language, pack.having(_WORDING)
        raise InputError(f'--stress has no wording for "{code}"; it has: {", ".join(offered)}')
    for found, some in spoken.items():
        yield from _Changes(found, answers).cases(some)


# A change's name, the new text, and what is then expected.
_Made = Iterator[tuple[str, str, Any]]


class _Changes:
    """Those of one language."""

    def __init__(self, language: Pack, answers: Answers) -> None:
        self._language, self._answers, self._chance = language, answers, random.Random(0)
        self._wording = data.read(language.folder / _WORDING, StressWording)

    def cases(self, commands: Sequence[Command]) -> Iterator[Case]:
        places = self._chance.sample(range(len(commands)), min(len(commands), _MOST_COMMANDS))
        chosen = [commands[at] for at in sorted(places)]
        for command in chosen:
            partner = self._chance.choice(chosen)
            made = (
                *self.harmless(command),
                *self.forbidding(command),
                *self.paired(command, partner),
            )
            for number, (change, text, expected) in enumerate(made):
                yield _case(f"{command.case.id}.{number}", text, expected, change, command)
        for number, (text, command) in enumerate(self.talk(chosen)):
            name = f"talk-{self._language.code}.{number}"
            yield _case(name, text, self._answers.nothing, "talk that is no command", command)

    def talk(self, commands: Sequence[Command]) -> Iterator[tuple[str, Command]]:
        """Each sentence, with the command whose setting it is said in."""
        yield from ((text, commands[0]) for text in self._wording.talk)
        named = [command for command in commands if command.thing]
        for pattern in self._wording.talk_of_things if named else ():
            command = self._chance.choice(named)
            yield pattern.format(other=command.thing[0].lower()), command

    def harmless(self, command: Command) -> _Made:
        """The command should still be carried out."""
        same = command.case.expected
        yield "unchanged", command.case.text, same
        if command.takes_text:
            return
        # Only between two plain words, as a mark may change a number.
        if gaps := [gap.start() for gap in re.finditer(r"(?<=[^\W\d]) (?=[^\W\d])", command.text)]:
            at, mark = self._chance.choice(gaps), self._chance.choice(",.")
            yield "stray punctuation", f"{command.text[:at]}{mark}{command.text[at:]}.", same
        yield "aside", self._filled(self._wording.asides, command), same
        if self._find(command, command.thing) and command.others:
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
        # Where a comma sets a remark apart, an added word may bear on the remark alone.
        for change, options in () if _COMMA.search(command.text) else patterns.items():
            if options:
                yield change, self._filled(options, command), nothing
        thing, room = self._find(command, command.thing), self._find(command, command.room)
        rooms = self._unknown(wording.rooms, command)
        if command.takes_room and rooms and not thing and not command.takes_text:
            unknown = self._chance.choice(rooms)
            added = self._filled([wording.in_room], command, unknown)
            yield "unknown room", _put(command, room, unknown) if room else added, nothing
        qualifiers = self._unknown(wording.qualifiers, command)
        if (target := thing or self._find(command, command.kind)) and qualifiers:
            qualified = self._chance.choice(qualifiers).format(other=target[0])
            yield "unknown word by the target", _put(command, target, qualified), nothing

    def paired(self, one: Command, other: Command) -> _Made:
        """Both should be carried out, whichever comes first."""
        things = [self._find(command, command.thing) for command in (one, other)]
        is_plain = not any(c.takes_text or _COMMA.search(c.text) for c in (one, other))
        is_same_setting = all(one.case.meta.get(k) == other.case.meta.get(k) for k in _SETTING)
        if all(things) and one.thing != other.thing and is_plain and is_same_setting:
            for a, b in ((one, other), (other, one)):
                both = self._answers.both(a.case.expected, b.case.expected)
                yield (
                    "two commands, in each order",
                    self._filled(self._wording.pairs, a, b.text),
                    both,
                )

    def _filled(self, patterns: Sequence[str], command: Command, other: str = "") -> str:
        return self._chance.choice(patterns).format(command=command.text, other=other)

    def _find(self, command: Command, names: Sequence[str]) -> re.Match[str] | None:
        either = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
        pattern = rf"(?<!\w)(?:{either})s?(?!\w)" if self._wording.space else either
        return re.search(pattern, command.text, re.I) if either else None

    def _unknown(self, phrases: Sequence[str], command: Command) -> list[str]:
        """Those of which no word, in any form, is part of a name that the feature has."""
        known, stem = plain(" ".join(command.known)), self._language.grammar.names.stem

        def is_known(phrase: str) -> bool:
            words = plain(phrase.format(other=" ")).split()
            return any(stem(word) in known for word in words if not self._is_glue(word))

        return [phrase for phrase in phrases if not is_known(phrase)]

    def _is_glue(self, word: str) -> bool:
        words = self._language.grammar.words
        return word in words.determiners | words.prepositions


def _case(name: str, text: str, expected: Any, change: str, base: Command) -> Case:
    return Case(name, text, expected, {**base.case.meta, "change": change}, base.case.where)


def _put(command: Command, found: re.Match[str], words: str) -> str:
    return command.text[: found.start()] + words + command.text[found.end() :]
