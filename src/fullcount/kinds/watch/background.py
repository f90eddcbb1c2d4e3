"""How readily a claim is found in ordinary talk. A rule's bar stands that much higher."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fullcount.core.encoder import Floats
from fullcount.core.forks import PerProcess
from fullcount.language import pack
from fullcount.models import cache, progress
from fullcount.models.encoder.entailment import Reading

# The share of the talk that makes its tail. A thinner tail of longer talk ranked no better.
_TAIL = 0.25
# Enough for 1,500 claims.
_MOST_BYTES = 250_000_000


class Entails(Protocol):
    def __call__(self, text: str, claim: str) -> Reading: ...

    @property
    def digest(self) -> str: ...


class TalkReadings(NamedTuple):
    """A `Reading` for each sentence of the talk, as two arrays."""

    odds: Floats
    states: Floats


def tail(odds: Floats) -> float:
    """The mean of the highest."""
    return float(np.sort(odds)[-round(len(odds) * _TAIL) :].mean())


class Background:
    """Each claim is measured once on a machine, and kept in the cache."""

    def __init__(self, entails: Entails) -> None:
        self._entails = entails
        self._known: dict[str, TalkReadings] = {}
        self._asked = PerProcess(set[str])
        self._idle, self._measuring = PerProcess(threading.Event), PerProcess(threading.Lock)

    def of(self, claim: str) -> TalkReadings | None:
        """None until it has been measured."""
        if claim not in self._known:
            with suppress(OSError, SafetensorError):
                self._known[claim] = TalkReadings(**load_file(self._path(claim)))
        return self._known.get(claim)

    def measure(self, claims: Iterable[str]) -> None:
        missing = [claim for claim in dict.fromkeys(claims) if not self.of(claim)]
        for claim in progress.track(missing, len(missing), "Setting the rules' bars, once"):
            self._measure(claim, lambda: None)

    @contextmanager
    def measuring_after(self, claims: Iterable[str]) -> Iterator[None]:
        """Those that are missing are measured on a thread, only while nobody is within this."""
        idle, asked = self._idle.value, self._asked.value
        idle.clear()
        if new := [claim for claim in claims if claim not in asked and not self.of(claim)]:
            asked.update(new)
            threading.Thread(target=self._measure_when_idle, args=[new], daemon=True).start()
        try:
            yield
        finally:
            idle.set()

    def _measure_when_idle(self, claims: Iterable[str]) -> None:
        with self._measuring.value:
            for claim in claims:
                if not self.of(claim):
                    self._measure(claim, self._idle.value.wait)

    def _measure(self, claim: str, wait: Callable[[], object]) -> None:
        readings = []
        for sentence in pack.of_rule(claim).talk:
            wait()
            readings.append(self._entails(sentence, claim))
        # In half precision at once, so that a first run scores as later ones do.
        parts: list[Any] = [np.array(part, np.float16) for part in zip(*readings, strict=True)]
        usual = TalkReadings(*parts)
        self._known[claim], path = usual, self._path(claim)
        saved = save(usual._asdict())
        cache.keep(path, lambda draft: draft.write_bytes(saved), most_bytes=_MOST_BYTES)

    def _path(self, claim: str) -> Path:
        key = [self._entails.digest, pack.of_rule(claim).talk, claim]
        return cache.entry("backgrounds", key, ".safetensors")
