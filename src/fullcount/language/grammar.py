"""How a language words commands: the keys of a pack's commands.toml."""

import re

from fullcount.language.clock import Clock
from fullcount.language.data import NEVER, NO_WORDS, Pattern, Table, Words
from fullcount.language.mood import Moods
from fullcount.language.numbers import Numbers

_FIRST_VOWEL = re.compile("[aeiou]")


class Spelling(Table, frozen=True, kw_only=True):
    """How one name may be written in several ways."""

    # Patterns with their replacements, applied in order.
    plurals: list[tuple[Pattern, str]] = []
    sounds: list[tuple[Pattern, str]] = []
    # What a recogniser writes for a digit that it takes for a word.
    heard_for_digits: dict[str, str] = {}

    def stem(self, word: str) -> str:
        for pattern, replacement in self.plurals:
            word = pattern.sub(replacement, word)
        return word

    def sound(self, word: str) -> str:
        """A rough key for how a word sounds: its first vowel and its consonants."""
        for pattern, replacement in self.sounds:
            word = pattern.sub(replacement, word)
        first = _FIRST_VOWEL.search(word)
        cut = first.end() if first else 0
        return word[:cut] + _FIRST_VOWEL.sub("", word[cut:])


class FunctionWords(Table, frozen=True, kw_only=True):
    # Words that open no command, though an example may start with them.
    not_verbs: Words = NO_WORDS
    determiners: Words = NO_WORDS
    # Words that bring in the reason for a command.
    reasons: Words = NO_WORDS
    # Words that may stand around a thing's name without adding a command.
    padding: Words = NO_WORDS
    # Words that lead from a thing to its place, and to a time.
    places: Words = NO_WORDS
    times: Words = NO_WORDS
    # Padding that is a command when it comes last: "fan on".
    particles: Words = NO_WORDS
    # A question that opens with one of these goes on with a bare verb only after a subordinator.
    closed_questions: Words = NO_WORDS
    subordinators: Words = NO_WORDS


class Grammar(Table, frozen=True, kw_only=True):
    # Who wrote the file, and from what.
    source: str
    # What stands between two commands, in the text as it was written.
    joint: Pattern = NEVER
    words: FunctionWords = FunctionWords()
    names: Spelling = Spelling()
    numbers: Numbers = Numbers()
    clock: Clock = Clock()
    moods: Moods = Moods()
