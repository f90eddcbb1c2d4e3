"""The fitted values by which readings are ranked. training/fit_costs.py makes them."""

import functools
import math
from pathlib import Path

import msgspec

FILE = Path(__file__).with_name("costs.json")
# No probability is taken for less, so that the network alone can rule nothing out for good.
_LEAST = 1e-4


class Costs(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A reading costs the network's doubt of it, plus those of these that apply to it."""

    # For where it came from, beside the learned reader's own, which costs nothing more.
    template: float
    pattern: float
    misheard: float
    no_command: float
    # What a template saves for each word that it has matched, as a longer one fits by chance less.
    matched_word: float
    # The share of the network's doubt that counts against a template or a pattern that acts.
    doubted: float
    # For each word that it passed over without knowing it.
    unknown_word: float
    # For a verb that no word of the pack's bears out, and for naming no thing and no place.
    unlisted: float
    unnamed: float
    # For a change up or down where no word of the pack's tells which.
    undirected: float
    # For going against a word of the pack's that is no verb, and for having a statement's form.
    contrary: float
    stated: float
    # For passing over a word that sounds like a word of a name.
    near_name: float
    # For having to ask which thing is meant.
    question: float
    # For finding nothing in the home to do.
    unresolved: float
    # Two readings that do different things and cost this nearly the same are a tie.
    tie: float
    # How sure the network has to be that a word is harmless, to pass it over: a word of a name; a
    # word that is not known; such a word beside a name, or where no thing is named; one after a
    # preposition, or between other words and a thing; and a negation.
    name_bar: float
    unknown_bar: float
    suspect_bar: float
    noun_bar: float
    negation_bar: float


@functools.cache
def load() -> Costs:
    return msgspec.json.decode(FILE.read_bytes(), type=Costs)


def doubt(probability: float) -> float:
    return -math.log(max(probability, _LEAST))
