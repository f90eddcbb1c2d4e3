"""A language's phrases for a house, ready to be looked up word by word."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from fullcount.commands import cues
from fullcount.core.errors import InputError
from fullcount.core.text import unaccented
from fullcount.language import pack
from fullcount.language.clock import Clock
from fullcount.language.grammar import Grammar
from fullcount.language.home import HomeWording, phrases
from fullcount.language.numbers import Token
from fullcount.language.pack import Pack

# The groups of the phrases for the lower floor and the upper one.
STOREYS = ("storey:0", "storey:1")
# The group of the first of a pack's appliances.
COFFEE = "appliance:0"
_KEPT_WORDS, _KEPT_LEXICONS = 20_000, 16
# Shorter parts of a compound turn up in other words by chance.
_SHORTEST_PART = 3

# Each word for a kind, with that kind.
Kinds = tuple[tuple[str, str], ...]


@dataclass
class Entry:
    """A phrase, or the start of some."""

    cues: frozenset[str] = frozenset()
    # The group of names that it is one of, such as "room:3" or "kind:tv".
    group: str | None = None
    # Further groups that a name with this phrase belongs to: a master bedroom is a bedroom.
    wider: tuple[str, ...] = ()
    following: dict[str, "Entry"] = field(default_factory=dict)


class Lexicon:
    def __init__(
        self,
        language: Pack | None,
        commands: Pack | None,
        kinds: Kinds | None = None,
        wording: HomeWording | None = None,
    ) -> None:
        """With no pack for a home, it only cuts a text into words and finds their stems.

        `kinds` are a feature's own words for kinds of thing, and `wording` is all the phrases.
        Each takes the place of the pack's.
        """
        self.pack = language
        self.grammar = commands.grammar if commands else Grammar(source="")
        self.wording = wording or (language.home if language else HomeWording(source=""))
        self._root, self._prefixes = Entry(), set[str]()
        # The pack's words, under their spelling without accents.
        self._spellings: dict[str, list[str]] = {}
        self._inflected: dict[str, list[str]] = {}
        # The words that name a kind of thing, and so may be misheard.
        self.nouns: set[str] = set()
        cached = functools.lru_cache(_KEPT_WORDS)
        self.key, self.stem, self._forms = cached(self._key), cached(self._stem), cached(self._all)
        self.sound = cached(lambda word: self.grammar.names.sound(unaccented(word)))
        self._bare_tokens = cached(self._tokens_of_word)
        self._phrases: dict[str, Entry] = {}
        self._fill_cues()
        self._fill_groups()
        # The group of the places and things that are out of doors, in a lexicon for questions.
        self.outdoors = [*map(self._fill_covering, self.wording.covering), None][0]
        if kinds is not None:
            self._take_kinds(kinds)
        self._phrases.clear()
        self._forms.cache_clear()
        self.parts = cached(self._parts)
        self.front = [self.stem(word) for word in self.wording.front]
        self.garage = [self.stem(word) for word in self.wording.garage]
        # The last words of the phrases for "here", such as the "room" of "this room".
        here = phrases(self.wording.cues.get("here", ""))
        self.any_room = {self.stem(phrase.split()[-1]) for phrase in here}

    @functools.cached_property
    def asking(self) -> "Lexicon":
        """For questions, in which many words mean something else than in an order."""
        assert self.pack
        wording = self.pack.questions.over(self.wording, cues.NOT_IN_QUESTIONS)
        own = Lexicon(self.pack, pack.for_commands(self.pack.code), wording=wording)
        # No question is about a length of time, and "twenty second" is a day of the month.
        own.grammar = msgspec.structs.replace(own.grammar, clock=Clock())
        return own

    def tokens(self, text: str) -> list[Token]:
        found = self.grammar.numbers.tokens(self.pack.one_script(text) if self.pack else text)
        return [p for t in found for p in self._cut(t)] if self.wording.compounds else found

    def stems(self, text: str) -> set[str]:
        return {self.stem(token.text) for token in self.tokens(text)}

    def longest(self, words: Sequence[str], start: int) -> tuple[Entry | None, int]:
        """The longest phrase that starts at this word, and where it ends."""
        best: tuple[Entry | None, int] = None, start
        entries = [self._root]
        for at in range(start, len(words)):
            forms = self._forms(words[at])
            entries = [e.following[form] for e in entries for form in forms if form in e.following]
            if not entries:
                break
            if found := next((e for e in entries if e.cues or e.group), None):
                best = found, at + 1
        return best

    def entry(self, word: str) -> Entry | None:
        return self.longest([word], 0)[0]

    def meanings(self, name: str) -> Iterator[str]:
        """What each phrase of a name says about doors: its group, or "open", "unlock", "garage" or
        "opener". An unknown word is "?", unless it is two such words written as one."""
        words, at = [token.text for token in self.tokens(name)], 0
        while at < len(words):
            entry, end = self.longest(words, at)
            if entry and end > at + 1:
                yield from [entry.group] if entry.group else entry.cues & {"open", "unlock"}
            else:
                word, cuts = words[at], range(_SHORTEST_PART, len(words[at]) - _SHORTEST_PART + 1)
                halves = ({*map(self._meaning, (word[:cut], word[cut:]))} for cut in cuts)
                joined = (both for both in halves if not both & {"?", ""})
                yield from next(joined, {"?"}) if (own := self._meaning(word)) == "?" else [own]
            at = max(end, at + 1)

    def _meaning(self, word: str) -> str:
        entry = self.entry(word)
        if word in self.wording.openers or self.stem(word) in self.garage:
            return "opener" if word in self.wording.openers else "garage"
        if entry:
            return entry.group or min(entry.cues & {"open", "unlock"}, default="")
        return "?" if word.isalpha() else ""

    def _key(self, word: str) -> str:
        return unaccented(self.grammar.moods.bare(word))

    def _stem(self, word: str) -> str:
        names = self.grammar.names
        stem = unaccented(names.stem(word)).replace("'", "")
        # An ordinal stands for its number, as names have digits where people say ordinals.
        same = names.same_words.get(word) or names.same_words.get(stem, "")
        return same if same.isdigit() else stem

    def _all(self, word: str) -> list[str]:
        """The ways in which the pack may have written this word, the most exact first.

        Accents count only where the pack has both spellings. A colour is known by its stem too,
        but no verb is, as its ending may make a report of an order.
        """
        key, exact = self.key(word), self.grammar.moods.bare(word)
        spellings = sorted(self._spellings.get(key, ()), key=lambda one: one != exact)
        starts = (key[:size] + "*" for size in range(len(key), 0, -1))
        inflected = self._inflected.get(self.stem(word), ())
        return [*spellings, *(start for start in starts if start in self._prefixes), *inflected]

    def _cut(self, token: Token) -> list[Token]:
        if token.value is not None or len(parts := self.parts(token.text)) == 1:
            return [token]
        middle = min(token.start + len(parts[0]), token.end)
        return [Token(parts[0], token.start, middle), Token(parts[1], middle, token.end)]

    def _parts(self, word: str) -> tuple[str, ...]:
        """A compound, cut before the noun that ends it."""
        if self._root.following.keys().isdisjoint(self._spellings.get(self.key(word), ())):
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
                last = self.entry(word[cut:])
                is_kind = last and (last.group or "").startswith(("kind", "measure"))
                if last and (is_kind or last.cues & {*cues.ATTRIBUTES, "timer"}):
                    return word[:cut], word[cut:]
        return (word,)

    def _fill_cues(self) -> None:
        for written, some in self.wording.cues.items():
            named = frozenset(written.split())
            kind = cues.value_of(named, "kind")
            if self.pack and (problem := next(filter(None, map(cues.problem, named)), None)):
                file = "home.toml" if written in self.pack.home.cues else "questions.toml"
                raise InputError(f'{self.pack.folder / file}: [cues] "{written}": {problem}')
            for phrase in phrases(some):
                entry = self._add(phrase)
                entry.cues = named - {f"kind:{kind}"}
                if cues.value_of(named, "color") and phrase.isalpha():
                    self._inflect(phrase)
                if measure := cues.value_of(named, "measure"):
                    entry.group = f"measure:{measure}"
                if kind:
                    entry.group = f"kind:{kind}"
                    self.nouns.update([phrase] if phrase.isalpha() else [])

    def _fill_groups(self) -> None:
        wording = self.wording
        for entry in map(self._add, wording.vague):
            entry.cues = entry.cues if entry.cues or entry.group else frozenset({"filler", "vague"})
        tables = {
            "storey": [wording.downstairs, wording.upstairs],
            "room": wording.rooms,
            "appliance": wording.appliances,
            "same": wording.same,
        }
        for table, groups in tables.items():
            for number, group in enumerate(groups):
                for entry in map(self._add, phrases(group)):
                    entry.wider += (f"{table}:{number}",) if entry.group else ()
                    entry.group = entry.group or f"{table}:{number}"

    def _fill_covering(self, written: str) -> str:
        """Gives the group of the first phrase, which the others join."""
        first, *others = map(self._add, phrases(written))
        is_appliance = any((entry.group or "").startswith("appliance") for entry in others)
        first.group = first.group or f"{'appliance' if is_appliance else 'same'}:{written}"
        for entry in others:
            entry.wider += (first.group,) if entry.group else ()
            entry.group = entry.group or first.group
        return first.group

    def _take_kinds(self, kinds: Kinds) -> None:
        """A phrase that says what to do is about any kind that it has a word for."""

        def stems(phrase: str) -> str:
            return f" {' '.join(self.stem(word) for word in phrase.split())} "

        def words(name: str) -> str:
            return " ".join(t.text for t in self.grammar.numbers.tokens(name.replace("_", " ")))

        spelt = {words(name): kind for name, kind in kinds if words(name)}
        own = {stems(name): kind for name, kind in spelt.items()}
        for phrase, entry in self._phrases.items():
            said = stems(phrase) if own else ""
            held = (kind for name, kind in own.items() if entry.cues and name in said)
            if kind := own.get(said) or next(held, None):
                entry.group = f"kind:{kind}"
            elif entry.group:
                # It still names something, though none of this feature's kinds.
                entry.group = entry.group.replace("kind:", "noun:")
        for name, kind in spelt.items():
            self._add(name).group = f"kind:{kind}"
            self._inflect(name.split()[-1])
        self.nouns = set(filter(str.isalpha, spelt))

    def _inflect(self, word: str) -> None:
        self._inflected.setdefault(self.stem(word), []).append(word)

    def _tokens_of_word(self, word: str) -> tuple[str, ...]:
        return tuple(self.grammar.moods.bare(t.text) for t in self.grammar.numbers.tokens(word))

    def _add(self, phrase: str) -> Entry:
        entry = self._root
        for word in phrase.split():
            forms = list(self._bare_tokens(word))
            if word.endswith("*"):
                forms[-1] = unaccented(forms[-1]) + "*"
                self._prefixes.add(forms[-1])
            for form in forms:
                if form not in (alike := self._spellings.setdefault(unaccented(form), [])):
                    alike.append(form)
                entry = entry.following.setdefault(form, Entry())
        self._phrases[phrase] = entry
        return entry


def of(language: str | None) -> Lexicon:
    return _of_pack(pack.with_file("home.toml", language), pack.for_commands(language))


@functools.lru_cache(_KEPT_LEXICONS)
def with_kinds(language: str, kinds: Kinds) -> Lexicon:
    return Lexicon(pack.with_file("home.toml", language), pack.for_commands(language), kinds)


_of_pack = functools.cache(Lexicon)
