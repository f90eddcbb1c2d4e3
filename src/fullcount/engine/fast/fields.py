"""The fast stage of a structured feature: it learns each field that has only a few values.

A text is read in four ways: its meaning as a whole, its words, its subject, and its likeness to the
values' own names. What each reading is worth is fitted on the examples, out of sample.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.case import Case
from fullcount.core.encoder import Encoder, Floats
from fullcount.core.fingerprint import canonical
from fullcount.core.text import spoken, subject, words
from fullcount.engine.fast import bags, calibration, classifier
from fullcount.engine.fast.blend import Blend
from fullcount.engine.fast.classifier import Classifier
from fullcount.engine.fast.familiar import Familiar, units
from fullcount.files import copies

# With fewer labelled examples, leaving one out says nothing about precision.
_FEWEST_EXAMPLES = 10
# The weights of the four readings, where the examples are too few to say. From public tickets.
_USUAL_WEIGHTS = np.array([6.0, 1.0, 1.0, 2.0])
# Ridge regression shrinks a rare value's scores. They are stretched by its rarity to this power.
_STRETCH = 1 / 3


@dataclass(frozen=True)
class Read:
    """Texts as the heads take them. Each member's part of a vector is centred and of one length."""

    whole: Floats
    subjects: Floats
    words: Sequence[Sequence[str]]
    subject_words: Sequence[Sequence[str]]

    @classmethod
    def of(cls, texts: Sequence[str], vectors: Floats, centre: Floats, widths: list[int]) -> "Read":
        parts = np.split(vectors - centre, np.cumsum(widths)[:-1], axis=1)
        parts, half = list(map(units, parts)), len(parts) // 2
        whole, subjects = (units(np.hstack(some)) for some in (parts[:half], parts[half:]))
        return cls(whole, subjects, list(map(_words, texts)), [_words(subject(t)) for t in texts])


@dataclass(frozen=True)
class Head:
    """One field."""

    name: str
    values: Sequence[Any]
    whole: Classifier
    subjects: Classifier
    # A vector for each value's name, and the factor for its scores.
    names: Floats
    stretch: Floats
    blend: Blend
    # The lead that makes an answer sure.
    margin: float


@dataclass(frozen=True)
class Tried:
    """How one field's examples fared, each when it and its copies were left out of the fit."""

    # Their places among all the examples, and those of their own values among the head's.
    rows: NDArray[Any]
    truth: NDArray[Any]
    chances: Floats


@dataclass(frozen=True)
class Stage:
    centre: Floats
    familiar: Familiar
    heads: Sequence[Head]
    tried: Sequence[Tried]
    # For each example, the first of those that are copies of each other.
    families: NDArray[Any]


@dataclass(frozen=True)
class FieldGuess:
    # Every value, the likeliest first, and the probability of each.
    ranked: Sequence[Any]
    chances: Sequence[float]
    # The best value, then those too close behind it to be ruled out.
    likely: Sequence[Any]
    sure: bool
    # Whether the text is like the examples of no value, or less like any than they are each other.
    is_unusual: bool


def learnable(names: Sequence[str], examples: Sequence[Case]) -> list[str]:
    """The fields for which enough examples give at least two values."""
    given = {n: [canonical(c.expected[n]) for c in examples if n in c.expected] for n in names}
    return [
        n for n, values in given.items() if len(values) >= _FEWEST_EXAMPLES and len(set(values)) > 1
    ]


def fit(
    names: Sequence[str],
    examples: Sequence[Case],
    encoder: Encoder,
    precision: float,
    described: Mapping[str, str],
) -> Stage:
    """`described` says what some of the values mean."""
    texts = [case.text for case in examples]
    vectors, families = encoder.documents(texts), np.array(copies.families(texts))
    # With few texts, their mean is mostly chance, so not all of it is taken away.
    centre = vectors.sum(axis=0) / np.float32(len(vectors) + 1)
    found = Read.of(texts, vectors, centre, encoder.document_widths)
    heads, tried = [], []
    for name in names:
        rows = np.array([row for row, case in enumerate(examples) if name in case.expected])
        given = [examples[row].expected[name] for row in rows]
        values = {canonical(value): value for value in given}
        places = {key: at for at, key in enumerate(values)}
        truth = np.array([places[canonical(value)] for value in given])
        named = _names(list(values.values()), described, encoder)
        own = Read(
            found.whole[rows], found.subjects[rows],
            [found.words[row] for row in rows], [found.subject_words[row] for row in rows],
        )  # fmt: skip
        head, chances = _head(
            name, [*values.values()], own, truth, families[rows], named, precision
        )
        heads.append(head)
        tried.append(Tried(rows, truth, chances))
    disputed = _disputed(families[tried[0].rows], tried[0].truth, precision)
    familiar = Familiar.of(vectors[:, encoder.passage_columns], families, disputed)
    return Stage(centre, familiar, heads, tried, families)


