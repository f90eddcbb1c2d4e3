"""Cut a text into pieces: cues, words of names, numbers, lengths of time, and unknown words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from fullcount.kinds.home import cues
from fullcount.kinds.home.frame import Term
from fullcount.kinds.home.lexicon import Entry
from fullcount.kinds.home.names import Names
from fullcount.kinds.intent.mentions import PAUSE
from fullcount.language.line import Line
from fullcount.language.numbers import Token

_NO_CUES = frozenset[str]()
# These hold a sentence together, so only a whole name may take them for its own.
_STRUCTURE = frozenset({"article", "glue", "and", "to", "prep", "is", "verb", "all", *cues.BARS})


@dataclass(frozen=True, slots=True)
class Piece:
    # Where it stands, in characters.
    start: int
    end: int
    word: str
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
        return self.number is not None or any(cues.value_of(self.cues, v) for v in cues.VALUES)


class Reading:
    """With `names_first`, a word that is both a cue and a word of a name is taken for the name."""

    def __init__(self, text: str, names: Names, names_first: bool = False) -> None:
        self.text, self._names, self._names_first = text, names, names_first
        self._lexicon = lexicon = names.lexicon
        self._misheard: set[int] = set()
        self._tokens = self._respaced(lexicon.tokens(text))
        self._words = [token.text for token in self._tokens]
        self._stems = [lexicon.stem(word) for word in self._words]
        found = lexicon.grammar.clock.durations(self._words)
        self._durations = {one.span.start: one for one in found}
        self.pieces = self._settled(self._with_harmless(list(self._cut())))

    def with_misheard_names(self) -> bool:
        """Read again, with each unknown word taken for any name that it sounds like."""
        language = self._lexicon.pack
        unknown = {piece.start for piece in self.pieces if piece.is_unknown}
        for at, token in enumerate(self._tokens):
            if language and token.start in unknown:
                is_ordinary = token.text in language.known_words
                meant = self._names.misheard(token.text, is_ordinary) or self._homophone(at)
                if meant:
                    self._words[at], self._stems[at] = meant, self._lexicon.stem(meant)
                    self._misheard.add(at)
        if self._misheard:
            self.pieces = self._settled(self._with_harmless(list(self._cut())))
        return bool(self._misheard)

    @property
    def cues(self) -> frozenset[str]:
        return frozenset().union(*(piece.cues for piece in self.pieces))

    def quote(self, pieces: list[Piece]) -> str:
        return self.text[pieces[0].start : pieces[-1].end] if pieces else ""

    def _respaced(self, tokens: list[Token]) -> list[Token]:
        """With "bed room" and "livingroom" spaced as the home's names are."""
        lexicon, names, result = self._lexicon, self._names, list[Token]()
        for token in tokens:
            word, last = token.text, result[-1] if result else None
            joined = last.text + word if last and word.isalpha() and len(word) > 1 else ""
            is_known = token.value is not None or lexicon.stem(word) in names.words
            is_apart = not last or (lexicon.stem(last.text), lexicon.stem(word)) in names.pairs
            is_apart = is_apart or not last or lexicon.stem(joined) == lexicon.stem(last.text)
            # A "not" must never vanish into a name.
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
        return bool(entry and entry.cues & _STRUCTURE)

    def _cut(self) -> Iterator[Piece]:
        at = 0
        while at < len(self._tokens):
            piece, at = self._piece(at)
            yield piece

    def _piece(self, at: int) -> tuple[Piece, int]:
        entry, end = self._lexicon.longest(self._words, at)
        name_end, token = self._name_end(at), self._tokens[at]
        if (duration := self._durations.get(at)) and duration.span.stop >= max(end, name_end):
            end = duration.span.stop
            return replace(self._made(at, end), seconds=duration.value), end
        # A phrase gives way to a name that starts inside it and goes on: "turn on back light".
        if entry and entry.cues and any(self._name_end(n) > end for n in range(at + 1, end)):
            inner = next(n for n in range(at + 1, end) if self._name_end(n) > end)
            entry, end = self._lexicon.longest(self._words[:inner], at)
        is_cue = bool(entry and entry.cues and not entry.group)
        if name_end > end or (name_end == end > at and (self._names_first or not is_cue)):
            stems = tuple(self._stems[at:name_end])
            spelt = frozenset(self._names.things.whole.get(stems, ()))
            terms = tuple(self._terms(at, name_end, self._names.is_place(stems)))
            own = (
                self._cues(entry, at, end)
                if entry and entry.group and name_end == end
                else _NO_CUES
            )
            return replace(self._made(at, name_end), terms=terms, spelt=spelt, cues=own), name_end
        if entry and (count := cues.value_of(entry.cues, "count")):
            units = entry.cues & cues.UNITS
            return replace(self._made(at, end), number=float(count), cues=units), end
        if entry and not (is_cue and self._is_modifier(entry, at, end)):
            terms = (self._term(at, end, entry.group),) if self._is_naming(entry, end) else ()
            return replace(self._made(at, end), cues=self._cues(entry, at, end), terms=terms), end
        if token.value is not None and not self._is_numbering(at):
            return replace(self._made(at, at + 1), number=token.value), at + 1
        terms = (self._term(at, at + 1, None),) if self._is_name_word(at) else ()
        return replace(self._made(at, at + 1), terms=terms), at + 1

    def _cues(self, entry: Entry, at: int, end: int) -> frozenset[str]:
        """A misheard word may name a thing, but never says what to do."""
        return entry.cues if self._misheard.isdisjoint(range(at, end)) else _NO_CUES

    def _is_naming(self, entry: Entry, end: int) -> bool:
        """An adjective that is also a cue, as Chinese "big" is, names only before a noun."""
        if entry.cues and (entry.group or "").startswith("same"):
            after, _ = self._lexicon.longest(self._words, end)
            return bool(after and after.group)
        return bool(entry.group)

    def _is_name_word(self, at: int) -> bool:
        """A single character is too little to go by, unless its neighbour is from the name too."""
        stems, names = ["", *self._stems, ""], self._names
        is_paired = not names.pairs.isdisjoint(
            [(stems[at], stems[at + 1]), tuple(stems[at + 1 : at + 3])]
        )
        return self._stems[at] in names.words and (len(self._words[at]) > 1 or is_paired)

    def _with_harmless(self, pieces: list[Piece]) -> list[Piece]:
        """With the unknown words that the pack has as courtesy or a harmless aside set aside."""
        language = self._lexicon.pack
        if not language or not any(piece.is_unknown for piece in pieces):
            return pieces
        line = Line([self._lexicon.grammar.moods.bare(word) for word in self._words])
        modifiers, others = (
            {self._tokens[at].start for pattern in some for at in line.covered(pattern)}
            for some in self._lexicon.harmless
        )
        # Just before a name, "little" or "new" may be what tells one thing from another.
        others -= {piece.start for piece, after in pairwise(pieces) if after.terms}
        starts, aside = modifiers | others, frozenset({"filler", "aside"})
        return [replace(p, cues=aside) if p.is_unknown and p.start in starts else p for p in pieces]

    def _made(self, at: int, end: int) -> Piece:
        first, last = self._tokens[at], self._tokens[end - 1]
        is_after = at > 0 and bool(PAUSE.search(self.text, self._tokens[at - 1].end, first.start))
        return Piece(first.start, last.end, self._lexicon.key(last.text), is_after_pause=is_after)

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
        """Whether the number tells one thing from its like: the 2 of "lamp 2"."""
        stems, names = self._stems, self._names
        before = (stems[at - 1], stems[at]) if at else None
        return not self._has_unit(at) and (
            before in names.pairs or tuple(stems[at : at + 2]) in names.pairs
        )

    def _is_modifier(self, entry: Entry, at: int, end: int) -> bool:
        """Whether a cue is part of a name here, as "white" is in "the white lamp"."""
        names, stems = self._names, self._stems
        if not all(stem in names.words for stem in stems[at:end]):
            return False
        if entry.cues & _STRUCTURE:
            # After an article, or inside a name, a verb is a noun: "the play bar", "garden tap".
            before = self._lexicon.entry(self._words[at - 1]) if at else None
            is_noun = bool(before and "article" in before.cues) or (
                at > 0 and (stems[at - 1], stems[at]) in names.pairs
            )
            return self._names_first and is_noun and entry.cues & _STRUCTURE == {"verb"}
        after, _ = self._lexicon.longest(self._words, end)
        is_beside = tuple(stems[end - 1 : end + 1]) in names.pairs or bool(after and after.group)
        if self._names_first:
            return is_beside or (at > 0 and (stems[at - 1], stems[at]) in names.pairs)
        is_weak = "filler" in entry.cues or any(":" in cue for cue in entry.cues)
        return is_beside and is_weak and bool(names.things.with_all(stems[at : end + 1]))

    def _terms(self, at: int, stop: int, is_place: bool) -> Iterator[Term]:
        """The words of a whole name. The "TV" of "TV room" is no television."""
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
            # The home's own word, such as "Christmas" or "Kids".
            is_plural = False
        is_misheard = not self._misheard.isdisjoint(range(at, end))
        return Term(tuple(self._stems[at:end]), group, is_plural, is_misheard)

    def _settled(self, pieces: list[Piece]) -> list[Piece]:
        """With a word such as "on" taken as a preposition where it leads to a name or value."""
        for at, piece in enumerate(pieces):
            if piece.terms and piece.cues & cues.VERBS:
                pieces[at] = _verb_or_noun(pieces, at)
            elif piece.terms and self._swallows_verb(pieces, at):
                pieces[at] = replace(piece, cues=piece.cues | {"remark"})
            elif "prep" in piece.cues:
                is_last = at + 1 == len(pieces) or pieces[at + 1].is_after_pause
                following = Piece(0, 0, "") if is_last else pieces[at + 1]
                is_between = at > 0 and bool(pieces[at - 1].terms) and "article" in following.cues
                # In "turn on two of the lamps" the number is no value.
                beyond = next((p for p in pieces[at + 2 :] if not p.is_empty), Piece(0, 0, ""))
                is_value = following.is_value and not beyond.terms and "off" not in piece.cues
                is_setting = following.cues & {"ask", *cues.ATTRIBUTES} and "open" in piece.cues
                if is_value or is_setting:
                    pieces[at] = replace(piece, cues=frozenset({"to"}))
                elif is_between and pieces[at + 2 :] and not pieces[at + 2].cues:
                    pieces[at] = replace(piece, cues=frozenset({"glue"}))
                elif following.terms or "article" in following.cues or "all" in following.cues:
                    continue
                else:
                    pieces[at] = replace(piece, cues=piece.cues - {"prep"})
        return pieces

    def _swallows_verb(self, pieces: list[Piece], at: int) -> bool:
        """Whether a name ends in the "is" of a report: "the kettle's on"."""
        written = self.text[pieces[at].start : pieces[at].end].replace("\u2019", "'")
        is_told = any(after.cues & cues.VERBS for after in pieces[at + 1 : at + 2])
        is_ordered = any(before.cues & {"verb", "polite", "ask"} for before in pieces[:at])
        is_short = self._lexicon.grammar.words.contraction.search(written)
        return bool(is_short) and is_told and not is_ordered


def _verb_or_noun(pieces: list[Piece], at: int) -> Piece:
    """A word that may be both: "lock the door", "turn off the lock"."""
    piece, following = pieces[at], pieces[at + 1 : at + 2]
    is_noun = at > 0 and (bool(pieces[at - 1].terms) or "article" in pieces[at - 1].cues)
    has_object = any(p.cues & {"article", "all", "it"} and not p.is_after_pause for p in following)
    if has_object and not is_noun:
        return replace(piece, terms=(), spelt=frozenset(), cues=piece.cues | {"verb"})
    if is_noun and any("off" in other.cues for other in pieces):
        return replace(piece, cues=piece.cues - cues.VERBS)
    return piece
