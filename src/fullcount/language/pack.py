"""Find the pack for a language. docs/languages.md says how to add one."""

import functools
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from fullcount import language
from fullcount.core.text import words
from fullcount.language import data
from fullcount.language.asides import Sample, read_samples
from fullcount.language.grammar import Grammar
from fullcount.language.home import HomeWording, QuestionWording
from fullcount.language.rules import RuleWording

DEFAULT = "en"


class Pack:
    """A folder of data files. Where it needs code, its __init__.py sets `PACK` to a subclass."""

    def __init__(self, folder: Path) -> None:
        self.code, self.folder = folder.name.replace("_", "-"), folder

    @functools.cached_property
    def rules(self) -> RuleWording:
        return data.read(self.folder / "rules.toml", RuleWording)

    @functools.cached_property
    def talk(self) -> list[str]:
        """Sentences of ordinary talk, against which a watcher's rules are measured."""
        if not (path := self.folder / "talk.txt").exists():
            return default().talk
        lines = path.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    @functools.cached_property
    def grammar(self) -> Grammar:
        return data.read(self.folder / "commands.toml", Grammar)

    @functools.cached_property
    def home(self) -> HomeWording:
        return data.read(self.folder / "home.toml", HomeWording)

    @functools.cached_property
    def questions(self) -> QuestionWording:
        path = self.folder / "questions.toml"
        return data.read(path, QuestionWording) if path.exists() else QuestionWording()

    @functools.cached_property
    def asides(self) -> list[Sample]:
        path = self.folder / "asides.toml"
        return read_samples(path) if path.exists() else []

    @functools.cached_property
    def known_words(self) -> frozenset[str]:
        """Ordinary words of the language, as far as the pack has them."""
        return frozenset(word.text for sample in self.asides for word in words(sample.text))

    def one_script(self, text: str) -> str:
        """`text` in one script, a character for a character, if the language has several."""
        return text

    def in_digits(self, text: str) -> str:
        """`text` with the numbers that are spelt in this language written in digits."""
        return text

    def syllable(self, word: str) -> str | None:
        """How a word is said, in a language whose script does not show it."""
        return None

    def act_claim(self, clause: str, form: str) -> str:
        """A clause about the speaker, such as "I promise a date", in one of the claims' forms."""
        return form.format(clause.removeprefix(self.rules.speaker))

    def topic_claim(self, topic: str) -> str:
        return self.rules.claims.topic.format(topic)

    def exception_claim(self, exception: str) -> str:
        return self.rules.claims.exception.format(exception)

    def exception_as_act(self, exception: str) -> str:
        """The exception as something that the speaker does, if it can be put so."""
        return self.exception_claim(exception)


class StandIn(Pack):
    """The default pack, reading commands in a language of which only the negations are known."""

    def __init__(self, negation: data.Pattern) -> None:
        super().__init__(default().folder)
        own = default().grammar
        negated = rf"(?<!\S)(?:{negation.pattern})(?!\S)|{own.moods.negated.pattern}"
        # A word that only leads in to an English request may negate one in this language.
        moods = replace(own.moods, negated=re.compile(negated), lead_in=data.NEVER)
        self.grammar = replace(own, moods=moods)


def fallbacks(code: str) -> Iterator[str]:
    """The code, then each wider one: "zh_Hant-TW" gives "zh-hant-tw", "zh-hant" and "zh"."""
    parts = code.lower().replace("_", "-").split("-")
    return ("-".join(parts[:count]) for count in range(len(parts), 0, -1))


@functools.cache
def having(file: str) -> dict[str, Pack]:
    """The packs that have this data file, by their codes."""
    found = (path.parent for root in language.__path__ for path in Path(root).glob(f"*/{file}"))
    return {pack.code: pack for pack in map(_opened, sorted(found, key=lambda path: path.name))}


def for_commands(code: str | None) -> Pack | None:
    """The pack that reads commands in this language, if there is one."""
    return with_file("commands.toml", code)


def for_negations(code: str | None) -> Pack | None:
    """The language's own pack, or a stand-in. None if nothing could tell "do" from "do not"."""
    if own := for_commands(code):
        return own
    known = _negations()
    return next((_stand_in(known[one]) for one in fallbacks(code or DEFAULT) if one in known), None)


def with_file(file: str, code: str | None) -> Pack | None:
    packs = having(file)
    return next((packs[one] for one in fallbacks(code or DEFAULT) if one in packs), None)


def default() -> Pack:
    return having("commands.toml")[DEFAULT]


def for_rules() -> list[Pack]:
    return list(having("rules.toml").values())


def of_rule(text: str) -> Pack:
    """The pack for the language that a rule, or a part of one, is written in."""
    told = (pack for pack in for_rules() if pack.rules.telltale.search(text))
    return next(told, default())


_stand_in = functools.cache(StandIn)


@functools.cache
def _negations() -> dict[str, data.Pattern]:
    return data.read(Path(__file__).with_name("negations.toml"), dict[str, data.Pattern])


@functools.cache
def _opened(folder: Path) -> Pack:
    if not (folder / "__init__.py").exists():
        return Pack(folder)
    own: type[Pack] = import_module(f"{language.__name__}.{folder.name}").PACK
    return own(folder)