def guess(stage: Stage, text: str, encoder: Encoder) -> dict[str, FieldGuess]:
    passages, familiar = encoder.passages(text), stage.familiar
    likeness = familiar.likeness(np.array([one.vector for one in passages]))
    to_the_point = likeness >= min(familiar.usual, likeness.max())
    if not to_the_point[0]:
        # The opening counts most, so one that is beside the point is passed over. No example was
        # read in that way, so they do not vouch for the answer.
        passages = list(compress(passages, to_the_point))
        text = "".join(one.text for one in passages).strip()
    vector = encoder.document(passages)
    is_usual = bool(to_the_point[0]) and familiar.vouches_for(vector[encoder.passage_columns])
    said = Read.of([text], vector[None], stage.centre, encoder.document_widths)
    return {head.name: _guess(head, said, is_usual) for head in stage.heads}


def _head(
    name: str,
    values: Sequence[Any],
    texts: Read,
    truth: NDArray[Any],
    families: NDArray[Any],
    names: Floats,
    precision: float,
) -> tuple[Head, Floats]:
    targets = np.eye(len(values), dtype=np.float32)[truth]
    stretch = (targets.sum(axis=0).max() / targets.sum(axis=0)) ** np.float32(_STRETCH)
    by_name = texts.whole @ names.T
    whole, held_out = classifier.fit(
        texts.words, texts.whole, targets, len(values), bags.PROSE, families
    )
    subjects, by_subject = classifier.fit(
        texts.subject_words, texts.subjects, targets, len(values), bags.PROSE, families
    )
    readings = _stacked(stretch, held_out.scores, held_out.word_scores, by_subject.scores, by_name)
    # Each family is one piece of evidence, however many copies it has.
    firsts = np.unique(families, return_index=True)[1]
    blend = Blend.fitted(readings[firsts], truth[firsts], _USUAL_WEIGHTS)
    odds = blend.odds(readings)
    margin = calibration.margin_for(_as_scores(odds, blend)[firsts], truth[firsts], precision)
    head = Head(name, values, whole, subjects, names, stretch, blend, margin)
    return head, np.exp(odds).astype(np.float32)


def _guess(head: Head, said: Read, is_usual: bool) -> FieldGuess:
    wording, vector = head.whole.wording(said.words[0]), said.whole[0]
    by_meaning = head.whole.scores(wording, vector)
    by_subject = head.subjects.scores(
        head.subjects.wording(said.subject_words[0]), said.subjects[0]
    )
    by_name = np.einsum("ij,j->i", head.names, vector)
    readings = _stacked(
        head.stretch, by_meaning, head.whole.word_scores(wording), by_subject, by_name
    )
    odds = head.blend.odds(readings)
    scores, order = _as_scores(odds, head.blend), np.argsort(-odds)
    likely = [head.values[at] for at in order if scores[at] > scores.max() - head.margin]
    is_strange = bool(by_meaning.max() < calibration.LOWEST_FLOOR)
    return FieldGuess(
        ranked=[head.values[at] for at in order],
        chances=np.exp(odds[order]).tolist(),
        likely=likely,
        sure=len(likely) == 1 and (is_usual or not is_strange),
        is_unusual=is_strange or not is_usual,
    )


def _disputed(families: NDArray[Any], truth: NDArray[Any], precision: float) -> set[int]:
    """A family counts once towards the bar, so its copies' disagreement would not show there."""
    sizes, agreeing = (
        Counter(families.tolist()),
        Counter(zip(families.tolist(), truth, strict=True)),
    )
    settled = {family for (family, _), n in agreeing.items() if n >= precision * sizes[family]}
    return sizes.keys() - settled


def _stacked(stretch: Floats, *readings: Floats) -> NDArray[Any]:
    return np.stack([reading * stretch for reading in readings], axis=-1)


def _as_scores(odds: NDArray[Any], blend: Blend) -> NDArray[Any]:
    """On a classifier's own scale, from 0 for the least likely, which is what margins are on."""
    return np.asarray((odds - odds.min(axis=-1, keepdims=True)) / np.abs(blend.weights[:-1]).sum())


def _names(values: Sequence[Any], described: Mapping[str, str], encoder: Encoder) -> Floats:
    """What sets each value's name apart from the others'. Numbers and booleans have none."""
    texts = [
        f"{spoken(value)} {described.get(value, '')}".strip() if isinstance(value, str) else ""
        for value in values
    ]
    vectors = encoder.documents(texts)
    names = Read.of(texts, vectors, vectors.mean(axis=0), encoder.document_widths).whole
    return names * np.float32(len(set(texts)) > 1)


def _words(text: str) -> list[str]:
    return ["#" if word.text.isdigit() else word.text for word in words(text)]
