"""Tag a text: cut it into spans, each with what the pack and the home know of it.

A span may be several things at once, as "white" is a colour and a word of "White Lamp". Which of
them it is in its sentence is for each kind's reader to say.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from fullcount.commands import cues
from fullcount.commands.lexicon import Entry
from fullcount.commands.names import Names
from fullcount.commands.target import Target, Term
from fullcount.language.numbers import Token

QUESTION_MARKS = ("?", "？")
_PAUSE = re.compile(r"[,;:.!?…()\u2013\u2014，。；！？\n]| - ")
_ELLIPSIS = re.compile(r"\.\.\.|…")
# No phrase ends with one of these.
_LEADING = frozenset({"to", "article", "not", "unwanted", "except"})
_NO_CUES = frozenset[str]()
# These hold a sentence together, so only a whole name may take them for its own.
_STRUCTURE = frozenset({"article", "glue", "and", "to", "prep", "is", "all", *cues.BARS})


@dataclass(frozen=True, slots=True)
class Span:
    # Where it stands, in characters.
    start: int
    end: int
    words: tuple[str, ...]
    # The positions of its tokens.
    tokens: range
    cues: frozenset[str] = _NO_CUES
    terms: tuple[Term, ...] = ()
    # The things whose whole name it is.
    spelt: frozenset[str] = frozenset()
    number: float | None = None
    seconds: float | None = None
    is_after_pause: bool = False

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(stem for term in self.terms for stem in term.stems)

    @property
    def is_unknown(self) -> bool:
        return not (self.cues or self.terms) and self.number is None and self.seconds is None

    @property
    def is_empty(self) -> bool:
        return not (self.cues.isdisjoint(cues.EMPTY) or self.terms or "ensure" in self.cues)

    @property
    def is_value(self) -> bool:
        return self.number is not None or cues.has_value(self.cues)

    @property
    def is_noun(self) -> bool:
        return bool(self.terms) and "verb" not in self.cues

    @property
    def is_head(self) -> bool:
        """Whether it is a thing's whole name or a word for a kind, and more than a place."""
        return bool(self.spelt) or any(term.kind for term in self.terms)

    @property
    def is_joint(self) -> bool:
        """Whether it may stand between two commands."""
        return bool(self.cues & {"and", "except"})

    @property
    def joins_items(self) -> bool:
        return "and" in self.cues or self.cues == {"or"}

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
    """With `mishears`, an unknown word is taken for any word of a name that it sounds like, unless
    it is one of the `familiar` ones."""

    def __init__(
        self, text: str, names: Names, mishears: bool = False, familiar: Container[str] = ()
    ) -> None:
        self.text, self.names, self._lexicon = text, names, names.lexicon
        self.tokens = self._respaced(names.lexicon.tokens(text))
        self.is_asked = text.rstrip().endswith(QUESTION_MARKS)
        self._mishears, self._familiar = mishears, familiar
        self._misheard: set[int] = set()

    @cached_property
    def spans(self) -> list[Span]:
        self._words = [token.text for token in self.tokens]
        self._words = list(map(self._meant, range(len(self._words))))
        self._stems = [self._lexicon.stem(word) for word in self._words]
        found = self._lexicon.grammar.clock.durations(self._words)
        self._durations = {one.span.start: one for one in found}
        spans = list(self._cut())
        return list(self._cut()) if self._mishears and self._mend_names(spans) else spans

    @cached_property
    def cues(self) -> frozenset[str]:
        return cues_of(self.spans)

    def quote(self, spans: Sequence[Span]) -> str:
        return self.text[spans[0].start : spans[-1].end] if spans else ""

    def _meant(self, at: int) -> str:
        """The word, or the one that a recogniser's slip stands for."""
        lexicon, word = self._lexicon, self._words[at]
        digit = lexicon.grammar.names.heard_for_digits.get(word)
        if digit and 0 < at < len(self._words) - 1:
            before, after = map(lexicon.stem, (self._words[at - 1], self._words[at + 1]))
            if self.names.is_name((before, digit, after)):
                return digit
        is_slip = word in lexicon.wording.slips and not self._leads_on(at + 1)
        return lexicon.wording.slips[word] if is_slip else word

    def _mend_names(self, spans: Sequence[Span]) -> bool:
        language = self._lexicon.pack
        unknown = {span.start for span in spans if span.is_unknown}
        for at, token in enumerate(self.tokens):
            if language and token.start in unknown and token.text not in self._familiar:
                is_ordinary = token.text in language.known_words
                if meant := self.names.misheard(token.text, is_ordinary) or self._homophone(at):
                    self._words[at], self._stems[at] = meant, self._lexicon.stem(meant)
                    self._misheard.add(at)
        return bool(self._misheard)

    def _respaced(self, tokens: list[Token]) -> list[Token]:
        """With words joined or parted, where that is how the home's names are spaced."""
        result = list[Token]()
        for token in tokens:
            if result and self._are_one(result[-1].text, token.text):
                result[-1] = Token(result[-1].text + token.text, result[-1].start, token.end)
            else:
                result += self._parted(token)
        return result

    def _are_one(self, first: str, second: str) -> bool:
        stem, names = self._lexicon.stem, self.names
        if not (names.words and second.isalpha() and min(len(first), len(second)) > 1):
            return False
        joined = stem(first + second)
        if joined not in names.words or joined == stem(first):
            return False
        # A negation must never vanish into a name.
        is_structure = self._is_structure(first) or self._is_structure(second)
        return (stem(first), stem(second)) not in names.pairs and not is_structure

    def _parted(self, token: Token) -> list[Token]:
        word, names = token.text, self.names
        is_known = token.value is not None or self._lexicon.stem(word) in names.words
        halves = names.halves(word) if names.words and not is_known else None
        if not halves or ((entry := self._lexicon.entry(word)) and entry.cues):
            return [token]
        middle = min(token.start + len(halves[0]), token.end)
        return [Token(halves[0], token.start, middle), Token(halves[1], middle, token.end)]

    def _homophone(self, at: int) -> str | None:
        """A character that is said like this one, and stands beside its neighbour in a name."""
        language, stems = self._lexicon.pack, ["", *self._stems, ""]
        if not language or not (sound := language.syllable(self._words[at])):
            return None
        beside = {b for a, b in self.names.pairs if a == stems[at]}
        beside |= {a for a, b in self.names.pairs if b == stems[at + 2]}
        alike = [one for one in beside if language.syllable(one) == sound]
        return alike[0] if len(alike) == 1 else None

    def _is_structure(self, word: str) -> bool:
        entry = self._lexicon.entry(word)
        return bool(entry and entry.cues & {*_STRUCTURE, "verb"})

    def _cut(self) -> Iterator[Span]:
        """To hesitate in the middle of a phrase is not to pause, however it is punctuated."""
        at, is_unfinished, has_hesitated = 0, False, False
        while at < len(self.tokens):
            gap = self.text[self.tokens[at - 1].end : self.tokens[at].start] if at else ""
            span, at = self._span(at)
            is_filler = "filler" in span.cues
            if is_unfinished and (is_filler or has_hesitated or _ELLIPSIS.search(gap)):
                span = replace(span, is_after_pause=False)
            if not is_filler:
                is_unfinished = bool(span.cues & _LEADING) and not span.cues & {"no", *cues.ACTING}
            has_hesitated = is_filler
            yield span

    def _span(self, at: int) -> tuple[Span, int]:
        """The longest of a length of time, a whole name and a phrase; or else one word."""
        (entry, end), name_end = self._phrase(at), self._name_end(at)
        if (duration := self._durations.get(at)) and duration.span.stop >= max(end, name_end):
            end = duration.span.stop
            return self._made(at, end, seconds=duration.value), end
        if name_end > at and name_end >= end:
            stems = tuple(self._stems[at:name_end])
            spelt = frozenset(self.names.things.whole.get(stems, ()))
            terms = tuple(self._terms(at, name_end, self.names.is_place(stems)))
            own = self._of_phrase(entry, at, end).cues if entry and name_end == end else _NO_CUES
            return self._made(at, name_end, terms=terms, spelt=spelt, cues=own), name_end
        if entry:
            return self._of_phrase(entry, at, end), end
        if (value := self.tokens[at].value) is not None and not self._is_numbering(at):
            return self._made(at, at + 1, number=value), at + 1
        is_term = value is not None or self._is_name_word(at)
        return self._made(at, at + 1, terms=(self._term(at, at + 1, None),) * is_term), at + 1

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
        if "anymore" in found and self._follows_switching(at):
            return self._made(at, end, cues=frozenset({"not"}))
        if entry.group and found & cues.VERBS and not self._is_noun(at):
            found |= {"verb"}
        is_name = not found & _STRUCTURE and all(map(self._is_name_word, range(at, end)))
        is_name &= self.tokens[at].value is None or self._is_numbering(at)
        terms = (self._term(at, end, entry.group),) if entry.group or is_name else ()
        return self._made(at, end, cues=found, terms=terms)

    def _follows_switching(self, at: int) -> bool:
        """Whether the word before is a verb that takes no size."""
        before = self._lexicon.entry(self._words[at - 1]) if at else None
        return bool(before and before.cues & cues.VERBS and not self._is_after_pause(at))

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
        if at == len(self.tokens) or self._is_after_pause(at):
            return False
        entry, end = self._lexicon.longest(self._words, at)
        if entry and entry.cues == {"filler"}:
            return self._leads_on(end)
        return not entry or not entry.cues & {"and", "so", "glue", "polite", "filler", "here"}

    def _cues(self, entry: Entry, at: int, end: int) -> frozenset[str]:
        """A misheard word may name a thing, but never says what to do."""
        return entry.cues if self._misheard.isdisjoint(range(at, end)) else _NO_CUES

    def _is_name_word(self, at: int) -> bool:
        """A single character is too little to go by, unless its neighbour is from the name too. So
        is a word for any room, unless the text has another word of that room's name."""
        stem, stems, names = self._stems[at], ["", *self._stems, ""], self.names
        is_paired = not names.pairs.isdisjoint(pairwise(stems[at : at + 3]))
        if stem in self._lexicon.any_room and not is_paired:
            rooms = (names.areas.wordings[one] for one in names.areas.with_all([stem]))
            return any(len(name.intersection(stems)) > 1 for room in rooms for name in room)
        return stem in names.words and (len(self._words[at]) > 1 or is_paired)

    def _is_after_pause(self, at: int) -> bool:
        tokens = self.tokens
        return at > 0 and bool(_PAUSE.search(self.text, tokens[at - 1].end, tokens[at].start))

    def _made(self, at: int, end: int, **known: Any) -> Span:
        first, last = self.tokens[at], self.tokens[end - 1]
        words = (
            "0" if word[0].isdigit() else self._lexicon.key(word) for word in self._words[at:end]
        )
        known["is_after_pause"] = self._is_after_pause(at)
        return Span(first.start, last.end, tuple(words), range(at, end), **known)

    def _name_end(self, at: int) -> int:
        """Where the longest whole name that starts here ends. A number with a unit is no name."""
        if self._stems[at] in self.names.words:
            for end in range(min(len(self._stems), at + self.names.longest), at, -1):
                is_name = self.names.is_name(tuple(self._stems[at:end]))
                if is_name and not (self.tokens[end - 1].value and self._has_unit(end - 1)):
                    return end
        return at

    def _has_unit(self, at: int) -> bool:
        entry, _ = self._lexicon.longest(self._words, at + 1)
        return at in self._durations or bool(entry and entry.cues & cues.UNITS)

    def _is_numbering(self, at: int) -> bool:
        """Whether the number tells one thing from its like."""
        names, same = self.names, self._lexicon.grammar.names.same_words
        number, after = self._stems[at], self._stems[at + 1 : at + 3]
        # A word that counts as none within a name may stand before its number.
        before = [stem for stem in self._stems[max(at - 3, 0) : at] if same.get(stem) != ""][-2:]
        is_paired = not names.pairs.isdisjoint([(*before[-1:], number), (number, *after[:1])])
        beside = (pair for pair in (before, after) if len(pair) == 2)
        is_reordered = any(names.is_name((first, number, last)) for first, last in beside)
        return (is_paired or is_reordered) and not self._has_unit(at)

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
        is_plural = self._lexicon.grammar.names.is_plural(self.tokens[end - 1].text)
        if self.names.words.get(self._stems[end - 1]) == self._words[end - 1] and not group:
            # The home's own word only looks like a plural.
            is_plural = False
        is_misheard = not self._misheard.isdisjoint(range(at, end))
        return Term(tuple(self._stems[at:end]), group, is_plural, is_misheard)
