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

    if name not in Stemmer.algorithms():
        raise ValueError(f'no stemmer is "{name}"; use one of {", ".join(Stemmer.algorithms())}')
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
    # The ending of a verb's form that gives no order by itself.
    inflected: Pattern = NEVER

    def __post_init__(self) -> None:
        if self.stemmer:
            _stemmer(self.stemmer)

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
    """What home.toml's cues do not tell of small words. These have no apostrophes."""

    # Words that `--stress` may add to a command though a name has them too.
    determiners: Words = NO_WORDS
    prepositions: Words = NO_WORDS
    # The conjunction that puts one command after another in time.
    then: Words = NO_WORDS
    # The ending that is a verb run into its subject.
    contraction: Pattern = NEVER
    # In an order, any word of a group may stand for another that the intent's examples use.
    synonyms: list[Words] = []


class Grammar(Table, frozen=True, kw_only=True):
    # Who wrote the file, and from what.
    source: str
    # Under a reason to decline: wording that is no plain order, though each word may be known.
    no_order: dict[str, Pattern] = {}
    words: FunctionWords = FunctionWords()
    names: Spelling = Spelling()
    numbers: Numbers = Numbers()
    clock: Clock = Clock()
    moods: Moods = Moods()
