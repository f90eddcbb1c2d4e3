"""Fit an intent feature's fast stage from its examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.case import Case
from fullcount.core.encoder import Encoder, Floats
from fullcount.core.fingerprint import canonical
from fullcount.core.text import spoken, words
from fullcount.engine.fast import calibration, classifier
from fullcount.engine.fast.calibration import Confidence
from fullcount.engine.fast.classifier import Classifier
from fullcount.kinds.intent import tagger
from fullcount.kinds.intent.catalog import Catalog, Param
from fullcount.kinds.intent.inference import seen_list
from fullcount.kinds.intent.tagger import Extent, Sentence, Tagger
from fullcount.kinds.intent.utterance import Reader, Utterance

_SENSITIVE_PRECISION = 0.98
# How often a cheaper step's answer has to be as good as the encoder's.
_NO_WORSE = 0.995
# With fewer examples than these, in all or for each intent, a word may be one intent's by chance.
_FEWEST_FOR_WORDS, _FEWEST_AN_INTENT = 100, 20
_MOST_VALUE_COLUMNS = 300
# The tagger gains little from more, and its memory grows with them.
_MOST_TAGGED_AN_INTENT, _MOST_TAGGED = 500, 5000


@dataclass(frozen=True)
class Quick:
    """The same classifier on a quicker encoder, and the margin from which its answer stands."""

    classifier: Classifier
    margin: float
    confidence: Confidence


@dataclass(frozen=True)
class FastStage:
    """Scores have a column for each intent, then one for each of `values`."""

    intents: Sequence[str]
    # A param and a value that is not always spelt out; None stands for the param's absence.
    values: Sequence[tuple[str, Any]]
    classifier: Classifier
    tagger: Tagger | None
    # The margins that make an answer sure: in general, for a sensitive intent, by wording alone.
    margin: float
    sensitive_margin: float
    words_margin: float | None
    floor: float
    confidence: Confidence
    words_confidence: Confidence
    quick: Quick | None = None


def fit(
    reader: Reader,
    examples: Sequence[Case],
    encoder: Encoder,
    precision: float,
    quicker: Encoder | None = None,
) -> FastStage:
    catalog = reader.catalog
    said, labels = _labelled(reader, examples)
    intents = list(dict.fromkeys(labels))
    index = {name: column for column, name in enumerate(intents)}
    truth = np.array([index[label] for label in labels])
    values, of_values = _value_columns(catalog, examples, len(said))
    targets = np.hstack([np.zeros((len(said), len(intents)), np.float32), of_values])
    targets[np.arange(len(said)), truth] = 1

    texts, patterns = [one.general for one in said], [one.pattern for one in said]
    fitted, held_out = classifier.fit(patterns, encoder.sentences(texts), targets, len(intents))
    real = slice(len(examples))
    scores, word_scores = (s[real, : len(intents)] for s in (held_out.scores, held_out.word_scores))
    truth = truth[real]
    for row, one in enumerate(said[real]):
        if one.mood != "plain":
            barred = [catalog.bars(name, one.mood) for name in intents]
            scores[row, barred] = word_scores[row, barred] = 0
    uses = Counter(word for one in said for word in set(one.pattern))
    familiar = np.array([all(uses[word] > 1 for word in one.pattern) for one in said[real]], bool)
    margin = calibration.margin_for(scores, truth, precision)
    by_words = _as_good_from(word_scores[familiar], scores[familiar], truth[familiar])
    quick = None
    if quicker:
        ahead, tried = classifier.fit(patterns, quicker.sentences(texts), targets, len(intents))
        quick_scores = tried.scores[real, : len(intents)]
        bar = max(_as_good_from(quick_scores, scores, truth), margin)
        quick = Quick(ahead, bar, Confidence.fitted(quick_scores, truth))
    has_enough = len(examples) >= _FEWEST_AN_INTENT * len(intents)
    words_tell = has_enough and familiar.sum() >= _FEWEST_FOR_WORDS
    # A catch-all that has examples wins its own texts, and needs less help from a floor.
    is_learned = catalog.otherwise in index
    floor = calibration.LOWEST_FLOOR if is_learned else calibration.floor_for(scores, truth)
    return FastStage(
        intents=intents,
        values=values,
        classifier=fitted,
        tagger=_tagger(catalog, examples, said, encoder),
        margin=margin,
        sensitive_margin=max(
            2 * margin, calibration.margin_for(scores, truth, _SENSITIVE_PRECISION)
        ),
        words_margin=max(by_words, margin) if words_tell else None,
        floor=floor,
        confidence=Confidence.fitted(scores, truth),
        words_confidence=Confidence.fitted(word_scores[familiar], truth[familiar]),
        quick=quick,
    )


def _labelled(reader: Reader, examples: Sequence[Case]) -> tuple[list[Utterance], list[str]]:
    """An intent's name and description are examples too, and the only ones of a new intent."""
    pairs = [(case.text, case.expected["intent"]) for case in examples]
    for name, intent in reader.catalog.intents.items():
        if name != reader.catalog.otherwise:
            pairs += [(text, name) for text in (spoken(name), intent.description) if text]
    return [reader.read(text) for text, _ in pairs], [label for _, label in pairs]


