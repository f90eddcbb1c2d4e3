"""An intent feature: what it has learned, the home that it acts in, and the start of a call."""

import functools
import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from fullcount.core.context import Context
from fullcount.core.device import Device
from fullcount.core.encoder import Encoder
from fullcount.core.errors import FullcountError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.forks import PerProcess
from fullcount.core.home import Home
from fullcount.core.model import Prefix
from fullcount.engine.fast.store import FitStore
from fullcount.engine.loop import Logic, Mode, Policy, Steps
from fullcount.kinds.intent import asides, fit, inference, json_form, short_form, wording
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.commands import UNKNOWN
from fullcount.kinds.intent.fit import FastStage
from fullcount.kinds.intent.guess import Guesser
from fullcount.kinds.intent.spec import IntentSpec
from fullcount.kinds.intent.stages import Answering, Forms
from fullcount.kinds.intent.understanding import Understanding
from fullcount.kinds.intent.utterance import Reader
from fullcount.kinds.intent.wording import Usages
from fullcount.language import pack
from fullcount.language.asides import Sample
from fullcount.language.pack import Pack

Made = TypeVar("Made")

# People repeat their asides, and each look by the encoder costs more than the rest of a call.
_KEPT_VECTORS = 1024
# Fewer examples cannot show when a quicker encoder is as good.
_FEWEST_FOR_QUICK = 200


@dataclass(frozen=True)
class Options:
    precision: float = 0.95
    attempts: int = 2
    with_schema: bool = True
    # The language of the examples. None is English.
    language: str | None = None


class _Snapshot:
    """All that depends on the home. A call keeps the one that it started with."""

    def __init__(self, catalog: Catalog, logic: "IntentLogic") -> None:
        self.catalog = catalog
        self.reader = functools.cache(
            lambda language: Reader(
                catalog, language, logic.known_words(language), logic.tells_kinds
            )
        )
        options, reader = logic.options, self.reader(logic.language)
        self.forms = Forms(
            functools.cache(
                lambda: json_form.JsonForm(reader, logic.prefix(False), options.with_schema)
            ),
            functools.cache(lambda: short_form.ShortForm(catalog, logic.prefix(True))),
            Policy(options.attempts),
        )


