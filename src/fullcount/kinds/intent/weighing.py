"""Weigh the words that an order leaves over, against a bar for the place where they stand."""

from collections.abc import Callable
from dataclasses import dataclass

from fullcount.commands import cues
from fullcount.commands.refusal import REASONS, Refusal
from fullcount.commands.tagging import cues_of
from fullcount.kinds.intent.account import Account
from fullcount.kinds.intent.asides import AsideModel, Vector
from fullcount.kinds.intent.orders import Phrase
from fullcount.kinds.intent.utterance import Utterance

# Bars on `Rating.harmlessness`, which runs from about -1 to 1: where the order is very like the
# intent's examples, and otherwise. They were chosen on the smart-home example's development texts.
_BARS = {
    # Inside the order, by their place. Most unknown words before a name pick out another thing.
    "modifier": (0.6, 0.6),
    "before": (0.25, 0.25),
    "after": (0.1, 0.25),
    "inside": (-0.1, 0.25),
    "verb": (-0.2, 0.25),
    # Words that the pack calls empty.
    "filler": (-0.5, -0.5),
    # A remark of its own; and words that may name a thing, give an order or set a condition.
    "aside": (0.0, 0.1),
    "suspect": (0.25, 0.25),
}
# Words that miss their bar but reach this are in doubt, and a language model may be asked.
_DOUBTFUL = -0.1
# Each costs a look by the encoder, and no order has more.
_MOST_PHRASES = 6


@dataclass(frozen=True)
class Weigher:
    """What left-over words are weighed with."""

    model: AsideModel
    vector: Vector


def worst(account: Account, weigher: Weigher, is_clear: bool) -> Refusal | None:
    """The worst of what is left over, unless all of it is harmless.

    `is_clear` says that the order is very like the intent's examples, odd words and all.
    """
    unclear, is_clear = Refusal("unclear", account.said.text), is_clear and not account.is_sensitive
    if len(account.left_over) > _MOST_PHRASES:
        return unclear
    faults = filter(None, (_weighed(account, one, weigher, is_clear) for one in account.left_over))
    found = min(faults, key=lambda fault: fault.is_doubtful, default=None)
    is_reworded = is_clear and any(phrase.place == "verb" for phrase in account.left_over)
    return found if account.has_cue or is_reworded or (found and not found.is_doubtful) else unclear


def unknown_place(said: Utterance, weigher: Callable[[], Weigher]) -> Refusal | None:
    """The first noun that names a place, or picks out a thing, which the home lacks."""
    for phrase in filter(None, (_noun_phrase(said, at) for at in range(1, len(said.spans)))):
        words = said.quote(phrase.spans)
        rating = weigher().model.rating(words.lower(), phrase.place, weigher().vector)
        is_room = any(term.is_room for term in phrase.spans[-1].terms)
        if is_room or (rating.label == "unknown" and rating.harmlessness < 0):
            return Refusal("unknown", words)
    return None


def _noun_phrase(said: Utterance, at: int) -> Phrase | None:
    """A noun that is no name, if a name follows it or a preposition leads to it."""
    spans = said.spans
    if spans[at] in said.naming or spans[at].cues or "article" not in spans[at - 1].cues:
        return None
    if any(span in said.naming for span in spans[at + 1 : at + 2]):
        return Phrase([spans[at]], "modifier")
    led = spans[max(at - 2, 0) : at + 1]
    return Phrase(led, "after") if led[0].cues & {"glue", "prep"} else None


def _weighed(account: Account, phrase: Phrase, weigher: Weigher, is_clear: bool) -> Refusal | None:
    said, spans, sort = account.said, phrase.spans, _sort(account, phrase)
    if sort == "filler" and phrase.place not in weigher.model.heads:
        return None
    lends = any(span in account.borrowed for span in spans)
    text = said.masked(spans) if lends else said.quote(spans).lower()
    harmlessness, label = weigher.model.rating(text, phrase.place, weigher.vector)
    when_clear, otherwise = _BARS[sort]
    if harmlessness >= (when_clear if is_clear else otherwise):
        return None
    # A model is never asked to pass over a word that may pick out another thing.
    may_ask = sort != "modifier" and not account.is_sensitive
    reason = label if label in REASONS and harmlessness < 0 else "unclear"
    return Refusal(reason, said.quote(spans), may_ask and harmlessness >= _DOUBTFUL)


def _sort(account: Account, phrase: Phrase) -> str:
    """Which of the bars it has to reach."""
    found = cues_of(phrase.spans)
    if phrase.place == "modifier":
        return phrase.place
    if all(span.is_empty for span in phrase.spans) and "glue" not in found:
        return "filler"
    if phrase.is_apart:
        is_order = phrase.spans[0].cues & {"verb", "leave"}
        return "suspect" if found & cues.BARS.keys() or is_order else "aside"
    return "suspect" if account.slots and found & {"article", "glue"} else phrase.place