def _value_columns(
    catalog: Catalog, examples: Sequence[Case], rows: int
) -> tuple[list[tuple[str, Any]], Floats]:
    """The commonest values that are not spelt out, and which of the examples have each."""
    unspelt = [_unspelt(catalog, case) for case in examples]
    counts = Counter((name, canonical(value)) for row in unspelt for name, value in row.items())
    columns = {key: n for n, (key, _) in enumerate(counts.most_common(_MOST_VALUE_COLUMNS))}
    values, marks = {}, np.zeros((rows, len(columns)), np.float32)
    for row, given in enumerate(unspelt):
        for name, value in given.items():
            if (column := columns.get((name, canonical(value)))) is not None:
                marks[row, column], values[column] = 1, (name, value)
    return [values[column] for column in sorted(values)], marks


def _as_good_from(cheap: Floats, scores: Floats, truth: NDArray[Any]) -> float:
    """The margin from which a cheaper step's answer is right, or makes the same mistake."""
    same = scores.argmax(axis=1) == cheap.argmax(axis=1)
    return calibration.margin_for(cheap, np.where(same, scores.argmax(axis=1), truth), _NO_WORSE)


def _unspelt(catalog: Catalog, case: Case) -> dict[str, Any]:
    given = case.expected.get("params", {})
    typed = catalog.params_of(case.expected["intent"])
    return {name: given.get(name) for name, p in typed.items() if p.types == (seen_list(name),)}


def _tagger(
    catalog: Catalog, examples: Sequence[Case], said: Sequence[Utterance], encoder: Encoder
) -> Tagger | None:
    tagged, taken = [], Counter[str]()
    most = min(_MOST_TAGGED_AN_INTENT, max(_MOST_TAGGED // len(catalog.intents), 10))
    for case, one in zip(examples, said, strict=False):
        intent = case.expected["intent"]
        is_open = {n: p for n, p in catalog.params_of(intent).items() if "text" in p.types}
        if is_open and one.tokens and taken[intent] < most:
            spans = _spans(one, is_open, case.expected.get("params", {}))
            if spans is not None:
                taken[intent] += 1
                encoding = encoder.encode(one.text)
                tagged.append((Sentence.of(words(one.text), encoding, intent), spans))
    return tagger.fit(tagged) if tagged else None


def _spans(
    one: Utterance, is_open: Mapping[str, Param], given: Mapping[str, Any]
) -> dict[str, Extent | None] | None:
    """Where each open param's value stands among the words; None if one is not there at all."""
    text = [word.text for word in words(one.text)]
    spans: dict[str, Extent | None] = dict.fromkeys(is_open)
    wanted = {
        n: [w.text for w in words(str(given[n]))] for n in is_open if given.get(n) is not None
    }
    used: set[int] = set()
    for name, value in sorted(wanted.items(), key=lambda item: -len(item[1])):
        places = (range(at, at + len(value)) for at in range(len(text)) if value)
        place = next(
            (p for p in places if text[p.start : p.stop] == value and used.isdisjoint(p)), None
        )
        if place is None:
            return None
        spans[name] = (place.start, place.stop)
        used.update(place)
    return spans
