"""A text, read once against the catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fullcount.kinds.intent.catalog import HOME_TYPES, Catalog, Intent
from fullcount.kinds.intent.mentions import Gazetteer, Mention
from fullcount.language.grammar import Grammar
from fullcount.language.mood import Mood
from fullcount.language.numbers import Token

# No command is this long. The fast stage reads no further; a language model gets all of it.
MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Utterance:
    text: str
    tokens: Sequence[Token]
    mentions: Sequence[Mention]
    mood: Mood
    hedges: Sequence[str]
    # Its words with names and numbers replaced by what they are, so that an example about one
    # lamp teaches about all of them.
    pattern: Sequence[str]
    # Its text with each device's name replaced by its kind, for the encoder.
    general: str
    # Its first word that says anything.
    opener: str

    def obstacle(self, intent: Intent, grammar: Grammar) -> str | None:
        """Why this text cannot be a request for the intent, if it cannot."""
        for reason in (self.mood, *self.hedges):
            if reason in intent.barred:
                return reason
        if intent.vocabulary and not any(mention.type == "device" for mention in self.mentions):
            # "Unlock the car" is about something that the catalog does not have.
            named = {at for mention in self.mentions for at in range(mention.start, mention.end)}
            rest = [token.text for at, token in enumerate(self.tokens) if at not in named]
            for at, (word, following) in enumerate(pairwise(rest)):
                is_object = word in grammar.words.determiners and grammar.words.reasons.isdisjoint(
                    rest[:at]
                )
                if is_object and following not in {*intent.vocabulary, *grammar.words.not_verbs}:
                    return f'about "{following}"'
        return None


class Reader:
    def __init__(
        self, catalog: Catalog, grammar: Grammar, common_words: frozenset[str] = frozenset()
    ) -> None:
        self.catalog, self.grammar = catalog, grammar
        self.gazetteer = Gazetteer(catalog, grammar, common_words)
        self.devices = {device.name: device for device in catalog.home.devices}

    def read(self, text: str) -> Utterance:
        text = text[:MOST_CHARACTERS]
        tokens = self.grammar.numbers.tokens(text)
        mentions = self.gazetteer.find(tokens)
        pattern = ["#" if token.value is not None else token.text for token in tokens]
        general = text
        for mention in reversed(named_things(mentions)):
            if mention.type == "room":
                pattern[mention.start : mention.end] = ["@room"]
                continue
            device = self.devices.get(mention.value) if mention.type == "device" else None
            kind = (device.kind or "device") if device else mention.value
            pattern[mention.start : mention.end] = ["@thing", f"@{kind}"]
            if device:
                start, end = tokens[mention.start].start, tokens[mention.end - 1].end
                general = general[:start] + kind.replace("_", " ") + general[end:]
        said = [token.text for token in tokens]
        found = self.grammar.moods.of(said)
        # "I just got home, turn on the lamp" gives its reason first.
        last = [token.text for token in tokens if token.start > text.rfind(", ")]
        if (
            found in ("report", "unwanted")
            and 1 < len(last) < len(said)
            and last[0] not in self.grammar.words.not_verbs
        ):
            found = self.grammar.moods.of(last)
        marks = [] if found == "plain" else [f"?{found}"]
        moods, line = self.grammar.moods, " ".join(said)
        opener = line[moods.lead_in_length(line) :].partition(" ")[0]
        hedges = moods.hedges_in(said)
        return Utterance(text, tokens, mentions, found, hedges, [*marks, *pattern], general, opener)


def named_things(mentions: Sequence[Mention]) -> list[Mention]:
    """The devices, kinds and rooms that are said, in order, and none inside another."""
    kept: list[Mention] = []
    home = (mention for mention in mentions if mention.type in HOME_TYPES)
    for mention in sorted(home, key=lambda m: (m.start - m.end, m.type != "device")):
        if not any(mention.overlaps(other) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)