class IntentLogic(Logic):
    def __init__(
        self, declared: Catalog, base: IntentSpec, options: Options, fits: FitStore
    ) -> None:
        """`base` holds what the files say; the rest of the spec is filled in here."""
        self.options, self._fits, self._examples = options, fits, base.examples
        self._quick_fits = fits.quick if len(base.examples) >= _FEWEST_FOR_QUICK else None
        self._key = fingerprint([declared.as_declared(), base.parts["examples"]])
        self.language = pack.for_negations(options.language) or pack.default()
        self._made: dict[Any, Any] = {}
        self._making = PerProcess(threading.RLock)
        self.knowledge = self._once(
            "knowledge", lambda: inference.infer(declared, base.examples, self.language)
        )
        catalog = self.knowledge.catalog
        self._openers = frozenset(self.knowledge.openers)
        # Examples are read against the home that they were written for, whatever comes later.
        self._first_reader = Reader(catalog, self.language)
        self._prefixes = {
            False: json_form.prefix(catalog, base.examples),
            True: short_form.prefix(self._first_reader, base.examples, self._key),
        }
        taught = self._naming_reader.catalog.home.things
        self.tells_kinds = not taught or any(thing.kind for thing in taught)
        self._snapshot = _Snapshot(catalog, self)
        self._vector = functools.lru_cache(_KEPT_VECTORS)(
            lambda t: fits.encoder().encode(t).sentence
        )
        names = dict.fromkeys(name for one in catalog.intents for name in catalog.params_of(one))
        prompts = [[m.content for m in prefix.messages] for prefix in self._prefixes.values()]
        self.spec = replace(
            base,
            shape=replace(base.shape, labels=tuple(catalog.intents), params=tuple(names)),
            parts={**base.parts, "prompt": fingerprint(prompts)},
            otherwise=catalog.otherwise,
            harmless=frozenset(name for name, i in catalog.intents.items() if not i.action)
            | ({catalog.otherwise or UNKNOWN} - catalog.intents.keys()),
            sensitive=frozenset(name for name, i in catalog.intents.items() if i.sensitive),
            has_things=catalog.is_home,
            has_fast_stage=True,
        )

    @property
    def devices(self) -> tuple[Device, ...]:
        return self._snapshot.catalog.home.devices

    def set_devices(self, devices: Iterable[Device]) -> None:
        self.set_home(self.knowledge.catalog.with_devices(devices).home)

    def set_home(self, home: Home) -> None:
        """It holds from the next call on."""
        self._snapshot = _Snapshot(replace(self.knowledge.catalog, home=home), self)

    def prefix(self, compact: bool) -> Prefix:
        return self._prefixes[compact]

    def fit(self) -> None:
        catalog = self._snapshot.catalog
        self._stage(catalog)
        if any(map(catalog.is_guarded, catalog.intents)):
            self._asides(self.language)

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        snapshot, own = self._snapshot, pack.for_negations(context.language)
        language = own or self.language
        reader = snapshot.reader(language)
        understanding = Understanding(
            reader,
            self._wording,
            lambda: self._asides(language),
            Guesser(self._stage(snapshot.catalog), reader, self._fits.encoder(), self._quicker())
            if mode.fast
            else None,
            # Words can be accounted for only against examples in the same language.
            has_pack=pack.for_commands(context.language) in (self.language, pack.default()),
            sees_negations=own is not None,
            speaker_area=context.area,
        )
        return Answering(understanding, snapshot.forms, mode, self._openers).answer(text)

    def reader(self, language: str | None) -> Reader:
        """Reads a text against the home as it is now."""
        return self._snapshot.reader(pack.for_negations(language) or self.language)

    def known_words(self, language: Pack) -> frozenset[str]:
        """Words that are what they seem, and so never a name misheard."""
        return language.known_words.union(self.knowledge.words)

    def _stage(self, catalog: Catalog) -> FastStage:
        encoder, precision = self._fits.encoder(), self.options.precision
        # Once a feature that lists no devices is given some, its examples' devices become names
        # too, so that they teach about the new ones. This is the only fit that a home can cause.
        is_moved_in = bool(catalog.home.things) and not self._first_reader.catalog.home.things
        reader = self._naming_reader if is_moved_in else self._first_reader
        quicker = self._quicker()
        return self._once(
            ("fit", encoder.fingerprint, quicker and quicker.fingerprint, precision, is_moved_in),
            lambda: fit.fit(reader, self._examples, encoder, precision, quicker),
        )

    @property
    def encoders(self) -> list[str]:
        """The names of all that it loads."""
        return [*self._fits.names, *(self._quick_fits.names if self._quick_fits else ())]

    def _quicker(self) -> Encoder | None:
        """It only saves time, so a machine that cannot download it does without."""
        try:
            return self._quick_fits.encoder() if self._quick_fits else None
        except FullcountError as error:
            logging.getLogger("fullcount").warning("%s; going on without that encoder", error)
            self._quick_fits = None
            return None

    @functools.cached_property
    def _naming_reader(self) -> Reader:
        """Reads the examples with a name for every device in them."""
        catalog = self._first_reader.catalog
        if catalog.home.things:
            return self._first_reader
        return Reader(inference.with_named_things(catalog, self._examples), self.language)

    def _wording(self) -> Usages:
        return self._once("wording", lambda: wording.learn(self._naming_reader, self._examples))

    @functools.cached_property
    def _own_asides(self) -> list[Sample]:
        return asides.own_samples(self._wording())

    def _asides(self, language: Pack) -> asides.Asides:
        encoder, own = self._fits.encoder(), self._own_asides
        heads = self._once(
            ("asides", encoder.fingerprint, language.code),
            lambda: asides.fit([*own, *language.asides], encoder),
            # Few edits of the examples change these, so most need no new fit.
            basis=own,
        )
        return asides.Asides(heads, self._vector)

    def _once(self, what: Any, make: Callable[[], Made], basis: object = None) -> Made:
        """Made when first needed, and then kept in memory and on disk.

        `basis` is all that it takes from the catalog and the examples, if that is not the whole.
        """
        with self._making.value:
            if what not in self._made:
                key = [what, self._key if basis is None else basis, self.options.language]
                self._made[what] = self._fits.remember(key, make)
            made: Made = self._made[what]
            return made
