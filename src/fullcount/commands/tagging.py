"""Tag a text: cut it into spans, each with what the pack and the home know of it.

A span may be several things at once, as "white" is a colour and a word of "White Lamp". Which of
them it is in its sentence is for the learned reader to say.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.commands import cues, pauses
from fullcount.commands.lexicon import Entry
from fullcount.commands.names import Names
from fullcount.commands.target import Target, Term
from fullcount.language.numbers import Token

QUESTION_MARKS = ("?", "？")
_NO_CUES = frozenset[str]()
# These hold a sentence together, so only a whole name may take them for its own.
_STRUCTURE = frozenset({"article", "glue", "and", "to", "prep", "is", "all", *cues.BARS})


@dataclass(frozen=True, slots=True)
class Span:
    # Where it stands, in characters.
    start: int
    end: int
    words: tuple[str, ...]
    cues: frozenset[str] = _NO_CUES
    terms: tuple[Term, ...] = ()
    # The things whose whole name it is.
    spelt: frozenset[str] = frozenset()
    number: float | None = None
    seconds: float | None = None
    is_after_pause: bool = False

    @property
    def is_unknown(self) -> bool:
        return not (self.cues or self.terms) and self.number is None and self.seconds is None

    @property
    def is_empty(self) -> bool:
        return not (self.cues.isdisjoint(cues.EMPTY) or self.terms or "ensure" in self.cues)

    @property
    def is_value(self) -> bool:
        return self.number is not None or any(
            ":" in cue for cue in cues.of_sort(self.cues, cues.VALUES)
        )

    @property
    def scopes(self) -> frozenset[str]:
        """Its cues that say which of the things are meant."""
        return cues.of_sort(self.cues, cues.SCOPES)


def target_of(spans: Sequence[Span]) -> Target:
    return Target(
        terms=tuple(term for span in spans for term in span.terms),
        spelt=frozenset().union(*(span.spelt for span in spans)),
        cues=frozenset().union(*(span.scopes for span in spans)),
    )


def cues_of(spans: Sequence[Span]) -> frozenset[str]:
    return frozenset().union(*(span.cues for span in spans))


class Tagged:
    """With `mishears`, each unknown word is taken for any word of a name that it sounds like."""

    def __init__(self, text: str, names: Names, mishears: bool = False) -> None:
        self.text, self._names, self._lexicon = text, names, names.lexicon
        self._tokens = self._respaced(names.lexicon.tokens(text))
        self._words = [token.text for token in self._tokens]
        for at, word in enumerate(self._words):
            if word in self._lexicon.wording.slips and not self._leads_on(at + 1):
                self._words[at] = self._lexicon.wording.slips[word]
        self._stems = [names.lexicon.stem(word) for word in self._words]
        found = names.lexicon.grammar.clock.durations(self._words)
        self._durations = {one.span.start: one for one in found}
        self._misheard: set[int] = set()
        self.spans = list(self._cut())
        if mishears and self._mend_names():
            self.spans = list(self._cut())
        self.cues = cues_of(self.spans)
        self.is_asked = text.rstrip().endswith(QUESTION_MARKS)

    def quote(self, spans: Sequence[Span]) -> str:
        return self.text[spans[0].start : spans[-1].end] if spans else ""

    def _mend_names(self) -> bool:
        language = self._lexicon.pack
        unknown = {span.start for span in self.spans if span.is_unknown}
        for at, token in enumerate(self._tokens):
            if language and token.start in unknown:
                is_ordinary = token.text in language.known_words
                if meant := self._names.misheard(token.text, is_ordinary) or self._homophone(at):
                    self._words[at], self._stems[at] = meant, self._lexicon.stem(meant)
                    self._misheard.add(at)
        return bool(self._misheard)

    def _respaced(self, tokens: list[Token]) -> list[Token]:
        """With words joined or parted, where that is how the home's names are spaced."""
        lexicon, names, result = self._lexicon, self._names, list[Token]()
        for token in tokens:
            word, last = token.text, result[-1] if result else None
            joined = last.text + word if last and word.isalpha() and len(word) > 1 else ""
            is_known = token.value is not None or lexicon.stem(word) in names.words
            is_apart = not last or (lexicon.stem(last.text), lexicon.stem(word)) in names.pairs
            is_apart = is_apart or not last or lexicon.stem(joined) == lexicon.stem(last.text)
            # A negation must never vanish into a name.
            is_apart = is_apart or not last or any(map(self._is_structure, (word, last.text)))
            if last and len(last.text) > 1 and lexicon.stem(joined) in names.words and not is_apart:
                result[-1] = Token(joined, last.start, token.end)
                continue
            entry = None if is_known else lexicon.entry(word)
            if not is_known and not (entry and entry.cues) and (halves := names.halves(word)):
                middle = min(token.start + len(halves[0]), token.end)
                result += [
                    Token(halves[0], token.start, middle),
                    Token(halves[1], middle, token.end),
                ]
            else:
                result.append(token)
        return result

    def _homophone(self, at: int) -> str | None:
        """A character that is said like this one, and stands beside its neighbour in a name."""
        language, stems = self._lexicon.pack, ["", *self._stems, ""]
        if not language or not (sound := language.syllable(self._words[at])):
            return None
        beside = {b for a, b in self._names.pairs if a == stems[at]}
        beside |= {a for a, b in self._names.pairs if b == stems[at + 2]}
        alike = [one for one in beside if language.syllable(one) == sound]
        return alike[0] if len(alike) == 1 else None

    def _is_structure(self, word: str) -> bool:
        entry = self._lexicon.entry(word)
        return bool(entry and entry.cues & {*_STRUCTURE, "verb"})

    def _cut(self) -> Iterator[Span]:
        at = 0
        while at < len(self._tokens):
            span, at = self._span(at)
            yield span

    def _span(self, at: int) -> tuple[Span, int]:
        """The longest of a length of time, a whole name and a phrase; or else one word."""
        (entry, end), name_end = self._phrase(at), self._name_end(at)
        if (duration := self._durations.get(at)) and duration.span.stop >= max(end, name_end):
            end = duration.span.stop
            return self._made(at, end, seconds=duration.value), end
        if name_end > at and name_end >= end:
            stems = tuple(self._stems[at:name_end])
            spelt = frozenset(self._names.things.whole.get(stems, ()))
            terms = tuple(self._terms(at, name_end, self._names.is_place(stems)))
            own = self._of_phrase(entry, at, end).cues if entry and name_end == end else _NO_CUES
            return self._made(at, name_end, terms=terms, spelt=spelt, cues=own), name_end
        if entry:
            return self._of_phrase(entry, at, end), end
        if (value := self._tokens[at].value) is not None and not self._is_numbering(at):
            return self._made(at, at + 1, number=value), at + 1
        terms = (self._term(at, at + 1, None),) if self._is_name_word(at) else ()
        return self._made(at, at + 1, terms=terms), at + 1

    def _phrase(self, at: int) -> tuple[Entry | None, int]:
        """A phrase gives way to a name or a length of time that starts inside it and goes on."""
        entry, end = self._lexicon.longest(self._words, at)
        inner = next((n for n in range(at + 1, end) if self._far_end(n) > end), None)
        is_cut = entry and entry.cues and inner
        return self._lexicon.longest(self._words[:inner], at) if is_cut else (entry, end)

    def _far_end(self, at: int) -> int:
        duration = self._durations.get(at)
        return max(self._name_end(at), duration.span.stop if duration else at)

    def _of_phrase(self, entry: Entry, at: int, end: int) -> Span:
        if count := cues.value_of(entry.cues, "count"):
            return self._made(at, end, number=float(count), cues=entry.cues & cues.UNITS)
        found = self._cues(entry, at, end)
        if "prep" in found and not self._leads_on(end):
            found -= {"prep"}
        if entry.group and found & cues.VERBS and not self._is_noun(at):
            found |= {"verb"}
        is_name = not found & _STRUCTURE and all(map(self._is_name_word, range(at, end)))
        is_name &= self._tokens[at].value is None or self._is_numbering(at)
        terms = (self._term(at, end, entry.group),) if entry.group or is_name else ()
        return self._made(at, end, cues=found, terms=terms)

    def _is_noun(self, at: int) -> bool:
        """Whether a word that may also be a verb follows an article or a word of a name."""
        if at == 0 or self._is_after_pause(at):
            return False
        before, _ = self._lexicon.longest(self._words, at - 1)
        after, _ = self._lexicon.longest(self._words, at + 1)
        has_object = after and after.cues & {"article", "all", "it"}
        is_led = bool(before and before.cues & {"article", "all"})
        return is_led or (self._is_name_word(at - 1) and not has_object)

    def _leads_on(self, at: int) -> bool:
        """Whether what starts here is something that a preposition can stand before."""
        if at == len(self._tokens) or self._is_after_pause(at):
            return False
        entry, _ = self._lexicon.longest(self._words, at)
        return not entry or not entry.cues & {"and", "so", "glue", "polite", "filler", "here"}

    def _cues(self, entry: Entry, at: int, end: int) -> frozenset[str]:
        """A misheard word may name a thing, but never says what to do."""
        return entry.cues if self._misheard.isdisjoint(range(at, end)) else _NO_CUES

    def _is_name_word(self, at: int) -> bool:
        """A single character is too little to go by, unless its neighbour is from the name too."""
        stems, names = ["", *self._stems, ""], self._names
        is_paired = not names.pairs.isdisjoint(
            [(stems[at], stems[at + 1]), tuple(stems[at + 1 : at + 3])]
        )
        return self._stems[at] in names.words and (len(self._words[at]) > 1 or is_paired)

    def _is_after_pause(self, at: int) -> bool:
        tokens = self._tokens
        return at > 0 and pauses.between(self.text, tokens[at - 1], tokens[at])

    def _made(self, at: int, end: int, **known: Any) -> Span:
        first, last = self._tokens[at], self._tokens[end - 1]
        words = (
            "0" if word[0].isdigit() else self._lexicon.key(word) for word in self._words[at:end]
        )
        return Span(
            first.start, last.end, tuple(words), is_after_pause=self._is_after_pause(at), **known
        )

    def _name_end(self, at: int) -> int:
        """Where the longest whole name that starts here ends. A number with a unit is no name."""
        if self._stems[at] in self._names.words:
            for end in range(min(len(self._stems), at + self._names.longest), at, -1):
                is_name = self._names.is_name(tuple(self._stems[at:end]))
                if is_name and not (self._tokens[end - 1].value and self._has_unit(end - 1)):
                    return end
        return at

    def _has_unit(self, at: int) -> bool:
        entry, _ = self._lexicon.longest(self._words, at + 1)
        return at in self._durations or bool(entry and entry.cues & cues.UNITS)

    def _is_numbering(self, at: int) -> bool:
        """Whether the number tells one thing from its like."""
        stems, names = self._stems, self._names
        before = (stems[at - 1], stems[at]) if at else None
        return not self._has_unit(at) and (
            before in names.pairs or tuple(stems[at : at + 2]) in names.pairs
        )

    def _terms(self, at: int, stop: int, is_place: bool) -> Iterator[Term]:
        """The words of a whole name. In a place's name, none stands for a kind of thing."""
        while at < stop:
            entry, end = self._lexicon.longest(self._words[:stop], at)
            if entry and entry.group:
                is_kind = entry.group.startswith("kind:")
                yield self._term(at, end, None if is_place and is_kind else entry.group)
                at = end
                continue
            if not (entry and entry.cues & {"article", "glue"} and at + 1 < stop):
                yield self._term(at, at + 1, None)
            at += 1

    def _term(self, at: int, end: int, group: str | None) -> Term:
        is_plural = self._lexicon.grammar.names.is_plural(self._tokens[end - 1].text)
        if self._names.words.get(self._stems[end - 1]) == self._words[end - 1] and not group:
            # The home's own word only looks like a plural.
            is_plural = False
        is_misheard = not self._misheard.isdisjoint(range(at, end))
        return Term(tuple(self._stems[at:end]), group, is_plural, is_misheard)
