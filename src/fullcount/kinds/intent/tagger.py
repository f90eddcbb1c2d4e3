"""Tag the words of params with open values, such as a song or a name.

It is a linear-chain conditional random field over each word's vector from the encoder and the
words around it. One serves all intents, so those that share a param learn it together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Encoding, Floats
from fullcount.core.text import Word
from fullcount.engine.fast.descent import minimise

# These three were chosen on the validation split of a public set; see docs/benchmarks.md.
_PENALTY = 0.05
_VECTOR_LENGTH = 4.0
_ITERATIONS = 80
# Stands for minus infinity, and keeps exponentials finite.
_NEVER = -1e4

# The first word of a value, and the one after its last.
Extent = tuple[int, int]


@dataclass(frozen=True)
class Sentence:
    words: Sequence[Word]
    vectors: Floats
    intent: str

    @classmethod
    def of(cls, words: Sequence[Word], encoding: Encoding, intent: str) -> "Sentence":
        """Each word's vector is the mean of its tokens', less the part that all of them share."""
        spans = np.array(encoding.spans).reshape(-1, 2)
        edges = np.array([(word.start, word.end) for word in words]).reshape(-1, 2)
        inside = (spans[:, 0] < edges[:, 1:]) & (spans[:, 1] > edges[:, :1])
        centred = encoding.tokens - encoding.tokens.mean(axis=0)
        vectors = inside.astype(np.float32) @ centred
        vectors *= _VECTOR_LENGTH / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        return cls(words, vectors, intent)

    def cues(self) -> list[list[str]]:
        """The features of each word that are either there or not."""
        padded = ["<", "<", *(word.text for word in self.words), ">", ">"]
        return [
            [
                f"intent {self.intent}", f"word {word}", f"end {word[-3:]}",
                f"digits {len(word) * word.isdigit()}", f"before {before}", f"after {after}",
                f"two before {earlier}", f"two after {later}", f"pair {earlier} {before}",
                f"with before {before} {word}", f"with after {word} {after}",
            ]
            for earlier, before, word, after, later in zip(
                *(padded[shift:] for shift in range(5)), strict=False
            )
        ]  # fmt: skip


@dataclass(frozen=True)
class Tagger:
    """Tag 0 is outside any param; tags 2i + 1 and 2i + 2 begin and continue `params[i]`."""

    params: Sequence[str]
    cues: Mapping[str, int]
    cue_weights: Floats
    vector_weights: Floats
    moves: Floats

    def tag(self, sentence: Sentence, params: Sequence[str]) -> dict[str, Extent]:
        """The words of each of `params` that is there. Of several runs, the likeliest counts."""
        if not sentence.words:
            return {}
        tags = _tags_for(self.params, params)
        scores = sentence.vectors @ self.vector_weights[:, tags]
        for row, cues in enumerate(sentence.cues()):
            known = [self.cues[cue] for cue in cues if cue in self.cues]
            scores[row] += self.cue_weights[known].sum(axis=0)[tags]
        path = _best_path(scores, self.moves[np.ix_(tags, tags)])
        found: dict[str, tuple[float, Extent]] = {}
        for start, tag in enumerate(path):
            if tag % 2:
                end = start + 1
                while end < len(path) and path[end] == tag + 1:
                    end += 1
                lead = float(sum(scores[at, path[at]] - scores[at, 0] for at in range(start, end)))
                name = self.params[tags[tag] // 2]
                found[name] = max(found.get(name, (-np.inf, (0, 0))), (lead, (start, end)))
        return {name: span for name, (_, span) in found.items()}


def fit(examples: Sequence[tuple[Sentence, Mapping[str, Extent | None]]]) -> Tagger:
    """Each example lists all of its intent's open params, with None for those that it lacks."""
    params = sorted({name for _, spans in examples for name in spans})
    count = 2 * len(params) + 1
    cues: dict[str, int] = {}
    grouped: dict[tuple[str, ...], list[tuple[Sentence, Mapping[str, Extent | None]]]] = {}
    for example in examples:
        grouped.setdefault(tuple(sorted(example[1])), []).append(example)
    groups = [_Group(members, params, cues) for members in grouped.values()]
    # Only a cue and tag that were seen together get a weight, which keeps the fit small.
    pairs = np.unique(np.concatenate([group.pairs(count) for group in groups]))
    width = examples[0][0].vectors.shape[1]
    cuts = [len(pairs), len(pairs) + width * count]

    def unpack(flat: NDArray[Any]) -> tuple[Floats, Floats, Floats]:
        seen, dense, moves = np.split(flat.astype(np.float32), cuts)
        by_cue = np.zeros(len(cues) * count, np.float32)
        by_cue[pairs] = seen
        return by_cue.reshape(-1, count), dense.reshape(width, count), moves.reshape(count, count)

    def objective(flat: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        by_cue, dense, moves = unpack(flat)
        slopes = [np.zeros_like(part) for part in (by_cue, dense, moves)]
        loss = 0.0
        for group in groups:
            tags, square = group.tags, np.ix_(group.tags, group.tags)
            scores = by_cue[:, tags][group.cues].sum(axis=1) + group.vectors @ dense[:, tags]
            part, by_word, by_move = group.gradient(scores, moves[square])
            loss += part
            for tag, column in zip(tags, by_word.T, strict=True):
                each = column.repeat(group.cues.shape[1])
                slopes[0][:, tag] += np.bincount(group.cues.ravel(), each, len(cues))
            slopes[1][:, tags] += group.vectors.T @ by_word
            slopes[2][square] += by_move
        slope = np.concatenate([slopes[0].ravel()[pairs], slopes[1].ravel(), slopes[2].ravel()])
        return loss + _PENALTY / 2 * float(flat @ flat), slope + _PENALTY * flat

    start = np.zeros(cuts[1] + count * count)
    return Tagger(params, cues, *unpack(minimise(objective, start, _ITERATIONS)))


class _Group:
    """Examples that allow the same tags, laid out so that all step forward at once."""

    def __init__(
        self,
        members: Sequence[tuple[Sentence, Mapping[str, Extent | None]]],
        params: Sequence[str],
        cues: dict[str, int],
    ) -> None:
        names = sorted(members[0][1])
        self.tags = _tags_for(params, names)
        self.vectors = np.vstack([sentence.vectors for sentence, _ in members])
        self.cues = np.array([
            [cues.setdefault(cue, len(cues)) for cue in word]
            for sentence, _ in members
            for word in sentence.cues()
        ])  # fmt: skip
        lengths = np.array([len(sentence.words) for sentence, _ in members])
        self._present = np.arange(lengths.max()) < lengths[:, None]
        gold = np.zeros(self._present.shape, int)
        for row, (_, spans) in enumerate(members):
            for index, name in enumerate(names):
                if span := spans[name]:
                    gold[row, slice(*span)] = 2 * index + 2
                    gold[row, span[0]] = 2 * index + 1
        self._gold = gold[self._present]
        self._gold_moves = np.zeros((len(self.tags), len(self.tags)))
        follows = self._present[:, 1:]
        np.add.at(self._gold_moves, (gold[:, :-1][follows], gold[:, 1:][follows]), 1)

    def pairs(self, count: int) -> NDArray[Any]:
        return np.ravel(self.cues * count + np.array(self.tags)[self._gold, None])

    def gradient(self, scores: Floats, moves: Floats) -> tuple[float, Floats, NDArray[Any]]:
        """The negative log-likelihood and its slopes, by the forward-backward algorithm."""
        present, tops = self._present, scores.max(axis=1, keepdims=True)
        barred, barred_first = _barred(len(moves))
        step = np.exp(moves.astype(float) + barred)
        emit = np.ones((*present.shape, len(moves)))
        emit[present] = np.exp(scores - tops) + 1e-100
        forward, scale = np.empty_like(emit), np.empty(present.shape)
        for at in range(present.shape[1]):
            reach = emit[:, at] * (forward[:, at - 1] @ step if at else np.exp(barred_first))
            scale[:, at] = reach.sum(axis=1)
            forward[:, at] = reach / scale[:, at, None]
        backward, expected_moves = np.ones_like(emit), np.zeros_like(step)
        for at in range(present.shape[1] - 1, 0, -1):
            live = present[:, at]
            ahead = emit[live, at] * backward[live, at] / scale[live, at, None]
            backward[live, at - 1] = ahead @ step.T
            expected_moves += forward[live, at - 1].T @ ahead
        slope = (forward * backward)[present]
        rows = np.arange(len(slope))
        slope[rows, self._gold] -= 1
        gold = scores[rows, self._gold].sum(dtype=float) + (moves * self._gold_moves).sum()
        loss = np.log(scale[present]).sum() + tops.sum(dtype=float) - gold
        return float(loss), slope.astype(np.float32), expected_moves * step - self._gold_moves


def _tags_for(params: Sequence[str], wanted: Sequence[str]) -> list[int]:
    return [0, *(2 * i + k for i, name in enumerate(params) if name in wanted for k in (1, 2))]


def _barred(count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Scores that let a param continue only from itself: for each move, and for the first word."""
    source, target = np.arange(count)[:, None], np.arange(count)
    continues = (target > 0) & (target % 2 == 0)
    return _NEVER * (continues & (source != target) & (source != target - 1)), _NEVER * continues


def _best_path(scores: Floats, moves: Floats) -> list[int]:
    barred, barred_first = _barred(len(moves))
    step, best, came_from = moves + barred, scores[0] + barred_first, []
    for row in scores[1:]:
        reach = best[:, None] + step
        came_from.append(reach.argmax(axis=0))
        best = reach.max(axis=0) + row
    path = [int(best.argmax())]
    for earlier in reversed(came_from):
        path.append(int(earlier[path[-1]]))
    return path[::-1]
