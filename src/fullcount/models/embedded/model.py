"""The embedded model, as a feature sees it."""

import functools
import json
import math
import os
import threading
import time
from pathlib import Path

from fullcount.core.errors import DeadlineError, ModelError
from fullcount.core.forks import PerProcess
from fullcount.core.model import Call, Choice, ModelInfo, Prefix, Reply, Request
from fullcount.models import cache, progress
from fullcount.models.embedded import decoding, kernels, native, source
from fullcount.models.embedded.engine import Engine
from fullcount.models.embedded.template import ChatTemplate
from fullcount.models.embedded.vocabulary import Vocabulary

_SAVED_STATE_BYTES = 2_000_000_000
# Raise it when states that were saved before are not to be trusted.
_STATES = 2
_KEPT_GRAMMARS = 32
# Repacking takes about as long as it saves on this many steps.
_STEPS_WORTH_REPACKING = 6
# From enum llama_ftype.
_QUANTISATIONS = {
    0: "F32", 1: "F16", 2: "Q4_0", 3: "Q4_1", 7: "Q8_0", 8: "Q5_0", 9: "Q5_1", 10: "Q2_K",
    11: "Q3_K_S", 12: "Q3_K_M", 13: "Q3_K_L", 14: "Q4_K_S", 15: "Q4_K_M", 16: "Q5_K_S",
    17: "Q5_K_M", 18: "Q6_K", 25: "IQ4_NL", 30: "IQ4_XS", 32: "BF16",
}  # fmt: skip


class EmbeddedModel:
    """Calls from several threads take turns."""

    compact = True

    def __init__(self, name: str, place: str, context: int, repack: bool = False) -> None:
        self.name = name
        self._place, self._context, self._repack = place, context, repack
        self._lock = PerProcess(threading.RLock)
        self._loaded = PerProcess[_Loaded | None](lambda: None)

    def describe(self) -> ModelInfo:
        return (self._loaded.value or self._load()).info

    def prepare(self, prefix: Prefix) -> None:
        """A program that asks once is not kept waiting for the weights to be repacked."""
        loaded = self._loaded.value
        if not loaded or loaded.prepared is not prefix or loaded.should_repack:
            with self._lock.value:
                loaded = self._load()
                if loaded.should_repack:
                    loaded.engine.repack()
                    loaded.is_repacked = True
                if prefix.messages:
                    loaded.recall(prefix, Call(math.inf))
                loaded.prepared = prefix

    def reply(self, request: Request, call: Call) -> Reply:
        wait = min(max(call.deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)
        if not self._lock.value.acquire(timeout=wait):
            raise DeadlineError("the model was busy with other calls")
        try:
            return self._load().reply(request, call)
        finally:
            self._lock.value.release()

    def close(self, *, unload: bool = False) -> None:
        with self._lock.value:
            if loaded := self._loaded.value:
                loaded.engine.close()
            self._loaded.value = None

    def _load(self) -> "_Loaded":
        with self._lock.value:
            if not (loaded := self._loaded.value):
                path = source.locate(self._place)
                engine = kernels.open_engine(path, self._context, self._repack)
                loaded = self._loaded.value = _Loaded(self.name, path, engine)
            return loaded


class _Loaded:
    def __init__(self, name: str, path: Path, engine: Engine) -> None:
        lib = native.library()
        self.engine = engine
        self._vocabulary = vocabulary = Vocabulary(engine.model)
        template = lib.llama_model_chat_template(engine.model, None)
        self._template = ChatTemplate(template and template.decode(), self._vocabulary)
        self._fixed_tokens = functools.lru_cache(_KEPT_GRAMMARS)(self._template.fixed)
        self.prepared: Prefix | None = None
        self.has_replied = self.is_repacked = False
        self._writer = functools.lru_cache(_KEPT_GRAMMARS)(
            lambda schema: decoding.Writer(vocabulary, json.loads(schema))
        )
        self.info = ModelInfo(
            name=name,
            engine="embedded",
            digest=source.digest(path),
            parameters=engine.parameters,
            size_bytes=sum(part.stat().st_size for part in source.parts(path)),
            quantisation=_QUANTISATIONS.get(engine.file_type),
            details={
                "file": path.name,
                "kernels": engine.kernels,
                "threads": engine.threads,
                "gpu": engine.on_gpu,
                "origin": source.origin(path),
            },
        )

    @property
    def should_repack(self) -> bool:
        return self.has_replied and not self.is_repacked

    def recall(self, prefix: Prefix, call: Call) -> None:
        """Have the prefix read: from memory, else from disk, else by reading and saving it."""
        engine, tokens = self.engine, self._fixed_tokens(prefix)
        # The last token can merge with the text that follows, and is cheap to read again.
        if engine.shared(tokens) >= len(tokens) - 1:
            return
        if engine.is_recurrent:
            tokens = tokens[:-1]
        self._check_room(len(tokens), 1)
        key = [_STATES, self.info.digest, native.RELEASE, engine.on_gpu, tokens]
        key += [engine.kernels, kernels.GRAPH]
        path = cache.entry("prefixes", key, ".state")
        if path.exists():
            if engine.restore(path, tokens):
                if os.access(path, os.W_OK):
                    path.touch()
                return
            cache.drop(path)
        engine.rewind(engine.shared(tokens))
        starts = range(len(engine.tokens), len(tokens), engine.step)
        if len(starts) > _STEPS_WORTH_REPACKING:
            engine.repack()
        for start in progress.track(starts, len(starts), "Reading the fixed prompt, once"):
            engine.read(tokens[start : start + engine.step], call)
        cache.keep(path, engine.save, most_bytes=_SAVED_STATE_BYTES)

    def reply(self, request: Request, call: Call) -> Reply:
        engine, constraint = self.engine, request.constraint
        prompt = self._template.prompt(request.prefix, request.messages, request.start)
        self._check_room(len(prompt), request.max_tokens)
        # If a rewind forgets all, the saved prefix is taken up; if that is no use either, none is.
        for _ in range(2):
            self.recall(request.prefix, call)
            if engine.rewind(min(engine.shared(prompt), len(prompt) - 1)):
                break
        reader, self.has_replied = decoding.Reader(engine, prompt, call), True
        if isinstance(constraint, Choice):
            live = (option for option, prior in constraint.options.items() if prior > -math.inf)
            spellings = {option: self._spelling(option, request) for option in live}
            option, probability, steps = decoding.choose(reader, spellings, constraint.options)
            return Reply(option, True, len(prompt), steps, probability=probability)
        writer = self._writer(json.dumps(constraint.schema))
        written, finished = writer.write(reader, request.max_tokens)
        return Reply(self._vocabulary.decode(written), finished, len(prompt), len(written))

    def _spelling(self, option: str, request: Request) -> list[int]:
        """An option's tokens, and the one that would follow it."""
        if not request.prefix.is_list:
            return [*self._vocabulary.continuing(option), self._vocabulary.end]
        spaced = option if request.start else f" {option}"
        return [*self._vocabulary.continuing(spaced), *self._vocabulary.continuing("\n")]

    def _check_room(self, prompt: int, reply: int) -> None:
        if prompt + reply > self.engine.context:
            raise ModelError(
                f"the prompt has {prompt:,} tokens and the reply may need {reply:,}, but the "
                f"context holds {self.engine.context:,}. Shorten the text, or raise `context`."
            )
