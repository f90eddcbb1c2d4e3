"""Tell left-over words that leave an order as it is from words that change it, by a classifier."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from fullcount.commands import cues
from fullcount.commands.refusal import REASONS, Refusal
from fullcount.commands.tagging import cues_of
from fullcount.core.encoder import Encoder, Floats
from fullcount.core.text import plain
from fullcount.engine.fast import classifier
from fullcount.engine.fast.classifier import Classifier
from fullcount.kinds.intent.coverage import Coverage
from fullcount.kinds.intent.orders import Phrase
from fullcount.kinds.intent.utterance import Utterance
from fullcount.kinds.intent.wording import Usages
from fullcount.language.asides import HARMLESS, PLACES, Place, Sample

# An example's aside that is shorter than this may be harmless only in that example: "it's".
_FEWEST_WORDS = 3
# Bars on `Rating.harmlessness`: for any action, and for a sensitive one. They were chosen on the
# smart-home example's development texts.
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


class Rating(NamedTuple):
    # From about 1, for a phrase like the harmless samples, to -1 for one like the others.
    harmlessness: float
    # The likeliest label other than harmless.
    label: str


@dataclass(frozen=True)
class Head:
    """The classifier for the phrases in one place."""

    labels: Sequence[str]
    classifier: Classifier
    # The label of each sample, which needs no encoder.
    samples: Mapping[str, str]


@dataclass(frozen=True)
class Asides:
    heads: Mapping[str, Head]
    # Gives a text's vector from the encoder.
    vector: Callable[[str], Floats]

    def rating(self, text: str, place: Place) -> Rating:
        if not (head := self.heads.get(place)):
            return Rating(-1.0, "unclear")
        if label := head.samples.get(plain(text)):
            return Rating(1.0, "unclear") if label == HARMLESS else Rating(-1.0, label)
        wording = head.classifier.wording(plain(text).split())
        found = head.classifier.scores(wording, self.vector(text))
        scores = dict(zip(head.labels, found.tolist(), strict=True))
        harmless = scores.pop(HARMLESS)
        return Rating(harmless - sum(scores.values()), max(scores, key=scores.__getitem__))

    def fault(self, coverage: Coverage, phrase: Phrase) -> Refusal | None:
        words, sort = coverage.said.quote(phrase.spans), _sort(coverage, phrase)
        if sort == "filler" and phrase.place not in self.heads:
            return None
        lends = any(span in coverage.borrowed for span in phrase.spans)
        text = coverage.said.masked(phrase.spans) if lends else words.lower()
        harmlessness, label = self.rating(text, phrase.place)
        if harmlessness >= _BARS[sort][coverage.is_sensitive]:
            return None
        # A model is never asked to pass over a word that may pick out another thing.
        may_ask = sort != "modifier" and not coverage.is_sensitive
        reason = label if label in REASONS and harmlessness < 0 else "unclear"
        return Refusal(reason, words, may_ask and harmlessness >= _DOUBTFUL)


def own_samples(wording: Usages) -> list[Sample]:
    """The asides in a feature's own examples, which are harmless as those are orders."""
    found = (aside.split(" ", 1) for usage in wording.values() for aside in usage.asides)
    samples = (Sample(text, cast(Place, place), HARMLESS) for place, text in found)
    return [one for one in samples if len(one.text.split()) >= _FEWEST_WORDS]


def fit(samples: Sequence[Sample], encoder: Encoder) -> dict[str, Head]:
    """Of two samples with the same words and place, the later one counts."""
    heads: dict[str, Head] = {}
    for place in PLACES:
        labelled = {sample.text: sample.label for sample in samples if sample.place == place}
        labels = sorted(set(labelled.values()))
        if HARMLESS in labels and len(labels) > 1:
            targets = np.eye(len(labels), dtype=np.float32)[
                [labels.index(one) for one in labelled.values()]
            ]
            texts = [plain(text).split() for text in labelled]
            fitted, _ = classifier.fit(texts, encoder.sentences([*labelled]), targets, len(labels))
            heads[place] = Head(labels, fitted, {plain(t): label for t, label in labelled.items()})
    return heads


def worst(coverage: Coverage, asides: Callable[[], Asides]) -> Refusal | None:
    """The worst of what is left over, unless all of it is harmless.

    Most orders have nothing left over, and then neither the classifier nor its encoder is loaded.
    """
    unclear = Refusal("unclear", coverage.said.text)
    if len(coverage.left_over) > _MOST_PHRASES:
        return unclear
    faults = filter(None, (asides().fault(coverage, one) for one in coverage.left_over))
    found = min(faults, key=lambda fault: fault.is_doubtful, default=None)
    return found if coverage.has_cue or (found and not found.is_doubtful) else unclear


def unknown_place(said: Utterance, asides: Callable[[], Asides]) -> Refusal | None:
    """The first noun that names a place, or picks out a thing, which the home lacks."""
    for phrase in filter(None, (_noun_phrase(said, at) for at in range(1, len(said.spans)))):
        words = said.quote(phrase.spans)
        rating = asides().rating(words.lower(), phrase.place)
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


def _sort(coverage: Coverage, phrase: Phrase) -> str:
    """Which of the bars it has to reach."""
    found = cues_of(phrase.spans)
    if phrase.place == "modifier":
        return phrase.place
    if all(span.is_empty for span in phrase.spans) and "glue" not in found:
        return "filler"
    if phrase.is_apart:
        is_order = phrase.spans[0].cues & {"verb", "leave"}
        return "suspect" if found & cues.BARS.keys() or is_order else "aside"
    return "suspect" if coverage.slots and found & {"article", "glue"} else phrase.place
