"""Run converted encoders. Several act as one, with their vectors side by side."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tokenizers import Encoding as Tokens
from tokenizers import Tokenizer

from fullcount.core.batches import batches
from fullcount.core.encoder import Encoding, Floats, Passage
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.text import well_formed
from fullcount.models import cache, cores, onnx
from fullcount.models.cache import read_json
from fullcount.models.encoder import kept
from fullcount.models.encoder import passages as cutting

Made = TypeVar("Made")

# A short text gains nothing from more threads than this.
_MOST_THREADS = 4
# No token is this long in practice, so the rest of a text would be cut off anyway.
_CHARACTERS_A_TOKEN = 16
# Among this many texts, most find others with as many tokens, and so need no padding.
_TEXTS_AT_ONCE = 500
# A batch gains nothing from more.
_BATCH_TOKENS = 320
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "first": lambda states: states[0],
    "last": lambda states: states[-1],
}

_remembered = ContextVar[dict[Any, Any] | None]("encodings", default=None)


@contextmanager
def remembering(kept: dict[Any, Any]) -> Iterator[None]:
    """Within this, each text is encoded once and kept in `kept`, so times mean nothing."""
    token = _remembered.set(kept)
    try:
        yield
    finally:
        _remembered.reset(token)


class OnnxEncoder:
    """Token vectors come from the first folder's encoder."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._members = [Session(folder) for folder in folders]
        self._smallest = min(self._members, key=lambda member: member.size)
        self.fingerprint = fingerprint([part for one in self._members for part in one.identity()])

    def encode(self, text: str) -> Encoding:
        return self._once(self._encode, text)

    def passages(self, text: str) -> Sequence[Passage]:
        return self._once(self._passages, text)

    def document(self, passages: Sequence[Passage]) -> Floats:
        """A larger member reads only the first passage, which costs it as much."""
        firsts = iter(self._once(self._firsts, "".join(one.text for one in passages).strip()))
        read = [passages if one is self._smallest else next(firsts) for one in self._members]
        return cutting.joined(read)

    @cached_property
    def document_widths(self) -> list[int]:
        empty = [member.encode("") for member in self._members]
        return [len(one.sentence) for one in empty] + [one.tokens.shape[1] for one in empty]

    @property
    def passage_columns(self) -> slice:
        at = self._members.index(self._smallest)
        return slice(sum(self.document_widths[:at]), sum(self.document_widths[: at + 1]))

    def documents(self, texts: Sequence[str]) -> Floats:
        def encode(new: Sequence[str]) -> Iterator[Floats]:
            return (self.document(self.passages(text)) for text in new)

        path = cache.entry("vectors", [self.fingerprint, cutting.VERSION], ".sqlite")
        return kept.vectors(texts, encode, sum(self.document_widths), path)

    def _once(self, make: Callable[[str], Made], text: str) -> Made:
        if (known := _remembered.get()) is None:
            return make(text)
        if (key := (self.fingerprint, make.__name__, text)) not in known:
            known[key] = make(text)
        made: Made = known[key]
        return made

    def _passages(self, text: str) -> list[Passage]:
        return cutting.every(well_formed(text), self._smallest)

    def _firsts(self, text: str) -> list[list[Passage]]:
        return [cutting.first(text, one) for one in self._members if one is not self._smallest]

    def _encode(self, text: str) -> Encoding:
        parts = [member.encode(text) for member in self._members]
        return Encoding(_joined([part.sentence for part in parts]), parts[0].tokens, parts[0].spans)

    def sentences(self, texts: Sequence[str]) -> Floats:
        def encode(new: Sequence[str]) -> Iterator[Floats]:
            return map(_joined, zip(*(one.sentences(new) for one in self._members), strict=True))

        path = cache.entry("vectors", [self.fingerprint, "sentences"], ".sqlite")
        return kept.vectors(texts, encode, sum(self.document_widths[: len(self._members)]), path)


def _joined(vectors: Sequence[Floats]) -> Floats:
    joined: Floats = np.concatenate(vectors) / np.float32(len(vectors) ** 0.5)
    return joined


class Session:
    """One converted model and its tokenizer."""

    def __init__(self, folder: Path) -> None:
        settings = read_json(folder / "encoder.json")
        self._folder, self._pooling = folder, settings["pooling"]
        self.size = (folder / "model.data").stat().st_size
        self._prefix: str = settings.get("prefix", "")
        self._dense: list[tuple[Floats, Floats, bool]] = []
        for at, has_tanh in enumerate(settings.get("tanh", ())):
            with np.load(folder / "dense.npz") as arrays:
                self._dense.append((arrays[f"weight{at}"], arrays[f"bias{at}"], has_tanh))
        self._most_tokens: int = settings["most_tokens"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._most_tokens)
        threads = min(cores.available(), _MOST_THREADS)
        self._session = PerProcess(lambda: onnx.session(folder / "model.onnx", threads))
        self.run("")

    def identity(self) -> list[str]:
        """The digests of what decides its vectors."""
        is_plain = (self._pooling, self._prefix, self._dense) == ("mean", "", [])
        names = ["model.data"] if is_plain else ["model.data", "encoder.json"]
        names += ["dense.npz"] if self._dense else []
        return [cache.digest(self._folder / name) for name in names]

    def encode(self, text: str) -> Encoding:
        (states,), tokens = self.run(self._prefix + text)
        spans = tokens.offsets
        if shift := len(self._prefix):
            spans = [(max(start - shift, 0), max(end - shift, 0)) for start, end in spans]
        return Encoding(self._pooled(states), states, spans)

    def sentences(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Each text's unit vector, in batches on every core. It is the same in any company."""
        session = onnx.session(self._folder / "batch.onnx", threads=1, packed=False)

        def read(batch: Sequence[tuple[int, ...]]) -> dict[tuple[int, ...], Floats]:
            (states,) = session.run(None, {"input_ids": np.array(batch, np.int64)})
            return dict(zip(batch, map(self._pooled, states), strict=True))

        with ThreadPoolExecutor(cores.available()) as pool:
            for some in batches(texts, _TEXTS_AT_ONCE):
                tokens = [tuple(self._tokens(self._prefix + text).ids) for text in some]
                alike = groupby(sorted(tokens, key=len), key=len)
                cut = [b for n, same in alike for b in batches(same, _BATCH_TOKENS // max(n, 1))]
                vectors = ChainMap(*pool.map(read, cut))
                yield from (vectors[one] for one in tokens)

    def _pooled(self, states: Floats) -> Floats:
        pooled = _POOLINGS[self._pooling](states)
        for weight, bias, has_tanh in self._dense:
            pooled = np.einsum("ij,j->i", weight, pooled) + bias
            pooled = np.tanh(pooled) if has_tanh else pooled
        return pooled / np.linalg.norm(pooled)

    def token_ends(self, text: str) -> list[int]:
        """Where each token ends, of as many as can be read at once."""
        opening = text[: self._most_tokens * _CHARACTERS_A_TOKEN]
        return [end for _, end in self._tokenizer.encode(opening, add_special_tokens=False).offsets]

    def run(self, text: str, second: str | None = None) -> tuple[list[Floats], Tokens]:
        """The model's outputs for a text or a pair of them, and the tokens that it read."""
        tokens = self._tokens(text, second)
        outputs = self._session.value.run(None, {"input_ids": np.array([tokens.ids], np.int64)})
        return [output[0] for output in outputs], tokens

    def _tokens(self, text: str, second: str | None = None) -> Tokens:
        most = self._most_tokens * _CHARACTERS_A_TOKEN
        return self._tokenizer.encode(text[:most], second and second[:most])
