"""A text, read once against the catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fullcount.kinds.intent import numbers
from fullcount.kinds.intent.catalog import HOME_TYPES, Catalog, Intent
from fullcount.kinds.intent.hedges import hedges
from fullcount.kinds.intent.mentions import Gazetteer, Mention
from fullcount.kinds.intent.mood import LEAD_IN, NOT_VERBS, Mood, mood
from fullcount.kinds.intent.numbers import Token

# No command is this long. The fast stage reads no further; a language model gets all of it.
MOST_CHARACTERS = 2000
_DETERMINERS = {"the", "my", "our", "your", "this", "that"}
_PREPOSITIONS = {"for", "so", "because", "before", "with"}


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

    @property
    def opener(self) -> str:
        """Its first word that says anything."""
        text = " ".join(token.text for token in self.tokens)
        return text[LEAD_IN.match(text).end() :].partition(" ")[0]  # type: ignore[union-attr]

    def obstacle(self, intent: Intent) -> str | None:
        """Why this text cannot be a request for the intent, if it cannot."""
        for reason in (self.mood, *self.hedges):
            if reason in intent.barred:
                return reason
        if intent.vocabulary and not any(mention.type == "device" for mention in self.mentions):
            # "Unlock the car" is about something that the catalog does not have.
            named = {at for mention in self.mentions for at in range(mention.start, mention.end)}
            rest = [token.text for at, token in enumerate(self.tokens) if at not in named]
            for at, (word, following) in enumerate(pairwise(rest)):
                is_object = word in _DETERMINERS and not _PREPOSITIONS.intersection(rest[:at])
                if is_object and following not in {*intent.vocabulary, *NOT_VERBS}:
                    return f'about "{following}"'
        return None


class Reader:
    def __init__(self, catalog: Catalog, common_words: frozenset[str] = frozenset()) -> None:
        self.catalog = catalog
        self.gazetteer = Gazetteer(catalog, common_words)
        self.devices = {device.name: device for device in catalog.devices}

    def read(self, text: str) -> Utterance:
        text = text[:MOST_CHARACTERS]
        tokens = numbers.tokens(text)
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
        found = mood(said)
        # "I just got home, turn on the lamp" gives its reason first.
        last = [token.text for token in tokens if token.start > text.rfind(", ")]
        if (
            found in ("report", "unwanted")
            and 1 < len(last) < len(said)
            and last[0] not in NOT_VERBS
        ):
            found = mood(last)
        marks = [] if found == "plain" else [f"?{found}"]
        return Utterance(text, tokens, mentions, found, hedges(said), [*marks, *pattern], general)


def named_things(mentions: Sequence[Mention]) -> list[Mention]:
    """The devices, kinds and rooms that are said, in order, and none inside another."""
    kept: list[Mention] = []
    home = (mention for mention in mentions if mention.type in HOME_TYPES)
    for mention in sorted(home, key=lambda m: (m.start - m.end, m.type != "device")):
        if not any(mention.overlaps(other) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)
