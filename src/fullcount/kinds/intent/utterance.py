"""A text, read once against the catalog."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fullcount.commands import pauses
from fullcount.commands.target import Description
from fullcount.kinds.intent.catalog import FLOOR, Catalog
from fullcount.kinds.intent.mentions import Gazetteer, Mention, named_things
from fullcount.language.asides import DEVICE
from fullcount.language.grammar import Grammar
from fullcount.language.line import Line
from fullcount.language.mood import Mood
from fullcount.language.numbers import Token

# No command is this long. The fast stage reads no further; a language model gets all of it.
MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Utterance:
    text: str
    grammar: Grammar
    tokens: Sequence[Token]
    # The tokens as the grammar's word lists spell them.
    words: Sequence[str]
    mentions: Sequence[Mention]
    # The devices, kinds and places among the mentions, none inside another.
    things: Sequence[Mention]
    mood: Mood
    # Its words with names and numbers replaced by what they are, so that an example about one
    # lamp teaches about all of them.
    pattern: Sequence[str]
    # Its text with each device's name replaced by its kind, for the encoder and the embedded model.
    general: str

    @cached_property
    def opener(self) -> str:
        """Its first word that says anything."""
        text = " ".join(token.text for token in self.tokens)
        return text[self.grammar.moods.lead_in_length(text) :].partition(" ")[0]

    @cached_property
    def line(self) -> Line:
        return Line(self.words)

    @cached_property
    def named(self) -> frozenset[int]:
        """The positions of the things' names."""
        return frozenset(at for thing in self.things for at in thing.span)

    @cached_property
    def courtesy(self) -> frozenset[int]:
        """The positions of the forms of asking, which say nothing of what is asked."""
        return self.line.covered(self.grammar.phrases.courtesy) - self.named

    @cached_property
    def pauses(self) -> frozenset[int]:
        """The positions that have punctuation before them, other than inside a name."""
        inner = {at for mention in self.mentions for at in mention.span[1:]}
        return frozenset(
            at
            for at in range(1, len(self.tokens))
            if at not in inner and pauses.between(self.text, self.tokens[at - 1], self.tokens[at])
        )

    @property
    def span(self) -> range:
        return range(len(self.tokens))

    def word(self, at: int) -> str:
        """Empty past either end."""
        return self.words[at] if at in self.span else ""

    def runs_on(self, at: int) -> str:
        """The word, unless a pause parts it from the one before."""
        return "" if at in self.pauses else self.word(at)

    def quote(self, span: range) -> str:
        """The words at these positions, as they were said."""
        return self.text[self.tokens[span[0]].start : self.tokens[span[-1]].end] if span else ""

    def things_in(self, span: range) -> list[Mention]:
        return [thing for thing in self.things if thing.start in span]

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

    def is_quantifier(self, at: int) -> bool:
        """Whether the word means every one of some things of the home."""
        known = self.grammar.words
        if self.words[at] not in known.quantifiers or at in self.courtesy or at in self.named:
            return False
        rest = (one for one in self.span[at + 1 :] if not self.is_glue(one))
        following = next(rest, None)
        return (
            following is None or following in self.named or self.words[following] in known.particles
        )

    def is_moment(self, at: int) -> bool:
        """Whether the word is a short time. With no determiner before it, it is something else."""
        known = self.grammar.words
        is_counted = not known.determiners.isdisjoint(self.words[max(at - 2, 0) : at])
        return self.words[at] in known.moments and is_counted and at not in self.courtesy

    def is_glue(self, at: int) -> bool:
        """Whether the word only holds a command together, and means nothing by itself."""
        word, known = self.words[at], self.grammar.words
        if at in self.named:
            return False
        if word in known.particles:
            # A particle between two names is a preposition.
            name = at + 1 + (self.word(at + 1) in known.determiners)
            joins_names = {at - 1, name} <= self.named and at + 1 not in self.pauses
            return at in self.courtesy or (joins_names and word in known.prepositions)
        classes = (known.determiners, known.prepositions, known.pronouns, known.speakers)
        return at in self.courtesy or any(word in some for some in classes)


