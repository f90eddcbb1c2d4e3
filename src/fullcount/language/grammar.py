"""How a language words commands: the keys of a pack's commands.toml."""

import functools
import re
from collections.abc import Callable

from fullcount.language.clock import Clock
from fullcount.language.data import NEVER, NO_WORDS, Pattern, Table, Words
from fullcount.language.mood import Moods
from fullcount.language.numbers import Numbers

_FIRST_VOWEL = re.compile("[aeiou]")


@functools.cache
def _stemmer(name: str) -> Callable[[str], str]:
    import Stemmer

    stem: Callable[[str], str] = Stemmer.Stemmer(name, 0).stemWord
    return stem


class Spelling(Table, frozen=True, kw_only=True):
    """How one name may be written in several ways."""

    # Patterns with their replacements, applied in order.
    plurals: list[tuple[Pattern, str]] = []
    # For a language that inflects names: a Snowball stemmer's name, or endings to take off. The
    # stem then no longer tells a plural, so `plural` has to.
    stemmer: str = ""
    endings: list[tuple[Pattern, str]] = []
    plural: Pattern = NEVER
    sounds: list[tuple[Pattern, str]] = []
    # What a recogniser writes for a digit that it takes for a word.
    heard_for_digits: dict[str, str] = {}

    # Within a name, these words count as others, or as none: "lamp number two" is "second lamp".
    same_words: dict[str, str] = {}
    # Each way to undo a verb's form in "would you mind turning".
    gerunds: list[tuple[Pattern, str]] = []
    # The same for "get it turned on", and for "it turns on".
    participles: list[tuple[Pattern, str]] = []
    third_person: list[tuple[Pattern, str]] = []

    def stem(self, word: str) -> str:
        word = _stemmer(self.stemmer)(word) if self.stemmer else word
        for pattern, replacement in (*self.plurals, *self.endings):
            word = pattern.sub(replacement, word)
        return word

    def is_plural(self, word: str) -> bool:
        has_ending = any(pattern.search(word) for pattern, _ in self.plurals) and "'" not in word
        return has_ending or bool(self.plural.search(word))

    def sound(self, word: str) -> str:
        """A rough key for how a word sounds: its first vowel and its consonants."""
        for pattern, replacement in self.sounds:
            word = pattern.sub(replacement, word)
        first = _FIRST_VOWEL.search(word)
        cut = first.end() if first else 0
        return word[:cut] + _FIRST_VOWEL.sub("", word[cut:])


class FunctionWords(Table, frozen=True, kw_only=True):
    """Closed classes of words, without their apostrophes."""

    determiners: Words = NO_WORDS
    # The determiners that ask for an amount of something, not for a thing.
    amounts: Words = NO_WORDS
    # Words for every one of a kind.
    quantifiers: Words = NO_WORDS
    # Words that stand for a thing already named, and for the speaker.
    pronouns: Words = NO_WORDS
    speakers: Words = NO_WORDS
    # Those that lead to a target or a value, and add nothing else; and those that lead to a room.
    prepositions: Words = NO_WORDS
    places: Words = NO_WORDS
    # Verbs that leave the meaning to a particle or a value: "turn", "put".
    light_verbs: Words = NO_WORDS
    particles: Words = NO_WORDS
    # The "of" of "some of the lamps", and the "get" of "get it started".
    partitives: Words = NO_WORDS
    causatives: Words = NO_WORDS
    # The particles that can turn an order into its opposite.
    contraries: Words = NO_WORDS
    # The last word of "leave it alone".
    untouched: Words = NO_WORDS
    # Words that join two commands, that lead from a reason to a command, and that offer a choice.
    conjunctions: Words = NO_WORDS
    so: Words = NO_WORDS
    alternatives: Words = NO_WORDS
    # The conjunction that puts one command after another in time.
    then: Words = NO_WORDS
    # Words that open a clause of its own: "because", "I".
    openers: Words = NO_WORDS
    # Finite verbs that show a clause, and the ending that is one of them run into its subject.
    auxiliaries: Words = NO_WORDS
    contraction: Pattern = NEVER
    negations: Words = NO_WORDS
    # After one of these, a verb is no order: "he can", "wants to".
    governing: Words = NO_WORDS
    # Words that name a time, and those for a short length of it.
    times: Words = NO_WORDS
    moments: Words = NO_WORDS
    # A question that opens with one of these does not go on with a bare verb.
    closed_questions: Words = NO_WORDS
    synonyms: list[Words] = []


class Phrases(Table, frozen=True, kw_only=True):
    """Patterns over words without their apostrophes."""

    # The forms of asking that say nothing of what is asked: "could you", "please".
    courtesy: Pattern = NEVER
    # Conjunctions of several words.
    joint: Pattern = NEVER
    # The speaker's room, and the whole home.
    here: Pattern = NEVER
    everywhere: Pattern = NEVER
    # What comes before a thing that is not meant: "instead of"; or before a whole command that is
    # not: "don't". `resuming` then brings in the one that is.
    rejecting: Pattern = NEVER
    forbidding: Pattern = NEVER
    resuming: Words = NO_WORDS
    # Under a reason to decline: wording that is no plain order, though each word may be known.
    no_order: dict[str, Pattern] = {}
    # An aside with this in it has to be clearly harmless.
    suspect: Pattern = NEVER


class Grammar(Table, frozen=True, kw_only=True):
    # Who wrote the file, and from what.
    source: str
    phrases: Phrases = Phrases()
    words: FunctionWords = FunctionWords()
    names: Spelling = Spelling()
    numbers: Numbers = Numbers()
    clock: Clock = Clock()
    moods: Moods = Moods()
