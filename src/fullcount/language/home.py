"""The words of a language's commands and questions, and a home's replies."""

from collections.abc import Iterator
from itertools import product

import msgspec

from fullcount.language.data import NO_WORDS, Pattern, Table, Words


class HomeWording(Table, frozen=True, kw_only=True):
    """The keys of a pack's home.toml. Phrases have commas between them. "turn/switch on" is two
    phrases, "the/ lamp" makes "the" optional, and "lamp*" is any word that starts so."""

    source: str
    # Under one or more cues, the phrases that give them. commands/cues.py lists the cues.
    cues: dict[str, str] = {}
    # Groups of phrases that may stand for one another in a name: of rooms, of appliances (which
    # never mean the light that is named after them), and of any other words. The first of the
    # appliances is the coffee maker.
    rooms: list[str] = []
    appliances: list[str] = []
    same: list[str] = []
    # Words for a garage, which is both a room and the cover that shuts it.
    garage: Words = NO_WORDS
    # Words for what works a door, such as a relay.
    openers: Words = NO_WORDS
    # Prepositions that a recogniser writes for another word, which they are if nothing follows.
    slips: dict[str, str] = {}
    # Words for the front or main door, and phrases for each of two floors.
    front: Words = NO_WORDS
    downstairs: str = ""
    upstairs: str = ""
    # Whether the learned reader is known to agree with Home Assistant's templates, so that those
    # need not be tried where it is sure.
    leads: bool = False
    # Nouns that say next to nothing, and are passed over unless a name has them: "the drip line".
    vague: Words = NO_WORDS
    # False where a noun does not show whether one thing is meant or several.
    has_plurals: bool = True
    # Whether an order has the form of a report, so that only the order of the words tells "ouvre le
    # garage" from "le garage ouvre".
    orders_like_reports: bool = False
    # Whether "kitchen light" is written as one word.
    compounds: bool = False
    # Under an intent, patterns for sentences with free text in them, tried on the text as it was
    # said. The group `text` is that text, and `target` names the list or the player.
    free_text: dict[str, list[Pattern]] = {}
    # In a question, the first phrase of each of these also means the others: "outside, garden".
    covering: list[str] = []
    # What is said back, and the words for states. English stands in for a missing reply.
    replies: dict[str, str] = {}
    states: dict[str, str] = {}


class QuestionWording(Table, frozen=True, kw_only=True):
    """The keys of a pack's questions.toml, whose phrases are written as those of home.toml."""

    source: str = ""
    # commands/cues.py lists the further cues that a question may have.
    cues: dict[str, str] = {}
    # The first of these is for what is out of doors.
    covering: list[str] = []
    # Besides the appliances, what a thermometer is named after if it does not measure a room's air.
    not_air: str = ""
    # From Monday and from January. The first phrase of each is the one that is said back.
    weekdays: list[str] = []
    months: list[str] = []

    def over(self, home: HomeWording, replaced: frozenset[str]) -> HomeWording:
        """In place of its phrases that are spelt alike, and of all with a `replaced` cue."""
        own = {f"weekday:{at}": some for at, some in enumerate(self.weekdays)}
        own |= {f"month:{at}": some for at, some in enumerate(self.months, 1)} | self.cues
        taken = {phrase for some in (*own.values(), *self.covering) for phrase in phrases(some)}
        starts = tuple(
            phrase[:-1] for phrase in taken if phrase.endswith("*") and " " not in phrase
        )

        def is_taken(phrase: str) -> bool:
            return phrase in taken or (phrase.startswith(starts) and " " not in phrase)

        kept = {
            key: ", ".join(phrase for phrase in phrases(some) if not is_taken(phrase))
            for key, some in home.cues.items()
            if replaced.isdisjoint(cue.partition(":")[0] for cue in key.split())
        }
        cues = kept | {key: f"{kept.get(key, '')}, {some}" for key, some in own.items()}
        return msgspec.structs.replace(home, cues=cues, covering=self.covering)


def phrases(written: str) -> Iterator[str]:
    for phrase in written.split(","):
        for chosen in product(*(word.split("/") for word in phrase.split())):
            if any(chosen):
                yield " ".join(filter(None, chosen))