def describe(said: Utterance, things: Sequence[Mention]) -> tuple[Description, list[Mention]]:
    """One target from these names, and the names that cannot be part of that target."""
    first: dict[str, Mention] = {}
    for thing in things:
        first.setdefault(thing.type, thing)
    others = [thing for thing in things if set(thing.values) != set(first[thing.type].values)]
    heads = [said.tokens[t.end - 1].text for t in things if t.type in ("device", "kind")]
    ids, kinds, areas, floors = (
        first[kind].values if kind in first else () for kind in ("device", "kind", "room", FLOOR)
    )
    is_plural = any(map(said.grammar.names.is_plural, heads))
    return Description(ids, kinds, areas, floors, is_plural=is_plural), others


def with_scope(described: Description, said: Utterance, span: range) -> Description:
    """With what the words in `span` say of how many, and of the speaker's room."""
    phrases = said.grammar.phrases
    is_everywhere = not said.line.covered(phrases.everywhere).isdisjoint(span)
    is_here = not said.line.covered(phrases.here).isdisjoint(span)
    return replace(
        described, is_all=is_everywhere or any(map(said.is_quantifier, span)), is_here=is_here
    )


class Reader:
    def __init__(
        self,
        catalog: Catalog,
        grammar: Grammar,
        known: Container[str] | None = None,
        tells_kinds: bool = True,
    ) -> None:
        """With `known` words, any other word may be a misheard name.

        Without `tells_kinds`, the fast stage sees every device alike, as examples with no kinds do.
        """
        self._tells_kinds = tells_kinds
        self.catalog, self.grammar = catalog, grammar
        self.gazetteer = Gazetteer(catalog, grammar)
        self._known = known if catalog.is_home else None

    def read(self, text: str) -> Utterance:
        text, grammar = text[:MOST_CHARACTERS], self.grammar
        tokens = grammar.numbers.tokens(text)
        mentions = self.gazetteer.find(tokens, text)
        things = _most_named(mentions)
        pattern = ["#" if token.value is not None else token.text for token in tokens]
        for thing in reversed(things):
            is_place = thing.type in ("room", FLOOR)
            general = ["@room"] if is_place else ["@thing", f"@{self._kind(thing)}"]
            pattern[thing.start : thing.end] = general
        mood = self._mood(text, tokens)
        marks = [] if mood == "plain" else [f"?{mood}"]
        heard = [] if self._known is None else self.gazetteer.misheard(tokens, self._known)
        return Utterance(
            text=text,
            grammar=grammar,
            tokens=tokens,
            words=[grammar.moods.bare(token.text) for token in tokens],
            mentions=[*mentions, *heard],
            things=named_things([*things, *heard]),
            mood=mood,
            pattern=[*marks, *pattern],
            general=self._general(text, tokens, things),
        )

    def _kind(self, thing: Mention) -> str:
        if thing.type == "device":
            kind = self.catalog.home.thing[thing.value].kind
            return kind if kind and self._tells_kinds else DEVICE
        return str(thing.value)

    def _general(self, text: str, tokens: Sequence[Token], things: Sequence[Mention]) -> str:
        for thing in reversed(things):
            if thing.type == "device":
                start, end = tokens[thing.start].start, tokens[thing.end - 1].end
                text = text[:start] + self._kind(thing).replace("_", " ") + text[end:]
        return text

    def _mood(self, text: str, tokens: Sequence[Token]) -> Mood:
        """A report or a dislike may be the reason for an order that follows the last comma."""
        moods, known = self.grammar.moods, self.grammar.words
        mood = moods.of([token.text for token in tokens])
        last = [token.text for token in tokens if token.start > text.rfind(", ")]
        no_verbs = (known.determiners, known.prepositions, known.pronouns, known.openers)
        is_order = 1 < len(last) < len(tokens) and not any(last[0] in some for some in no_verbs)
        return moods.of(last) if mood in ("report", "unwanted") and is_order else mood


def _most_named(mentions: Sequence[Mention]) -> list[Mention]:
    """Where a device's name starts inside a room's, the reading that names more words wins."""
    with_devices = named_things(mentions)
    rooms = [m for m in mentions if m.type == "room"]
    split = [m for m in with_devices if any(r.start < m.start < r.end for r in rooms)]
    without = named_things([mention for mention in mentions if mention not in split])
    return max(with_devices, without, key=lambda things: sum(len(t.span) for t in things))
