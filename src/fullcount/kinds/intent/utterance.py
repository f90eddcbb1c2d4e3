"""A text, read once against the catalog: its spans, the names in it, and its mood."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from fullcount.commands import lexicon, resolver
from fullcount.commands.names import Names
from fullcount.commands.tagging import Span, Tagged, cues_of
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.mentions import Gazetteer, Mention
from fullcount.language.asides import DEVICE, ROOM
from fullcount.language.grammar import Grammar
from fullcount.language.line import Line
from fullcount.language.mood import Mood
from fullcount.language.numbers import Token
from fullcount.language.pack import Pack

# No command is this long. The fast stage reads no further; a language model gets all of it.
MOST_CHARACTERS = 2000
# The cue of a span that is one of the catalog's listed values.
LISTED = "listed:value"


class Reader:
    def __init__(
        self,
        catalog: Catalog,
        language: Pack,
        known: Container[str] | None = None,
        tells_kinds: bool = True,
    ) -> None:
        """With `known` words, any other word may be a misheard name.

        Without `tells_kinds`, the fast stage sees every device alike, as examples with no kinds do.
        """
        self.catalog, self.grammar, self.tells_kinds = catalog, language.grammar, tells_kinds
        self.gazetteer = Gazetteer(catalog, language.grammar)
        kinds = [(name, k) for k, others in catalog.names("kind").items() for name in (k, *others)]
        self.names = Names(catalog.home, lexicon.with_kinds(language.code, tuple(kinds)))
        self._known = known if catalog.is_home else None

    def read(self, text: str) -> "Utterance":
        mishears = self._known is not None
        tagged = Tagged(text[:MOST_CHARACTERS], self.names, mishears, self._known or ())
        return Utterance(self, tagged)


@dataclass(frozen=True, eq=False)
class Utterance:
    reader: Reader
    tagged: Tagged
    # The mood of a clause before it, which covers this one too.
    outer_mood: Mood = "plain"

    @property
    def text(self) -> str:
        return self.tagged.text

    @property
    def grammar(self) -> Grammar:
        return self.reader.grammar

    @property
    def tokens(self) -> Sequence[Token]:
        return self.tagged.tokens

    @cached_property
    def words(self) -> list[str]:
        """The tokens as the grammar's word lists spell them."""
        return [self.grammar.moods.bare(token.text) for token in self.tokens]

    @cached_property
    def line(self) -> Line:
        return Line(self.words)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Of the catalog's listed values."""
        return self.reader.gazetteer.find(self.tokens)

    @cached_property
    def spans(self) -> list[Span]:
        """As they were tagged, with the cues of listed values and of contracted verbs."""
        listed = {at for mention in self.mentions for at in mention.span}
        spans, contraction = list(self.tagged.spans), self.grammar.words.contraction
        for at, span in enumerate(spans):
            is_contracted = contraction.search(self.tokens[span.tokens[-1]].text) and not span.cues
            is_possessive = any(one.is_head for one in spans[at + 1 : at + 2])
            added = {LISTED} if listed.issuperset(span.tokens) else set()
            added |= {"contracted"} if is_contracted and not is_possessive else set()
            spans[at] = replace(span, cues=span.cues | added) if added else span
        return spans

    @cached_property
    def things(self) -> dict[Span, Mention]:
        """The spans that name a device, a kind or a room."""
        spans = self.spans if self.reader.catalog.is_home else ()
        return {span: found for at, span in enumerate(spans) if (found := self._thing(at))}

    @cached_property
    def naming(self) -> list[Span]:
        """Those spans, and each word of a device's name that stands where a name would."""
        found: list[Span] = []
        for at in reversed(range(len(self.spans))) if self.reader.catalog.is_home else ():
            if self.spans[at] in self.things or self._is_part_of_name(at, found[-1:]):
                found.append(self.spans[at])
        return found[::-1]

    @cached_property
    def named(self) -> frozenset[int]:
        """The positions of the tokens of the things' names."""
        return frozenset(at for span in self.naming for at in span.tokens)

    @cached_property
    def mood(self) -> Mood:
        """A report or a dislike may be the reason for an order that follows the last comma."""
        moods, comma = self.grammar.moods, self.text.rfind(", ")
        mood = moods.of([token.text for token in self.tokens])
        mood = self.outer_mood if mood == "plain" else mood
        last = [token.text for token in self.tokens if token.start > comma]
        if mood not in ("report", "unwanted") or not 1 < len(last) < len(self.tokens):
            return mood
        opening = next((span for span in self.spans if span.start > comma), self.spans[-1])
        goes_on = opening.cues & {"article", "glue", "it", "remark", "if"}
        return moods.of(last) if opening.is_after_pause and not goes_on else mood

    @cached_property
    def opener(self) -> str:
        """Its first word that says anything."""
        text = " ".join(token.text for token in self.tokens)
        return text[self.grammar.moods.lead_in_length(text) :].partition(" ")[0]

    @property
    def verb(self) -> str:
        """In an order, the first word that is no courtesy, subject or negation."""
        leading = {"not", "unwanted", "remark", "to"}
        return next((s.words[0] for s in self.spans if not (s.is_empty or s.cues & leading)), "")

    @cached_property
    def pattern(self) -> list[str]:
        """Its words with names and numbers replaced by what they are, so that an example about one
        lamp teaches about all of them."""
        words = ["#" if token.value is not None else token.text for token in self.tokens]
        for span, thing in reversed(self.things.items()):
            general = ["@room"] if thing.type == "room" else ["@thing", f"@{self._kind(thing)}"]
            if thing.type != "kind" or len(span.tokens) == 1 or not span.cues - {LISTED}:
                words[thing.span.start : thing.span.stop] = general
        return words if self.mood == "plain" else [f"?{self.mood}", *words]

    @cached_property
    def general(self) -> str:
        """Its text with each device's name replaced by its kind, for the encoder and the model."""
        text = self.text
        for span, thing in reversed(self.things.items()):
            if thing.type == "device":
                text = text[: span.start] + self._kind(thing).replace("_", " ") + text[span.end :]
        return text

    def word(self, at: int) -> str:
        """Empty past either end."""
        return self.words[at] if 0 <= at < len(self.words) else ""

    def is_number(self, at: int) -> bool:
        """Not so for digits inside a name, or for the word for 1 where it is a pronoun."""
        token, grammar, following = self.tokens[at], self.grammar, self.word(at + 1)
        if token.value == 1 and self.text[token.start].isalpha():
            has_unit = grammar.clock.unit(following) or grammar.numbers.unit(following)
            before = self.words[max(at - 2, 0) : at]
            is_led = at - 1 in self.named or not grammar.numbers.before_pronoun.isdisjoint(before)
            if is_led and not has_unit and self.word(at - 1) not in grammar.numbers.before_setting:
                return False
        return token.text[-1].isdigit() and at not in self.named

    def within(self, mood: Mood) -> "Utterance":
        return self if mood == self.outer_mood else replace(self, outer_mood=mood)

    def quote(self, spans: Sequence[Span]) -> str:
        return self.tagged.quote(spans)

    def masked(self, spans: Sequence[Span]) -> str:
        """The words, with each thing's name replaced by a word that stands for any."""
        masks = {one: ROOM if m.type == "room" else DEVICE for one, m in self.things.items()}
        return " ".join(masks.get(span) or self.quote([span]).lower() for span in spans)

    def only(self, kept: Sequence[Span]) -> "Utterance":
        """These spans as a text of their own, with a pause wherever others stood between them."""
        if len(kept) == len(self.spans):
            return self
        runs = (list(run) for is_kept, run in groupby(self.spans, kept.__contains__) if is_kept)
        return self.reader.read(", ".join(map(self.quote, runs)))

    def _is_part_of_name(self, at: int, next_name: list[Span]) -> bool:
        index, span = self.reader.names.things, self.spans[at]
        groups = (index.with_group(term.group) for term in span.terms if not term.is_room)
        if not any(groups) and not any(index.with_all(term.stems) for term in span.terms):
            return False
        leads = any(s.tokens.start == span.tokens.stop and not s.is_after_pause for s in next_name)
        before = self.spans[max(at - 1, 0) : at]
        is_led = span.words == ("0",) or any("article" in s.cues or s.is_head for s in before)
        return bool(is_led and span.cues <= {"filler"}) or (leads and "verb" not in span.cues)

    def _thing(self, at: int) -> Mention | None:
        span = self.spans[at]
        if span.spelt:
            return Mention("device", sorted(span.spelt), span.tokens)
        if len(span.terms) == 1 and span.terms[0].kind:
            return Mention("kind", [span.terms[0].kind], span.tokens)
        return self._room(at) if span.terms else None

    def _room(self, at: int) -> Mention | None:
        """The pack's word for a room stands for one only before a thing, or after a preposition."""
        span, names = self.spans[at], self.reader.names
        areas, _, rest = resolver.places(names, span.terms)
        is_own = names.is_place(span.stems)
        is_led = cues_of(self.spans[max(at - 2, 0) : at]) & {"glue", "prep"}
        is_placing = is_led or any(one.is_head for one in self.spans[at + 1 : at + 2])
        is_found = is_own or (span.terms[0].is_room and areas and is_placing)
        return Mention("room", sorted(areas), span.tokens) if is_found and not rest else None

    def _kind(self, thing: Mention) -> str:
        if thing.type == "device":
            kind = self.reader.catalog.home.thing[thing.value].kind
            return kind if kind and self.reader.tells_kinds else DEVICE
        return str(thing.value)
